// Asking before anything that was kept on this device goes to the cloud. The service enforces
// this for the history; asking here first saves the user a refusal.

import { choose } from "../dialogs.js";
import { el } from "../dom.js";
import { plural } from "../format.js";

// Leaving turns out is safe to remember for a conversation. Sending them is asked every time.
const omitting = new WeakSet();

function heldBack(history) {
  const shared = Math.max(
    0,
    history.findLastIndex((turn) => turn.shared),
  );
  return history.slice(shared).filter((turn) => turn.local_only && turn.answer).length;
}

/** What may happen to the local-only turns ("keep", "omit" or "send"), or "" if the user declines. */
export async function consent(conversation, { mode, history }, promptWasLocalOnly) {
  if (mode !== "cloud") return "keep";
  const held = heldBack(history);
  if (!promptWasLocalOnly && (!held || omitting.has(conversation))) return "omit";

  const content = [
    promptWasLocalOnly &&
      el(
        "p",
        "This prompt was kept on this device. The cloud can answer it only if it is sent there.",
      ),
    held > 0 &&
      el(
        "p",
        `This chat has ${plural(held, "earlier turn")} that stayed on this device. The cloud can answer with or without that context.`,
      ),
  ];
  const choices = held
    ? [
        ["omit", "Leave them out", "primary"],
        ["send", "Send everything"],
      ]
    : [["omit", "Send it", "primary"]];
  const choice = await choose("Send this to the cloud?", content, choices);
  if (held && choice === "omit") omitting.add(conversation);
  return choice;
}
