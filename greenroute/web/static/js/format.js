// Numbers and names as people read them. All rounding happens here.

const formatter = (options) => new Intl.NumberFormat("en", options).format;
const twoDigits = formatter({ maximumSignificantDigits: 2 });
const threeDigits = formatter({ maximumSignificantDigits: 3 });

export const count = formatter({ maximumFractionDigits: 0 });
export const percent = formatter({ style: "percent" });
export const score = formatter({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const signed = (value) => `${value < 0 ? "−" : "+"}${score(Math.abs(value))}`;

function amount(value, unit, thousand) {
  const size = Math.abs(value);
  const digits = size < 1 ? twoDigits : threeDigits;
  const text = size >= 1000 ? `${digits(size / 1000)} ${thousand}` : `${digits(size)} ${unit}`;
  return value < 0 ? `−${text}` : text;
}

export const energy = (wh) => amount(wh, "Wh", "kWh");
export const watts = (w) => amount(w, "W", "kW");
export const bytes = (n) => amount(n / 1e6, "MB", "GB");
export const seconds = (s) => (s < 0.1 ? "under 0.1 s" : `${s.toFixed(1)} s`);

/** The three parts of a footprint. */
export const MEASURES = [
  { key: "energy_wh", name: "Energy", format: energy },
  { key: "water_ml", name: "Water", format: (ml) => amount(ml, "mL", "L") },
  { key: "co2_g", name: "CO₂e", format: (g) => amount(g, "g", "kg") },
];

export function words(identifier) {
  const text = identifier.replaceAll("_", " ");
  return text.charAt(0).toUpperCase() + text.slice(1);
}

const TASKS = {
  qa: "Questions",
  chat: "Small talk",
  long_form: "Long writing",
  creative: "Creative writing",
  math: "Maths",
};
export const taskName = (task) => TASKS[task] ?? words(task);

export const SIDES = {
  local: { name: "Local", icon: "leaf" },
  cloud: { name: "Cloud", icon: "cloud" },
};

const dayFormat = new Intl.DateTimeFormat("en", {
  month: "short",
  day: "numeric",
  timeZone: "UTC",
});
export const day = (isoDate) => dayFormat.format(new Date(isoDate));
