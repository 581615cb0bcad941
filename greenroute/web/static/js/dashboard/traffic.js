// Where requests went: the totals, and day by day.

import { el, table } from "../dom.js";
import { count, day, energy, percent, plural, words } from "../format.js";
import { timeChart } from "./charts.js";
import { basis } from "./footprint.js";

const LONGEST_DAILY = 62;
const COLUMNS = {
  requests: "Requests",
  local: "Local",
  cloud: "Cloud",
  retried: "Of those, retried",
  up: "Up",
  down: "Down",
};

const share = (part, whole) => (whole ? part / whole : null);
const showShare = (part, whole) => (whole ? percent(part / whole) : "–");

function tile(name, value, detail, tone = "") {
  return el("section.card", el("h2", name), el(`p.big${tone}`, value), el("p.quiet", detail));
}

export function tiles(stats) {
  const { requests, local, retried, thumbs, saved, baseline } = stats;
  const loss = saved.energy_wh < 0;
  const against = `${showShare(Math.abs(saved.energy_wh), baseline.energy_wh)} ${loss ? "more" : "less"} than all-cloud, ${basis(stats)}`;
  return el(
    "div.tiles",
    tile(
      "Kept local",
      showShare(local, requests),
      `${count(local)} of ${plural(requests, "request")}`,
      ".toned.local",
    ),
    tile(
      "Retried in the cloud",
      showShare(retried, requests),
      `${plural(retried, "draft")} replaced`,
    ),
    tile(
      "Thumbs up",
      showShare(thumbs.up, thumbs.up + thumbs.down),
      `${count(thumbs.up)} up, ${count(thumbs.down)} down`,
    ),
    tile(
      loss ? "Energy lost" : "Energy saved",
      energy(Math.abs(saved.energy_wh)),
      against,
      loss ? ".toned.warn" : ".toned.local",
    ),
  );
}

/** The days as rows of counts, one a day or, over a long period, one a week. */
function rowsOf(period) {
  // A new user's first days would otherwise be a sliver at the edge of an empty month.
  const days = period.slice(
    Math.max(
      0,
      Math.min(
        period.findIndex((d) => d.requests),
        period.length - 7,
      ),
    ),
  );
  const span = days.length > LONGEST_DAILY ? 7 : 1;
  const groups = Map.groupBy(days, (_, index) => Math.floor((days.length - 1 - index) / span));
  const rows = [...groups.values()].map((group) => {
    const total = (name) => group.reduce((sum, d) => sum + (d[name] ?? d.thumbs[name]), 0);
    return {
      label: day(group[0].day),
      ...Object.fromEntries(Object.keys(COLUMNS).map((name) => [name, total(name)])),
    };
  });
  return { rows, unit: span > 1 ? "week" : "day" };
}

function asTable(rows, unit) {
  const details = el("details", el("summary", "Show as a table"));
  const cells = (row) => [row.label, ...Object.keys(COLUMNS).map((name) => count(row[name]))];
  const build = () =>
    table(
      `Requests by ${unit}`,
      [words(unit), ...Object.values(COLUMNS)],
      rows.toReversed().map(cells),
    );
  details.addEventListener("toggle", () => details.append(build()), { once: true });
  return details;
}

export function overTime(period) {
  const { rows, unit } = rowsOf(period);
  const labels = rows.map((row) => row.label);
  const series = (label, tone, read) => ({ label, tone, data: rows.map(read) });
  const figure = (title, type, ...rest) =>
    el("div", el("h3", title), timeChart(type, `${title}, by ${unit}`, labels, ...rest));
  const answers = [
    series("Local", "local", (row) => row.local),
    series("Retried", "warn", (row) => row.retried),
    series("Cloud", "cloud", (row) => row.cloud - row.retried),
  ];
  const shares = [
    series("Kept local", "local", (row) => share(row.local, row.requests)),
    series("Retried", "warn", (row) => share(row.retried, row.requests)),
  ];
  const thumbs = [series("Up", "local", (row) => row.up), series("Down", "bad", (row) => row.down)];
  return el(
    "section.card",
    el("h2", `${words(unit)} by ${unit}`),
    el(
      "div.thirds",
      figure("Answers", "bar", answers, count),
      figure("Share of requests", "line", shares, percent, { max: 1 }),
      figure("Thumbs", "bar", thumbs, count),
    ),
    asTable(rows, unit),
  );
}
