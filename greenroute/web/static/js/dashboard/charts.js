// Chart.js in the page's colours. A canvas can't read CSS variables, so a theme change redraws.

import "../../vendor/chart.js/chart.umd.min.js";
import { el } from "../dom.js";

const { Chart } = globalThis;
const colours = new Map();

function colour(name) {
  if (!colours.has(name)) {
    const probe = document.body.appendChild(el("span"));
    probe.style.color = `var(--${name})`;
    colours.set(name, getComputedStyle(probe).color);
    probe.remove();
  }
  return colours.get(name);
}

const themed = (name) => () => colour(name);

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.font.size = 11;
Chart.defaults.color = colour("quiet");

addEventListener("themechange", () => {
  colours.clear();
  Chart.defaults.color = colour("quiet");
  for (const chart of Object.values(Chart.instances)) chart.update();
});

/** A box that draws its chart when it first comes into view. */
function chartBox(label, config) {
  const canvas = el("canvas", { role: "img", "aria-label": label });
  const visible = new IntersectionObserver((entries) => {
    if (!entries.at(-1).isIntersecting) return;
    visible.disconnect();
    for (const old of Object.values(Chart.instances)) if (!old.canvas.isConnected) old.destroy();
    new Chart(canvas, config);
  });
  visible.observe(canvas);
  return el("div.chart", canvas);
}

const dataset = ({ label, data, tone }) => ({
  label,
  data,
  backgroundColor: themed(`${tone}-fill`),
  borderColor: themed(`${tone}-fill`),
});

/** Stacked bars or lines over time. `series` is [{label, data, tone}], and `format` writes a value. */
export function timeChart(type, label, dates, series, format, scale = {}) {
  const stacked = type === "bar";
  const look = stacked
    ? { maxBarThickness: 26, borderRadius: 2 }
    : {
        borderWidth: 2,
        pointRadius: dates.length > 45 ? 1 : 2,
        spanGaps: true,
        cubicInterpolationMode: "monotone",
        clip: false,
      };
  return chartBox(label, {
    type,
    data: { labels: dates, datasets: series.map((one) => ({ ...dataset(one), ...look })) },
    options: {
      interaction: { mode: "index", intersect: false },
      scales: {
        x: {
          stacked,
          offset: true,
          grid: { display: false },
          border: { display: false },
          ticks: { color: themed("quiet"), maxRotation: 0, maxTicksLimit: 5 },
        },
        y: {
          stacked,
          beginAtZero: true,
          grid: { color: themed("line"), drawTicks: false },
          border: { display: false },
          ticks: {
            color: themed("quiet"),
            callback: (value) => format(value),
            maxTicksLimit: 5,
            padding: 6,
            precision: stacked ? 0 : 2,
          },
          ...scale,
        },
      },
      plugins: {
        legend: {
          position: "bottom",
          labels: { boxWidth: 9, boxHeight: 9, useBorderRadius: true, borderRadius: 2 },
        },
        tooltip: {
          callbacks: {
            label: ({ dataset, raw }) => `${dataset.label}: ${raw === null ? "–" : format(raw)}`,
          },
        },
      },
    },
  });
}

export function sparkline(label, values) {
  // A least span, so that a tiny move doesn't look like a cliff.
  const y = { display: false, suggestedMin: values[0] - 0.05, suggestedMax: values[0] + 0.05 };
  return chartBox(label, {
    type: "line",
    data: {
      labels: values,
      datasets: [{ ...dataset({ data: values, tone: "local" }), borderWidth: 1.5, pointRadius: 0 }],
    },
    options: {
      events: [],
      layout: { padding: 2 },
      scales: { x: { display: false }, y },
      plugins: { legend: false },
    },
  });
}
