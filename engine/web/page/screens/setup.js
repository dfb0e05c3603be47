// A new match: who plays, in which seats, and by which rules. Last time's answers are offered.

import { face } from "../art/faces.js";
import { actAndClose, app, change, fetchWithKey } from "../lib/app.js";
import { h } from "../lib/dom.js";
import * as ui from "../parts/controls.js";

const CHILD_MS = 150;
const BOT_NAMES = "Bolt Zippy Sprocket Pixel Gizmo Widget Turbo Fizz Cog Dash".split(" ");

let rowsMade = 0;
const row = (player) => ({ name: "", bot: false, handicap_ms: 0, ...player, key: ++rowsMade });

function begin(draft) {
  const { match } = app.snapshot;
  const { symbols, ...rules } = match?.rules ?? app.welcome.default_rules;
  const usual = String(symbols) === String(app.welcome.default_rules.symbols);
  const players = (match?.players ?? [])
    .map((player, seat) => (match.stand_ins.includes(seat) ? { ...player, bot: false } : player))
    .filter((player) => draft.mode === "dealt" || !player.bot);
  while (players.length < 2) players.push({});
  Object.assign(draft, {
    players: players.map((player) => row({ ...player, child: player.handicap_ms > 0 })),
    rules,
    symbols: usual ? "" : symbols.join(" "),
    launcher: match?.launcher ?? true,
    records: [],
    // If another phone starts a match meanwhile, this form must not replace it.
    match: match?.id ?? null,
  });
  fetchWithKey("records.json")
    .then((response) => response.json())
    .then(change((history) => (draft.records = history.players)))
    .catch(() => {}); // The form is complete without suggestions.
}

function start({ mode, players, rules, symbols, launcher, match }) {
  actAndClose("start", {
    match,
    mode,
    players: players.map(({ name, bot, child, handicap_ms }) => ({
      name,
      bot,
      handicap_ms: child && !bot ? Number(handicap_ms) : 0,
    })),
    rules: {
      ...rules,
      target_score: Number(rules.target_score),
      wild_showdown_max: Number(rules.wild_showdown_max),
    },
    symbols,
    launcher,
  });
}

function playerRow(player, seat, { players, records }) {
  const { limits } = app.welcome;
  const label = `player ${seat + 1}`;
  const record = records.find(
    (each) => each.name.toLowerCase() === player.name.trim().toLowerCase(),
  );
  const suggested = record?.suggested_handicap_ms;
  const setChild = (on) => Object.assign(player, { child: on, handicap_ms: suggested || CHILD_MS });
  const moveUp = () => players.splice(seat - 1, 0, ...players.splice(seat, 1));
  return h("li.seat", { key: player.key }, [
    face(seat, player.bot),
    ui.input(player, "name", {
      "aria-label": `Name of ${label}`,
      placeholder: `Player ${seat + 1}`,
      ...ui.playerName(limits.name),
      list: "known",
    }),
    ui.iconButton("up", `Move ${label} up`, change(moveUp), { disabled: seat === 0 }),
    ui.iconButton(
      "close",
      `Remove ${label}`,
      change(() => players.splice(seat, 1)),
      {
        disabled: players.length <= 2,
      },
    ),
    player.bot && h("div.extras", h("span.tag", "bot")),
    !player.bot &&
      h("div.extras", [
        ui.toggle(["Child", h("span.unseen", ` (${label})`)], player.child, setChild),
        player.child &&
          ui.field(
            "Head start, ms",
            ui.input(player, "handicap_ms", ui.wholeNumber(0, limits.handicap_ms)),
          ),
        suggested > 0 && h("small", `Records suggest ${suggested} ms`),
      ]),
  ]);
}

function adders({ mode, players }) {
  const disabled = players.length >= app.welcome.limits.players;
  const addPlayer = () => {
    players.push(row());
    app.draw();
    document.querySelector(".seat:last-child input").focus();
  };
  const addBot = () => {
    const name = BOT_NAMES.find((each) => !players.some((player) => player.name === each));
    // One person against a bot should not have to remove the second, empty row.
    const empty = players.findIndex((player, seat) => seat > 0 && !player.name);
    players[empty < 0 ? players.length : empty] = row({ name, bot: true });
  };
  return h("div.row", [
    ui.button("Add player", addPlayer, { picture: "plus", disabled }),
    mode === "dealt" && ui.button("Add bot", change(addBot), { picture: "plus", disabled }),
  ]);
}

function houseRules(draft) {
  const { house_rules, limits } = app.welcome;
  const { rules } = draft;
  const on = Object.keys(house_rules).filter((rule) => rules[rule]);
  const symbols = { placeholder: "1*1 3*1 5*2 7*2 9*3", maxlength: 1000, spellcheck: "false" };
  // A browser cannot point at a wrong value that is folded away.
  const reveal = (event) => (event.target.closest("details").open = true);
  const number = (label, rule) =>
    ui.field(
      label,
      ui.input(rules, rule, { ...ui.wholeNumber(1, limits[rule]), oninvalid: reveal }),
    );
  return h("details.panel", [
    h("summary", `House rules: ${on.map((rule) => house_rules[rule][0]).join(", ") || "none"}`),
    h("div.stack", [
      Object.entries(house_rules).map(([rule, [title, words]]) =>
        ui.toggle(title, rules[rule], (chosen) => (rules[rule] = chosen), words),
      ),
      number("Play to", "target_score"),
      number("Most cards on a Wild Showdown", "wild_showdown_max"),
      draft.mode === "dealt" && [
        ui.field("Your deck's symbol cards", ui.input(draft, "symbols", symbols)),
        h("small", "5*2 is a 5 in each colour, for two cards. R5*2 is the red one alone."),
      ],
    ]),
  ]);
}

export function setupScreen(draft) {
  if (!draft.players) begin(draft);
  const { match } = app.snapshot;
  const replaces = match && match.winner === null && !match.abandoned;
  const props = draft.mode === "dealt" && "Cards in the tray are only props in this game.";
  return {
    title: "Who is playing?",
    body: ui.form(
      () => start(draft),
      ui.panel(
        "Seats, going left round the table",
        h(
          "ol.stack",
          draft.players.map((player, seat) => playerRow(player, seat, draft)),
        ),
        h(
          "datalist",
          { id: "known" },
          draft.records.map(({ name }) => h("option", { value: name })),
        ),
        adders(draft),
      ),
      houseRules(draft),
      h(
        "div.panel",
        ui.toggle("Launcher throws", draft.launcher, (on) => (draft.launcher = on), props),
      ),
      replaces && h("p.notice", "Starting ends the match in progress."),
      ui.submitButton("Start the match"),
    ),
  };
}
