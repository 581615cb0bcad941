// Energy, water and CO2e against sending everything to the cloud, and what that rests on.

import { el } from "../dom.js";
import { MEASURES, count, energy, percent, plural, watts } from "../format.js";

/** Whether the local watts behind some totals were measured. The cloud's figures never are. */
export function basis({ measured_seconds: measured, local_seconds: all }) {
  if (!measured) return "estimated";
  return measured / all > 0.995
    ? "local power measured"
    : `local power ${percent(measured / all)} measured`;
}

function bar(style, name, text, from, to) {
  const track = el("div.bar", { "aria-hidden": "true" });
  track.style.setProperty("--from", from);
  track.style.setProperty("--to", to);
  return el(`div.bar-row.${style}`, el("span.quiet", name), el("span", text), track);
}

function measure({ key, name, format }, stats, ranges) {
  const [spent, baseline, saved] = [stats.spent[key], stats.baseline[key], stats.saved[key]];
  const [low, high] = ranges?.baseline
    ? [ranges.baseline.low[key], ranges.baseline.high[key]]
    : [0, 0];
  const widest = Math.max(spent, baseline, high) || 1;
  const change = baseline
    ? ` ${saved < 0 ? "lost" : "saved"} · ${percent(Math.abs(saved) / baseline)}`
    : " lost";
  const between = (a, b) => `${format(a)} to ${format(b)}`;
  const saving = (text) => [el("span.quiet", "Saved, by length"), text];
  const scaledSaving = (least, most) =>
    most < 0
      ? [el("span.toned.warn", "Lost, by length"), el("span.toned.warn", between(-most, -least))]
      : saving(between(least, most));
  const waiting = ranges ? "not available" : "…";
  return el(
    "div.measure",
    el("h3", name),
    el(`p.big.toned.${saved < 0 ? "warn" : "local"}`, format(Math.abs(saved)), el("small", change)),
    bar("local", "Spent", format(spent), 0, spent / widest),
    bar("cloud", "All-cloud, flat", format(baseline), 0, baseline / widest),
    bar(
      "cloud.range",
      "All-cloud, by length",
      ranges?.baseline ? between(low, high) : waiting,
      low / widest,
      high / widest,
    ),
    el(
      "p.bar-row",
      ranges?.saved ? scaledSaving(ranges.saved.low[key], ranges.saved.high[key]) : saving(waiting),
    ),
  );
}

function breakEven({ break_even_watts: limit, local_spent: spent, local_seconds: seconds }) {
  if (limit === null) return "Not known until the local model has run.";
  const mean = (spent.energy_wh * 3600) / seconds;
  return `Answering locally saves energy while this device draws under ${watts(limit)} extra. It was counted at ${watts(mean)}.`;
}

function assumptions({ stats, power, cloud_call: call, grid_intensity: grid }, ranges) {
  const { requests, spent } = stats.background;
  const flat = MEASURES.map(({ key, format }) => format(call[key])).join(", ");
  const byLength = `EcoLogits’ estimate${ranges?.model ? ` for ${ranges.model}` : ""}, from each answer’s tokens. Its saving is what the local answers would have cost there, less all local attempts.`;
  const entries = [
    ["Break-even", breakEven(stats)],
    [
      "This device",
      `${power.detail} Its grid is taken at ${count(grid)} g CO₂e per kWh. Discarded attempts are counted.`,
    ],
    [
      "Cloud, flat",
      `Estimated at ${flat} a call: Google’s median Gemini text prompt. That flatters short prompts, and its carbon counts clean-energy purchases.`,
    ],
    ["Cloud, by length", ranges?.problem ?? byLength],
    requests > 0 && [
      "Not counted above",
      `${plural(requests, "housekeeping call")} from apps, such as titling chats, which took ${energy(spent.energy_wh)}.`,
    ],
  ];
  return el(
    "dl.assumptions",
    entries.filter(Boolean).flatMap(([term, text]) => [el("dt", term), el("dd", text)]),
  );
}

/** `ranges` is null until it has arrived, or {problem} if it can't. */
export function footprint(figures, ranges) {
  return el(
    "section.card",
    el(
      "div.heading",
      el("h2", "Footprint against all-cloud"),
      el("span.pill.neutral", basis(figures.stats)),
    ),
    el(
      "div.thirds",
      MEASURES.map((one) => measure(one, figures.stats, ranges)),
    ),
    assumptions(figures, ranges),
  );
}
