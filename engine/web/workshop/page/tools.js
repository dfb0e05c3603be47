// The screens of the tools that run on the unit for a while.

import { h } from "../../page/dom.js";
import { action, agreed, ask, checkList, page, words } from "./page.js";

/** @typedef {import("./page.js").Screen} Screen */

const BUTTONS = { left: "Left paddle", timer: "Timer button", right: "Right paddle" };
/** Each position's label, and the answer that chooses it. */
const POSITIONS = { left: ["Left throw", "1"], rest: ["Rest", "2"], right: ["Right throw", "3"] };
const NUDGES = { Down: "← 50", Left: "← 10", Right: "10 →", Up: "50 →" };
/** @type {Record<string, string>} */
const STATES = {
  idle: "Press the timer button.",
  armed: "Press the timer button.",
  countdown: "Wait for the green light…",
  go: "Go!",
  result: "The duel is over.",
  maintenance: "A tool has the pins.",
};

/** @type {Record<string, [place: string, at: [number, number]]>} */
let spots = {};
/** The pulses with which the calibration on this screen began, or which it has saved. */
let savedPulses = "";

/** @param {string} tool */
const jobOf = (tool) => (page.job?.tool === tool ? page.job : null);

/** @param {string} tool */
async function start(tool) {
  savedPulses = "";
  await ask("start", { tool });
}

/** @param {string[]} buttons */
function simulatedButtons(buttons = Object.keys(BUTTONS)) {
  const wanted = Object.entries(BUTTONS).filter(([button]) => buttons.includes(button));
  const press = (/** @type {string} */ button) => ask("press", { button }).catch(() => {});
  return h(
    "div.panel",
    h("small", "The simulated unit's buttons"),
    h(
      "div.row",
      wanted.map(([button, label]) => h("button.button", { onclick: () => press(button) }, label)),
    ),
  );
}

/** @param {Sent.JobView} job */
function question({ question: asked }) {
  if (!asked || asked.topic === "adjust") return null;
  const { number, topic, text, answers } = asked;
  const look = answers.length === 1 && topic !== "show_presence" ? "main" : "";
  return h(
    "section.notice.question",
    { key: number, role: "alert" },
    h("p", text),
    topic === "show_presence" && page.overview.simulated && simulatedButtons(["timer"]),
    h(
      "div.row.answers",
      answers.map(([key, meaning]) =>
        action(
          meaning[0].toUpperCase() + meaning.slice(1),
          () => ask("answer", { number, key }),
          { look },
        ),
      ),
    ),
  );
}

/**
 * The screen of a tool that is started, asks its questions, and ends.
 * @param {string} tool
 * @param {{title: string, about: string, intro: string}} text
 * @returns {Screen}
 */
function guided(tool, { title, about, intro }) {
  const restart = async () =>
    (!unsavedPulses() || (await agreed("Drop what is unsaved?", "Drop it"))) && start(tool);
  // Never greyed out, whatever else is under way.
  const stop = h("button.button.danger", { onclick: () => ask("stop").catch(() => {}) }, "Stop");
  function draw() {
    const job = jobOf(tool);
    if (!job) return [h("p", intro), action("Start", restart, { look: "main" })];
    const sentences = job.sentences.map((sentence) => h("p", sentence));
    return [
      job.running && (question(job) ?? (!job.positions && h("p.quiet", "Working…"))),
      job.remark && h("p.notice", { role: "status" }, job.remark),
      [positions, rescue, figures, dots].map((part) => part(job)),
      h("div.stack", { role: "status" }, sentences),
      job.checks.length > 0 && checkList(job.checks),
      job.running ? h("div.stop", stop) : action("Start again", restart),
    ];
  }
  return { title, about, draw, unsaved: unsavedPulses };
}

export const body = {
  ...guided("body", {
    title: "Body",
    about: "Say what the unit is built in, and watch which way it throws",
    intro: "The launcher moves once, and you say which way it went.",
  }),
  load: async () => page.job ?? start("body"),
};

