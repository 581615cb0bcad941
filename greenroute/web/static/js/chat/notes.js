// What the user must be told about a turn that has ended, each with the button that helps.

import { el, note } from "../dom.js";
import { plural } from "../format.js";
import { sentence } from "../markdown.js";
import { askCloudButton } from "./receipt.js";

const PRIVATE = ["privacy", "private_history"];

function notice(turn, actions) {
  const { notice, override, answer_check: check, checks } = turn.report;
  if (
    PRIVATE.includes(override?.id) &&
    notice === override.reason &&
    checks.some(({ passed }) => !passed)
  ) {
    return note(
      "neutral",
      "The cloud would usually answer this, but it is private.",
      askCloudButton(turn, actions),
    );
  }
  // A replaced draft already says why it was replaced.
  if (!notice || (turn.draft && notice === turn.replaced)) return null;
  const doubted = turn.side === "local" && check?.passed === false;
  return note(
    doubted ? "warn" : "neutral",
    sentence(notice),
    doubted && askCloudButton(turn, actions),
  );
}

export function notes(turn, actions) {
  const unfinished = !turn.report;
  const retry = () =>
    unfinished &&
    el(
      "button.last-only",
      { "data-icon": "refresh-cw", onclick: () => actions.retry(turn) },
      "Try again",
    );
  return [
    turn.report && notice(turn, actions),
    turn.finish === "length" &&
      !turn.report.notice &&
      note("neutral", "The answer reached its length limit and was cut off."),
    turn.forgotten > 0 &&
      note(
        "neutral",
        `This chat has outgrown the local model, so it didn’t see the first ${plural(turn.forgotten, "turn")}.`,
      ),
    turn.stopped && note("neutral", "Stopped before the answer was finished.", retry()),
    turn.error &&
      note(
        "bad",
        sentence(turn.error),
        retry(),
        unfinished && turn.local_only && askCloudButton(turn, actions),
      ),
    turn.unsaved && note("warn", sentence(`This turn was not saved. ${turn.unsaved}`)),
  ];
}
