// The chat view: one conversation on screen, and what the user can do in it.

import { toast } from "../dialogs.js";
import { announce, byId, fill } from "../dom.js";
import { SIDES } from "../format.js";
import { checkHealth } from "../health.js";
import { focusComposer, mode, setAnswering, setTyped, startComposer, typed } from "./composer.js";
import { consent } from "./consent.js";
import { newConversation, openConversation } from "./conversations.js";
import { updateHint } from "./hint.js";
import { scrollToEnd, startFollowing } from "./scroll.js";
import { TurnView } from "./turn.js";

let conversation = newConversation();
let views = new Map();
// Counts navigations, so that a slow one can't land on top of a later one.
let visit = 0;

export const chatTitle = () => conversation.title;

/** Send a prompt. `from` is the turn that it repeats, if any, and is replaced if it is the newest. */
async function send(prompt, mode, from = null, extra = {}) {
  const chat = conversation;
  if (chat.answering) return;
  const replacing = from === chat.turns.at(-1) ? from : null;
  const question = chat.question(prompt, mode, replacing);
  const private_turns = await consent(chat, question, from?.local_only);
  if (!private_turns) return;
  if (!from) setTyped("");
  if (!chat.turns.length) history.replaceState(null, "", `#/chat/${chat.id}`);
  focusComposer();
  scrollToEnd();
  await chat.ask({ ...question, private_turns, ...extra }, replacing);
  checkHealth();
}

/** The mode for a turn that is sent again. The switch decides, unless it is on Auto. */
function modeFor(turn, otherwise = turn.mode) {
  if (mode() !== "auto") return mode();
  // The gate can't be left to notice: after a reload, the secret that it saw is masked.
  return turn.local_only ? "local" : otherwise;
}

const actions = {
  retry: (turn) => send(turn.prompt, modeFor(turn), turn),
  regenerate: (turn) => send(turn.prompt, modeFor(turn), turn, { regenerate: true }),
  // Choosing the cloud for one prompt doesn't take a different one past the privacy gate.
  edit: (turn, prompt) => send(prompt, modeFor(turn, "auto"), turn),
  askCloud: (turn) => send(turn.prompt, "cloud", turn, { draft: turn.answer || null }),
};

function addView(turn) {
  const view = new TurnView(turn, actions);
  views.set(turn.id, view);
  return view.node;
}

function showState() {
  byId("welcome").hidden = conversation.turns.length > 0;
  byId("turns").classList.toggle("answering", conversation.answering);
  setAnswering(conversation.answering);
}

function showTurn(turn, onlyText) {
  if (onlyText) return views.get(turn.id).grow();
  if (views.has(turn.id)) views.get(turn.id).show(turn);
  else byId("turns").append(addView(turn));
  showState();
  if (turn.live) announce("Answering");
  else
    announce(
      turn.error ?? (turn.stopped ? "Stopped" : `${SIDES[turn.side].name} answer: ${turn.answer}`),
    );
}

export function leaveChat() {
  visit += 1;
  conversation.onTurn = () => {};
}

/** Show a saved conversation, or with no id a new one. */
export async function showChat(id) {
  const thisVisit = ++visit;
  const next = id ? await openConversation(id).catch(toast) : newConversation();
  if (thisVisit !== visit) return;
  if (!next) return location.replace("#/");
  leaveChat();
  conversation = next;
  conversation.onTurn = showTurn;
  views = new Map();
  fill(byId("turns"), conversation.turns.map(addView));
  showState();
  scrollToEnd();
  setTyped(typed());
  focusComposer();
}

export function startChat() {
  startComposer({
    onSend: (prompt) => send(prompt, mode()),
    onStop: () => conversation.stop(),
    onChange: () => updateHint(conversation.question(typed(), mode())),
  });
  startFollowing();
  for (const example of byId("examples").children) {
    example.addEventListener("click", () => send(example.textContent, mode()));
  }
}
