// What the table enters with real cards: two duellists, a count of cards, a round's points.

import { card, cardName } from "../art/cards.js";
import { actAndClose, app, change, overtaken } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { SIDES } from "../lib/words.js";
import * as ui from "../parts/controls.js";
import { sideName } from "../parts/verdict.js";

const MOST_POINTS = 2000;
const MOST_CARDS = 112;
const PAIRS = {
  arm: { left: "Who takes the left paddle?", right: "Who takes the right paddle?" },
  credit: { left: "Who had the left paddle?", right: "Who had the right paddle?" },
  enterduel: { winner: "Who won the showdown?", loser: "And who lost it?" },
};

/** Why a form about one duel of the score sheet has to close, if it has. */
function duelNews({ entry, openedAt }) {
  const duel = app.snapshot.match.duels.find((each) => each.entry === entry);
  if (!duel) return "That duel was undone on another phone.";
  return duel.amendment > openedAt && "That duel was just changed on another phone.";
}

/** The same for a form that adds a showdown. A duel with no names yet is nobody's entry. */
function showdownNews({ openedAt }) {
  const { duels, showdown } = app.snapshot.match;
  if (showdown) return "A showdown was just set up on another phone.";
  const entered = duels.some(({ entry, seats }) => entry > openedAt && seats.left !== undefined);
  return entered && "A showdown was just entered on another phone. Check the score sheet.";
}

export function pairScreen(draft) {
  const { purpose, entry, chosen } = draft;
  const news = purpose === "credit" ? duelNews(draft) : showdownNews(draft);
  if (news) return overtaken(news);
  const [first, second] = Object.keys(PAIRS[purpose]);
  const begun = chosen !== undefined;
  const choose = begun
    ? (seat) => actAndClose(purpose, { entry, [first]: chosen, [second]: seat })
    : change((seat) => (draft.chosen = seat));
  const describe = (seat) => (seat === chosen ? { disabled: true, note: first } : {});
  return {
    title: PAIRS[purpose][begun ? second : first],
    body: ui.playerButtons(app.snapshot.match.players, choose, describe),
  };
}

export function countScreen(draft) {
  const { duels } = app.snapshot.match;
  const news = duelNews(draft);
  if (news) return overtaken(news);
  const duel = duels.find((each) => each.entry === draft.entry);
  const counter = (side) => {
    const who = duel.seats[side] === undefined ? "" : ` (${sideName(duel, side)})`;
    return ui.field(
      `Cards on the ${side}${who}`,
      ui.input(draft, side, ui.wholeNumber(0, MOST_CARDS)),
    );
  };
  const settle = () =>
    actAndClose("overrule", {
      entry: draft.entry,
      left_cards: Number(draft.left),
      right_cards: Number(draft.right),
    });
  return {
    title: "Too close to tell?",
    body: ui.panel(
      "Whoever has more of the thrown cards on their side loses",
      ui.form(settle, SIDES.map(counter), ui.submitButton("Settle it")),
    ),
  };
}

export function scoreScreen(draft) {
  const { match } = app.snapshot;
  const { players } = match;
  if (match.winner !== null || match.rounds.at(-1)?.entry > draft.openedAt) {
    return overtaken("That round was scored on another phone. Check the score sheet.");
  }
  if (draft.winner === undefined) {
    const choose = change((winner) => {
      const hands = players.map(() => ({ typed: 0, cards: [], total: "" }));
      Object.assign(draft, { winner, hands, seat: winner === 0 ? 1 : 0 });
    });
    return { title: "Who went out?", body: ui.playerButtons(players, choose) };
  }

  const { winner, hands, seat } = draft;
  const eachHand = match.rules.lowest_score_wins;
  const totals = hands.map(({ total }) => Number(total));
  const unentered = hands.findIndex(({ total }, each) => each !== winner && total === "");
  const submit = () => {
    if (eachHand && unentered >= 0) change(() => (draft.seat = unentered))();
    else actAndClose("scoreround", { winner, points: eachHand ? totals : totals[seat] });
  };
  const describe = (each) => ({
    hidden: each === winner,
    "aria-pressed": each === seat,
    note: hands[each].total === "" ? "not yet" : `${totals[each]} points`,
  });
  const more = hands.some(({ total }, each) => ![winner, seat].includes(each) && total === "");
  return {
    title: `${players[winner].name} went out`,
    body: ui.form(
      submit,
      eachHand &&
        ui.playerButtons(
          players,
          change((each) => (draft.seat = each)),
          describe,
        ),
      ui.panel(
        eachHand
          ? `Tap the cards left to ${players[seat].name}`
          : "Tap the cards left in all hands",
        keypad(hands[seat]),
      ),
      ui.submitButton(eachHand && more ? "Next hand" : "Score the round"),
    ),
  };
}

function keypad(hand) {
  const points = app.welcome.card_points;
  const plainName = (code) => cardName(code).replace("red ", "");
  const key = (code, label, apply) => {
    const onclick = change(() => {
      apply();
      hand.total = String(hand.cards.reduce((sum, each) => sum + points[each], hand.typed));
    });
    return h("button.pick", { type: "button", "aria-label": label, onclick }, card(code, false));
  };
  const oninput = change(({ target: { value } }) =>
    Object.assign(hand, { typed: Number(value), cards: [], total: value }),
  );
  return [
    h(
      "div.keypad",
      { "data-repeats": true },
      Object.keys(points).map((code) =>
        key(code, `Add ${plainName(code)}`, () => hand.cards.push(code)),
      ),
    ),
    h(
      "div.tapped",
      { "data-hint": "Tapped cards land here" },
      hand.cards.map((code, place) =>
        key(code, `Take back ${plainName(code)}`, () => hand.cards.splice(place, 1)),
      ),
    ),
    ui.field(
      "Points (or type the total)",
      ui.input(hand, "total", { ...ui.wholeNumber(0, MOST_POINTS), oninput }),
    ),
  ];
}
