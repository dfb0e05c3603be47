// The page's state. The table's part of it is only ever replaced whole, by a snapshot.

import { recall } from "./keep.js";

const TOAST_MS = 5000;
const LINGER_MS = 2400;

export const app = {
  line: null,
  draw: () => {},
  welcome: null,
  snapshot: null,
  online: false,
  // Why the table turned this page away, if it did.
  shut: null,
  needsKey: false,
  // A screen opened over the table, and what has been entered on it so far.
  screen: null,
  draft: {},
  // This device shows the table to everyone, so no hand.
  shared: false,
  toast: null,
  // The id of a duel that ended a moment ago. The unit moves on faster than people can read.
  justFought: null,
};

const unanswered = new Set();
let toastTimer, lingerTimer;

/** An event handler that changes the state and draws the result. */
export const change = (apply) => (event) => {
  apply(event);
  app.draw();
};

/** The draft keeps the revision at which it opened. The phone's own Back button closes it too. */
export function open(screen, draft = {}) {
  if (!history.state?.opened) history.pushState({ opened: true }, "");
  const openedAt = app.snapshot.match?.revision ?? 0;
  Object.assign(app, { screen, draft: { ...draft, openedAt }, toast: null });
  app.draw();
}

export function close() {
  Object.assign(app, { screen: null, draft: {} });
  app.draw();
}

/**
 * What a form returns once its own subject has been entered since it opened: it closes, and says so.
 * Other changes leave it open. The table's check of the revision covers news still on its way.
 */
export function overtaken(text) {
  app.draft.overtaken = text;
  // While a command is unanswered, the entry may be this phone's own.
  if (!unanswered.size) queueMicrotask(() => toast(text));
  return null;
}

export function toast(text) {
  app.toast = text;
  clearTimeout(toastTimer);
  if (text) toastTimer = setTimeout(() => toast(null), TOAST_MS);
  app.draw();
}

export function linger(duelId) {
  app.justFought = duelId ?? null;
  clearTimeout(lingerTimer);
  lingerTimer = setTimeout(
    change(() => (app.justFought = null)),
    LINGER_MS,
  );
}

/** Sends a command about what is on the screen now. Resolves to whether it was carried out. */
export async function act(name, details = {}) {
  const tap = name + JSON.stringify(details);
  if (unanswered.has(tap)) return false;
  unanswered.add(tap);
  const { draft } = app;
  const { match } = app.snapshot;
  const seen = { match: match?.id ?? null, revision: match?.revision ?? 0 };
  const { error } = await app.line.ask({ do: name, ...seen, ...details });
  unanswered.delete(tap);
  toast(error && (draft.overtaken ?? error));
  return !error;
}

export async function actAndClose(name, details) {
  if (await act(name, details)) close();
}

export async function fetchWithKey(path) {
  const response = await fetch(path, { headers: { Authorization: `Bearer ${recall("key")}` } });
  if (!response.ok) throw new Error(await response.text());
  return response;
}
