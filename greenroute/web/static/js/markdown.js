// A model's text as Markdown. Raw HTML stays text, images become links, and the result is sanitised.

import DOMPurify from "../vendor/dompurify/purify.es.mjs";
import hljs from "../vendor/highlight.js/highlight.min.js";
import MarkdownIt from "../vendor/markdown-it/markdown-it.esm.min.mjs";
import { copy } from "./clipboard.js";
import { el } from "./dom.js";
import { formulas, typeset } from "./maths.js";

// Highlighting is not linear on every input, and a block this long is data rather than code to read.
const LONGEST_HIGHLIGHTED = 20_000;

const ALLOWED = {
  ALLOWED_TAGS:
    "a blockquote br code em h1 h2 h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul".split(
      " ",
    ),
  ALLOWED_ATTR: ["align", "class", "href", "start", "title"],
  RETURN_DOM_FRAGMENT: true,
};

const parser = new MarkdownIt({
  html: false,
  breaks: true,
  linkify: true,
  highlight: (code, language) =>
    hljs.getLanguage(language) && code.length <= LONGEST_HIGHLIGHTED
      ? hljs.highlight(code, { language }).value
      : "",
}).use(formulas);
// Otherwise "setup.py" becomes a link to Paraguay.
parser.linkify.set({ fuzzyLink: false });

const { rules } = parser.renderer;
const { escapeHtml } = parser.utils;

rules.image = (tokens, index) => {
  const image = tokens[index];
  return `<a href="${escapeHtml(image.attrGet("src"))}">Image: ${escapeHtml(image.content || "open")}</a>`;
};

// Columns are aligned by inline styles, which the content security policy forbids.
rules.th_open = rules.td_open = (tokens, index) => {
  const side = tokens[index].attrGet("style")?.replace("text-align:", "");
  return `<${tokens[index].tag}${side ? ` align="${side}"` : ""}>`;
};

function wrap(node, wrapper) {
  node.replaceWith(wrapper);
  wrapper.append(node);
}

function render(text) {
  const fragment = DOMPurify.sanitize(parser.render(text), ALLOWED);
  for (const link of fragment.querySelectorAll("a")) {
    link.target = "_blank";
    link.rel = "noopener noreferrer";
  }
  for (const table of fragment.querySelectorAll("table"))
    wrap(table, el("div.wide", { tabindex: 0 }));
  for (const pre of fragment.querySelectorAll("pre")) {
    const language = pre.firstChild.className.replace("language-", "") || "text";
    const onclick = (event) => copy(pre.textContent.replace(/\n$/, ""), event.currentTarget);
    const button = el(
      "button.plain",
      { "data-icon": "copy", "aria-label": "Copy code", onclick },
      "Copy",
    );
    pre.tabIndex = 0;
    wrap(pre, el("div.code", el("div.code-head", language, button)));
  }
  fragment.querySelectorAll(".formula").forEach(typeset);
  return fragment;
}

/** Show `text` in `box`. Blocks that haven't changed stay, so a selection survives streaming. */
export function showMarkdown(box, text) {
  const blocks = text ? [...render(text).children] : [];
  blocks.forEach((block, index) => {
    const shown = box.children[index];
    if (!shown) box.append(block);
    else if (!shown.isEqualNode(block)) shown.replaceWith(block);
  });
  while (box.children.length > blocks.length) box.lastElementChild.remove();
  return box;
}

export const markdown = (text) => showMarkdown(el("div.markdown", { dir: "auto" }), text);

/** One of the service's own sentences, with its `commands` set as code. */
export const sentence = (text) =>
  text.split("`").map((piece, index) => (index % 2 ? el("code", piece) : piece));
