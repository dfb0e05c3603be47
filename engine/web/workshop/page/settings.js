// The config as a form. Each change is checked by the unit, and nothing is written until Save.

import { h } from "../../page/dom.js";
import { action, ask, checkbox, onInput, page, words } from "./page.js";

const CHECK_AFTER_MS = 300;

/** @type {Sent.SettingsForm | null} */
let form = null;
/** @type {Record<string, Sent.FormField["value"]>} */
let changes = {};
/** @type {Sent.Finding[]} */
let findings = [];
let checking = 0;

const fields = () => form?.sections.flatMap((section) => section.fields) ?? [];

async function load() {
  const loaded = await ask("settings");
  form = loaded;
  findings = loaded.findings;
  if (Object.keys(changes).length) check();
}

function check() {
  clearTimeout(checking);
  const mine = setTimeout(async () => {
    const found = await ask("check", { changes }).catch(() => null);
    if (found && checking === mine) show(found);
  }, CHECK_AFTER_MS);
  checking = mine;
}

/** @param {Sent.Finding[]} found */
function show(found) {
  findings = found;
  page.draw();
  for (const field of document.querySelectorAll("[aria-invalid=true]")) {
    field.closest("details")?.setAttribute("open", "");
  }
}

/**
 * @param {Sent.FormField} field
 * @param {Sent.FormField["value"]} value
 */
function change(field, value) {
  changes[field.key] = value;
  if (String(value) === String(field.value)) delete changes[field.key];
  page.notice = null;
  check();
  page.draw();
}

/** @param {"save" | "reset"} command */
async function write(command) {
  clearTimeout(checking);
  checking = 0;
  const said = await ask(command, { changes });
  changes = {};
  await load();
  return said;
}

async function save() {
  show(await ask("check", { changes }));
  document.querySelector("[aria-invalid=true]")?.scrollIntoView({ block: "center" });
  return write("save");
}

/** @param {Sent.Finding} finding */
const message = ({ message, error }) => h("p.notice", { class: error && "bad" }, message);

/**
 * @param {Sent.FormField} field
 * @param {string} name
 * @param {object} shared
 */
function control(field, name, shared) {
  const value = changes[field.key] ?? field.value;
  const take = onInput((input) => change(field, input.value));
  if (field.kind === "switch") return checkbox(name, !!value, (on) => change(field, on), shared);
  if (field.kind === "choice") {
    const options = field.choices.map(([choice, label]) => h("option", { value: choice }, label));
    return h("select", { ...shared, value, onchange: take }, options);
  }
  if (Array.isArray(value)) {
    const boxes = field.choices.map(([, one]) => {
      const others = value.filter((each) => each !== one);
      const tick = (/** @type {boolean} */ on) => change(field, on ? [...others, one] : others);
      return checkbox(words(one), value.includes(one), tick);
    });
    return h("div.ticks", { ...shared, role: "group", "aria-label": name }, boxes);
  }
  const inputmode = field.kind === "number" ? "numeric" : "text";
  const plain = {
    autocapitalize: "none",
    autocomplete: "off",
    spellcheck: "false",
    maxlength: 200,
  };
  return h("input", { ...shared, ...plain, inputmode, value, oninput: take });
}

/** @param {Sent.FormField} field */
function fieldRow(field) {
  const own = findings.filter((finding) => finding.key === field.key);
  const name = words(field.key.split(".").at(-1) ?? "")
    .replace(/ us$/, " (µs)")
    .replace(/ ms$/, " (ms)");
  const about = `${field.key}-about`;
  const invalid = own.some((finding) => finding.error);
  return h(
    "div.setting",
    { key: field.key },
    field.kind !== "switch" && h("label", { for: field.key }, name),
    control(field, name, {
      id: field.key,
      disabled: field.locked,
      "aria-invalid": invalid,
      "aria-describedby": about,
    }),
    h(
      "div",
      { id: about, "aria-live": "polite" },
      own.map(message),
      field.key === "body"
        ? h("a.link", { href: "#body" }, "Choose the body")
        : h("small", field.about, field.locked && " This cannot be changed from a phone."),
      field.key.endsWith("quiet") && !field.value && mute(),
    ),
  );
}

/** The unit's own mute silences it too, whatever the config says. */
function mute() {
  async function unmute() {
    await ask("unmute");
    page.overview = await ask("overview");
  }
  return (
    page.overview.muted &&
    h("div.notice", h("p", "The unit has been muted at its own buttons."), action("Unmute", unmute))
  );
}

const startAgain = () => [
  h("p", "The settings cannot be read. Restore a backup, or start again: the old file is kept."),
  action("Start again", () => write("reset")),
];

/** @type {import("./page.js").Screen} */
export const settings = {
  title: "Settings",
  about: "Change the pins, the sounds and the timing",
  load,
  unsaved: () => Object.keys(changes).length > 0,
  leave() {
    form = null;
    changes = {};
  },
  draw() {
    if (!form) return null;
    const keys = new Set(fields().map((field) => field.key));
    const count = Object.keys(changes).length;
    return [
      findings.filter((finding) => !keys.has(finding.key)).map(message),
      form.sections.length === 0 && startAgain(),
      form.sections.map(({ title, fields }, place) => {
        const remarked = fields.some(({ key }) => findings.some((finding) => finding.key === key));
        return h(
          "details.panel",
          { key: title, open: place === 0 },
          h("summary", title, " ", remarked && h("span.tag", "Look")),
          fields.map(fieldRow),
        );
      }),
      count > 0 &&
        h(
          "div.stop",
          action(count === 1 ? "Save 1 change" : `Save ${count} changes`, save, { look: "main" }),
        ),
    ];
  },
};
