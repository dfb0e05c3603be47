// A finished duel: who won, and one picture on one time axis. Each bar runs from go to a press,
// less any head start, so the shorter bar is the winner's.

import { h } from "../../../page/dom.js";
import { app, fetchWithKey, openOver } from "../lib/app.js";
import { t, told } from "../lib/say.js";
import { SIDES } from "../lib/state.js";
import { icon, seatColor } from "./art.js";
import { button, name } from "./controls.js";

/** @typedef {import("../lib/state.js").ShownDuel} Duel */

const UNNAMED_COLORS = { left: "#ffd84d", right: "#5cd6ff" };
// A countdown that was cut short has no go to measure from, so the press is just drawn before it.
const SOME_TIME_EARLY_US = -150_000;
const SHORTEST_AXIS_US = 100_000;

/**
 * The table's words for a duel. One outside any match carries its own.
 * @param {Duel} duel
 */
export const storyOf = (duel) => duel.story ?? app.snapshot.stories[String(duel.entry)];
/** @param {Duel} duel */
export const headline = (duel) => told(storyOf(duel).headline);
/** @param {Sent.Message[]} sentences */
const remarks = (sentences) => h("p.margin", sentences.map(told).join(" "));
/** @type {(duel: Duel, side: Sent.Side) => string} */
export const sideName = (duel, side) => told(storyOf(duel).names[side]);
/** @type {(duel: Duel, side: Sent.Side) => string} */
const sideColor = ({ seats }, side) =>
  seats[side] === undefined ? UNNAMED_COLORS[side] : seatColor(seats[side]);

/** @type {(report: Sent.Report, side: Sent.Side) => boolean} */
const isEarly = (report, side) => report.outcome === "false_start" && report.loser === side;

/**
 * When a side pressed, and when that counts as. Null if it did not.
 * @param {Sent.Report} report
 * @param {Sent.DuelStory} story
 * @param {Sent.Side} side
 */
function pressOf(report, story, side) {
  /** @type {number | null} */
  const at = report.reaction_us[side] ?? (isEarly(report, side) ? SOME_TIME_EARLY_US : null);
  const headStart = story.counted?.[side] ? (report.handicap_us[side] ?? 0) : 0;
  return at === null ? null : { at, counts: at - headStart };
}

/**
 * @param {Duel} duel
 * @param {boolean} labelled  With words for the head starts, the gap and the tie window.
 */
function picture(duel, labelled) {
  const story = storyOf(duel);
  const report = /** @type {Sent.Report} */ (duel.report);
  const presses = { left: pressOf(report, story, "left"), right: pressOf(report, story, "right") };
  const made = SIDES.flatMap((side) => presses[side] ?? []);
  const counts = made.map((press) => press.counts).sort((one, other) => one - other);
  const [first, second] = counts;
  const tied = report.outcome === "tie";
  const hasWindow = made.length > 0 && report.outcome !== "false_start";
  // A bounce can hide the order of two presses that lie further apart than the tie window.
  const windowEnd = Math.max(first + report.tie_us, (tied && second) || first);

  const from = Math.min(0, ...counts);
  const to = Math.max(SHORTEST_AXIS_US, ...made.map(({ at }) => at), hasWindow ? windowEnd : 0);
  /** @param {number} us */
  const percent = (us) => `${(5 + (90 * (us - from)) / (to - from)).toFixed(3)}%`;
  /** @type {(kind: string, start: number, end?: number) => unknown} */
  const span = (kind, start, end = start) =>
    h(`i.${kind}`, { vars: { from: percent(start), to: percent(end) } });
  /** @type {(kind: string, us: number, words: string) => unknown} */
  const label = (kind, us, words) =>
    h(`p.label.${kind}`, h("span", { vars: { at: percent(us) } }, words));

  /** @param {Sent.Side} side */
  const lane = (side) => {
    const press = presses[side];
    const counted = story.counted?.[side];
    const won = report.winner === side && !duel.by_hand;
    const vars = { color: sideColor(duel, side) };
    return h("div.lane", { key: side, vars, class: isEarly(report, side) && "early" }, [
      h("p", [
        won && icon("crown"),
        name(told(story.names[side])),
        h("b", told(story.times[side]), labelled && counted && ` → ${told(counted)}`),
      ]),
      h("div.track", { "aria-hidden": true }, [
        press && span("bar", Math.min(0, press.at), Math.max(0, press.counts)),
        press && counted && [span("head-start", press.counts, press.at), span("pressed", press.at)],
        story.margin && report.loser === side && span("gap", first, second),
        (labelled || tied) && hasWindow && span(tied ? "window.tied" : "window", first, windowEnd),
        span("go", 0),
        press && report.loser !== side && span("counts", press.counts),
      ]),
    ]);
  };
  /** @param {Sent.Side} side */
  const headStart = (side) => {
    const [ms, time] = [(report.handicap_us[side] ?? 0) / 1000, story.counted?.[side]];
    if (!time) return null;
    const words = t("The striped {ms} ms head start comes off, so it counts as {time}.", { ms, time });
    return h("small", words);
  };
  const between = (first + (second ?? first)) / 2;
  const gap = story.margin && t("{time} apart", { time: story.margin });
  return h("div.picture", { class: labelled && "labelled" }, [
    label("at-go", 0, t("GO")),
    SIDES.map(lane),
    labelled && (tied || gap) && label("at-gap", between, gap || t("Too close to tell")),
    labelled && SIDES.map(headStart),
    labelled &&
      hasWindow &&
      h("small.key", h("i.window"), t("Within {ms} ms is a dead heat.", { ms: report.tie_us / 1000 })),
  ]);
}