export const selftest = guided("selftest", {
  title: "Self-test",
  about: "Try every part, and learn which wire to move",
  intro:
    "Stand at the unit, with the cards off the launcher. You press each switch, then watch the " +
    "lights, hear the buzzer and see the servo move. Keep this screen on: the test stops when " +
    "the phone sleeps.",
});

/** @param {Sent.JobView} job */
function positions({ positions: now, question: asked, running }) {
  if (!now || !running || (asked && asked.topic !== "adjust")) return null;
  savedPulses ||= JSON.stringify(now.pulses_us);
  const answer = (/** @type {string} */ key) => ask("answer", { number: asked?.number, key });
  /** @type {(label: string, key: string, options?: {look?: string, off?: boolean}) => unknown} */
  const move = (label, key, { look, off = false } = {}) =>
    action(label, () => answer(key), { look, disabled: !asked || off });
  return h(
    "section.panel",
    h(
      "div.row.positions",
      Object.entries(POSITIONS).map(([position, [label, key]]) =>
        h(
          "button.button",
          {
            disabled: !asked,
            "aria-pressed": position === now.chosen,
            onclick: () => answer(key).catch(() => {}),
          },
          label,
          h("b", `${now.pulses_us[position]} µs`),
        ),
      ),
    ),
    h("small", "Move it toward either paddle, in µs"),
    h(
      "div.row",
      Object.entries(NUDGES).map(([key, label]) => move(label, key)),
    ),
    h("div.row", [
      move("Try this throw", "t", { off: now.chosen === "rest" }),
      move("Swap sides", "x"),
    ]),
    h("p.quiet", { role: "status" }, asked ? (now.remark ?? "Ready.") : "Moving: keep clear."),
    h("div.row", move("Save and leave", "s", { look: "main" }), move("Leave", "q")),
  );
}

function unsavedPulses() {
  const pulses = jobOf("calibrate")?.positions?.pulses_us;
  return Boolean(pulses && savedPulses && JSON.stringify(pulses) !== savedPulses);
}

/**
 * A calibration that lost its connection is still on the phone.
 * @param {Sent.JobView} job
 */
function rescue({ running, positions: last }) {
  if (running || !last || !unsavedPulses()) return null;
  const pulses = last.pulses_us;
  const changes = Object.fromEntries(
    Object.entries(pulses).map(([position, us]) => [`launcher.${position}_us`, us]),
  );
  async function save() {
    const said = await ask("save", { changes });
    savedPulses = JSON.stringify(pulses);
    return said;
  }
  return action("Save the positions that you reached", save, { look: "main" });
}

export const calibrate = guided("calibrate", {
  title: "Calibration",
  about: "Set the launcher's rest and throws, and try them",
  intro:
    "Stand at the unit. The servo moves only for a minute after each press of the timer button, " +
    "so you are asked to press it now and then.",
});

/** @param {Sent.JobView} job */
function figures(job) {
  const rows = Object.entries(job.figures);
  const heads = ["µs", "least", "median", "99%", "most"].map((head) => h("th", head));
  const row = (/** @type {(typeof rows)[0]} */ [name, spread]) =>
    h(
      "tr",
      h("th", name),
      Object.values(spread).map((us) => h("td", us)),
    );
  return rows.length > 0 && h("table", h("thead", h("tr", heads)), h("tbody", rows.map(row)));
}

export const fairness = guided("fairness", {
  title: "Fairness",
  about: "Measure whether a dead heat comes out as a tie",
  intro:
    "A spare pin presses both paddles at one instant, 1,000 times, with the launcher off. Start, " +
    "to learn where its two jumpers go. Switch off before you fit them.",
});

/**
 * Each press as a dot, on the side of the paddle that closed first.
 * @param {Sent.JobView} job
 */
