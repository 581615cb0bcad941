// The "Why?" panel: the seven checks, the score against its limit, the answer check and the footprint.

import { el, gauge, table } from "../dom.js";
import { MEASURES, SIDES, count, score, seconds, signed, taskName, words } from "../format.js";
import { sentence } from "../markdown.js";

const ENDINGS = {
  delivered: "delivered",
  doubted: "doubted and replaced",
  failed: "failed",
  cancelled: "stopped",
};
const BOUNDS = { battery: "≥ ", input_length: "≤ ", complexity: "≤ ", memory: "≥ " };

function reading(id, value) {
  if (value === null) return "–";
  if (typeof value === "string") return value.replaceAll("_", " ");
  if (id === "battery") return `${count(value)}%`;
  if (id === "input_length") return `${count(value)} tokens`;
  if (id === "memory") return `${value.toFixed(1)} GB`;
  return score(value);
}

function verdict(passed, text) {
  return el(
    `span.verdict.${passed ? "local" : "warn"}`,
    { "data-icon": passed ? "check" : "x" },
    text,
  );
}

/** The first part of either score is its task's base. */
function parts(list) {
  const [base, ...evidence] = list;
  const strongest = evidence
    .filter(({ value }) => Math.abs(value) >= 0.005)
    .sort((a, b) => Math.abs(b.value) - Math.abs(a.value));
  const line = (name, value) => el("div", el("dt", name), el("dd", signed(value)));
  return el(
    "dl.parts",
    base && line("This kind of task", base.value),
    strongest.map(({ name, value }) => line(words(name), value)),
  );
}

function checks({ checks, override, task }) {
  const rows = checks.map(({ id, passed, value, threshold }) => [
    words(id),
    value === task ? taskName(task) : reading(id, value),
    (typeof threshold === "number" ? BOUNDS[id] : "") + reading(id, threshold),
    verdict(passed, passed ? "Passed" : "Failed"),
  ]);
  return el(
    "section.full",
    el("h2", "The seven checks"),
    table("The seven checks", ["Check", "Value", "Threshold", "Result"], rows),
    override && el("p", el("b", "What settled it: "), sentence(override.reason)),
  );
}

function complexity(report) {
  const { complexity, limit, scorer, task } = report;
  return el(
    "section",
    el("h2", "Complexity"),
    el(
      "p",
      `${score(complexity)} against a limit of ${score(limit)} for “${taskName(task)}”, by the ${scorer} scorer.`,
    ),
    gauge(complexity > limit ? "warn" : "local", complexity, limit),
    parts(report.parts),
  );
}

function answerCheck({ answer_check: check, attempts }) {
  const heading = el("h2", "Answer check");
  if (!check) {
    const triedLocally = attempts.some((attempt) => attempt.side === "local");
    return el(
      "section",
      heading,
      el(
        "p.quiet",
        triedLocally ? "Not run on this answer." : "Not run: only local answers are checked.",
      ),
    );
  }
  const weighed = check.doubt !== null && check.threshold !== null;
  return el(
    "section",
    heading,
    el("p", verdict(check.passed, sentence(check.reasons.join(" ")))),
    weighed && [
      el(
        "p",
        `Doubt ${score(check.doubt)} against a threshold of ${score(check.threshold)}.${check.parts.length ? " Its parts, in log-odds:" : ""}`,
      ),
      gauge(check.doubt > check.threshold ? "warn" : "local", check.doubt, check.threshold),
      parts(check.parts),
    ],
  );
}

function footprint({ attempts, baseline, saved }) {
  const amounts = (of) => MEASURES.map(({ key, format }) => format(of[key]));
  const attempt = ({ side, ending, seconds: took, measured, spent }) => [
    `${SIDES[side].name}, ${seconds(took)}, ${ENDINGS[ending]} (${measured ? "measured" : "estimated"})`,
    ...amounts(spent),
  ];
  const rows = [
    ["Sent straight to the cloud (estimated)", ...amounts(baseline)],
    ...attempts.map(attempt),
    [el("b", "Saving"), ...amounts(saved).map((text) => el("b", text))],
  ];
  return el(
    "section.full",
    el("h2", "Footprint"),
    table("Footprint", ["Attempt", ...MEASURES.map(({ name }) => name)], rows),
  );
}

export const why = (report) =>
  el("div.why", checks(report), complexity(report), answerCheck(report), footprint(report));
