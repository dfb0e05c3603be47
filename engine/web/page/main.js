// Chooses the screen, draws it in its frame, and connects the page to the table.

import { logo } from "./art/icons.js";
import { app, close, linger, open, toast } from "./lib/app.js";
import { h, patch } from "./lib/dom.js";
import { recall } from "./lib/keep.js";
import { Line } from "./lib/line.js";
import { dropEchoes } from "./lib/taps.js";
import { pressByKey } from "./parts/arena.js";
import { iconButton } from "./parts/controls.js";
import { homeScreen, inviteScreen, keyScreen, useKey, waitingScreen } from "./screens/door.js";
import { countScreen, pairScreen, scoreScreen } from "./screens/entry.js";
import { calls, handScreen } from "./screens/hand.js";
import { confirmScreen, menuScreen } from "./screens/menu.js";
import { recordsScreen } from "./screens/records.js";
import { rulesScreen } from "./screens/rules.js";
import { duelScreen, scorekeeperScreen, sheetScreen } from "./screens/scorekeeper.js";
import {
  hostAway,
  joinScreen,
  playerScreen,
  playersScreen,
  requests,
  sharedScreen,
} from "./screens/seats.js";
import { setupScreen } from "./screens/setup.js";

// A screen is a function of its draft. It returns nothing once its subject is gone.
const ANY_TIME = {
  menu: menuScreen,
  rules: rulesScreen,
  records: recordsScreen,
  invite: inviteScreen,
  setup: setupScreen,
};
const OF_ONE_MATCH = {
  confirm: confirmScreen,
  pair: pairScreen,
  count: countScreen,
  score: scoreScreen,
  sheet: sheetScreen,
  duel: duelScreen,
  players: playersScreen,
  player: playerScreen,
};

let focusedFor = null;

function currentScreen() {
  if (app.needsKey) return keyScreen();
  if (!app.snapshot) return waitingScreen();
  const opened = (ANY_TIME[app.screen] ?? OF_ONE_MATCH[app.screen])?.(app.draft);
  if (opened) return opened;
  Object.assign(app, { screen: null, draft: {} });
  const { match, you } = app.snapshot;
  if (!match || match.abandoned) return homeScreen();
  if (match.mode === "real") return scorekeeperScreen();
  if (app.shared || (you.seat === null && match.winner !== null)) return sharedScreen();
  return you.seat === null ? joinScreen() : handScreen();
}

function draw() {
  const { title, body, say, layout } = currentScreen();
  const { snapshot, screen } = app;
  const round = snapshot?.match?.abandoned ? null : snapshot?.match?.round;
  const holdsHand = round && round.seat !== null && round.phase !== "over" && !app.shared;
  const lost = !app.online && !app.needsKey && (snapshot || app.shut);
  // A form begins at the top of the screen, so there the toast goes under it.
  const said = app.toast && h("p.toast", { role: "alert" }, app.toast);
  patch(document.getElementById("app"), [
    h("header", [
      screen ? iconButton("back", "Back", close) : snapshot?.match?.abandoned === false && logo(),
      h("h1", { tabindex: -1 }, title),
      snapshot && !screen && iconButton("book", "Rules", () => open("rules")),
      snapshot && !screen && iconButton("menu", "Menu", () => open("menu")),
    ]),
    h("main", { key: screen }, [
      h("div.alerts", [
        lost && h("p.notice.bad", { role: "alert" }, app.shut ?? "Lost the table. Reconnecting…"),
        !screen && said,
        snapshot && requests(),
      ]),
      snapshot?.warnings.map((warning) => h("p.notice.bad", warning)),
      snapshot && !screen && hostAway(),
      h("div.screen", { class: layout }, body),
      screen && said && h("div.under", { class: holdsHand && "over-calls" }, said),
    ]),
    holdsHand && calls(),
  ]);
  patch(document.getElementById("spoken"), say);
  moveFocus(`${screen} ${title}`);
}

/** To each new screen or question, so that a keyboard or screen reader starts at its top. */
function moveFocus(place) {
  const question = document.querySelector("[data-focus]");
  if (focusedFor === (question ?? place)) return;
  focusedFor = question ?? place;
  (question ?? document.querySelector("h1")).focus({ preventScroll: true });
  scrollTo(0, 0);
}

function takeKeyFromLink() {
  const key = location.hash.slice(1) || recall("key");
  // Out of the address bar, where the next screenshot would carry it away.
  history.replaceState(null, "", location.pathname);
  if (key) useKey(key);
  else app.needsKey = true;
  draw();
}

app.draw = draw;
app.shared = Boolean(recall("shared"));
app.line = new Line({
  welcome: (welcome) => (app.welcome = welcome),
  snapshot(snapshot) {
    const [before, now] = [app.snapshot, snapshot].map((each) => each?.match);
    if (before?.id !== now?.id && app.screen in OF_ONE_MATCH) app.screen = null;
    const fought = snapshot.unit.last?.id;
    if (app.snapshot && fought !== app.snapshot.unit.last?.id) linger(fought);
    const unseated =
      before?.id === now?.id && before?.round?.seat != null && now.round.seat === null;
    Object.assign(app, { snapshot, online: true, shut: null });
    // A big hand may have been scrolled to its end, and the showdown is told at the top.
    if (now?.showdown && !before?.showdown && !app.screen) scrollTo(0, 0);
    if (unseated) toast("This phone no longer has a seat.");
    draw();
  },
  notice: toast,
  down() {
    app.online = false;
    draw();
  },
  shut(reason, wrongKey) {
    Object.assign(app, { shut: reason, needsKey: wrongKey, online: false });
    if (wrongKey) Object.assign(app, { snapshot: null, screen: null });
    draw();
  },
});
addEventListener("click", dropEchoes, { capture: true });
addEventListener("hashchange", takeKeyFromLink);
addEventListener("popstate", close);
addEventListener("keydown", (event) => (event.key === "Escape" ? close() : pressByKey(event)));
takeKeyFromLink();
