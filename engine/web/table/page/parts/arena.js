// The unit, live: who is at which paddle, its lights and arrows, and which way it threw.
// A simulated unit's paddles and timer button are buttons here.

import { h } from "../../../page/dom.js";
import { act, app, change, open, toast } from "../lib/app.js";
import { t, told } from "../lib/say.js";
import { isMuted, mute, wakeSpeaker } from "../lib/sound.js";
import { SIDES } from "../lib/state.js";
import { cardBack, face, icon } from "./art.js";
import { button, iconButton, name, workshopLink } from "./controls.js";
import { headline, storyOf } from "./verdict.js";

const KEYS = { left: "A", right: "L", timer: "T" };

export const simulated = () => app.snapshot.unit.status?.backend === "mock";

export function unitWorks() {
  const { status } = app.snapshot.unit;
  return Boolean(status) && !["fault", "maintenance"].includes(status.state);
}

/** From the timer button's press until the report. A game's rounds are not duels. */
export function duelIsOn() {
  const { status, last } = app.snapshot.unit;
  if (!status || status.playing) return false;
  if (status.state === "result") return status.duel !== last?.id;
  return status.starting || ["countdown", "go"].includes(status.state);
}

/** As the score sheet has it, if it does. */
function lastDuel() {
  const { unit, match } = app.snapshot;
  return match?.duels.find((duel) => duel.report?.id === unit.last?.id) ?? app.witnessed[0];
}

export function duelJustFought() {
  const { last, status } = app.snapshot.unit;
  const resting = ["result", "idle"].includes(status?.state);
  return resting && last && last.id === app.justFought ? lastDuel() : null;
}

export function caption() {
  const { unit, match } = app.snapshot;
  const reported = unit.status?.state === "result" && unit.status.duel === unit.last?.id;
  const fought = !match?.showdown && (reported ? lastDuel() : duelJustFought());
  return fought ? headline(fought) : told(app.snapshot.caption);
}

/** For a screen reader: the duel as it happens, and then its result until the next begins. */
export function commentary(latest) {
  const { status } = app.snapshot.unit;
  const resting = !unitWorks() || (status.state === "idle" && !status.starting);
  return resting ? latest && headline(latest) : caption();
}

export function gameName(game) {
  const names = {
    duel: t("Just a duel"),
    "best-of-five": t("Best of five"),
    solo: t("Solo"),
    "fake-out": t("Fake-out"),
    client: t("A program's game"),
  };
  return names[game] ?? game;
}

/** A game's score until the next countdown, and the best time. */
export function standing() {
  const { playing, score, last_game, best_us } = app.snapshot.unit.status;
  const { left = 0, right = 0 } = last_game?.score ?? (playing ? score : {});
  const time = t("{time} ms", { time: Math.round(best_us / 1000) });
  return [
    left + right > 0 && t("Left {left}, Right {right}.", { left, right }),
    best_us != null && t("Best since switch-on: {time}.", { time }),
  ]
    .filter(Boolean)
    .join(" ");
}

/** The unit keeps a loser's arrow lit until the next countdown, when another pair may be up. */
function showsEarlierDuel() {
  const { unit, match } = app.snapshot;
  const { status } = unit;
  if (!status || !match?.showdown || duelJustFought()) return false;
  const pointing = status.state === "result" || (status.starting && status.held.length > 0);
  return !pointing || status.duel !== match.showdown.duel_id;
}

/** The lights, the arrows and the launcher's tray. */
export function machine(...under) {
  const { unit } = app.snapshot;
  const current = !showsEarlierDuel();
  const thrown = current && (unit.status?.state === "result" || duelJustFought()) && unit.thrown;
  const go = t("GO");
  const poised = unit.status?.throw_to_come && "poised";
  const lit = (light) => unit.status?.lit.includes(light) && "lit";
  const arrow = (side) => h("span.arrow", { class: current && lit(`${side}_arrow`) }, icon(side));
  return h("div.machine", [
    h("div.lamps", { "aria-hidden": true }, [
      arrow("left"),
      h("span.lamp.countdown", { class: lit("countdown") }),
      h("span.lamp.go", { class: lit("go") }, lit("go") && h("b", { vars: { letters: go.length } }, go)),
      arrow("right"),
    ]),
    h("div.tray", { class: (thrown && `to-${thrown}`) || poised }, cardBack(), cardBack()),
    under,
  ]);
}