function dots({ gaps_us: sides }) {
  if (!sides.flat().length) return null;
  const reachMs = Math.ceil(Math.max(1000, ...sides.flat().map(Math.abs)) / 1000);
  const dot = (/** @type {number} */ us, /** @type {number} */ index) =>
    h("i", { vars: { x: 0.5 + us / 2000 / reachMs, y: (index % 5) / 4 } });
  return h(
    "section.panel",
    sides.map((gaps, side) => [
      h("small", `${side ? "From the other side" : "From your side"}: ${gaps.length} pressed`),
      h("div.dots", { "aria-hidden": true }, gaps.map(dot)),
    ]),
    h("div.scale", [
      h("small", `Left first by ${reachMs} ms`),
      h("small", `Right first by ${reachMs} ms`),
    ]),
  );
}

export const paddles = guided("paddles", {
  title: "Paddles",
  about: "Prove that neither paddle is slower",
  intro:
    "You press both paddles at once with one stick, from each side of the table in turn. If one " +
    "closes later, you learn which screw to turn. Nothing is thrown.",
});

/** @param {Sent.JobView | null} job One that only watches, and so starts with its screen. */
function watchAgain(job) {
  if (!job || job.running) return null;
  return [job.remark && h("p.notice", job.remark), action("Watch again", () => start(job.tool))];
}

const ABOUT_MODULES =
  "The picture shows bare parts. The printed unit's plug-in modules use the same GPIO pins, and " +
  "need no resistor or transistor. For their power and ground, follow the build guide's table.";

/** @type {Screen} */
export const wiring = {
  title: "Wiring",
  about: "See where each wire goes, and each switch live",
  async load() {
    spots = await ask("wiring");
    await start("switches");
  },
  draw() {
    const job = jobOf("switches");
    const switches = Object.entries(spots).sort(([a], [b]) => a.localeCompare(b));
    const down = (/** @type {string} */ part) => job?.pressed.some((each) => each === part);
    const state = (/** @type {string} */ part) =>
      job?.running ? (down(part) ? "pressed" : "released") : "not watched";
    return [
      h("p", "Press each switch. It starts no duel while this screen is open."),
      h(
        "ul.stack.switches",
        switches.map(([part, [place]]) =>
          h(
            "li.panel",
            { class: down(part) && "down" },
            h("b", `${words(part)}: ${state(part)}`),
            h("small", place),
          ),
        ),
      ),
      job?.running && page.overview.simulated && simulatedButtons(),
      watchAgain(job),
      page.files &&
        switches.length > 0 && [
          h("p", ABOUT_MODULES),
          h(
            "div.drawing",
            h("img", { src: `${page.files}wiring.svg`, alt: "The wiring of each part to its pin" }),
            switches.map(([part, [, [x, y]]]) =>
              h("i", { class: down(part) && "down", vars: { x, y } }),
            ),
          ),
          h("small", "Pinch to enlarge the picture."),
        ],
    ];
  },
};

/** @param {string[]} sentences */
function verdict([headline, ...rest]) {
  const lines = rest.map((sentence) => h("p", sentence));
  return headline && h("section.panel", { role: "status" }, h("h2", headline), lines);
}

/** @type {Screen} */
export const duel = {
  title: "First duel",
  about: "Load a few cards, and fight",
  load: () => start("duel"),
  draw() {
    const job = jobOf("duel");
    const status = job?.status;
    return [
      h("p", "Load a few cards. Press the timer button, and hit your paddle at the green light."),
      status && h("p.panel.state", { class: status.state }, status.fault ?? STATES[status.state]),
      page.overview.needs_body && h("a.button.main", { href: "#body" }, "Choose the body"),
      status?.warnings.map((/** @type {string} */ warning) => h("p.notice", warning)),
      status &&
        !status.launcher &&
        h("p.notice", "The launcher is switched off, so nothing is thrown."),
      status && page.overview.simulated && simulatedButtons(),
      job && verdict(job.verdict),
      watchAgain(job),
    ];
  },
};