/**
 * `buttons` go right under the headline, where even the smallest screen shows them.
 * @type {(duel: Duel, options?: { buttons?: unknown, explained?: boolean }) => unknown}
 */
export function verdict(duel, { buttons, explained = true } = {}) {
  const timed = duel.report && duel.report.outcome !== "void";
  const story = storyOf(duel);
  const why = () => openOver("why", { duel: { ...duel, story } });
  return h("div.verdict", [
    h("p.headline", headline(duel)),
    buttons && h("div.row", buttons),
    timed && picture(duel, false),
    remarks([...story.measures, ...story.notes]),
    explained && timed && button(t("Show me why"), why, { picture: "chart" }),
  ]);
}

// Why a duel went as it did: its picture, and for whoever opens it, how each switch bounced.

const [CLOSED_Y, OPEN_Y, HEIGHT] = [6, 34, 40];

/** @type {(duel: Duel, trace: Sent.TraceView) => unknown} */
function bounces(duel, { span_us, bounces }) {
  const margin = span_us / 20;
  const viewBox = `${-margin} 0 ${span_us + 2 * margin} ${HEIGHT}`;
  const lanes = SIDES.map((side) => {
    const bounce = bounces[side];
    if (!bounce) return null;
    const steps = bounce.edges.map(([at, closed]) => `H${at}V${closed ? CLOSED_Y : OPEN_Y}`);
    const d = `M${-margin} ${OPEN_Y}${steps.join("")}H${span_us + margin}`;
    return h("div.bounce", { vars: { color: sideColor(duel, side) } }, [
      h("p", `${sideName(duel, side)}: ${told(bounce.words)}`),
      h("svg", { viewBox, preserveAspectRatio: "none", "aria-hidden": true }, h("path", { d })),
    ]);
  });
  const legend = t(
    "Each line shows the {ms} ms after that paddle's first touch, and is high while it is down. Only the first touch counts.",
    { ms: span_us / 1000 },
  );
  return [lanes, h("small", legend)];
}

/** @param {{ duel: Duel, asked?: unknown, trace?: Sent.TraceView | null, failed?: boolean }} draft */
export function whyScreen(draft) {
  const { duel, trace } = draft;
  draft.asked ??= fetchWithKey(`trace.json?id=${encodeURIComponent(duel.report?.id ?? "")}`)
    .then(async (response) => (draft.trace = await response.json()))
    .catch(() => (draft.failed = true))
    .then(() => app.draw());
  const instead =
    (draft.failed && t("The unit cannot be asked just now. Try again in a moment.")) ||
    (trace === null ? t("The unit does not have this duel's trace.") : t("Asking the unit…"));
  const fooled = SIDES.map(
    (side) => trace?.fooled[side] && h("p", `${sideName(duel, side)}: ${told(trace.fooled[side])}`),
  );
  const rule = {
    win: storyOf(duel).margin && t("The shorter bar wins."),
    false_start: t("Whoever presses too soon loses."),
  }[/** @type {string} */ (duel.report?.outcome)];
  return {
    title: t("What the unit saw"),
    body: [
      h("div.panel.why", [
        h("p.headline", headline(duel), rule && !duel.by_hand && h("small", rule)),
        picture(duel, true),
        remarks(storyOf(duel).notes),
        fooled,
      ]),
      h("details.panel", [
        h("summary", t("How the switches bounced")),
        trace ? bounces(duel, trace) : h("p", instead),
      ]),
    ],
  };
}
