// One player's phone in a dealt match.

import { COLORS, card, cardName } from "../art/cards.js";
import { icon } from "../art/icons.js";
import { act, app, change, toast } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { isEcho } from "../lib/taps.js";
import { capital, count } from "../lib/words.js";
import { unitNotice } from "../parts/arena.js";
import { button, iconButton, playerButtons } from "../parts/controls.js";
import * as felt from "../parts/felt.js";

const BIG_HAND = 10;

// The wild being played, with what has been chosen for it so far.
let wild = null;
// UNO was tapped ahead of the second-to-last card, and goes with it.
let unoReady = false;

const move = (...words) =>
  act("move", {
    move: [app.snapshot.you.seat, ...words].filter((word) => word !== false).join(" "),
  });
const mayCallAhead = (round) => round.hand.length === 2 && round.playable.length > 0;

function tapCard(tapped) {
  const { round, players } = app.snapshot.match;
  if (!round.playable.some((each) => each.text === tapped.text)) {
    const myTurn = round.can_draw || round.can_pass;
    toast(myTurn ? `${capital(cardName(tapped.text))} does not fit now.` : "It is not your turn.");
  } else if (tapped.color) {
    wild = null;
    move("play", tapped.text, unoReady && "uno");
  } else {
    wild = { text: tapped.text, opponent: players.length === 2 ? 1 - round.seat : undefined };
    app.draw();
  }
}

function choose(choice) {
  const { text, color, opponent, cards } = { ...wild, ...choice };
  if (text !== "WS") move("play", text, color, unoReady && "uno");
  else if (cards) move("play", text, color, "vs", opponent, "for", cards, unoReady && "uno");
  else Object.assign(wild, choice);
  app.draw();
}

function wildChooser({ players, rules, round }) {
  const option = (look, choice, ...content) =>
    h("button.option", { type: "button", class: look, onclick: () => choose(choice) }, content);
  const step = (question, options) =>
    h("section.panel.chooser", { key: question }, [
      h("h2", { tabindex: -1, "data-focus": true }, question),
      iconButton(
        "close",
        "Put the card back",
        change(() => (wild = null)),
      ),
      options,
    ]);
  if (!wild.color) {
    const colors = COLORS.map((color) => option(color, { color }, icon(color), color));
    return step("Which colour?", h("div.options.colors", colors));
  }
  if (wild.opponent === undefined) {
    const describe = (seat) => ({
      hidden: seat === round.seat,
      note: count(round.sizes[seat], "card"),
    });
    return step(
      "Against whom?",
      playerButtons(players, (opponent) => choose({ opponent }), describe),
    );
  }
  const stakes = Array.from({ length: rules.wild_showdown_max }, (_, below) => below + 1);
  const options = stakes.map((cards) => option("stake", { cards }, count(cards, "card")));
  return step("For how many?", h("div.options", options));
}

function hand(round) {
  const seen = [];
  const held = (each) => {
    const playable = round.playable.some(({ text }) => text === each.text);
    seen.push(each.text);
    const props = {
      type: "button",
      key: `${each.text} ${seen.filter((text) => text === each.text).length}`,
      class: playable && "playable",
      "aria-label": cardName(each.text) + (playable ? ", playable" : ""),
      onclick: () => tapCard(each),
    };
    return h("button.held", props, card(each.text));
  };
  const looks = [
    round.hand.length > BIG_HAND && "big",
    (round.can_draw || round.can_pass) && "on-turn",
  ];
  const props = {
    role: "group",
    "aria-label": "Your hand",
    class: looks.filter(Boolean).join(" "),
    vars: { across: Math.ceil(round.hand.length / 2) },
  };
  return h("div.hand", props, round.hand.map(held));
}

export function handScreen() {
  const { match, you } = app.snapshot;
  const { round } = match;
  if (!round.playable.some(({ text }) => text === wild?.text)) wild = null;
  const title = `Round ${match.round_number}`;
  const say = felt.narration(you.seat);
  if (round.phase === "over") return { title, say, body: [felt.roundEnd(), felt.story()] };

  const inDuel = Object.values(match.showdown?.seats ?? {}).includes(you.seat);
  const mine = round.can_draw || round.can_pass || inDuel;
  const draw = round.can_draw && (() => move("draw"));
  return {
    title,
    say,
    layout: felt.isCrowd(match.players) ? "beside crowded" : "beside",
    body: [
      h("div.stack", [
        felt.playerStrip(),
        h("div.stage", wild ? wildChooser(match) : felt.middle(you.seat, draw)),
        h("div.prompt", { class: mine && "mine" }, [
          h("p", felt.situation(you.seat)),
          round.can_pass && button("Keep it", () => move("pass")),
          round.can_challenge && button("Challenge", () => move("challenge")),
        ]),
      ]),
      h("div.stack", hand(round), !match.showdown && unitNotice(), felt.story()),
    ],
  };
}

/** Shown under every screen of a seated phone, since a call cannot wait. */
export function calls() {
  const { round, players } = app.snapshot.match;
  const { exposed, seat } = round;
  unoReady &&= mayCallAhead(round);
  const catchable = exposed !== null && exposed !== seat;
  const explain = (event, text) => isEcho(event) || toast(text);
  const uno = (event) => {
    if (exposed === seat) move("uno");
    else if (mayCallAhead(round)) change(() => (unoReady = !unoReady || isEcho(event)))();
    else explain(event, "Call UNO as you play your second-to-last card.");
  };
  const pounce = (event) => {
    if (catchable) move("catch", exposed);
    else explain(event, "Nobody is down to one card without calling UNO.");
  };
  return h("footer.calls", { "data-urgent": true }, [
    button(unoReady ? "UNO! ready" : "UNO!", uno, {
      look: exposed === seat || mayCallAhead(round) ? "uno live" : "uno",
      "aria-pressed": unoReady,
    }),
    button(catchable ? `Catch ${players[exposed].name}!` : "Catch!", pounce, {
      look: catchable ? "catch live" : "catch",
    }),
  ]);
}
