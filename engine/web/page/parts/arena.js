// The unit, live: who is at which paddle, its lights and arrows, and which way it threw.
// A simulated unit's paddles and timer button are buttons here.

import { cardBack } from "../art/cards.js";
import { face } from "../art/faces.js";
import { icon } from "../art/icons.js";
import { act, app, toast } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { SIDES } from "../lib/words.js";
import { button, name } from "./controls.js";
import { headline, looseDuel, sideName } from "./verdict.js";

const KEYS = { left: "A", right: "L", timer: "T" };

const simulated = () => app.snapshot.unit.status?.backend === "mock";

export function unitWorks() {
  const { status } = app.snapshot.unit;
  return Boolean(status) && !["fault", "maintenance"].includes(status.state);
}

export function duelJustFought() {
  const { unit, match } = app.snapshot;
  if (unit.last?.id !== app.justFought || !["result", "idle"].includes(unit.status?.state)) {
    return null;
  }
  return match?.duels.find((duel) => duel.report?.id === app.justFought) ?? looseDuel(unit.last);
}

/** Nothing is happening on a real unit, so its picture need not take up the screen. */
export function atRest() {
  const { status } = app.snapshot.unit;
  return !simulated() && status.state === "idle" && !status.starting && !duelJustFought();
}

export function caption() {
  const { unit, match } = app.snapshot;
  const { status } = unit;
  if (!unitWorks()) return "No unit. Enter the result by hand.";
  if (status.state === "go") return "GO!";
  if (status.state === "countdown") return "Wait for it…";
  const fought = duelJustFought();
  if (fought) return headline(fought, match?.players ?? []);
  if (status.state === "result") return "And the winner is…";
  if (status.starting) {
    return status.held.length ? `Let go of the ${status.held.join(" and ")} paddle` : "Get ready…";
  }
  const showdown = match?.showdown;
  if (showdown && SIDES.every((side) => match.players[showdown.seats[side]].bot)) {
    return "The bots get ready…";
  }
  if (showdown?.last) return `${headline(looseDuel(showdown.last), [])} Press the timer again!`;
  return showdown ? "Press the timer button!" : "Press the timer button to duel";
}

/** For a screen reader: the duel as it happens, and then its result until the next begins. */
export function commentary(lastDuel) {
  const { unit, match } = app.snapshot;
  const resting = !unitWorks() || (unit.status.state === "idle" && !unit.status.starting);
  return resting ? lastDuel && headline(lastDuel, match?.players ?? []) : caption();
}

/** The unit keeps a loser's arrow lit until the next countdown, when another pair may be up. */
function showsEarlierDuel() {
  const { unit, match } = app.snapshot;
  const { status } = unit;
  if (!status || !match?.showdown || duelJustFought()) return false;
  const pointing = status.state === "result" || (status.starting && status.held.length > 0);
  return !pointing || status.duel !== match.showdown.duel_id;
}

/** `onlySeat` is the one whose paddle this phone may press. Without it, it may press both. */
export function arena(onlySeat = null) {
  const { unit, match } = app.snapshot;
  const seats = duelJustFought()?.seats ?? match?.showdown?.seats ?? {};
  const players = match?.players ?? [];
  const current = !showsEarlierDuel();
  const thrown = current && (unit.status?.state === "result" || duelJustFought()) && unit.thrown;
  const lit = (light) => unit.status?.lit.includes(light) && "lit";
  const arrow = (side) => h("span.arrow", { class: current && lit(`${side}_arrow`) }, icon(side));

  const corner = (side) => {
    const player = players[seats[side]];
    const mine = simulated() && !player?.bot && (onlySeat === null || onlySeat === seats[side]);
    const held = unit.status?.held.includes(side) && "held";
    const label = `${side} paddle`;
    return h("div.corner", { key: side, class: side }, [
      h("div.fighter", [
        player ? face(seats[side], player.bot) : icon("bolt"),
        name(sideName(seats, players, side)),
        player?.handicap_ms > 0 && !player.bot && h("small", `${player.handicap_ms} ms head start`),
      ]),
      mine ? unitButton("paddle", side, label, held) : h("div.paddle", { class: held }, label),
    ]);
  };
  return h("div.arena", { class: unit.status?.state }, [
    h("p.caption", caption()),
    corner("left"),
    h("div.machine", [
      h("div.lamps", { "aria-hidden": true }, [
        arrow("left"),
        h("span.lamp", { class: lit("go") ? "go" : lit("countdown") }, lit("go") && "GO"),
        arrow("right"),
      ]),
      h("div.tray", { class: thrown && `to-${thrown}` }, cardBack(), cardBack()),
      simulated() ? unitButton("timer", "timer", "timer") : h("div.timer", "timer"),
    ]),
    corner("right"),
  ]);
}

function unitButton(kind, which, label, look) {
  const press = async () => {
    const { error } = await app.line.ask({ do: "press", button: which });
    if (error) toast(error);
  };
  // A paddle counts when it is hit, not when it is let go. A click with no pointer is a key's.
  const onHit = {
    onpointerdown: press,
    onclick: (event) => event.detail === 0 && !event.pointerType && press(),
  };
  const props = {
    type: "button",
    class: look,
    "aria-keyshortcuts": KEYS[which],
    ...(kind === "paddle" ? onHit : { onclick: press }),
  };
  return h(`button.${kind}`, props, label, h("kbd", { "aria-hidden": true }, KEYS[which]));
}

export function pressByKey(event) {
  const typing = event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey;
  if (typing || event.repeat || !/^[a-z]$/i.test(event.key)) return;
  document.querySelector(`[aria-keyshortcuts="${event.key.toUpperCase()}"]`)?.click();
}

export function byHand({ showdown, players }) {
  const wins = (winner) => button(`${players[winner].name} won`, () => act("settle", { winner }));
  const choice = h(
    "div.row",
    SIDES.map((side) => wins(showdown.seats[side])),
  );
  return unitWorks() ? h("details", h("summary", "Enter the result by hand"), choice) : choice;
}

export function unitNotice() {
  const { status, problem, may_simulate } = app.snapshot.unit;
  if (may_simulate) {
    return h("div.notice", [
      h("p", h("b", "No unit found. "), "Enter showdowns by hand, or try one on the screen."),
      button("Use a simulated unit", () => act("simulate")),
    ]);
  }
  if (unitWorks()) {
    return [
      simulated() && h("p.simulated", "Simulated unit: the paddles are on the screen"),
      status.warnings.map((warning) => h("p.notice", warning)),
    ];
  }
  const state = { fault: "has a fault", maintenance: "is being serviced" }[status?.state];
  return h("div.notice.bad", [
    h("p", h("b", `The unit ${state ?? "is not answering"}. `), "Enter showdowns by hand for now."),
    problem && h("details", h("summary", "Why?"), h("p", problem)),
  ]);
}
