// The line to the table. A locked phone's socket dies without a word, so silence counts as death:
// the table sends a beat every two seconds, and every new socket starts with a whole snapshot.

import { keep, recall } from "./keep.js";

const SILENCE_MS = 6000;
const RETRY_MS = 1000;

export class Line {
  /** `listener` has welcome(it), snapshot(it), notice(text), down() and shut(reason, wrongKey). */
  constructor(listener) {
    this.listener = listener;
    this.socket = null;
    this.waiting = new Map();
    this.asked = 0;
    // Timers stand still while a phone sleeps, so the silence may not have been noticed.
    const wake = () => {
      if (this.socket && !document.hidden && Date.now() - this.heardAt > SILENCE_MS / 2)
        this.open();
    };
    document.addEventListener("visibilitychange", wake);
    addEventListener("online", wake);
  }

  open() {
    this.drop();
    const socket = new WebSocket(`ws://${location.host}/table`);
    const hello = { key: recall("key"), seat_token: recall("seat"), host_token: recall("host") };
    socket.onopen = () => socket.send(JSON.stringify(hello));
    socket.onmessage = (event) => this.hear(JSON.parse(event.data));
    socket.onclose = () => this.retry();
    this.socket = socket;
    this.listen();
  }

  /** Resolves to the table's answer. A tap is never queued: by then it would be stale. */
  ask(command) {
    if (this.socket?.readyState !== WebSocket.OPEN) {
      return Promise.resolve({ error: "The table is out of reach. Try again in a moment." });
    }
    const id = ++this.asked;
    this.socket.send(JSON.stringify({ id, ...command }));
    return new Promise((resolve) => this.waiting.set(id, resolve));
  }

  hear(message) {
    this.listen();
    if (message.is === "snapshot") this.listener.snapshot(message);
    else if (message.is === "welcome") this.listener.welcome(message);
    else if (message.is === "notice") this.listener.notice(message.text);
    else if (message.is === "token") keep(message.power, message.token);
    else if (message.is === "answer") {
      this.waiting.get(message.id)?.(message);
      this.waiting.delete(message.id);
    } else if (message.is === "goodbye") {
      if (message.wrong_key) this.drop();
      this.listener.shut(message.reason, message.wrong_key);
    }
  }

  listen() {
    this.heardAt = Date.now();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.retry(), SILENCE_MS);
  }

  retry() {
    this.drop();
    this.listener.down();
    this.timer = setTimeout(() => this.open(), RETRY_MS);
  }

  drop() {
    clearTimeout(this.timer);
    if (this.socket) {
      this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
      this.socket.close();
      this.socket = null;
    }
    for (const resolve of this.waiting.values()) {
      resolve({ error: "The line dropped. Check whether that tap counted before you repeat it." });
    }
    this.waiting.clear();
  }
}
