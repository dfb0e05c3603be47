// A round's points: entered and corrected with real cards, and added up after a dealt one.

import { h } from "../../../page/dom.js";
import { act, actAndClose, app, change, overtaken } from "../lib/app.js";
import { t, tn, told } from "../lib/say.js";
import { theMatch, theRound } from "../lib/state.js";
import { settleUnderFinger } from "../lib/steady.js";
import { card, cardName, face, faceName, readCard } from "../parts/art.js";
import * as ui from "../parts/controls.js";
import { champion, race } from "../parts/race.js";
import { repeatQuestion } from "./confirm.js";

// A round with real cards: entering its points, correcting them, and its line on the score sheet.

/**
 * @typedef {{ typed: number, cards: string[], total: string }} Hand
 * @typedef {object} Draft
 * @property {number} openedAt
 * @property {number} [entry] The round being corrected, if it is not a new one.
 * @property {number} [winner]
 * @property {number} [seat] Whose hand the keypad is adding up, where each hand counts.
 * @property {Record<string, Hand>} [hands] By seat, or "all" for the total.
 * @property {boolean} [repeats] It is the same as the last round, so the table is asked first.
 * @property {boolean} [typed]
 */

/** @type {(match: Sent.TableView, round: Sent.RoundResult) => string} */
export function roundText(match, round) {
  return tn(
    "Round {round}: {name} went out, {count} point.",
    "Round {round}: {name} went out, {count} points.",
    round.points,
    { round: match.rounds.indexOf(round) + 1, name: match.players[round.winner].name },
  );
}

/**
 * What each was left with, where each scores their own cards.
 * @type {(match: Sent.TableView, round: Sent.RoundResult) => string}
 */
export function handsText({ players, rules }, { winner, scores, absent }) {
  if (!rules.lowest_score_wins) return "";
  const hands = players.map(({ name }, seat) => `\u2068${name}\u2069\u00a0${scores[seat]}`);
  return told(hands.filter((_, seat) => seat !== winner && !absent.includes(seat)));
}

/**
 * Why the form has to close, if it has.
 * @type {(draft: Draft, match: Sent.TableView, old?: Sent.RoundResult) => string | false}
 */
function news({ entry, openedAt }, match, old) {
  if (entry !== undefined) {
    if (!old) return t("That round was undone on another phone.");
    return (old.amendment ?? 0) > openedAt && t("That round was just corrected on another phone.");
  }
  if ((match.rounds.at(-1)?.entry ?? 0) > openedAt) {
    return t("That round was scored on another phone. Check the score sheet.");
  }
  return match.winner !== null && t("A change on another phone has ended the match.");
}

/**
 * @param {Draft} draft
 * @returns {import("../lib/state.js").Screen | null}
 */
export function scoreScreen(draft) {
  const match = theMatch();
  const { rounds } = match;
  const old = rounds.find(({ entry }) => entry === draft.entry);
  const reason = news(draft, match, old);
  if (reason) return overtaken(reason);

  const round = old ? rounds.indexOf(old) + 1 : match.round_number;
  const absent = old?.absent ?? match.out;
  const shown = old ?? rounds.at(-1);
  const line = shown ? roundText(match, shown) : "";
  const reminder =
    shown && h("small", old ? t("Now: {line}", { line }) : t("Last: {line}", { line }));
  const { winner } = draft;
  if (winner === undefined || absent.includes(winner)) {
    const choose = change((/** @type {number} */ seat) => (draft.winner = seat));
    const describe = (/** @type {number} */ seat) => ({ hidden: absent.includes(seat) });
    const buttons = ui.playerButtons(match.players, choose, describe);
    return ui.questionScreen(t("Round {round}: who went out?", { round }), reminder, buttons);
  }

  const { points, complete, body } = match.rules.lowest_score_wins
    ? eachHand(draft, match, [winner, ...absent], old)
    : allHands(draft, old);
  const send = () =>
    old
      ? actAndClose("correctround", { entry: old.entry, winner, points, revision: draft.openedAt })
      : actAndClose("scoreround", { winner, points });
  if (draft.repeats) {
    const question = t("That is on the score sheet already. Did round {round} end the same way?", {
      round,
    });
    return repeatQuestion(line, question, send);
  }
  const submit = change(() => {
    if (!complete()) return;
    const last = Array.isArray(points) ? shown?.scores : shown?.points;
    draft.repeats = !old && shown?.winner === winner && String(last) === String(points);
    if (!draft.repeats) send();
  });
  return {
    title: t("Round {round}: {name} went out", { round, name: match.players[winner].name }),
    body: ui.form(submit, reminder, body),
  };
}

/**
 * A round that is being corrected starts from its old points. A tap on a card adds to them.
 * @type {(draft: Draft, whose: number | "all", before?: number) => Hand}
 */
function handOf(draft, whose, before) {
  draft.hands ??= {};
  return (draft.hands[whose] ??= { typed: before ?? 0, cards: [], total: String(before ?? "") });
}

/** @type {(draft: Draft) => string} */
const lastLabel = ({ entry }) => (entry ? t("Correct the round") : t("Score the round"));

/**
 * @param {Draft} draft
 * @param {Sent.RoundResult} [old]
 */
function allHands(draft, old) {
  const hand = handOf(draft, "all", old?.points);
  return {
    points: Number(hand.total),
    complete: () => true,
    body: [
      ui.panel(t("Tap the cards left in all hands"), keypad(draft, hand)),
      ui.submitButton(lastLabel(draft)),
    ],
  };
}

