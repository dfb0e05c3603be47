// A dealt match. First, what everyone sees of a round: the players, the piles, and the news.

import { h } from "../../../page/dom.js";
import { act, app, keep, open, toast } from "../lib/app.js";
import { t, tn, told } from "../lib/say.js";
import { unitNotice } from "../parts/arena.js";
import { card, cardBack, cardName, colorName, face, icon } from "../parts/art.js";
import * as ui from "../parts/controls.js";
import { cardOnItsWay, isMoving, takeTurn } from "../parts/moves.js";
import { race } from "../parts/race.js";
import { verdict } from "../parts/verdict.js";
import { askFirst } from "./confirm.js";
import { invitation } from "./door.js";
import { roundEnd } from "./round.js";

/** Too many for one row of the strip. */
const isCrowd = (players) => players.length > 5;

function playerStrip() {
  const { match, presence, you } = app.snapshot;
  const { round, players } = match;
  const chip = (player, seat) => {
    const onTurn = seat === round.turn && round.phase !== "over";
    const safe = round.sizes[seat] === 1 && round.exposed !== seat;
    const out = round.out.includes(seat);
    const absent = out ? t("out") : ["open", "away"].includes(presence[seat]) && t("away");
    const note = absent || (seat === you.seat && !app.shared && t("you"));
    const look = [onTurn && "on-turn", out && "out", absent && "absent"].filter(Boolean).join(" ");
    return h("li", { key: seat, class: look, "aria-current": onTurn }, [
      face(seat, player.bot),
      h(
        "b.size",
        { class: safe && "safe" },
        round.sizes[seat],
        h("span.unseen", ` ${t("in hand:")} `),
      ),
      ui.name(player.name),
      safe ? h("small.called", " ", t("UNO!")) : h("small", " ", note),
      seat === you.host_seat &&
        h("span.host", { role: "img", "aria-label": t("host") }, icon("crown")),
    ]);
  };
  const crowd = isCrowd(players);
  const vars = { across: crowd ? Math.ceil(players.length / 2) : players.length };
  return h(
    "ol.strip",
    { "aria-label": t("Players"), class: crowd && "crowd", vars },
    players.map(chip),
  );
}

function situation(seat) {
  const { round, players, out } = app.snapshot.match;
  if (round.phase === "over")
    return t("{name} wins the round!", { name: players[round.winner].name });
  if (round.out.includes(seat)) {
    return out.includes(seat) ? t("You are sitting out.") : t("You are dealt in next round.");
  }
  if (round.turn !== seat) return t("{name}'s turn", { name: players[round.turn].name });
  if (round.drawn) return t("Play the card you drew, or keep it.");
  if (round.penalty) {
    const cards = { number: round.penalty };
    return round.playable.length
      ? t("Draw {number}, or stack on it", cards)
      : t("Draw {number}", cards);
  }
  return round.playable.length ? t("Your turn!") : t("Nothing fits. Draw a card.");
}

function nextPlayer({ round, players }) {
  let seat = round.turn;
  do seat = (seat + round.direction + players.length) % players.length;
  while (!round.sizes[seat] && seat !== round.turn);
  return players[seat];
}

/** The middle of the table. `draw` is given when this phone may draw. */
function piles(draw) {
  const { match } = app.snapshot;
  const { round } = match;
  const label = draw
    ? t("Draw {number}", { number: round.penalty || 1 })
    : tn("{count} left", "{count} left", round.draw_pile);
  const pile = [cardBack(), h("span", label)];
  const urged = draw && !round.playable.length && "urged";
  const top = t("Top card: {card}", { card: cardName(round.top.text) });
  return h("div.stage", [
    h("div.piles", { class: round.color }, [
      draw
        ? h("button.pile", { type: "button", class: urged, onclick: draw }, pile)
        : h("div.pile", { "data-cover": true }, pile),
      h(
        "div.discard",
        { key: round.top.text, role: "img", "aria-label": top },
        card(round.top.text),
      ),
      h("div.facts", [
        h(
          "p.color",
          icon(round.color),
          h("span.unseen", t("Colour:"), " "),
          colorName(round.color),
        ),
        h("p.next", [
          icon(round.direction > 0 ? "onward" : "backward"),
          h("span.unseen", t("Next:"), " "),
          ui.name(nextPlayer(match).name),
        ]),
        round.penalty > 0 && h("p.tag", t("+{number} waiting", { number: round.penalty })),
      ]),
    ]),
    h("p.news", latestNews()),
  ]);
}

function narration(seat) {
  const { drawn } = app.snapshot.match.round;
  const news = drawn ? t("You drew {card}.", { card: cardName(drawn.text) }) : latestNews();
  return `${news} ${situation(seat)}`;
}

const lineText = (line) => told(line.message);

function latestNews() {
  const { log } = app.snapshot.match;
  const newest = log.filter((line) => line.revision === log.at(-1).revision);
  return newest.map(lineText).join(" ");
}

function story() {
  const { duels, log } = app.snapshot.match;
  const lines = [...log].reverse().map((line) => h("li", lineText(line)));
  return [
    duels.length > 0 && ui.panel(t("Last showdown"), verdict(duels.at(-1))),
    ui.panel(t("What happened"), h("ol.log", lines)),
  ];
}

// One player's phone in a dealt match.

function tapCard({ text, color }) {
  const { round } = app.snapshot.match;
  if (isMoving()) return;
  if (!round.can_draw && !round.can_pass) toast(t("It is not your turn."));
  else if (!round.playable.some((each) => each.text === text)) {
    toast(t("That card does not fit now: {card}.", { card: cardName(text) }));
  } else if (color) takeTurn("play", text);
  else open("wild", { card: text });
}

