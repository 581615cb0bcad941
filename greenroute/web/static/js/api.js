// Every call to the service. A 401 asks for the API key and tries again.

import { choose } from "./dialogs.js";
import { el, note } from "./dom.js";

export class ApiError extends Error {
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

export const UNREACHABLE =
  "GreenRoute can’t be reached. Check that `greenroute serve` is still running.";

let keyPrompt = null;

async function askForKey(wasWrong) {
  const input = el("input.field", {
    type: "password",
    "aria-label": "API key",
    autocomplete: "current-password",
    pattern: "[ -~]+",
    required: true,
  });
  const content = [
    el(
      "p",
      "This GreenRoute needs the key that was set as ",
      el("code", "GREENROUTE_API_KEY"),
      ". It is remembered in this browser.",
    ),
    wasWrong && note("bad", "That key was not accepted."),
    input,
  ];
  if (!(await choose("Enter the API key", content, [["ok", "Unlock", "primary"]]))) {
    throw new ApiError("GreenRoute needs its API key.", "needs_key");
  }
  localStorage.setItem("key", input.value.trim());
}

export async function request(method, path, body, signal) {
  const key = localStorage.getItem("key");
  const headers = {
    ...(key && { Authorization: `Bearer ${key}` }),
    ...(body && { "Content-Type": "application/json" }),
  };
  // A copy in the browser's cache would outlast a deleted chat.
  const options = { method, headers, signal, body: JSON.stringify(body), cache: "no-store" };
  const response = await fetch(path, options).catch((error) => {
    throw signal?.aborted ? error : new ApiError(UNREACHABLE);
  });
  if (response.ok) return response;
  if (response.status === 401) {
    // Calls that fail together share one prompt.
    if (key === localStorage.getItem("key")) {
      keyPrompt ??= askForKey(key !== null).finally(() => (keyPrompt = null));
      await keyPrompt;
    }
    return request(method, path, body, signal);
  }
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(error?.message ?? `GreenRoute answered ${response.status}.`, error?.code);
}

export async function call(method, path, body, signal) {
  const response = await request(method, path, body, signal);
  return response.status === 204 ? null : response.json();
}

/** POST, and yield each line of the reply as JSON. */
export async function* stream(path, body, signal) {
  const response = await request("POST", path, body, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = read.value.split("\n");
    lines[0] = pending + lines[0];
    pending = lines.pop();
    for (const line of lines) if (line) yield JSON.parse(line);
  }
}
