// TeX in answers, which cloud models write unasked. Temml is loaded when the first formula appears.

import { el } from "./dom.js";

// Each is bounded, so that text full of openers still parses in linear time. A lone $ follows
// Pandoc's rule (no space inside it, no digit after it), which leaves "$5 and $10" alone.
const DISPLAY = /\$\$([^]{1,2000}?)\$\$|\\\[([^]{1,2000}?)\\\]/y;
const INLINE = /\\\((.{1,500}?)\\\)|\$(?!\s)([^$`\n]{0,500}[^$`\s\\])\$(?!\w)/y;

let temml = null;
let loading = null;

function readFormula(state, silent) {
  for (const pattern of [DISPLAY, INLINE]) {
    pattern.lastIndex = state.pos;
    const match = pattern.exec(state.src);
    if (!match || pattern.lastIndex > state.posMax) continue;
    if (!silent) {
      const token = state.push("formula", "span", 0);
      token.content = match[1] ?? match[2];
      token.info = pattern === DISPLAY ? "formula display" : "formula";
    }
    state.pos = pattern.lastIndex;
    return true;
  }
  return false;
}

/** A markdown-it plug-in that leaves each formula's source, as text, in a span for `typeset`. */
export function formulas(parser) {
  parser.inline.ruler.before("escape", "formula", readFormula);
  parser.renderer.rules.formula = (tokens, index) =>
    `<span class="${tokens[index].info}">${parser.utils.escapeHtml(tokens[index].content)}</span>`;
}

async function load() {
  document.head.append(
    el("link", { rel: "stylesheet", href: "static/vendor/temml/Temml-Local.css" }),
  );
  temml = (await import("../vendor/temml/temml.mjs")).default;
}

export async function typeset(span) {
  if (!temml) await (loading ??= load());
  const source = span.textContent;
  const displayMode = span.classList.contains("display");
  try {
    temml.render(source, span, { displayMode, throwOnError: true, maxSize: [10, 100] });
  } catch {
    span.replaceChildren(el("code", source));
  }
  if (displayMode) span.tabIndex = 0;
}
