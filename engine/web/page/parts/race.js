// The scores, as a race to the target.

import { face, seatColor } from "../art/faces.js";
import { icon } from "../art/icons.js";
import { open } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { button, name, panel } from "./controls.js";

export function race({ players, scores, rules, dealer, winner }) {
  const target = rules.target_score;
  const runner = (player, seat) => {
    const vars = {
      color: seatColor(seat),
      part: `${Math.min(100, (100 * scores[seat]) / target)}%`,
    };
    return h("li", { key: seat, vars }, [
      face(seat, player.bot),
      h(
        "span.who",
        name(player.name),
        seat === dealer && winner === null && h("span.tag", "deals"),
      ),
      h("b.score", scores[seat]),
      h("span.track", h("i")),
    ]);
  };
  return panel(
    rules.lowest_score_wins ? `Lowest wins, when someone has ${target}` : `Race to ${target}`,
    h("ol.race", { class: players.length > 5 && "crowd" }, players.map(runner)),
  );
}

export function champion({ players, winner, scores, mode }) {
  return h("section.panel.champion", [
    h("div.crowned", icon("crown"), face(winner, players[winner].bot)),
    h("h2", name(players[winner].name), " wins the match!"),
    h("p", `${scores[winner]} points`),
    button("Play again", () => open("setup", { mode }), { look: "main" }),
  ]);
}
