// The rules against the learned scorer. Both judge every request, whichever is in charge.

import { el, note, table } from "../dom.js";
import { count, percent, plural } from "../format.js";
import { sentence } from "../markdown.js";

const sum = (cells, field) => cells.reduce((total, cell) => total + cell[field], 0);

export function scorers({ agreement, scorer, scorer_problem: problem }) {
  const total = sum(agreement, "requests");
  const heading = el("h2", "Rules against learned");
  if (!total)
    return el(
      "section.card",
      heading,
      problem
        ? note("warn", sentence(problem))
        : el("p.quiet", "No request has been scored by both yet."),
    );

  const row = (name, keep) => {
    const cells = agreement.filter(keep);
    const [requests, weak, rated] = [
      sum(cells, "requests"),
      sum(cells, "weak"),
      sum(cells, "weak") + sum(cells, "acceptable"),
    ];
    return [
      name,
      `${percent(requests / total)} (${count(requests)})`,
      rated ? `${percent(weak / rated)} of ${count(rated)}` : "no verdicts",
    ];
  };
  const named = (name, id) => [name, " ", id === scorer && el("span.pill.local", "in use")];
  const agreed = sum(
    agreement.filter(({ rules, learned }) => rules === learned),
    "requests",
  );
  const rows = [
    row(named("The rules", "rules"), ({ rules }) => rules === "local"),
    row(named("The learned scorer", "learned"), ({ learned }) => learned === "local"),
    row("Only the rules", ({ rules, learned }) => rules === "local" && learned === "cloud"),
    row(
      "Only the learned scorer",
      ({ rules, learned }) => rules === "cloud" && learned === "local",
    ),
  ];
  return el(
    "section.card",
    el(
      "div",
      heading,
      el(
        "p.quiet",
        `They chose the same side for ${percent(agreed / total)} of ${plural(total, "request")}.`,
      ),
    ),
    problem && note("warn", sentence(problem)),
    table(
      "Rules against learned",
      ["Would be tried locally by", "Share of requests", "Weak among rated answers"],
      rows,
    ),
    el(
      "p.quiet",
      sentence(
        "Only answers that ran locally have verdicts, so the scorer that isn’t in use is judged on part of its choices. `greenroute compare` gives confidence intervals.",
      ),
    ),
  );
}
