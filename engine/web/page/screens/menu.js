import { act, actAndClose, app, close, open } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { button, panel, toggle } from "../parts/controls.js";
import { race } from "../parts/race.js";
import { modes } from "./door.js";
import { share, takeHost } from "./seats.js";

export function menuScreen() {
  const { match, you } = app.snapshot;
  const shown = match && !match.abandoned;
  const playing = shown && match.winner === null;
  const dealt = shown && match.mode === "dealt";
  const end = () =>
    open("confirm", {
      title: "End the match?",
      text: "Nobody wins it. Its duels stay in the records.",
      yes: "Yes, end it",
      command: ["end", { match: match.id }],
    });
  return {
    title: "Menu",
    body: [
      h("div.menu", [
        button("Records", () => open("records"), { picture: "chart" }),
        button("Invite", () => open("invite"), { picture: "phone" }),
        playing && button("Players", () => open("players"), { picture: "crown" }),
        playing && you.host && button("End the match", end, { picture: "flag" }),
      ]),
      playing && takeHost(),
      playing &&
        you.seat !== null &&
        button(`I am not ${match.players[you.seat].name}`, () => actAndClose("leave")),
      (dealt || playing) &&
        panel(
          "Settings",
          playing &&
            you.host &&
            toggle("Launcher throws", match.launcher, (on) => act("setlauncher", { on })),
          dealt &&
            toggle(
              "Shared screen",
              app.shared,
              share,
              "Show the table on this device, and no hand.",
            ),
        ),
      dealt && race(match),
      (you.host || !playing) && panel("New match", modes()),
    ],
  };
}

export const confirmScreen = ({ title, text, yes, command }) => ({
  title,
  body: h("div.panel", [
    h("p.headline", text),
    h(
      "div.row",
      button("No", close),
      button(yes, () => actAndClose(...command), { look: "main" }),
    ),
  ]),
});
