// Each person's record across matches.

import { face, seatColor } from "../art/faces.js";
import { app, change, fetchWithKey, toast } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { button, name, panel } from "../parts/controls.js";

const CHART = { left: 34, right: 292, top: 8, bottom: 72 };
const ms = (time) => (time === null ? "–" : `${Math.round(time)} ms`);

async function download() {
  try {
    const href = URL.createObjectURL(await (await fetchWithKey("records.csv")).blob());
    Object.assign(document.createElement("a"), { href, download: "showdown-records.csv" }).click();
  } catch (error) {
    toast(error.message);
  }
}

/** Every chart has the same scale, so that people can be compared at a glance. */
function chart(times, [low, high], color) {
  const { left, right, top, bottom } = CHART;
  const x = (place) => left + 6 + ((right - left - 6) * place) / Math.max(1, times.length - 1);
  const y = (time) => bottom - ((bottom - top) * (Math.min(time, high) - low)) / (high - low);
  const label = `Latest reactions in ms, oldest first: ${times.map(Math.round).join(", ")}`;
  return h(
    "svg.chart",
    { viewBox: "0 0 300 80", role: "img", "aria-label": label, vars: { color } },
    [
      [low, (low + high) / 2, high].map((time) => [
        h("line", { x1: left, x2: right, y1: y(time), y2: y(time) }),
        h("text", { x: left - 4, y: y(time) + 3.5 }, time),
      ]),
      h("polyline", { points: times.map((time, place) => `${x(place)},${y(time)}`).join(" ") }),
      times.map((time, place) => h("circle", { cx: x(place), cy: y(time), r: 3 })),
    ],
  );
}

function scale(players) {
  const slowest = Math.max(300, ...players.flatMap((record) => record.recent_ms));
  return [100, Math.min(1000, Math.ceil(slowest / 100) * 100)];
}

function recordPanel(record, place, range) {
  const seated = app.snapshot.match?.players.findIndex((player) => player.name === record.name);
  const creature = seated >= 0 ? seated : 9 - (place % 10);
  const figures = {
    "Matches won": `${record.wins} of ${record.matches}`,
    "Duels won": `${record.duels_won} of ${record.duels}`,
    "False starts": record.false_starts,
    Best: ms(record.best_ms),
    Median: ms(record.median_ms),
    "Fair head start": ms(record.suggested_handicap_ms),
  };
  return h("section.panel.record", [
    h("h2", face(creature), name(record.name)),
    h(
      "dl",
      Object.entries(figures).map(([label, value]) => h("div", h("dt", label), h("dd", value))),
    ),
    record.recent_ms.length > 0 && chart(record.recent_ms, range, seatColor(creature)),
  ]);
}

function matchLine({ started_at, winner, state, scores }) {
  const result = winner === null ? state : `${winner} won`;
  return h("li", [
    h("b", `${new Date(started_at * 1000).toLocaleDateString()}: ${result}`),
    h(
      "small",
      Object.entries(scores)
        .map(([who, score]) => `${who} ${score}`)
        .join(", "),
    ),
  ]);
}

export function recordsScreen(draft) {
  draft.asked ??= fetchWithKey("records.json")
    .then((response) => response.json())
    .then(change((history) => (draft.history = history)))
    .catch(change((error) => (draft.problem = `The records cannot be read. ${error.message}`)));
  const { history, problem } = draft;
  if (!history?.match_count) {
    const waiting = history ? "No matches yet. Play one!" : "Adding up…";
    return { title: "Records", body: h("p.panel", problem ?? waiting) };
  }
  const range = scale(history.players);
  return {
    title: "Records",
    body: [
      history.warnings.map((warning) => h("p.notice", warning)),
      h(
        "div.records",
        history.players.map((record, place) => recordPanel(record, place, range)),
      ),
      h(
        "p.quiet",
        "Times are as measured. Bots, and guesses under 100 ms, are left out. A head start is suggested after five reactions.",
      ),
      panel("Latest matches", h("ol.log", history.matches.map(matchLine))),
      button("Download as CSV", download),
    ],
  };
}
