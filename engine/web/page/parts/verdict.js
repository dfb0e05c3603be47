// A finished duel: who won, by how much, and a timeline of go and the two presses.

import { seatColor } from "../art/faces.js";
import { h } from "../lib/dom.js";
import { SIDES, capital, milliseconds, otherSide } from "../lib/words.js";
import { name } from "./controls.js";

const UNNAMED_COLORS = { left: "#ffd84d", right: "#5cd6ff" };

/** A duel outside any match, in the shape of one on the score sheet. */
export const looseDuel = (report) => ({ report, seats: {}, losing_side: report.loser });

export const sideName = (seats, players, side) => players[seats[side]]?.name ?? capital(side);

export function headline({ report, seats, losing_side: loser, by_hand }, players) {
  if (!loser) {
    const words = { tie: "A dead heat!", no_press: "Nobody pressed.", void: "No result." };
    return words[report.outcome];
  }
  const [won, lost] = [otherSide(loser), loser].map((side) => sideName(seats, players, side));
  if (!by_hand && report.outcome === "false_start") return `False start by ${lost}! ${won} wins.`;
  return `${won} beats ${lost}!`;
}

export function verdict(duel, players) {
  const { report } = duel;
  const timed = report && report.outcome !== "void";
  return h("div.verdict", [
    h("p.headline", headline(duel, players)),
    timed && timeline(duel, players),
    h("p.margin", remarks(duel, players).filter(Boolean).join(" ")),
  ]);
}

/** The difference of the two times as they are shown, so that whoever checks the sum agrees. */
function shownMargin({ reaction_us, handicap_us, margin_us }) {
  const [left, right] = SIDES.map(
    (side) =>
      1000 * parseFloat(milliseconds(reaction_us[side], margin_us)) - (handicap_us[side] ?? 0),
  );
  return Math.abs(left - right);
}

function remarks({ report, seats, by_hand }, players) {
  if (!report) return ["Entered by hand."];
  const margin = report.margin_us;
  const helped = SIDES.filter(
    (side) => report.handicap_us[side] && report.outcome !== "false_start",
  );
  return [
    report.outcome === "win" &&
      margin !== null &&
      `Margin: ${milliseconds(shownMargin(report), margin)}.`,
    report.outcome === "tie" && `Closer than the unit can tell: ${milliseconds(report.tie_us, 0)}.`,
    ...helped.map((side) => {
      const headStart = milliseconds(report.handicap_us[side]);
      return `${sideName(seats, players, side)} had a ${headStart} head start.`;
    }),
    report.detail,
    ...report.flags,
    by_hand && "Settled by counting the cards.",
  ];
}

function timeline({ report, seats }, players) {
  const early = (side) => report.outcome === "false_start" && report.loser === side;
  // A countdown that was cut short has no go to measure from: the press is just drawn before it.
  const drawnAt = (side) => report.reaction_us[side] ?? (early(side) ? -150_000 : null);
  const times = SIDES.map(drawnAt).filter((us) => us !== null);
  const [first, last] = [Math.min(0, ...times), Math.max(250_000, ...times)];
  const percent = (us) => `${(6 + (88 * (us - first)) / (last - first)).toFixed(2)}%`;

  const lane = (side) => {
    const [us, at] = [report.reaction_us[side], drawnAt(side)];
    const time = us === null ? null : milliseconds(Math.abs(us), report.margin_us ?? Infinity);
    const tooSoon = time ? `${time} ${us < 0 ? "before go" : "(too soon)"}` : "before go";
    const headStart = Math.min(report.handicap_us[side] ?? 0, at);
    const span = (from, to) => ({ vars: { from: percent(from), to: percent(to) } });
    const color = seats[side] === undefined ? UNNAMED_COLORS[side] : seatColor(seats[side]);
    return h("div.lane", { key: side, vars: { color }, class: early(side) && "early" }, [
      h(
        "p",
        name(sideName(seats, players, side)),
        " ",
        h("b", early(side) || us < 0 ? tooSoon : (time ?? "no press")),
      ),
      h("div.track", { "aria-hidden": true }, [
        at !== null && h("i.bar", span(Math.min(0, at), Math.max(0, at))),
        headStart > 0 && h("i.bar.head-start", span(at - headStart, at)),
        h("i.go"),
        at !== null && h("i.press", span(at, at)),
      ]),
    ]);
  };
  return h("div.timeline", { vars: { go: percent(0) } }, [
    SIDES.map(lane),
    h("p.go-label", { "aria-hidden": true }, "GO"),
  ]);
}
