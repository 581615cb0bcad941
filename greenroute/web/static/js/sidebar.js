// The list of conversations: search, open, rename, delete.

import { call } from "./api.js";
import {
  changes,
  deleteConversation,
  openConversations,
  renameConversation,
} from "./chat/conversations.js";
import { choose, toast } from "./dialogs.js";
import { announce, byId, debounce, el, fill, iconButton } from "./dom.js";

const DAY = 86_400_000;
const NOTHING = { conversations: [], more: false, stores_text: true };

let stored = NOTHING;
let problem = null;
let loading = null;

const query = () => byId("search").value.trim();

async function load(earlier = []) {
  loading?.abort();
  const { signal } = (loading = new AbortController());
  const search = new URLSearchParams({ query: query(), offset: earlier.length });
  try {
    const page = await call("GET", `app/conversations?${search}`, undefined, signal);
    stored = { ...page, conversations: [...earlier, ...page.conversations] };
    problem = null;
  } catch (error) {
    if (signal.aborted) return;
    stored = NOTHING;
    problem = `Saved chats can’t be listed. ${error.message}`;
  }
  draw();
}

/** Saved conversations, and those that so far exist only in this tab. */
function listed() {
  const text = query().toLowerCase();
  const unsaved = openConversations().filter(
    (chat) => !chat.saved && chat.turns.length && chat.mentions(text),
  );
  const all = new Map([...stored.conversations, ...unsaved].map((chat) => [chat.id, chat]));
  return [...all.values()].sort((a, b) => new Date(b.updated_at) - new Date(a.updated_at));
}

function age(chat) {
  const before = new Date().setHours(0, 0, 0, 0) - new Date(chat.updated_at);
  if (before <= 0) return "Today";
  if (before <= DAY) return "Yesterday";
  return before <= 7 * DAY ? "Previous 7 days" : "Earlier";
}

function highlighted(snippet) {
  const start = snippet.toLowerCase().indexOf(query().toLowerCase());
  if (start < 0) return snippet;
  const end = start + query().length;
  const before = start > 14 ? `…${snippet.slice(start - 12, start)}` : snippet.slice(0, start);
  return [before, el("b", snippet.slice(start, end)), snippet.slice(end)];
}

function item(chat) {
  const href = `#/chat/${chat.id}`;
  const attributes = {
    href,
    dir: "auto",
    title: chat.title,
    "aria-current": href === location.hash && "page",
  };
  return el(
    "li",
    el("a", attributes, chat.title, chat.snippet && el("small", highlighted(chat.snippet))),
    iconButton("pencil", `Rename “${chat.title}”`, () => rename(chat).catch(toast)),
    iconButton("trash-2", `Delete “${chat.title}”`, () => remove(chat).catch(toast)),
  );
}

export function draw() {
  const list = byId("conversations");
  const focused =
    list.contains(document.activeElement) && document.activeElement.closest("li")?.firstChild.hash;
  const chats = listed();
  const groups = [...Map.groupBy(chats, age)].flatMap(([name, group]) => [
    el("h2", name),
    el("ul", group.map(item)),
  ]);
  const empty = query() ? "No chat mentions that." : "Your chats will appear here.";
  const remark =
    problem ??
    (stored.stores_text
      ? !chats.length && empty
      : "Storing text is off, so chats last until this tab closes.");
  fill(
    list,
    groups,
    stored.more && el("button.plain", { onclick: () => load(stored.conversations) }, "Show more"),
    remark && el("p", remark),
  );
  if (focused) list.querySelector(`[href="${focused}"]`)?.focus();
}

async function rename(chat) {
  const input = el("input.field", {
    value: chat.title,
    "aria-label": "Title",
    maxlength: 120,
    pattern: ".*\\S.*",
    required: true,
  });
  if (await choose("Rename this chat", input, [["ok", "Rename", "primary"]])) {
    await renameConversation(chat.id, input.value.trim());
  }
}

async function remove(chat) {
  const warning = el(
    "p",
    `“${chat.title}” and its text in the log will be gone for good. Your votes and the totals on the dashboard stay.`,
  );
  if (!(await choose("Delete this chat?", warning, [["ok", "Delete", "danger"]]))) return;
  await deleteConversation(chat.id);
  announce("Chat deleted");
  if (location.hash === `#/chat/${chat.id}`) location.replace("#/");
  else byId("search").focus();
}

export function startSidebar() {
  byId("search").addEventListener("input", debounce(load, 150));
  changes.addEventListener("asked", draw);
  changes.addEventListener("stored", () => load());
  load();
}