function hand(round) {
  const seen = [];
  const held = (each) => {
    const playable = round.playable.some(({ text }) => text === each.text);
    seen.push(each.text);
    const props = {
      type: "button",
      key: `${each.text} ${seen.filter((text) => text === each.text).length}`,
      class: playable && (each.text === cardOnItsWay() ? "playable leaving" : "playable"),
      "aria-label": playable
        ? t("{card}, playable", { card: cardName(each.text) })
        : cardName(each.text),
      onclick: () => tapCard(each),
    };
    return h("button.held", props, card(each.text));
  };
  const props = {
    role: "group",
    "aria-label": t("Your hand"),
    class: (round.can_draw || round.can_pass) && "on-turn",
    vars: { across: Math.ceil(round.hand.length / 2) },
  };
  return h("div.hand", props, round.hand.map(held));
}

export function handScreen() {
  const { match, you } = app.snapshot;
  const { round } = match;
  const title = t("Round {number}", { number: match.round_number });
  const say = narration(you.seat);
  if (round.phase === "over") return { title, say, body: [roundEnd(), story()] };

  return {
    title,
    say,
    layout: isCrowd(match.players) ? "beside crowded" : "beside",
    body: [
      h("div.stack", [
        playerStrip(),
        piles(round.can_draw && (() => takeTurn("draw"))),
        h("div.prompt", { class: (round.can_draw || round.can_pass) && "mine" }, [
          h("p", situation(you.seat)),
          round.can_pass && ui.button(t("Keep it"), () => takeTurn("pass")),
          round.can_challenge && ui.button(t("Challenge"), () => takeTurn("challenge")),
        ]),
      ]),
      h("div.stack", hand(round), unitNotice(), story()),
    ],
  };
}

// Phones and seats in a dealt match: taking a seat, the shared screen, and the host's hand-overs.

export const presenceName = (presence) =>
  ({ open: t("free"), here: t("on a phone"), away: t("phone is away"), bot: t("bot") })[presence];

export function share(on) {
  app.shared = on;
  keep("shared", on ? "yes" : "");
  app.draw();
}

const phoneName = (number) => t("Phone {number}", { number });

function askingScreen() {
  const { match, you } = app.snapshot;
  const who = { name: match.players[you.asks_for].name };
  const cure = you.may_take_host
    ? t("Take over as host, and {name}'s seat is yours.", who)
    : t("Ask a player to take over as host. They can then give you {name}'s seat.", who);
  return {
    title: t("Asking the host…"),
    body: ui.panel(
      you.host_away
        ? t("The host's phone is away")
        : t("The host must agree to give you {name}'s seat", who),
      h("p.headline.own-number", phoneName(you.page)),
      takeHost(),
      ui.button(t("Never mind"), () => act("claim", { seat: null })),
      h(
        "p",
        you.host_away ? cure : t("If that phone is flat, a player can take over in a minute."),
      ),
    ),
  };
}

export function joinScreen() {
  const { match, presence, you } = app.snapshot;
  if (you.asks_for !== null) return askingScreen();
  const describe = (seat) => ({
    note: presence[seat] === "open" ? t("That's me!") : presenceName(presence[seat]),
    class: presence[seat] !== "open" && "taken",
  });
  // Nobody else has to agree for the host, so a slip would put a player out at once.
  const claim = (seat) =>
    you.host && presence[seat] !== "open"
      ? askFirst("claim", { seat }, () => ({
          title: t("Take this seat?"),
          text: t("Whoever plays for {name} now will lose it.", { name: match.players[seat].name }),
          yes: t("Yes, take it"),
        }))
      : act("claim", { seat });
  return {
    title: t("Who are you?"),
    layout: "question with-more",
    body: [
      ui.playerButtons(match.players, claim, describe),
      ui.button(t("Be the shared screen"), () => share(true)),
      takeHost(),
      ui.panel(t("Others scan this to join"), invitation()),
    ],
  };
}

export const takeHost = () =>
  app.snapshot.you.may_take_host &&
  ui.button(t("The host is away: take over"), () => act("takehost"));

export function sharedScreen() {
  const { match, presence } = app.snapshot;
  const table = () => [
    playerStrip(),
    piles(null),
    h("div.prompt.mine", h("p", situation(null))),
    unitNotice(),
  ];
  const over = match.round.phase === "over";
  return {
    title: t("Round {number}", { number: match.round_number }),
    say: narration(null),
    layout: "wide",
    body: [
      h("div.stack.shared", over ? roundEnd() : table()),
      h("div.stack", [
        presence.includes("open") && ui.panel(t("Scan to join"), invitation()),
        !over && race(match),
        app.shared && ui.button(t("Play on this device instead"), () => share(false)),
        story(),
      ]),
    ],
  };
}

/** The host answers them. An asking phone shows its number, so that two can be told apart. */
export function requestsScreen() {
  const { asks, match, presence } = app.snapshot;
  const request = ({ page, seat }) => {
    const answer = (allow) => () => act("grant", { page, seat, allow });
    const words = { phone: phoneName(page), name: match.players[seat].name };
    return h("div.panel.request", { key: page }, [
      h("p.headline", t("{phone} asks for {name}'s seat.", words)),
      h("div.row", [
        ui.button(t("Hand it over"), answer(true), { look: "bright" }),
        ui.button(t("No"), answer(false)),
      ]),
      presence[seat] === "here" && h("small", t("Another phone is playing that seat right now.")),
    ]);
  };
  return asks.length > 0 && { title: t("Seat requests"), body: asks.map(request) };
}
