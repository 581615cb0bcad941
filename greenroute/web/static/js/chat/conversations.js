// The conversations that this tab has open, and asking in one. Nothing here touches the document.

import { ApiError, call, stream } from "../api.js";

/** "asked": a conversation has a new prompt. "stored": the saved list has changed. */
export const changes = new EventTarget();

const open = new Map();

// crypto.randomUUID is missing on plain HTTP.
const newId = () =>
  [...crypto.getRandomValues(new Uint8Array(16))]
    .map((byte) => byte.toString(16).padStart(2, "0"))
    .join("");

/** How each event of an answer changes its turn. `live` is present until the turn has ended. */
const EVENTS = {
  accepted: (turn, { local_only }) => Object.assign(turn, { local_only }),
  decided: (turn, { side }) => Object.assign(turn, { side }),
  started: (turn, { side, model }) => Object.assign(turn, { side, model }),
  text: (turn, { text }) => (turn.answer += text),
  discarded(turn, { reason }) {
    if (turn.answer && turn.side === "local")
      Object.assign(turn, { draft: turn.answer, replaced: reason });
    Object.assign(turn, {
      answer: "",
      side: turn.side === "local" ? "cloud" : "local",
      model: null,
    });
  },
  ended: (turn, event) => Object.assign(turn, event.turn, { live: false }),
};

class Conversation {
  /** Called with a turn when it has changed, and with true when only its text has grown. */
  onTurn = () => {};
  #answering = null;

  constructor({ id = newId(), title = "New chat", turns = [], saved = false } = {}) {
    Object.assign(this, { id, title, turns, saved });
    open.set(id, this);
  }

  get answering() {
    return this.turns.some((turn) => turn.live);
  }

  mentions(text) {
    return [this.title, ...this.turns.flatMap((turn) => [turn.prompt, turn.answer])].some((said) =>
      said.toLowerCase().includes(text),
    );
  }

  /** The request body for a prompt that follows the turns so far, or takes the place of `replacing`. */
  question(prompt, mode, replacing = null) {
    const history = this.turns
      .filter((turn) => turn !== replacing)
      .map(({ prompt, answer, local_only, shared }) => ({ prompt, answer, local_only, shared }));
    return { prompt, mode, history };
  }

  /** Stream an answer into a new turn. If one that replaces another comes to nothing, the old one returns. */
  async ask(question, replacing = null) {
    const { prompt, mode } = question;
    const turn = {
      id: replacing?.id ?? newId(),
      prompt,
      mode,
      answer: "",
      images: [],
      local_only: mode === "local",
      live: true,
    };
    if (!this.turns.length) this.title = prompt.trim().slice(0, 100);
    this.updated_at = new Date();
    this.#put(turn);
    changes.dispatchEvent(new Event("asked"));

    const { signal } = (this.#answering = new AbortController());
    const body = {
      ...question,
      conversation_id: this.id,
      turn_id: turn.id,
      replaces: Boolean(replacing?.report),
    };
    let failure = "The connection to GreenRoute broke before the answer was finished.";
    try {
      for await (const event of stream("app/chat", body, signal)) {
        if (event.type === "saved") this.#saved(turn, event);
        else EVENTS[event.type](turn, event);
        if (event.type === "ended") this.#end(turn, replacing);
        else if (turn.live) this.onTurn(turn, event.type === "text");
      }
    } catch (error) {
      if (error instanceof ApiError) failure = error.message;
    }
    if (turn.live) {
      Object.assign(turn, { live: false }, signal.aborted ? { stopped: true } : { error: failure });
      this.#end(turn, replacing);
    }
  }

  stop() {
    if (this.answering) this.#answering.abort();
  }

  #end(turn, replacing) {
    const restore = replacing?.report && !turn.report;
    this.#put(restore ? { ...replacing, error: turn.error } : turn);
  }

  #saved(turn, { title, problem }) {
    if (title && !this.saved) Object.assign(this, { title, saved: true });
    if (problem && this.turns.includes(turn))
      this.onTurn(Object.assign(turn, { unsaved: problem }));
    changes.dispatchEvent(new Event("stored"));
  }

  #put(turn) {
    const place = this.turns.findIndex(({ id }) => id === turn.id);
    this.turns[place < 0 ? this.turns.length : place] = turn;
    this.onTurn(turn);
  }
}

export const newConversation = () => new Conversation();
export const openConversations = () => [...open.values()];

export async function openConversation(id) {
  if (open.has(id)) return open.get(id);
  return new Conversation({ ...(await call("GET", `app/conversations/${id}`)), saved: true });
}

export async function renameConversation(id, title) {
  await call("PATCH", `app/conversations/${id}`, { title }).catch((error) => {
    if (error.code !== "not_found" || !open.has(id)) throw error;
  });
  if (open.has(id)) open.get(id).title = title;
  changes.dispatchEvent(new Event("stored"));
}

export async function deleteConversation(id) {
  open.get(id)?.stop();
  await call("DELETE", `app/conversations/${id}`);
  open.delete(id);
  changes.dispatchEvent(new Event("stored"));
}