/**
 * @param {Draft} draft
 * @param {Sent.TableView} match
 * @param {number[]} empty The seats that hold no cards.
 * @param {Sent.RoundResult} [old]
 */
function eachHand(draft, { players }, empty, old) {
  /** @param {number} seat */
  const hand = (seat) => handOf(draft, seat, seat === old?.winner ? undefined : old?.scores[seat]);
  const holders = [...players.keys()].filter((seat) => !empty.includes(seat));
  const current = holders.find((seat) => seat === draft.seat) ?? holders[0];
  const missing = holders.filter((seat) => hand(seat).total === "");
  /** @param {number} seat */
  const describe = (seat) => ({
    hidden: empty.includes(seat),
    "aria-pressed": seat === current,
    note: missing.includes(seat)
      ? t("not yet")
      : tn("{count} point", "{count} points", Number(hand(seat).total)),
  });
  const choose = change((/** @type {number} */ seat) => (draft.seat = seat));
  return {
    points: players.map((_, seat) => (empty.includes(seat) ? 0 : Number(hand(seat).total))),
    complete() {
      draft.seat = missing[0] ?? current;
      return missing.length === 0;
    },
    body: [
      ui.playerButtons(players, choose, describe),
      ui.panel(
        t("Tap the cards left to {name}", { name: players[current].name }),
        keypad(draft, hand(current)),
      ),
      ui.submitButton(missing.some((seat) => seat !== current) ? t("Next hand") : lastLabel(draft)),
    ],
  };
}

/**
 * @param {Draft} draft
 * @param {Hand} hand
 */
function keypad(draft, hand) {
  const { card_points: points, limits } = app.welcome;
  /** @type {(code: string, label: string, apply: () => void) => unknown} */
  const key = (code, label, apply) => {
    const onclick = change(() => {
      apply();
      hand.total = String(hand.cards.reduce((sum, each) => sum + points[each], hand.typed));
      draft.typed = true;
    });
    return h("button.pick", { type: "button", "aria-label": label, onclick }, card(code, false));
  };
  const oninput = change((/** @type {{ target: HTMLInputElement }} */ { target: { value } }) => {
    Object.assign(hand, { typed: Number(value), cards: [], total: value });
    draft.typed = true;
  });
  return [
    ui.numberField(t("Points (or type the total)"), hand, "total", limits.round_points, { oninput }),
    h(
      "div.keypad",
      Object.keys(points).map((code) =>
        key(code, t("Add {card}", { card: faceName(code) }), () => hand.cards.push(code)),
      ),
    ),
    h(
      "div.tapped",
      { "data-hint": t("Tapped cards land here") },
      hand.cards.map((code, place) =>
        key(code, t("Take back {card}", { card: faceName(code) }), () => {
          hand.cards.splice(place, 1);
          settleUnderFinger();
        }),
      ),
    ),
  ];
}

// The end of a dealt round: the card that won it, the hands left over, and how the points add up.

/** @param {Sent.Card} held */
function cardPoints({ text }) {
  const { color, face } = readCard(text);
  return app.welcome.card_points[color ? `R${face}` : text];
}

/** @param {Sent.Card[]} hand */
const handPoints = (hand) => hand.reduce((sum, held) => sum + cardPoints(held), 0);

/** @param {Sent.Card} held */
const pictured = ({ text }) => h("div", { role: "img", "aria-label": cardName(text) }, card(text));

/** @param {string} winner */
function tally(winner) {
  const { players, rules } = theMatch();
  const round = theRound();
  const left = [...round.hands_left.entries()].filter(([, hand]) => hand.length);
  const lines = left.map(([seat, hand]) =>
    h("li", { key: seat }, [
      face(seat, players[seat].bot),
      ui.name(players[seat].name),
      h("b.subtotal", handPoints(hand)),
      h(
        "ul.left-over",
        hand.map((held) => h("li", pictured(held), cardPoints(held))),
      ),
    ]),
  );
  const terms = left.map(([, hand]) => handPoints(hand));
  const sum = terms.length > 1 ? `${terms.join(" + ")} = ${round.points}` : String(round.points);
  return ui.panel(
    t("Cards left over"),
    h("ol.tally", lines),
    h(
      "p.sum",
      rules.lowest_score_wins
        ? t("Each adds their own cards to their score.")
        : t("{name} scores {sum}", { name: winner, sum }),
    ),
  );
}

export function roundEnd() {
  const match = theMatch();
  const { players } = match;
  const round = theRound();
  const { you } = app.snapshot;
  const seat = /** @type {number} */ (round.winner);
  const winner = players[seat];
  const left = tn(
    "{count} point left in the other hands",
    "{count} points left in the other hands",
    round.points ?? 0,
  );
  const mayDeal = match.winner === null && (you.host || you.seat !== null);
  return [
    match.winner !== null && champion(match),
    h("section.panel.went-out", [
      h("div.crowned", face(seat, winner.bot), pictured(round.top)),
      h("h2", t("{name} wins the round!", { name: winner.name })),
      h("p", t("Last card: {card}", { card: cardName(round.top.text) }), h("small", left)),
      mayDeal && ui.button(t("Deal the next round"), () => act("deal"), { look: "main" }),
    ]),
    tally(winner.name),
    race(match),
  ];
}
