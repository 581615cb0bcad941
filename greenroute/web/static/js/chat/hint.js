// Where the prompt being typed would go. The service decides, and calls no model for it.

import { call } from "../api.js";
import { byId, el, fill } from "../dom.js";
import { SIDES } from "../format.js";
import { sentence } from "../markdown.js";

const PAUSE = 200;
const AT_REST = {
  auto: "",
  local: "Nothing you send in this mode leaves the device, now or later, unless you agree.",
  cloud: "Everything you send in this mode goes to the cloud, secrets included.",
};

let timer;
let asking = null;

function show(tone, icon, ...text) {
  const hint = fill(byId("hint"), el("span", ...text));
  hint.className = tone;
  if (icon) hint.dataset.icon = icon;
  else delete hint.dataset.icon;
}

async function ask(question, signal) {
  // In cloud mode the user is asked about local-only turns on sending, not while typing.
  const body = { ...question, private_turns: question.mode === "cloud" ? "omit" : "keep" };
  const { route, reason, secret } = await call("POST", "app/hint", body, signal);
  if (route === "cloud" && secret)
    show("warn", "triangle-alert", el("b", "This looks private. "), "Cloud only sends it anyway.");
  else
    show(
      route,
      SIDES[route].icon,
      el("b", route === "local" ? "Stays local. " : "Goes to the cloud. "),
      sentence(reason),
    );
}

export function updateHint(question) {
  clearTimeout(timer);
  asking?.abort();
  if (!question.prompt.trim()) return show("neutral", null, AT_REST[question.mode]);
  const { signal } = (asking = new AbortController());
  // A hint that fails is left blank: sending the prompt will show the error.
  timer = setTimeout(
    () => ask(question, signal).catch(() => signal.aborted || show("neutral", null)),
    PAUSE,
  );
}
