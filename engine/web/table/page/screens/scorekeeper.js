// The table's screen in a match with real cards.

import { h } from "../../../page/dom.js";
import { act, actAndClose, app, open, overtaken } from "../lib/app.js";
import { t, tn } from "../lib/say.js";
import { SIDES } from "../lib/state.js";
import { commentary, simulated, unitLine, unitNotice, unitWorks } from "../parts/arena.js";
import * as ui from "../parts/controls.js";
import { champion, race } from "../parts/race.js";
import { headline, sideName, verdict } from "../parts/verdict.js";
import { askFirst, repeatQuestion } from "./confirm.js";
import { handsText, roundText } from "./round.js";

const ENTRIES_SHOWN = 5;

/** Everything that can be undone, newest first. */
function entries(match) {
  const scored = match.rounds.map((round) => ({
    entry: round.entry,
    amendment: round.amendment,
    text: roundText(match, round),
    note: round.counts ? handsText(match, round) : t("It no longer counts: the match was already won."),
    struck: !round.counts,
  }));
  const fought = match.duels.map((duel) => ({
    entry: duel.entry,
    amendment: duel.amendment,
    text: headline(duel),
    duel,
  }));
  return [...scored, ...fought].sort((a, b) => b.entry - a.entry);
}

/** A duel is undone a step at a time: first its names or count of cards, then the duel itself. */
function askUndo(row) {
  const { entry, text, duel } = row;
  const { revision } = app.snapshot.match;
  const words = () => ({
    title: t("Undo this?"),
    text: duel?.amendment
      ? t("The names or card count last entered for: {duel}", { duel: text })
      : text,
    yes: t("Yes, undo it"),
  });
  const news = () => {
    const now = entries(app.snapshot.match).find((each) => each.entry === entry);
    const changed = !now || now.amendment !== row.amendment;
    return changed && t("That line was just changed on another phone.");
  };
  askFirst("undo", { entry: duel?.amendment ?? entry, revision }, words, news);
}

function sheet(rows) {
  const line = (row) => {
    const { entry, text, note, struck, duel } = row;
    const link = { type: "button", onclick: () => open("duel", { entry }) };
    const correct = () => open("score", { entry });
    return h("li", { key: entry }, [
      duel
        ? h("button.link", link, text)
        : h("div.scored", h(struck ? "s" : "b", text), note && h("small", note)),
      !duel && ui.iconButton("pencil", t("Correct: {line}", { line: text }), correct),
      ui.iconButton("undo", t("Undo: {line}", { line: text }), () => askUndo(row)),
    ]);
  };
  return h("ol.sheet", rows.map(line));
}

function duelDetails(duel) {
  const { entry, report } = duel;
  const named = duel.seats.left !== undefined;
  const [side, chosen] = Object.entries(named ? {} : duel.claimed)[0] ?? [];
  const credit = () => open("pair", { purpose: "credit", entry, chosen, rightFirst: side === "right" });
  const buttons = report && [
    named
      ? ui.button(t("Change names"), credit)
      : ui.button(t("Who was that?"), credit, { look: "bright" }),
    ui.button(t("Count the cards"), () => open("count", { entry })),
  ];
  return verdict(duel, { buttons });
}

/** The newest line of the score sheet, if it is a duel. */
function duelOnTop() {
  const { duels, rounds } = app.snapshot.match;
  const duel = duels.at(-1);
  return duel?.entry > (rounds.at(-1)?.entry ?? 0) ? duel : null;
}

/** How each child claims a head start at the paddle, and the unit's answer once one has. */
function claims({ players, out }) {
  const { match_head_starts_us: sizes, duel_handicap_us: claimed } = app.snapshot.unit.status;
  return (sizes ?? []).map((us, place) => {
    const names = players
      .filter((player, seat) => player.handicap_ms * 1000 === us && !out.includes(seat))
      .map((player) => player.name);
    const how = tn(
      "Head start for {names}: before the timer button, hold your paddle, tap it once, and hold it again.",
      "Head start for {names}: before the timer button, hold your paddle, tap it {count} times, and hold it again.",
      place + 1,
      { names },
    );
    // A paddle on the screen cannot be held.
    const instead = t("Head start for {names}: tap Showdown, and choose the two players.", { names });
    const taken = Object.values(claimed).includes(us) && h("b.tag", t("claimed"));
    return names.length > 0 && h("p.quiet.claim", simulated() ? instead : how, " ", taken);
  });
}

/** The table cannot tell whether duels fought in its absence belong to this match. */
function unplacedDuels() {
  const count = app.snapshot.unplaced_duels;
  if (!count) return null;
  const question = tn(
    "A duel was fought while the table was off. Is it this match's?",
    "{count} duels were fought while the table was off. Are they this match's?",
    count,
  );
  return h("div.notice.unplaced", [
    h("p", question),
    h("div.row", [
      ui.button(t("No"), () => act("placeduels", { keep: false })),
      ui.button(t("Yes"), () => act("placeduels", { keep: true }), { look: "bright" }),
    ]),
  ]);
}

/** The last two to duel, at the same paddles or the other ones. */
function rematches({ duels, players, out }) {
  const named = [...duels].reverse().find(({ seats }) => SIDES.every((side) => side in seats));
  if (!named || SIDES.some((side) => out.includes(named.seats[side]))) return null;
  const again = (label, left, right) => {
    const pair = h("small.pair", ui.name(players[left].name), "·", ui.name(players[right].name));
    return ui.button([label, pair], () => act("arm", { left, right }));
  };
  const { left, right } = named.seats;
  return h("div.rematches", again(t("The same two"), left, right), again(t("Swap sides"), right, left));
}

