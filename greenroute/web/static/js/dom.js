// Building elements. Strings become text nodes, so nothing here can turn text into markup.

export const byId = (id) => document.getElementById(id);

/** el("button.plain", {onclick, "aria-label": "Copy"}, "text", child, ...) */
export function el(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, ...content);
}

/** Replace a node's children. Falsy ones are skipped, so `condition && child` works. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(2).filter(Boolean));
  return node;
}

export function iconButton(icon, label, onclick, classes = "") {
  return el(`button.icon${classes}`, {
    "data-icon": icon,
    "aria-label": label,
    title: label,
    onclick,
  });
}

const NOTE_ICONS = { warn: "triangle-alert", bad: "triangle-alert" };

export function note(tone, text, ...extras) {
  const body = el("div.note-body", el("p", text), ...extras);
  return el(`div.note.${tone}`, { "data-icon": NOTE_ICONS[tone] ?? "info" }, body);
}

/** A table whose first cell in each row is that row's heading. */
export function table(label, headings, rows) {
  const row = ([first, ...rest]) =>
    el(
      "tr",
      el("th", { scope: "row" }, first),
      rest.map((cell) => el("td", cell)),
    );
  const head = el(
    "thead",
    el(
      "tr",
      headings.map((text) => el("th", { scope: "col" }, text)),
    ),
  );
  const grid = el("table", { "aria-label": label }, head, el("tbody", rows.map(row)));
  return el("div.table-box", { tabindex: 0 }, grid);
}

/** A bar filled to `value` with a tick at `mark`, both 0 to 1. The text beside it gives the numbers. */
export function gauge(tone, value, mark) {
  const bar = el(`div.gauge.${tone}`, { "aria-hidden": "true" });
  const clamp = (share) => Math.min(1, Math.max(0, share));
  bar.style.setProperty("--value", clamp(value));
  bar.style.setProperty("--mark", clamp(mark));
  return bar;
}

export function announce(text) {
  byId("announcer").textContent = text;
}

export function debounce(action, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}
