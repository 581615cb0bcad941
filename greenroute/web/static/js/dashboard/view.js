// The dashboard: fetches the figures for a period and lays out its cards.

import { call } from "../api.js";
import { byId, el, note } from "../dom.js";
import { sentence } from "../markdown.js";
import { footprint } from "./footprint.js";
import { limits } from "./limits.js";
import { scorers } from "./scorers.js";
import { overTime, tiles } from "./traffic.js";

const PERIODS = [
  ["?days=7", "7 days"],
  ["?days=30", "30 days"],
  ["", "All time"],
];

const choice = ([value, name]) =>
  el(
    "label",
    el("input", { type: "radio", name: "period", value, checked: value === "?days=30" }),
    name,
  );
const period = el(
  "fieldset.switch",
  { onchange: showDashboard },
  el("legend.unseen", "Period"),
  PERIODS.map(choice),
);
const heading = el(
  "div.heading",
  el("p.quiet", "Every request, from this page and from your apps. Days are in UTC."),
  period,
);
const board = byId("dashboard").appendChild(el("div.board", heading));

let loading = null;

function show(...cards) {
  while (heading.nextSibling) heading.nextSibling.remove();
  board.append(...cards);
}

function empty() {
  const text =
    "No requests in this period. Ask something, and this page will show how much stayed local and what that saved.";
  return el("section.card", el("h2", "Nothing to show yet"), el("p.quiet", text));
}

export async function showDashboard() {
  loading?.abort();
  const { signal } = (loading = new AbortController());
  const get = (path) => call("GET", path, undefined, signal);
  const days = period.querySelector(":checked").value;
  let figures, table;
  try {
    [figures, table] = await Promise.all([get(`app/dashboard${days}`), get("v1/limits")]);
  } catch (error) {
    if (!signal.aborted)
      show(
        note("bad", sentence(error.message), el("button", { onclick: showDashboard }, "Try again")),
      );
    return;
  }
  const limitsCard = limits(table, figures.tasks, showDashboard);
  if (!figures.stats.requests && !figures.stats.background.requests)
    return show(empty(), limitsCard);

  const footprintCard = footprint(figures, null);
  show(tiles(figures.stats), overTime(figures.daily), footprintCard, limitsCard, scorers(figures));
  get(`app/ranges${days}`)
    .catch((error) => ({ problem: error.message }))
    .then((ranges) => footprintCard.replaceWith(footprint(figures, ranges)));
}
