// What a new snapshot means for this phone, beyond what it draws.

import { act, close, linger, open, toast } from "./app.js";
import { keep, recall } from "./keep.js";
import { t } from "./say.js";
import { app, openMatch } from "./state.js";

/** @typedef {import("./state.js").Snapshot} Snapshot */

const DUELS_LISTED = 8;

let unitWasShown = false;

/**
 * @param {Snapshot | null} before
 * @param {boolean} reconnected
 */
export function followNews(before, reconnected) {
  noteDuel(before);
  noteEnd(before);
  noteLoss("hosted", app.snapshot.you.host, t("Another phone is the host now."));
  noteLoss("seated", app.snapshot.you.seat !== null, t("This phone no longer has a seat."));
  keepAsking(reconnected);
  showUnitAtPlay();
}

/** @param {Snapshot | null} before */
function noteDuel(before) {
  const { last, last_story: story } = app.snapshot.unit;
  if (!last) return;
  const earlier = app.witnessed.filter(({ report }) => report?.id !== last.id);
  app.witnessed = [{ report: last, seats: {}, story }, ...earlier].slice(0, DUELS_LISTED);
  if (before && last.id !== before.unit.last?.id) linger(last.id);
}

/** @param {Snapshot | null} before */
function noteEnd(before) {
  const [was, is] = [before?.match, app.snapshot.match];
  if (!was || was.abandoned || was.winner !== null) return;
  if (is?.id !== was.id) toast(t("That match was ended, and a new one has begun."));
  else if (is.abandoned) toast(t("The match was ended."));
}

/**
 * Kept in the browser, so that a phone which was off at the time is told too.
 * @param {string} role
 * @param {boolean} hasIt
 * @param {string} loss
 */
function noteLoss(role, hasIt, loss) {
  const id = String(openMatch()?.id ?? "");
  if (hasIt) keep(role, id, "tab");
  else if (recall(role, "tab")) {
    if (recall(role, "tab") === id) toast(loss);
    keep(role, "", "tab");
  }
}

/**
 * The table forgets a request for a seat with the socket that made it, so each new one asks again.
 * @param {boolean} reconnected
 */
function keepAsking(reconnected) {
  const { you } = app.snapshot;
  const id = String(openMatch()?.id);
  const [askedIn, seat] = recall("asking", "tab").split(" ");
  if (reconnected && askedIn === id && you.seat === null) act("claim", { seat: Number(seat) });
  else keep("asking", you.asks_for === null ? "" : `${id} ${you.asks_for}`, "tab");
}

/** With no match, the unit gets the screen, but only once: someone may be trying to set one up. */
function showUnitAtPlay() {
  const { match, unit } = app.snapshot;
  const atHome = !match || match.abandoned;
  const atPlay = unit.status?.playing || unit.status?.state === "countdown";
  if (app.screen === "unit") unitWasShown = true;
  else if (atHome && atPlay && !app.screen && !unitWasShown) open("unit", { byItself: true });
  if (app.draft.byItself && !atHome) close();
}
