// The message box, its mode switch, and the send and stop buttons.

import { byId } from "../dom.js";

const form = byId("composer");
const box = byId("prompt");
const touch = matchMedia("(pointer: coarse)");

export const mode = () => form.elements.mode.value;
export const typed = () => box.value;

export function setTyped(text) {
  box.value = text;
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

/** Not on a touch screen, where it would raise the keyboard over the answer. */
export function focusComposer() {
  if (!touch.matches) box.focus();
}

export function setAnswering(answering) {
  if (document.activeElement === byId("stop") && !answering) focusComposer();
  byId("send").hidden = answering;
  byId("stop").hidden = !answering;
}

/** Enter submits and Shift+Enter breaks the line, except on a touch screen or inside an input method. */
export function submitOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || touch.matches) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}

export function startComposer({ onSend, onStop, onChange }) {
  form.elements.mode.value = localStorage.getItem("mode") ?? "auto";
  byId("mode").addEventListener("change", () => localStorage.setItem("mode", mode()));
  box.addEventListener("keydown", submitOnEnter);
  form.addEventListener("input", () => {
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight}px`;
    byId("send").disabled = !typed().trim();
    onChange();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (typed().trim()) onSend(typed());
  });
  byId("stop").addEventListener("click", onStop);
  byId("chat").addEventListener("keydown", (event) => event.key === "Escape" && onStop());
}
