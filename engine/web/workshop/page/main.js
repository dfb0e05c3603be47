// The password, the list of tools, and which screen is shown.

import { h, patch } from "../../page/dom.js";
import { backup, doctor, invite, simulated } from "./files.js";
import { settings } from "./settings.js";
import { agreed, ask, attempt, connection, logOut, page } from "./page.js";
import { body, calibrate, duel, fairness, paddles, selftest, wiring } from "./tools.js";

/** @typedef {Record<string, import("./page.js").Screen>} Screens */

/** @type {Screens} */
const STEPS = { doctor, wiring, body, selftest, calibrate, paddles, duel, invite };
/** @type {Screens} */
const OTHERS = { settings, fairness, backup };
const SCREENS = new Map(Object.entries({ ...STEPS, ...OTHERS, simulated }));

const named = () => SCREENS.get(location.hash.slice(1));
let screen = named();
let shownHash = location.hash;
/** @type {string | null} */
let whyShut = null;

/** @param {Screens} screens */
function links(screens) {
  return Object.entries(screens).map(([name, { title, about }]) =>
    h("li", h("a.panel", { href: `#${name}` }, h("span", h("b", title), h("small", about)))),
  );
}

function home() {
  return [
    page.overview.needs_body &&
      h(
        "section.notice",
        h("p", "The launcher keeps still until you say what the unit is built in."),
        h("a.button.main", { href: "#body" }, "Choose the body"),
      ),
    page.overview.simulated && [
      h("p.notice", "This is a simulated unit. It touches no pin."),
      h("ul.stack.links", links({ simulated })),
    ],
    h("h2", "From a new unit to a first duel"),
    h("ol.stack.links", links(STEPS)),
    h("h2", "Now and then"),
    h("ul.stack.links", links(OTHERS)),
    h("button.button", { onclick: logOut }, "Log out"),
  ];
}

function loginScreen() {
  const again = h("button.button", { onclick: askWhyShut }, "Try again");
  if (whyShut) return [h("p.notice", whyShut), again];
  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    const entered = new FormData(/** @type {HTMLFormElement} */ (event.target)).get("password");
    Object.assign(page, { notice: null, password: String(entered) });
    connection.open();
    page.draw();
  }
  const field = {
    id: "password",
    name: "password",
    type: "password",
    autocomplete: "current-password",
  };
  return h(
    "form.panel",
    { onsubmit },
    h("label", { for: "password" }, "The workshop's password"),
    h("input", { ...field, required: true, maxlength: 256 }),
    h(
      "small",
      "It was set in showdown.txt on the Pi's card, or by showdown workshop-password. It is not the players' key.",
    ),
    h("button.button.main", "Open the workshop"),
  );
}

async function askWhyShut() {
  await attempt(async () => {
    whyShut = (await (await fetch("/shut.json")).json()).shut;
  });
}

page.draw = () => {
  const shown = page.token ? screen : undefined;
  const { notice } = page;
  const connecting = (page.token || page.password) && !page.files;
  const dismiss = () => {
    page.notice = null;
    page.draw();
  };
  patch(document.getElementById("app"), [
    h(
      "header",
      shown
        ? h("a.round", { href: "#", "aria-label": "Back to the workshop" }, "‹")
        : h("img", { src: "/page/icon.svg", alt: "" }),
      h("h1", shown?.title ?? "Workshop"),
      connecting && h("span.tag", { role: "status" }, "Connecting…"),
    ),
    h(
      "aside.notices",
      { "aria-live": "polite" },
      notice &&
        h(
          "div.notice",
          { class: notice.bad && "bad" },
          h("p", notice.text),
          h("button.round", { "aria-label": "Dismiss", onclick: dismiss }, "×"),
        ),
    ),
    h(
      "main",
      { key: page.token ? shownHash : "login" },
      page.token ? (shown?.draw ?? home)() : loginScreen(),
    ),
  ]);
};

function load() {
  attempt(async () => {
    page.overview = await ask("overview");
    await screen?.load?.();
  });
}
page.opened = load;

addEventListener("hashchange", async () => {
  if (screen?.unsaved?.() && !(await agreed("Leave without saving?", "Leave"))) {
    history.pushState(null, "", shownHash);
    return;
  }
  screen?.leave?.();
  shownHash = location.hash;
  screen = named();
  page.notice = null;
  // No tool goes on behind a screen that has no Stop.
  if (page.files) {
    await attempt(() => ask("stop"));
    load();
  }
  page.job = null;
  page.draw();
  scrollTo(0, 0);
});

addEventListener("beforeunload", (event) => screen?.unsaved?.() && event.preventDefault());

if (page.token) connection.open();
else askWhyShut();
page.draw();
