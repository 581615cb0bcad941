import { toast } from "./dialogs.js";
import { announce, el } from "./dom.js";

export async function copy(text, button) {
  try {
    await (navigator.clipboard
      ? navigator.clipboard.writeText(text)
      : copyBySelecting(text, button));
  } catch (error) {
    return toast(error);
  }
  button.dataset.icon = "check";
  announce("Copied");
  setTimeout(() => (button.dataset.icon = "copy"), 1500);
}

// Browsers withhold the clipboard API from plain HTTP, which is how a home network is served.
function copyBySelecting(text, button) {
  const field = el("textarea.unseen", text);
  button.after(field);
  field.select();
  document.execCommand("copy");
  field.remove();
  button.focus();
}
