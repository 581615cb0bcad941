// Each task's limit, the evidence behind it, and the controls that change it.

import { call } from "../api.js";
import { choose, confirmation, toast } from "../dialogs.js";
import { byId, el, gauge, iconButton, table } from "../dom.js";
import { count, day, percent, score, taskName } from "../format.js";
import { sparkline } from "./charts.js";

// These always go to the cloud, whatever their limit.
const NEVER_LOCAL = ["image", "unknown"];

async function pin(task, { limit, pinned }) {
  if (pinned) return call("PUT", `v1/limits/${task}`, { limit: null });
  const input = el("input.field", {
    type: "number",
    min: 0,
    max: 1,
    step: "any",
    value: score(limit),
    required: true,
    "aria-label": "Limit",
  });
  const help = el(
    "p",
    "Prompts with a complexity up to this, from 0 to 1, stay local. Votes won’t move it while it is pinned.",
  );
  if (await choose(`Pin “${taskName(task)}”`, [help, input], [["ok", "Pin", "primary"]])) {
    await call("PUT", `v1/limits/${task}`, { limit: input.valueAsNumber });
  }
}

async function reset(task, { shipped }) {
  const help = el(
    "p",
    `The limit goes back to ${score(shipped)}, and the verdicts so far stop counting towards it.`,
  );
  if (await choose(`Reset “${taskName(task)}”?`, help, [["ok", "Reset", "danger"]]))
    await call("DELETE", `v1/limits/${task}`);
}

function changeTable({ tasks }) {
  const differs = ({ before, after }) => score(before) !== score(after);
  const show = (change) =>
    differs(change) ? `${score(change.before)} → ${score(change.after)}` : score(change.after);
  const rows = Object.entries(tasks)
    .filter(([, { limit, threshold }]) => differs(limit) || differs(threshold))
    .map(([task, { limit, threshold }]) => [taskName(task), show(limit), show(threshold)]);
  return rows.length
    ? table("Changes", ["Task", "Limit", "Doubt threshold"], rows)
    : el("p.quiet", "No limit or threshold changes.");
}

async function retrain() {
  const preview = await call("POST", "v1/retrain", { dry_run: true });
  const help = el(
    "p",
    `This rebuilds the limits and the answer check’s thresholds from the log. Verdicts behind the thresholds: ${count(preview.evidence)}. It can be undone.`,
  );
  if (
    !(await choose(
      "Retrain from the log?",
      [help, changeTable(preview)],
      [["ok", "Retrain", "primary"]],
    ))
  )
    return;
  await call("POST", "v1/retrain", { dry_run: false });
  confirmation("Retrained.");
}

async function undo() {
  await call("POST", "app/retrain/undo");
  confirmation("The last retrain was undone.");
}

function history(task, { shipped, history: points }) {
  if (!points.length) return el("span");
  const ends = [...new Set([points[0], points.at(-1)])].map(
    (point) => `${score(point.limit)} on ${day(point.day)}`,
  );
  const label = `${taskName(task)}: ${score(shipped)} as shipped, ${ends.join(", ")}`;
  const box = sparkline(label, [shipped, ...points.map(({ limit }) => limit)]);
  box.title = label;
  return box;
}

function row(task, view, traffic, act) {
  const name = taskName(task);
  const pinButton = iconButton(
    "pin",
    `Pin “${name}”`,
    act(() => pin(task, view)),
  );
  const resetButton = iconButton(
    "rotate-ccw",
    `Reset “${name}”`,
    act(() => reset(task, view)),
  );
  Object.assign(pinButton, { id: `pin-${task}`, ariaPressed: view.pinned });
  resetButton.id = `reset-${task}`;
  return el(
    "li",
    el(
      "div",
      el("h3", name, view.pinned && el("span.pill.local", "pinned")),
      el("p.quiet", view.why),
    ),
    el(
      "div",
      el(
        "p.limit-value",
        el("b", score(view.limit)),
        el("span.quiet", `shipped ${score(view.shipped)}`),
      ),
      gauge("local", view.limit, view.shipped),
    ),
    history(task, view),
    el(
      "div.quiet",
      el(
        "p",
        `${count(view.up)} up, ${count(view.down)} down`,
        view.judged > 0 && `, ${count(view.judged)} judged`,
      ),
      traffic?.requests > 0 &&
        el(
          "p",
          `${percent(traffic.local / traffic.requests)} of ${count(traffic.requests)} kept local`,
        ),
    ),
    el("div.buttons", pinButton, resetButton),
  );
}

export function limits({ model, limits }, traffic, refresh) {
  /** A click handler that runs `change`, redraws, and gives the focus back to its button. */
  const act = (change) => async (event) => {
    const { id } = event.currentTarget;
    await change().catch(toast);
    await refresh();
    byId(id)?.focus();
  };
  const busiestFirst = ([a], [b]) => (traffic[b]?.requests ?? 0) - (traffic[a]?.requests ?? 0);
  const tasks = Object.entries(limits).filter(([task]) => !NEVER_LOCAL.includes(task));
  return el(
    "section.card",
    el(
      "div.heading",
      el(
        "div",
        el("h2", `Limits for ${model}`),
        el(
          "p.quiet",
          "A prompt stays local while its complexity is within its task’s limit. Verdicts on local answers move the limit.",
        ),
      ),
      el(
        "div.buttons",
        el("button.plain", { id: "undo-retrain", onclick: act(undo) }, "Undo retrain"),
        el(
          "button",
          { id: "retrain", "data-icon": "refresh-cw", onclick: act(retrain) },
          "Retrain",
        ),
      ),
    ),
    el(
      "ul.limits",
      tasks.sort(busiestFirst).map(([task, view]) => row(task, view, traffic[task], act)),
    ),
  );
}
