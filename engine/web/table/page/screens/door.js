// Before a match: the key, the choice of game, the code that lets others in, and the set-up.

import { h } from "../../../page/dom.js";
import { actAndClose, app, change, fetchWithKey, open, recall } from "../lib/app.js";
import { t, tn, told } from "../lib/say.js";
import { openMatch } from "../lib/state.js";
import { commentary, standing, unitLine, unitNotice, unitWorks } from "../parts/arena.js";
import { card, face, logo } from "../parts/art.js";
import * as ui from "../parts/controls.js";
import { languageSwitch, launcherSwitch } from "../parts/switches.js";
import { verdict } from "../parts/verdict.js";

const typed = { key: "" };
const fan = (...codes) => {
  const turn = (place) => `${15 * (place - (codes.length - 1) / 2)}deg`;
  const cards = codes.map((code, place) => h("div", { vars: { turn: turn(place) } }, card(code)));
  return h("div.fan", cards);
};
const hero = () => h("div.hero", fan("B7*2", "G+2", "WS", "Yrev", "R5"), logo());

export function useKey(key) {
  Object.assign(app, { needsKey: false, shut: null, snapshot: null });
  app.line.offer(
    key
      .replace(/.*#/, "")
      .replace(/[^\w-]/g, "")
      .slice(0, 64),
  );
  app.draw();
}

export function keyScreen() {
  const box = ui.input(typed, "key", {
    required: true,
    pattern: ".*\\w.*",
    autocapitalize: "none",
    spellcheck: "false",
  });
  return {
    title: t("Join the table"),
    body: [
      app.shut ? h("p.notice.bad", { role: "alert" }, told(app.shut)) : hero(),
      ui.panel(
        app.shut ? t("Ask a player to tap Menu, then Invite") : t("Scan the code on the unit"),
        ui.form(
          () => useKey(typed.key),
          ui.field(t("Or type the key under it"), box),
          ui.submitButton(t("Join")),
        ),
        h("p.quiet", t("A new card can be printed in the workshop.")),
      ),
      languageSwitch(),
      ui.workshopLink(),
    ],
  };
}

export const waitingScreen = () => ({
  title: t("Finding the table…"),
  body: [hero(), app.shut && h("p.notice.bad", { role: "alert" }, told(app.shut))],
});

export function modes() {
  const mode = (which, picture, heading, words) =>
    h(
      "button.mode",
      { type: "button", class: which, onclick: () => open("setup", { mode: which }) },
      [picture, h("span", h("b", heading), " ", h("small", words))],
    );
  return h("div.modes", [
    mode(
      "real",
      fan("R7", "B3*1"),
      t("We have real cards"),
      t("Keep score and judge the showdowns"),
    ),
    mode(
      "dealt",
      fan("Gskip", "W"),
      t("Deal on our phones"),
      t("No deck needed. Bots can join in"),
    ),
  ]);
}

function unitPanel(duel) {
  return ui.panel(
    t("On the unit alone"),
    unitLine(),
    h("div.row", [
      ui.button(t("Full screen"), () => open("unit")),
      ui.button(t("Games and times"), () => open("games")),
    ]),
    h("p.quiet", standing()),
    duel && verdict(duel),
  );
}

export function homeScreen() {
  const [duel] = app.witnessed.filter(({ report }) => report.free || report.game);
  return {
    title: t("Game night"),
    say: commentary(duel),
    body: [
      hero(),
      modes(),
      app.snapshot.match?.abandoned && h("p.quiet", t("The last match was ended, with no winner.")),
      unitWorks() && unitPanel(duel),
      unitNotice(),
    ],
  };
}

export function invitation() {
  const { invitation: code } = app.welcome;
  if (!code) {
    return h("p", [
      t("Only this machine can reach the table. To let phones in, start it like this:"),
      " ",
      h("code", { translate: "no" }, "showdown serve --host 0.0.0.0"),
    ]);
  }
  const viewBox = `0 0 ${code.modules} ${code.modules}`;
  return h("div.invitation", [
    h(
      "svg",
      { viewBox, role: "img", "aria-label": t("QR code to join") },
      h("path", { d: code.path }),
    ),
    h("p", h("code", { translate: "no" }, code.address), h("br"), t("Key:"), " ", h("code", { translate: "no" }, recall("key"))),
  ]);
}

export const inviteScreen = () => ({
  title: t("Invite"),
  body: ui.panel(t("Scan to join"), invitation()),
});

// A new match: who plays, in which seats, and by which rules. Last time's answers are offered.

let rowsMade = 0;
const row = (player) => ({ name: "", bot: false, handicap_ms: 0, ...player, key: ++rowsMade });

/** The table's own deck has the real symbol cards, so it needs no stand-ins. */
function offeredSymbols(mode) {
  const { default_symbols, plain_symbols } = app.welcome;
  const last = app.snapshot.symbols ?? default_symbols;
  return mode === "dealt" && last === plain_symbols ? default_symbols : last;
}

function plainDeck(draft) {
  const { default_symbols, plain_symbols, plain_deck } = app.welcome;
  const choose = (on) => (draft.symbols = on ? plain_symbols : default_symbols);
  const chosen = draft.symbols === plain_symbols;
  return h("div.panel", ui.toggle(t("We have a plain UNO deck"), chosen, choose, told(plain_deck)));
}

function begin(draft) {
  const { match } = app.snapshot;
  const rules = { ...(match?.rules ?? app.welcome.default_rules) };
  delete rules.symbols;
  const players = (match?.players ?? [])
    .map((player, seat) => (match.stand_ins.includes(seat) ? { ...player, bot: false } : player))
    .filter((player, seat) => !match.out.includes(seat) && (draft.mode === "dealt" || !player.bot));
  while (players.length < 2) players.push({});
  Object.assign(draft, {
    players: players.map((player) => row({ ...player, child: player.handicap_ms > 0 })),
    rules,
    symbols: offeredSymbols(draft.mode),
    records: [],
    match: match?.id ?? null,
  });
  fetchRecords(draft, "");
}

function fetchRecords(draft, query) {
  fetchWithKey(`records.json${query}`)
    .then((response) => response.json())
    .then(change(({ players }) => draft.records.push(...players)))
    .catch(() => {}); // The form is complete without suggestions.
}

const recordOf = ({ name }, { records }) => records.find((each) => each.spellings.includes(name));

/** Only the table knows which spellings are one person. */
function lookUp(player, draft) {
  if (draft.records.length && player.name.trim() && !recordOf(player, draft)) {
    fetchRecords(draft, `?who=${encodeURIComponent(player.name)}`);
  }
}

function start(draft) {
  const { mode, players, rules, symbols, match } = draft;
  // If another phone has started a match meanwhile, the table refuses once. The form is kept.
  draft.match = app.snapshot.match?.id ?? null;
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
    symbols: symbols.trim() || null,
  });
}