/** `onlySeat` is the one whose paddle this phone may press. Without it, it may press both. */
export function arena(onlySeat) {
  const { unit, match } = app.snapshot;
  const { status } = unit;
  const seats = match?.showdown?.seats ?? {};
  const isLatest = status.state === "idle" ? !status.starting : status.duel === unit.last?.id;
  const times = !match?.showdown && unit.last && isLatest && storyOf(lastDuel()).times;
  // A duel between bots starts by itself, and a press would only start another in its way.
  const hasPeople = SIDES.some((side) => !match?.players[seats[side]]?.bot);

  const corner = (side) => {
    const player = match?.players[seats[side]];
    const mine = simulated() && !player?.bot && (onlySeat ?? seats[side]) === seats[side];
    const held = status.held.includes(side) && "held";
    const [label, unnamed] =
      side === "left" ? [t("left paddle"), t("Left")] : [t("right paddle"), t("Right")];
    const ms = status.duel_handicap_us[side] / 1000;
    return h("div.corner", { key: side, class: side }, [
      h("div.fighter", [
        player
          ? face(seats[side], player.bot)
          : h("b.time", (times && told(times[side])) || icon("bolt")),
        name(player?.name ?? unnamed),
        h("small", ms > 0 && t("{ms} ms head start", { ms })),
      ]),
      mine ? unitButton("paddle", side, label, held) : h("div.paddle", { class: held }, label),
    ]);
  };
  return h("div.arena", { class: status.throw_to_come ? "poised" : status.state }, [
    h("p.caption", caption()),
    corner("left"),
    machine(simulated() && hasPeople ? timerButton() : h("div.timer", t("timer"))),
    corner("right"),
  ]);
}

const timerButton = () => unitButton("timer", "timer", t("timer"));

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
  return h(`button.${kind}`, props, label, h("kbd", { "aria-hidden": true }, `[${KEYS[which]}]`));
}

export function pressByKey(event) {
  const typing = event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey;
  if (typing || event.repeat || !/^[a-z]$/i.test(event.key)) return;
  document.querySelector(`[aria-keyshortcuts="${event.key.toUpperCase()}"]`)?.click();
}

export function muteButton() {
  const flip = change(() => {
    mute(!isMuted());
    wakeSpeaker();
  });
  const picture = isMuted() ? "muted" : "sound";
  return simulated() && iconButton(picture, t("Mute"), flip, { "aria-pressed": isMuted() });
}

const hasNoBody = () => app.snapshot.unit.status.notices.some(({ code }) => code === "no_body");

/** One line under a duel. */
export function unitNote() {
  const { launcher, has_launcher, doubted } = app.snapshot.unit.status;
  const notes = [
    simulated() && t("Simulated unit."),
    hasNoBody() && t("No cards will fly. Go by the arrows."),
    has_launcher && !launcher && t("The launcher is off."),
    doubted && t("The last duel is in doubt."),
  ];
  return h("p.note", notes.filter(Boolean).join(" "));
}

/** What the timer button does now, always at one height. */
export function unitLine() {
  if (!unitWorks()) return null;
  const { playing, game } = app.snapshot.unit.status;
  const words =
    (playing && t("The unit is playing: {game}", { game: gameName(playing) })) ||
    (game !== "duel" && t("The timer button starts: {game}", { game: gameName(game) }));
  if (words)
    return h(
      "div.ready",
      button(words, () => open(playing ? "unit" : "games")),
    );
  return h(
    "div.ready",
    h("p", t("Press the timer button to duel")),
    simulated() && timerButton(),
  );
}

export function unitTrouble() {
  const { problem, problem_message, may_simulate } = app.snapshot.unit;
  if (may_simulate) {
    return h("div.notice", [
      h(
        "p",
        h("b", t("No unit found.")),
        " ",
        t("Enter showdowns by hand, or try one on the screen."),
      ),
      button(t("Use a simulated unit"), () => act("simulate")),
    ]);
  }
  const trouble = told(problem_message) || t("The unit is not answering.");
  return h("div.notice.bad", [
    h("p", h("b", trouble), " ", t("Enter showdowns by hand for now.")),
    problem &&
      h("details", h("summary", t("For whoever built it")), h("p", { lang: "en" }, problem)),
  ]);
}

export function unitNotice() {
  if (!unitWorks()) return unitTrouble();
  const { status, warning_messages } = app.snapshot.unit;
  const unsaid = status.playing && app.snapshot.match?.mode === "dealt";
  return [
    unsaid && h("p.notice", t("The unit is playing: {game}", { game: gameName(status.playing) })),
    simulated() && h("p.note", t("Simulated unit: the paddles are on the screen")),
    warning_messages.map((warning) => h("p.notice", told(warning))),
    hasNoBody() && workshopLink(),
  ];
}
