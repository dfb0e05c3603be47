// What every screen shares: the connection, the running job, and the small pieces they draw.

import { h, patch } from "../../page/dom.js";
import { Connection } from "../../page/connection.js";

const TOKEN = "workshop-token";
const STUCK =
  "The page has loaded, but cannot connect. Check the Wi-Fi and reload it, or open the Pi by its " +
  ".local name. On an iPhone, turn off iCloud Private Relay, or try another browser.";
const UNSENT = "The unit is out of reach. Try again once it is back.";
const UNANSWERED = "The connection was lost before the answer came. Look if it was done.";
const JOB_LOST =
  "Stopped, because this phone lost the unit. Do not press anything that it asked for. The unit " +
  "turns every output off, and its next duel throws nothing.";

/**
 * @typedef {object} Screen
 * @property {string} title
 * @property {string} about
 * @property {() => unknown} draw
 * @property {() => Promise<unknown>} [load] Called on entry, and again after a reconnection.
 * @property {() => boolean} [unsaved] Whether leaving would lose the maker's work.
 * @property {() => void} [leave]
 */

export const page = {
  /** @type {Sent.JobView | null} */
  job: null,
  /** @type {{text: string, bad: boolean} | null} */
  notice: null,
  /** Requests under way that a second tap must not repeat. */
  busy: 0,
  /** @type {Sent.Overview} */
  overview: { simulated: false, needs_body: false, muted: false, mistakes: {} },
  /** The login. It is kept only in memory, so that it ends with its tab. */
  token: sessionStorage.getItem(TOKEN) ?? "",
  /** @type {string | null} One that was typed, until the unit has judged it. */
  password: null,
  /** The start of each picture's and download's address. Empty while there is no connection. */
  files: "",
  maxUploadBytes: 0,
  draw() {},
  opened() {},
};

export const connection = new Connection(
  "/socket",
  {
    hello: () => ({ password: page.password, token: page.token }),
    down(stuck) {
      if (stuck) page.notice ??= { text: STUCK, bad: true };
      disconnected();
    },
    on: {
      welcome({ token, files, max_upload_bytes: maxUploadBytes }) {
        Object.assign(page, { token, files, maxUploadBytes, password: null });
        if (page.notice?.text === STUCK) page.notice = null;
        page.opened();
      },
      snapshot({ job }) {
        // A new socket has no job, and what the last one found stays on the screen.
        page.job = job ?? page.job;
        page.draw();
      },
      goodbye({ message, denied }) {
        if (denied) Object.assign(page, { token: "", password: null });
        page.notice = { text: message.code, bad: true };
        disconnected();
      },
    },
  },
  { attended: true },
);

function disconnected() {
  page.files = "";
  if (page.job?.running) {
    const remark = page.job.tool === "duel" ? null : JOB_LOST;
    page.job = { ...page.job, running: false, question: null, status: null, pressed: [], remark };
  }
  page.draw();
}

export async function logOut() {
  await connection.ask({ do: "logout" });
  connection.close();
  Object.assign(page, { token: "", notice: null });
  disconnected();
}

// The login is handed over a reload, and the unit ends it if no page comes back for it soon.
sessionStorage.removeItem(TOKEN);
addEventListener("pagehide", () => {
  if (!page.token) return;
  sessionStorage.setItem(TOKEN, page.token);
  const headers = { Authorization: `Bearer ${page.token}` };
  fetch("/leaving", { method: "POST", headers, keepalive: true }).catch(() => {});
});

/**
 * Resolves to the command's value. A refusal is an error.
 * @param {string} command
 * @param {object} [values]
 * @returns {Promise<any>}
 */
export async function ask(command, values = {}) {
  const { value, message, lost } = await connection.ask({ do: command, ...values });
  if (lost) throw new Error(lost === "unsent" ? UNSENT : UNANSWERED);
  if (message) throw new Error(message.code);
  return value;
}

/**
 * Does some work. A sentence that it returns, or its error, becomes the notice.
 * @param {() => Promise<unknown>} work
 */
export async function attempt(work) {
  page.busy += 1;
  page.draw();
  try {
    const said = await work();
    if (typeof said === "string") page.notice = { text: said, bad: false };
  } catch (error) {
    page.notice = { text: error instanceof Error ? error.message : String(error), bad: true };
  }
  page.busy -= 1;
  page.draw();
}

/**
 * @param {string} label
 * @param {() => Promise<unknown>} work
 * @param {{look?: string, disabled?: boolean}} [options]
 */
export function action(label, work, { look = "", disabled = false } = {}) {
  const onclick = () => {
    page.notice = null;
    attempt(work);
  };
  disabled ||= page.busy > 0 || !page.files;
  return h("button.button", { type: "button", key: label, class: look, disabled, onclick }, label);
}

/**
 * Asks before something is lost. Not `confirm`, which stops the heartbeat and so ends the tool.
 * @param {string} question
 * @param {string} yes
 * @returns {Promise<boolean>}
 */
export function agreed(question, yes) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  const answers = [h("button.button", "Cancel"), h("button.button.danger", { value: yes }, yes)];
  const parts = [h("p", question), h("div.row.answers", answers)];
  patch(dialog, h("form.notice.question", { method: "dialog" }, parts));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === yes);
    };
  });
}

/** @param {(input: HTMLInputElement) => unknown} read */
export const onInput = (read) => (/** @type {Event} */ event) =>
  read(/** @type {HTMLInputElement} */ (event.target));

/**
 * @param {string} label
 * @param {boolean} checked
 * @param {(checked: boolean) => unknown} change
 * @param {object} [more] The input's other attributes.
 */
export function checkbox(label, checked, change, more) {
  const onchange = onInput((box) => change(box.checked));
  return h("label.toggle", h("input", { ...more, type: "checkbox", checked, onchange }), label);
}

/** @param {string} name */
export function words(name) {
  const spaced = name.replaceAll(/[_-]/g, " ");
  return spaced[0].toUpperCase() + spaced.slice(1);
}

const MARKS = { ok: "OK", fail: "Fail", note: "Note" };

/** @param {Sent.Check[]} checks */
export function checkList(checks) {
  const failuresFirst = [...checks].sort((a, b) => +(b.status === "fail") - +(a.status === "fail"));
  return h(
    "ul.stack.checks",
    failuresFirst.map(({ name, status, detail, fix }) =>
      h(
        status === "fail" ? "li.notice.bad" : "li.panel",
        { class: status },
        h("b", h("span.tag", MARKS[status]), " ", words(name)),
        h("p", detail),
        fix && h("p", status === "fail" && h("b", "Fix: "), fix),
      ),
    ),
  );
}

/**
 * @param {string} name
 * @param {RequestInit} [request]
 * @param {string} [ifLost] How to tell whether it was done.
 */
export async function fetchFile(name, request, ifLost = "") {
  const response = await fetch(page.files + name, request).catch(() => {
    throw new Error(`${UNANSWERED} ${ifLost}`);
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}
