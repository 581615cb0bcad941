// Where requests went: the totals, and day by day.

import { el, table } from "../dom.js";
import { count, day, energy, percent, plural } from "../format.js";
import { dayChart } from "./charts.js";
import { basis } from "./footprint.js";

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
    tile("Kept local", showShare(local, requests), `${count(local)} of ${plural(requests, "request")}`, ".toned.local"),
    tile("Retried in the cloud", showShare(retried, requests), `${plural(retried, "local attempt")} thrown away`),
    tile("Thumbs up", showShare(thumbs.up, thumbs.up + thumbs.down), `${count(thumbs.up)} up, ${count(thumbs.down)} down`),
    tile(loss ? "Energy lost" : "Energy saved", energy(Math.abs(saved.energy_wh)), against, loss ? ".toned.warn" : ".toned.local"),
  );
}

function asTable(daily) {
  const details = el("details", el("summary", "Show as a table"));
  const row = (d) => [day(d.day), ...[d.requests, d.local, d.cloud, d.retried, d.thumbs.up, d.thumbs.down].map((n) => count(n))];
  const headings = ["Day", "Requests", "Local", "Cloud", "Of those, retried", "Up", "Down"];
  details.addEventListener("toggle", () => details.append(table("Requests by day", headings, daily.toReversed().map(row))), { once: true });
  return details;
}

export function overTime(period) {
  // A new user's first days would otherwise be a sliver at the edge of an empty month.
  const daily = period.slice(Math.max(0, Math.min(period.findIndex((d) => d.requests), period.length - 7)));
  const days = daily.map((d) => day(d.day));
  const series = (label, tone, read) => ({ label, tone, data: daily.map(read) });
  const figure = (title, type, ...rest) => el("div", el("h3", title), dayChart(type, `${title}, by day`, days, ...rest));
  const requests = [
    series("Local", "local", (d) => d.local),
    series("Retried", "warn", (d) => d.retried),
    series("Cloud", "cloud", (d) => d.cloud - d.retried),
  ];
  const shares = [
    series("Kept local", "local", (d) => share(d.local, d.requests)),
    series("Retried", "warn", (d) => share(d.retried, d.requests)),
  ];
  const thumbs = [series("Up", "local", (d) => d.thumbs.up), series("Down", "bad", (d) => d.thumbs.down)];
  return el(
    "section.card",
    el("h2", "Day by day"),
    el(
      "div.thirds",
      figure("Answers", "bar", requests, count),
      figure("Share of requests", "line", shares, percent, { max: 1 }),
      figure("Thumbs", "bar", thumbs, count),
    ),
    asTable(daily),
  );
}
