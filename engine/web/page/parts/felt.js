// What everyone sees of a dealt round: the players, the piles, and what just happened.

import { card, cardBack, cardName } from "../art/cards.js";
import { face } from "../art/faces.js";
import { icon } from "../art/icons.js";
import { act, app } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { SIDES, count } from "../lib/words.js";
import { arena, byHand, caption, duelJustFought, unitNotice, unitWorks } from "./arena.js";
import { button, name, panel } from "./controls.js";
import { champion, race } from "./race.js";
import { verdict } from "./verdict.js";

const ABSENT = { open: "no phone", away: "away" };

/** Too many for one row of the strip. */
export const isCrowd = (players) => players.length > 5;

export function playerStrip() {
  const { match, presence, you } = app.snapshot;
  const { round, players } = match;
  const chip = (player, seat) => {
    const onTurn = seat === round.turn && round.phase !== "over";
    const safe = round.sizes[seat] === 1 && round.exposed !== seat;
    const note = ABSENT[presence[seat]] ?? (seat === you.seat && !app.shared && "you");
    return h("li", { key: seat, class: onTurn && "on-turn", "aria-current": onTurn }, [
      face(seat, player.bot),
      h("b.size", { class: safe && "safe" }, round.sizes[seat], h("span.unseen", " in hand: ")),
      name(player.name),
      safe ? h("small.called", " UNO!") : h("small", " ", note),
    ]);
  };
  const crowd = isCrowd(players);
  const vars = { across: crowd ? Math.ceil(players.length / 2) : players.length };
  return h(
    "ol.strip",
    { "aria-label": "Players", class: crowd && "crowd", vars },
    players.map(chip),
  );
}

export function situation(seat) {
  const { round, players, showdown } = app.snapshot.match;
  if (round.phase === "over") return `${players[round.winner].name} wins the round!`;
  if (showdown) {
    const side = SIDES.find((each) => showdown.seats[each] === seat);
    const stake = `Showdown for ${count(showdown.cards, "card")}!`;
    return side ? `${stake} Take the ${side} paddle.` : stake;
  }
  if (round.turn !== seat) return `${players[round.turn].name}'s turn`;
  if (round.drawn) return `You drew ${cardName(round.drawn.text)}. Play it or keep it.`;
  if (round.penalty)
    return `Draw ${round.penalty}${round.playable.length ? ", or stack on it" : ""}`;
  return round.playable.length ? "Your turn!" : "Nothing fits. Draw a card.";
}

function piles(draw) {
  const { round, players } = app.snapshot.match;
  const next = players[(round.turn + round.direction + players.length) % players.length];
  const label = h("span", draw ? `Draw ${round.penalty || 1}` : `${round.draw_pile} left`);
  const urged = draw && !round.playable.length && "urged";
  return h("div.piles", { class: round.color }, [
    draw
      ? h("button.pile", { type: "button", class: urged, onclick: draw }, cardBack(), label)
      : h("div.pile", cardBack(), label),
    h(
      "div.discard",
      { key: round.top.text, role: "img", "aria-label": `Top card: ${cardName(round.top.text)}` },
      card(round.top.text),
    ),
    h("div.facts", [
      h("p.color", icon(round.color), h("span.unseen", "Colour: "), round.color),
      h(
        "p.next",
        icon(round.direction > 0 ? "onward" : "backward"),
        h("span", "then ", name(next.name)),
      ),
      round.penalty > 0 && h("p.tag", `+${round.penalty} waiting`),
    ]),
  ]);
}

/** The middle of the table: the unit during a showdown, and otherwise the piles. */
export function middle(seat, draw) {
  const { match, you } = app.snapshot;
  if (match.showdown) {
    return h("div.panel.hot", [
      arena(seat),
      unitNotice(),
      you.host ? byHand(match) : !unitWorks() && h("p.quiet", "The host enters who won."),
    ]);
  }
  // Over the piles, not in their place, so that the hand stays still under the next player's finger.
  const fought = duelJustFought();
  return [
    piles(draw),
    h("p.news", latestNews()),
    fought?.entry &&
      h("div.panel.hot.flash", { "aria-hidden": true }, verdict(fought, match.players)),
  ];
}

export const narration = (seat) =>
  `${latestNews()} ${situation(seat)} ${app.snapshot.match.showdown ? caption() : ""}`;

function latestNews() {
  const { log } = app.snapshot.match;
  const newest = log.filter((line) => line.revision === log.at(-1).revision);
  return newest.map((line) => line.text).join(" ");
}

export function story() {
  const { duels, players, log } = app.snapshot.match;
  const lines = log.slice(-6).reverse();
  return [
    duels.length > 0 && panel("Last showdown", verdict(duels.at(-1), players)),
    panel(
      "What happened",
      h(
        "ol.log",
        lines.map((line) => h("li", line.text)),
      ),
    ),
  ];
}

export function roundEnd() {
  const { match, you } = app.snapshot;
  if (match.winner !== null) return [champion(match), race(match)];
  const { winner, points } = match.round;
  return [
    h("section.panel.champion", [
      h("div.crowned", face(winner, match.players[winner].bot)),
      h("h2", name(match.players[winner].name), " wins the round!"),
      h("p", `${count(points, "point")} left in the other hands`),
      (you.host || you.seat !== null) &&
        button("Deal the next round", () => act("deal"), { look: "main" }),
    ]),
    race(match),
  ];
}
