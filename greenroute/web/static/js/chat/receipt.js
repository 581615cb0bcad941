// Under each answer: where it ran, why, what it cost, and the thumbs.

import { call } from "../api.js";
import { copy } from "../clipboard.js";
import { toast } from "../dialogs.js";
import { el, fill, iconButton, note } from "../dom.js";
import { SIDES, energy, score, seconds, taskName } from "../format.js";
import { sentence } from "../markdown.js";
import { why } from "./why.js";

export function askCloudButton(turn, actions) {
  return el(
    "button.when-idle.needs-cloud",
    { "data-icon": "cloud", onclick: () => actions.askCloud(turn) },
    "Ask the cloud",
  );
}

function saving({ saved, attempts }) {
  const local = attempts.filter((attempt) => attempt.side === "local");
  const basis =
    local.length && local.every((attempt) => attempt.measured) ? "measured" : "estimated";
  const wh = saved.energy_wh;
  if (wh > 0) return el("span.toned.local", `saved ${energy(wh)} (${basis})`);
  if (wh < 0) return el("span.toned.warn", `lost ${energy(-wh)} (${basis})`);
  return el("span", "no saving");
}

function limitMoved({ task, before, after }) {
  // A small step can vanish at two decimals.
  const show = score(before) === score(after) ? (limit) => limit.toFixed(3) : score;
  return `The local limit for “${taskName(task)}” ${after < before ? "fell" : "rose"} from ${show(before)} to ${show(after)}.`;
}

function afterVote(turn, moved, actions) {
  const isLocal = turn.side === "local";
  if (turn.rating !== "down") return moved && note("neutral", limitMoved(moved));
  const unmoved = isLocal
    ? "Noted. The limit for this task didn’t move."
    : "Noted. Only votes on local answers move limits.";
  return note(
    "neutral",
    moved ? limitMoved(moved) : unmoved,
    isLocal && askCloudButton(turn, actions),
  );
}

function thumbs(turn, result, actions) {
  const up = iconButton("thumbs-up", "Good answer", () => vote("up"), ".local");
  const down = iconButton("thumbs-down", "Bad answer", () => vote("down"), ".bad");
  const showRating = () => {
    up.ariaPressed = turn.rating === "up";
    down.ariaPressed = turn.rating === "down";
  };
  async function vote(pressed) {
    const rating = turn.rating === pressed ? null : pressed;
    try {
      const { moved } = await call("POST", "v1/feedback", { id: turn.report.id, rating });
      turn.rating = rating;
      showRating();
      fill(result, afterVote(turn, moved, actions));
      result.scrollIntoView({ block: "nearest" });
    } catch (error) {
      toast(error);
    }
  }
  showRating();
  return [up, down];
}

function whyButton(report, holder) {
  const onclick = () => {
    const open = button.ariaExpanded !== "true";
    button.ariaExpanded = open;
    fill(holder, open && why(report));
    holder.scrollIntoView({ block: "nearest" });
  };
  const button = el("button.plain", { "aria-expanded": "false", onclick }, "Why?");
  return button;
}

export function receipt(turn, actions) {
  const { report } = turn;
  const side = SIDES[report.served_by];
  const voteResult = el(
    "div",
    { role: "status" },
    turn.rating === "down" &&
      turn.side === "local" &&
      note("neutral", "You marked this answer as bad.", askCloudButton(turn, actions)),
  );
  const explanation = el("div");
  return el(
    "footer.receipt",
    el(
      "div.facts",
      el(`span.pill.${report.served_by}`, { "data-icon": side.icon }, side.name),
      el("span", report.model),
      el("span", seconds(report.seconds)),
      saving(report),
    ),
    el(
      "p.reason",
      report.route !== report.served_by &&
        `Tried ${report.route === "local" ? "locally" : "in the cloud"} first. `,
      sentence(report.reason),
    ),
    el(
      "div.actions",
      turn.answer &&
        iconButton("copy", "Copy the answer", (event) => copy(turn.answer, event.currentTarget)),
      thumbs(turn, voteResult, actions),
      iconButton(
        "refresh-cw",
        "Regenerate",
        () => actions.regenerate(turn),
        ".last-only.when-idle",
      ),
      whyButton(report, explanation),
    ),
    voteResult,
    explanation,
  );
}
