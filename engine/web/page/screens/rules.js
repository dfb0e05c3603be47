// The rules, short enough to settle an argument, with this match's house rules first.

import { card } from "../art/cards.js";
import { app } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { panel } from "../parts/controls.js";

const list = (...lines) =>
  h(
    "ul.points",
    lines.map((line) => h("li", line)),
  );

export function rulesScreen() {
  const { match } = app.snapshot;
  const { house_rules, default_rules, card_points } = app.welcome;
  const rules = match && !match.abandoned ? match.rules : default_rules;
  const chosen = Object.entries(house_rules).filter(([rule]) => rules[rule]);
  const explained = (
    code,
    name,
    words,
    points = `${card_points[code.replace(/^[YGB]/, "R")]} points`,
  ) => h("li", card(code), h("p", h("b", name), " ", words, " ", h("small", points)));
  const most = rules.wild_showdown_max;
  return {
    title: "Rules",
    body: [
      chosen.length > 0 &&
        panel(
          "House rules tonight",
          list(...chosen.map(([, [title, words]]) => [h("b", `${title}. `), words])),
        ),
      panel(
        "Your turn",
        list(
          "Everyone starts with seven cards. Be the first with none.",
          "Match the top card's colour, number or action, or play a wild.",
          "Or draw one. If it fits, you may play it at once.",
          "Call UNO as you play your second-to-last card. If you are caught first, draw two.",
        ),
      ),
      panel(
        "The cards",
        h("ul.legend", [
          explained(
            "R5*2",
            "Showdown symbol.",
            "Duel the next player for that many cards.",
            "Numbers score their face value",
          ),
          explained("WS", "Wild Showdown.", `Name a colour, an opponent and up to ${most} cards.`),
          explained("G+2", "Draw Two.", "The next player draws two and misses a turn."),
          explained("Bskip", "Skip.", "The next player misses a turn."),
          explained("Yrev", "Reverse.", "Play goes the other way."),
          explained("W", "Wild.", "Name the colour."),
          explained(
            "W+4",
            "Wild Draw Four.",
            "Name the colour. The next player draws four and misses a turn.",
          ),
        ]),
      ),
      panel(
        "A showdown",
        list(
          "With real cards, load the stake from the draw pile, unseen. Keep faces away from the launcher.",
          "Each takes a paddle. Press the timer button.",
          "At the green light and the high tone, hit your paddle. The slower player takes the cards.",
          "Hit it too early and you lose.",
          "Too close to tell? Whoever has more thrown cards on their side loses. After a dead heat, go again.",
          "Play goes on after the player who began it. A showdown on your last card must be won to go out.",
        ),
      ),
      panel(
        "Winning",
        h(
          "p",
          rules.lowest_score_wins
            ? `Each scores the cards left in their own hand. When someone has ${rules.target_score}, the lowest score wins.`
            : `Whoever goes out scores the cards left in all other hands. The first to ${rules.target_score} wins.`,
        ),
      ),
      h("p.quiet", "An unofficial, home-built game. UNO is a trademark of Mattel."),
    ],
  };
}
