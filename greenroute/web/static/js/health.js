// Which models can answer: a line each in the sidebar, and what to do about it above the composer.

import { UNREACHABLE, call } from "./api.js";
import { toast } from "./dialogs.js";
import { byId, el, fill, iconButton, note } from "./dom.js";
import { SIDES, bytes } from "./format.js";
import { sentence } from "./markdown.js";

const LOCAL_STATES = {
  starting: "starting…",
  downloading: "downloading…",
  needs_consent: "not set up",
  missing: "not set up",
  down: "not responding",
};

// Null while the service can't be reached.
let health = null;
let timer;
const banners = new Map();
const progress = el("progress", { "aria-label": "Download progress" });
const progressText = el("span.quiet");

function backEnd(side, { usable, model, detail }, otherwise) {
  const attributes = { "data-icon": SIDES[side].icon, title: detail };
  return el(
    `li.${usable ? side : "neutral"}`,
    attributes,
    el("b", SIDES[side].name),
    el("span", usable ? model : otherwise),
  );
}

function setUpButton(label) {
  const onclick = () => call("POST", "v1/setup").then(checkHealth, toast);
  return el("button.primary", { "data-icon": "download", onclick }, label);
}

function localBanner({ state, detail, may_set_up }) {
  const text = sentence(detail);
  if (state === "downloading") return note("local", text, progressText, progress);
  if (state === "starting") return note("local", text);
  if (state === "needs_consent") return note("local", text, setUpButton("Download"));
  return note("warn", text, state === "missing" && may_set_up && setUpButton("Try again"));
}

function dismissible(text) {
  const dismiss = () => {
    localStorage.setItem("dismissed", text);
    draw();
  };
  return note("neutral", sentence(text), iconButton("x", "Dismiss", dismiss));
}

/** The banners to show, each as [what it says, how to build it]. */
function wanted() {
  if (!health) return [[UNREACHABLE, () => note("bad", sentence(UNREACHABLE))]];
  const { local, cloud, store } = health;
  return [
    !local.usable && [local.state + local.detail, () => localBanner(local)],
    !cloud.usable &&
      localStorage.getItem("dismissed") !== cloud.detail && [
        cloud.detail,
        () => dismissible(cloud.detail),
      ],
    !store.ok && [store.detail, () => note("warn", sentence(store.detail))],
  ].filter(Boolean);
}

function draw() {
  document.body.classList.toggle("no-cloud", !health?.cloud.usable);
  fill(
    byId("back-ends"),
    backEnd("local", health?.local ?? {}, LOCAL_STATES[health?.local.state] ?? "unknown"),
    backEnd("cloud", health?.cloud ?? {}, health ? "not available" : "unknown"),
  );
  // Banners that still apply are left alone, so that a poll never takes the focus from one.
  const now = new Map(wanted());
  for (const [key, banner] of banners) {
    if (now.has(key)) continue;
    banner.remove();
    banners.delete(key);
  }
  for (const [key, build] of now) {
    if (!banners.has(key)) banners.set(key, byId("banners").appendChild(build()));
  }
  const { done_bytes: done, total_bytes: total } = health?.local.progress ?? {};
  progress.value = total ? done / total : 0;
  progressText.textContent = total ? `${bytes(done)} of ${bytes(total)}` : "";
}

export async function checkHealth() {
  if (!document.hidden) {
    health = await call("GET", "health").catch(() => null);
    draw();
  }
  clearTimeout(timer);
  timer = setTimeout(checkHealth, health?.local.usable ? 10_000 : 1000);
}

export function watchHealth() {
  document.addEventListener("visibilitychange", checkHealth);
  checkHealth();
}
