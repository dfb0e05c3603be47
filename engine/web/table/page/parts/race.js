// The scores, as a race to the target.

import { h } from "../../../page/dom.js";
import { open } from "../lib/app.js";
import { t, tn } from "../lib/say.js";
import { face, icon, seatColor } from "./art.js";
import { button, name, panel } from "./controls.js";

export function race({ players, scores, rules, dealer, winner, out, plays_on }) {
  const target = rules.target_score;
  const runner = (player, seat) => {
    const vars = {
      color: seatColor(seat),
      part: `${Math.min(100, (100 * scores[seat]) / target)}%`,
    };
    const tag = out.includes(seat) ? t("out") : seat === dealer && winner === null && t("deals");
    return h("li", { key: seat, vars, class: out.includes(seat) && "out" }, [
      face(seat, player.bot),
      h("span.who", name(player.name), tag && h("span.tag", tag)),
      h("b.score", scores[seat]),
      h("span.track", h("i")),
    ]);
  };
  return panel(
    rules.lowest_score_wins
      ? t("Lowest wins, when someone has {target}", { target })
      : t("Race to {target}", { target }),
    h("ol.race", players.map(runner)),
    plays_on && h("p.quiet", t("The best score is shared, so the match goes on.")),
  );
}

export function champion({ players, winner, scores, mode, rounds }) {
  const late = [...rounds.keys()].filter((place) => !rounds[place].counts).map((place) => place + 1);
  const struck = tn("Round {rounds} no longer counts.", "Rounds {rounds} no longer count.", late.length, {
    rounds: late,
  });
  return h("section.panel.champion", [
    h("div.crowned", icon("crown"), face(winner, players[winner].bot)),
    h("h2", t("{name} wins the match!", { name: players[winner].name })),
    h("p", tn("{count} point", "{count} points", scores[winner])),
    late.length > 0 && h("p.quiet", struck),
    button(t("Play again"), () => open("setup", { mode }), { look: "main" }),
  ]);
}
