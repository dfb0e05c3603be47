import { face } from "../art/faces.js";
import { icon } from "../art/icons.js";
import { change } from "../lib/app.js";
import { h } from "../lib/dom.js";

const LONG_WORD = /[^\s-]{9}/;

export function button(label, onclick, { look = "", picture, ...props } = {}) {
  return h("button.button", { type: "button", class: look, onclick, ...props }, [
    picture && icon(picture),
    h("span", label),
  ]);
}

export function iconButton(picture, label, onclick, props = {}) {
  return h(
    "button.round",
    { type: "button", "aria-label": label, onclick, ...props },
    icon(picture),
  );
}

/** A name in any script keeps to its own place in the sentence. */
export const name = (text) => h("bdi.name", { class: LONG_WORD.test(text) && "long" }, text);

export function playerButtons(players, choose, describe = () => ({})) {
  return h(
    "div.choices",
    players.map((player, seat) => {
      const { note, hidden, ...props } = describe(seat);
      return (
        !hidden &&
        h("button.choice", { type: "button", key: seat, onclick: () => choose(seat), ...props }, [
          face(seat, player.bot),
          name(player.name),
          note && h("small", note),
        ])
      );
    }),
  );
}

export function toggle(label, checked, set, note) {
  const onchange = change((event) => set(event.target.checked));
  return h("label.toggle", [
    h("input", { type: "checkbox", checked, onchange }),
    h("span", label, note && h("small", note)),
  ]);
}

/** An input that edits `record[property]`, as text. */
export function input(record, property, props) {
  const oninput = change((event) => (record[property] = event.target.value));
  return h("input", { value: record[property], oninput, autocomplete: "off", ...props });
}

export const wholeNumber = (min, max) => ({
  type: "number",
  inputmode: "numeric",
  required: true,
  min,
  max,
});

/** The browser itself then points at a name that is blank, or all spaces. */
export const playerName = (maxlength) => ({
  required: true,
  pattern: ".*\\S.*",
  title: "Type a name",
  maxlength,
});

export const field = (label, control) => h("label.field", h("span", label), control);

export function form(submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return h("form.stack", { onsubmit }, children);
}

export const submitButton = (label) => button(label, null, { type: "submit", look: "main" });

export const panel = (heading, ...children) =>
  h("section.panel", { key: heading }, h("h2", heading), children);