function playerRow(player, seat, draft) {
  const { players } = draft;
  const { limits } = app.welcome;
  const place = { number: seat + 1 };
  const record = recordOf(player, draft);
  const suggested = record?.suggested_handicap_ms;
  const setChild = (on) =>
    Object.assign(player, { child: on, handicap_ms: suggested || app.welcome.child_handicap_ms });
  const moveUp = () => players.splice(seat - 1, 0, ...players.splice(seat, 1));
  const remove = () => players.splice(seat, 1);
  return h("li.seat", { key: player.key }, [
    face(seat, player.bot),
    ui.input(player, "name", {
      "aria-label": t("Name of player {number}", place),
      placeholder: t("Player {number}", place),
      ...ui.playerName(limits.name),
      list: "known",
      dir: "auto",
      onchange: () => lookUp(player, draft),
    }),
    player.bot
      ? h("span.tag", t("bot"))
      : ui.toggle(
          [t("Child"), h("span.unseen", " ", t("(player {number})", place))],
          player.child,
          setChild,
        ),
    ui.iconButton("up", t("Move player {number} up", place), change(moveUp), {
      disabled: seat === 0,
    }),
    ui.iconButton("close", t("Remove player {number}", place), change(remove), {
      disabled: players.length <= 2,
    }),
    player.child &&
      !player.bot &&
      h("div.extras", ui.numberField(t("Head start, ms"), player, "handicap_ms", limits.handicap_ms)),
    !player.bot &&
      suggested > 0 &&
      h("small.extras", t("Records suggest {ms} ms", { ms: suggested })),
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
    const taken = players.map((player) => player.name.trim().toLowerCase());
    const name = app.welcome.bot_names.find((each) => !taken.includes(each.toLowerCase()));
    // One person against a bot should not have to remove the second, empty row.
    const empty = players.findIndex((player, seat) => seat > 0 && !player.name);
    players[empty < 0 ? players.length : empty] = row({ name, bot: true });
  };
  return h("div.row", [
    ui.button(t("Add player"), addPlayer, { picture: "plus", disabled }),
    mode === "dealt" && ui.button(t("Add bot"), change(addBot), { picture: "plus", disabled }),
  ]);
}

/** The table lists a match's rules, but it has not seen this form's yet. */
function changedRules({ mode, rules, symbols }) {
  const { house_rules, default_rules, default_symbols } = app.welcome;
  const changed = (rule) => Number(rules[rule]) !== default_rules[rule];
  const cards = tn("{count} card", "{count} cards", Number(rules.wild_showdown_max));
  const changes = [
    ...Object.entries(house_rules).map(([rule, [title]]) => rules[rule] && { code: title }),
    changed("target_score") &&
      tn("Play to {count} point", "Play to {count} points", Number(rules.target_score)),
    changed("wild_showdown_max") && t("Wild Showdown for up to {cards}", { cards }),
    mode === "dealt" &&
      symbols.trim() !== default_symbols &&
      (symbols.trim() ? t("Symbol cards: {symbols}", { symbols }) : t("No symbol cards")),
  ].filter(Boolean);
  return changes.length ? changes : t("none");
}

function houseRules(draft) {
  const { house_rules, limits } = app.welcome;
  const { rules } = draft;
  const symbols = { placeholder: t("none"), maxlength: 1000, spellcheck: "false" };
  // A browser cannot point at a wrong value that is folded away.
  const reveal = (event) => (event.target.closest("details").open = true);
  const number = (label, rule) =>
    ui.numberField(label, rules, rule, limits[rule], { min: 1, oninvalid: reveal });
  return h("details.panel", [
    h("summary", t("House rules: {rules}", { rules: changedRules(draft) })),
    h("div.stack", [
      Object.entries(house_rules).map(([rule, [title, words]]) =>
        ui.toggle(
          told({ code: title }),
          rules[rule],
          (on) => (rules[rule] = on),
          told({ code: words }),
        ),
      ),
      number(t("Play to"), "target_score"),
      number(t("Most cards on a Wild Showdown"), "wild_showdown_max"),
      draft.mode === "dealt" && [
        ui.field(t("Your deck's symbol cards"), ui.input(draft, "symbols", symbols)),
        h("small", t("5*2 is a 5 in each colour, for two cards. R5*2 is the red one alone.")),
      ],
    ]),
  ]);
}

export function setupScreen(draft) {
  if (!draft.players) begin(draft);
  const props = draft.mode === "dealt" && t("Cards on the launcher are only props in this game.");
  return {
    title: t("Who is playing?"),
    body: ui.form(
      () => start(draft),
      ui.panel(
        t("Seats, going left round the table"),
        h(
          "ol.stack",
          draft.players.map((player, seat) => playerRow(player, seat, draft)),
        ),
        h(
          "datalist",
          { id: "known", translate: "no" },
          [...new Set(draft.records.map(({ name }) => name))].map((name) => h("option", { value: name })),
        ),
        adders(draft),
      ),
      draft.mode === "real" && plainDeck(draft),
      houseRules(draft),
      launcherSwitch(props && h("small", props)),
      openMatch() && h("p.notice", t("Starting ends the match in progress.")),
      ui.submitButton(t("Start the match")),
    ),
  };
}
