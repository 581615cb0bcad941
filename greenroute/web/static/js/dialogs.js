import { byId, el, note } from "./dom.js";

/**
 * Show a modal dialog and resolve to the value of the chosen button, or "" if it was dismissed.
 * Each choice is [value, label, class]; the first is the one that Enter in a field picks.
 */
export function choose(title, content, choices) {
  const buttons = choices.map(([value, label, style]) =>
    el("button", { value, class: style }, label),
  );
  const cancel = el("button", { value: "", formnovalidate: true }, "Cancel");
  const form = el(
    "form",
    { method: "dialog" },
    el("h2", title),
    content,
    el("footer", buttons, cancel),
  );
  const dialog = el("dialog", { "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  // A stray Enter must not delete or send anything.
  (form.querySelector("input") ?? cancel).focus();
  form.querySelector("input")?.select();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue);
    });
  });
}

function flash(tone, text) {
  const message = note(tone, text);
  byId("toasts").replaceChildren(message);
  setTimeout(() => message.remove(), 7000);
}

export const toast = (error) => flash("bad", error.message);
export const confirmation = (text) => flash("local", text);
