// Before a match: the key, the choice of game, and the code that lets others in.

import { card } from "../art/cards.js";
import { logo } from "../art/icons.js";
import { app, open } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { keep, recall } from "../lib/keep.js";
import { arena, commentary, unitNotice, unitWorks } from "../parts/arena.js";
import { field, form, input, panel, submitButton } from "../parts/controls.js";
import { looseDuel, verdict } from "../parts/verdict.js";

const typed = { key: "" };
const fan = (...codes) =>
  h(
    "div.fan",
    codes.map((code) => card(code)),
  );
const hero = () => h("div.hero", fan("B7*2", "G+2", "WS", "Yrev", "R5"), logo());

export function useKey(key) {
  keep(
    "key",
    key
      .replace(/.*#/, "")
      .replace(/[^\w-]/g, "")
      .slice(0, 64),
  );
  Object.assign(app, { needsKey: false, shut: null });
  app.line.open();
  app.draw();
}

export function keyScreen() {
  const box = input(typed, "key", { required: true, autocapitalize: "none", spellcheck: "false" });
  return {
    title: "Join the table",
    body: [
      hero(),
      app.shut && h("p.notice.bad", { role: "alert" }, app.shut),
      panel(
        "Scan the code on the unit",
        form(() => useKey(typed.key), field("Or type the key under it", box), submitButton("Join")),
        h("p.quiet", "No card? On the Pi, run ", h("code", "showdown invite"), "."),
      ),
    ],
  };
}

export const waitingScreen = () => ({ title: "Finding the table…", body: hero() });

export function modes() {
  const mode = (which, picture, heading, words) =>
    h(
      "button.mode",
      { type: "button", class: which, onclick: () => open("setup", { mode: which }) },
      [picture, h("span", h("b", heading), " ", h("small", words))],
    );
  return h("div.modes", [
    mode("real", fan("R7", "B3*1"), "We have real cards", "Keep score and judge the showdowns"),
    mode("dealt", fan("Gskip", "W"), "Deal on our phones", "No deck needed. Bots can join in"),
  ]);
}

export function homeScreen() {
  const { last } = app.snapshot.unit;
  const duel = last?.free && looseDuel(last);
  return {
    title: "Game night",
    say: commentary(duel),
    body: [
      hero(),
      modes(),
      unitNotice(),
      unitWorks() && panel("Just a duel", arena(), duel && verdict(duel, [])),
    ],
  };
}

export function invitation() {
  const { invitation: code } = app.welcome;
  if (!code) {
    return h("p", [
      "Only this machine can reach the table. To let phones in, start it with ",
      h("code", "showdown serve --host 0.0.0.0"),
    ]);
  }
  const viewBox = `0 0 ${code.modules} ${code.modules}`;
  return h("div.invitation", [
    h(
      "svg",
      { viewBox, role: "img", "aria-label": "QR code to join" },
      h("path", { d: code.path }),
    ),
    h("p", h("code", code.address), h("br"), "key ", h("code", recall("key"))),
  ]);
}

export const inviteScreen = () => ({ title: "Invite", body: panel("Scan to join", invitation()) });
