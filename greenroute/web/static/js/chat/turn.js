// One prompt and its answer on screen.

import { el, fill, iconButton } from "../dom.js";
import { markdown, sentence, showMarkdown } from "../markdown.js";
import { focusComposer, submitOnEnter } from "./composer.js";
import { notes } from "./notes.js";
import { picture } from "./picture.js";
import { receipt } from "./receipt.js";

export class TurnView {
  node = el("article.turn");
  #text = markdown("");
  #growing = false;
  #pause = 0;

  constructor(turn, actions) {
    this.actions = actions;
    this.show(turn);
  }

  show(turn) {
    this.turn = turn;
    this.node.ariaBusy = turn.live ? "true" : null;
    fill(
      this.node,
      this.#asked(),
      turn.draft && draft(turn),
      showMarkdown(this.#text, turn.answer),
      turn.images.map((source) => picture(source, turn.prompt)),
      turn.live ? working(turn) : notes(turn, this.actions),
      turn.report && receipt(turn, this.actions),
    );
  }

  /** Draw the text that has arrived. The longer that takes, the less often it is done. */
  grow() {
    if (this.#growing) return;
    this.#growing = true;
    setTimeout(() => {
      const started = performance.now();
      showMarkdown(this.#text, this.turn.answer);
      this.#pause = 30 + 5 * (performance.now() - started);
      this.#growing = false;
    }, this.#pause);
  }

  #asked() {
    const { prompt, local_only } = this.turn;
    const label = "Kept on this device";
    const row = el(
      "div.asked",
      iconButton("pencil", "Edit the prompt", () => this.#edit(row), ".last-only.when-idle"),
      local_only &&
        el("span", { "data-icon": "lock", role: "img", "aria-label": label, title: label }),
      // Only a long prompt scrolls, and so needs to be reachable by keyboard.
      el(
        "div.bubble",
        { dir: "auto", tabindex: (prompt.length > 300 || prompt.includes("\n")) && 0 },
        prompt,
      ),
    );
    return row;
  }

  #edit(row) {
    const box = el(
      "textarea.field",
      { dir: "auto", "aria-label": "Edited prompt", onkeydown: submitOnEnter },
      this.turn.prompt,
    );
    const cancel = () => {
      editor.replaceWith(row);
      focusComposer();
    };
    const onsubmit = (event) => {
      event.preventDefault();
      if (box.value.trim()) this.actions.edit(this.turn, box.value);
    };
    const buttons = el(
      "div",
      el("button", { type: "button", onclick: cancel }, "Cancel"),
      el("button.primary", "Send"),
    );
    const editor = el(
      "form.editor",
      { onsubmit, onkeydown: (event) => event.key === "Escape" && cancel() },
      box,
      buttons,
    );
    row.replaceWith(editor);
    box.focus();
    box.selectionStart = box.value.length;
  }
}

function working({ side, model }) {
  const where = side === "local" ? "on this device" : "in the cloud";
  const text = model ? `${model} is answering ${where}…` : `Answering ${where}…`;
  return el(`p.working.${side ?? "neutral"}`, side ? text : "Choosing where to answer…");
}

function draft(turn) {
  const summary = el(
    "summary",
    { "data-icon": "chevron-right" },
    el("span", el("b", "Draft replaced. "), sentence(turn.replaced ?? "")),
  );
  const details = el("details.draft", summary);
  details.addEventListener("toggle", () => details.append(markdown(turn.draft)), { once: true });
  return details;
}
