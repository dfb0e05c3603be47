// The table's screen in a match with real cards.

import { act, app, open } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { commentary, unitLine, unitNotice, unitWorks } from "../parts/arena.js";
import { button, iconButton, panel } from "../parts/controls.js";
import { champion, race } from "../parts/race.js";
import { headline, verdict } from "../parts/verdict.js";

const ENTRIES_SHOWN = 5;

/** Everything that can be undone, newest first. */
function entries({ rounds, duels, players }) {
  const scored = rounds.map(({ entry, winner, points }, before) => ({
    entry,
    text: `Round ${before + 1}: ${players[winner].name} went out, ${count(points, "point")}.`,
  }));
  const fought = duels.map((duel) => ({ entry: duel.entry, text: headline(duel), duel }));
  return [...scored, ...fought].sort((a, b) => b.entry - a.entry);
}

/** A duel is undone a step at a time: first its names or count of cards, then the duel itself. */
function askUndo({ entry, text, duel }) {
  open("confirm", {
    title: "Undo this?",
    text: duel?.amendment ? `The names or card count last entered for: ${text}` : text,
    yes: "Yes, undo it",
    command: ["undo", { entry: duel?.amendment ?? entry, match: app.snapshot.match.id }],
  });
}

function sheet(rows) {
  const line = (row) =>
    h("li", { key: row.entry }, [
      row.duel
        ? h(
            "button.link",
            { type: "button", onclick: () => open("duel", { entry: row.entry }) },
            row.text,
          )
        : h("b", row.text),
      iconButton("undo", `Undo: ${row.text}`, () => askUndo(row)),
    ]);
  return h("ol.sheet", rows.map(line));
}

function duelDetails(duel, match) {
  const { entry, report } = duel;
  const named = duel.seats.left !== undefined;
  const credit = () => open("pair", { purpose: "credit", entry });
  const buttons = report &&
    match.winner === null && [
      button(named ? "Change names" : "Who was that?", credit, { look: named ? "" : "bright" }),
      button("Count the cards", () => open("count", { entry })),
    ];
  return verdict(duel, { buttons });
}

const isNews = (duel, { rounds }) => duel?.entry > (rounds.at(-1)?.entry ?? 0);

export function scorekeeperScreen() {
  const { match } = app.snapshot;
  const over = match.winner !== null;
  const rows = entries(match);
  const duel = match.duels.at(-1);
  const pair = () => open("pair", { purpose: unitWorks() ? "arm" : "enterduel" });
  const actions = h("div.actions", [
    button("Showdown", pair, { look: "main", picture: "bolt" }),
    button("End of round", () => open("score"), { look: "bright", picture: "flag" }),
  ]);
  return {
    title: over ? "Match over" : `Round ${match.round_number}`,
    say: over ? `${match.players[match.winner].name} wins the match!` : commentary(duel),
    layout: "wide",
    body: [
      h("div.stack", [
        over ? champion(match) : [actions, unitLine()],
        !over && isNews(duel, match) && h("div.panel", duelDetails(duel, match)),
        !over && unitNotice(),
      ]),
      h("div.stack", [
        race(match),
        rows.length > 0 &&
          panel(
            "Score sheet",
            sheet(rows.slice(0, ENTRIES_SHOWN)),
            rows.length > ENTRIES_SHOWN && button("Show all", () => open("sheet")),
          ),
      ]),
    ],
  };
}

export function sheetScreen() {
  const { match } = app.snapshot;
  const older = `Show older duels (${match.older_duels})`;
  return {
    title: "Score sheet",
    body: panel(
      "Newest first",
      sheet(entries(match)),
      match.older_duels > 0 && button(older, () => act("showolder")),
    ),
  };
}

export function duelScreen({ entry }) {
  const { match } = app.snapshot;
  const duel = match.duels.find((each) => each.entry === entry);
  return duel && { title: "Duel", body: h("div.panel", duelDetails(duel, match)) };
}