export function scorekeeperScreen() {
  const { match } = app.snapshot;
  const over = match.winner !== null;
  const rows = entries(match);
  const duel = match.duels.at(-1);
  const pair = () => open("pair", { purpose: unitWorks() ? "arm" : "enterduel" });
  const actions = h("div.actions", [
    ui.button(t("Showdown"), pair, { look: "main", picture: "bolt" }),
    ui.button(t("End of round"), () => open("score"), { look: "bright", picture: "flag" }),
  ]);
  const news = duelOnTop() && h("div.panel", { key: "duel" }, duelDetails(duel));
  const [again, hints] = unitWorks() ? [rematches(match), claims(match)] : [];
  const play = h("div.stack", unplacedDuels(), actions, again, news, unitLine(), hints, unitNotice());
  const latest =
    rows.length > 0 &&
    ui.panel(
      t("Score sheet"),
      sheet(rows.slice(0, ENTRIES_SHOWN)),
      rows.length > ENTRIES_SHOWN && ui.button(t("Show all"), () => open("sheet")),
    );
  return {
    title: over ? t("Match over") : t("Round {number}", { number: match.round_number }),
    say: over
      ? t("{name} wins the match!", { name: match.players[match.winner].name })
      : commentary(duel),
    layout: over ? "wide" : "wide scores",
    body: over ? [champion(match), h("div.stack", race(match), latest)] : [race(match), play, latest],
  };
}

export function sheetScreen() {
  const { match } = app.snapshot;
  const older = t("Show older duels ({older})", { older: match.older_duels });
  return {
    title: t("Score sheet"),
    body: ui.panel(
      t("Newest first"),
      sheet(entries(match)),
      match.older_duels > 0 && ui.button(older, () => act("showolder")),
    ),
  };
}

export function duelScreen({ entry }) {
  const { match } = app.snapshot;
  const duel = match.duels.find((each) => each.entry === entry);
  return duel && { title: t("Duel"), body: h("div.panel", duelDetails(duel)) };
}

// What the table enters about a duel with real cards: its two players, or a count of cards.

const MOST_CARDS = 112;
const pairs = () => ({
  arm: { left: t("Who takes the left paddle?"), right: t("Who takes the right paddle?") },
  credit: { left: t("Who had the left paddle?"), right: t("Who had the right paddle?") },
  enterduel: { winner: t("Who won the showdown?"), loser: t("And who lost it?") },
});

/** Why a form about one duel of the score sheet has to close, if it has. */
function duelNews({ entry, openedAt }) {
  const duel = app.snapshot.match.duels.find((each) => each.entry === entry);
  if (!duel) return t("That duel was undone on another phone.");
  return duel.amendment > openedAt && t("That duel was just changed on another phone.");
}

/** The same for a form that adds a showdown. A duel with no names yet is nobody's entry. */
function showdownNews({ openedAt }) {
  const { duels, showdown } = app.snapshot.match;
  if (showdown) return t("A showdown was just set up on another phone.");
  const entered = duels.some(({ entry, seats }) => entry > openedAt && seats.left !== undefined);
  return entered && t("A showdown was just entered on another phone. Check the score sheet.");
}

export function pairScreen(draft) {
  const { purpose, entry, chosen } = draft;
  const { players, out } = app.snapshot.match;
  const news = purpose === "credit" ? duelNews(draft) : showdownNews(draft);
  if (news) return overtaken(news);
  const questions = pairs()[purpose];
  const asked = Object.keys(questions);
  const [first, second] = draft.rightFirst ? asked.reverse() : asked;
  const begun = chosen !== undefined;
  const seen = purpose === "credit" ? { revision: draft.openedAt } : {};
  const send = (seat) => actAndClose(purpose, { entry, [first]: chosen, [second]: seat, ...seen });
  const last = purpose === "enterduel" && duelOnTop()?.by_hand && duelOnTop();
  if (last && draft.repeats) {
    const question = t("That is on the score sheet already. Was there another showdown like it?");
    return repeatQuestion(headline(last), question, () => send(last.loser));
  }
  const choose = (seat) => {
    // A second tap on the first name takes it back.
    if (!begun || seat === chosen) draft.chosen = begun ? undefined : seat;
    else if (last && last.winner === chosen && last.loser === seat) draft.repeats = true;
    else send(seat);
    app.draw();
  };
  const describe = (seat) => ({
    // One who has since gone home may still have fought an earlier duel.
    hidden: purpose !== "credit" && out.includes(seat),
    "aria-pressed": seat === chosen,
  });
  return ui.questionScreen(questions[begun ? second : first], ui.playerButtons(players, choose, describe));
}

export function countScreen(draft) {
  const { duels } = app.snapshot.match;
  const news = duelNews(draft);
  if (news) return overtaken(news);
  const duel = duels.find((each) => each.entry === draft.entry);
  const labels = { left: t("Cards on the left"), right: t("Cards on the right") };
  const counter = (side) => {
    const who = duel.seats[side] === undefined ? "" : ` (${sideName(duel, side)})`;
    return ui.numberField(labels[side] + who, draft, side, MOST_CARDS);
  };
  const settle = () =>
    actAndClose("overrule", {
      entry: draft.entry,
      revision: draft.openedAt,
      left_cards: Number(draft.left),
      right_cards: Number(draft.right),
    });
  return {
    title: t("Too close to tell?"),
    body: ui.panel(
      t("Whoever has more of the thrown cards on their side loses"),
      ui.form(settle, SIDES.map(counter), ui.submitButton(t("Settle it"))),
    ),
  };
}
