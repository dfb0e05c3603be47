// Phones and seats in a dealt match: taking a seat, the shared screen, and the host's hand-overs.

import { face } from "../art/faces.js";
import { act, actAndClose, app, open } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { keep } from "../lib/keep.js";
import { unitNotice } from "../parts/arena.js";
import * as ui from "../parts/controls.js";
import * as felt from "../parts/felt.js";
import { race } from "../parts/race.js";
import { invitation } from "./door.js";

const STATES = { open: "free", here: "on a phone", away: "phone is away", bot: "bot" };

export function share(on) {
  app.shared = on;
  keep("shared", on ? "yes" : "");
  app.draw();
}

function askingScreen() {
  const { match, you } = app.snapshot;
  const seat = `${match.players[you.asks_for].name}'s seat`;
  const cure = you.may_take_host
    ? `Take over as host, and ${seat} is yours.`
    : `Ask a player to tap “Take over” on their phone. They can then give you ${seat}.`;
  return {
    title: "Asking the host…",
    body: ui.panel(
      you.host_away ? "The host's phone is away" : `The host's phone must agree to give you ${seat}`,
      h("p", you.host_away ? cure : "If that phone is flat, a player can take over in a minute."),
      takeHost(),
      ui.button("Never mind", () => act("claim", { seat: null })),
    ),
  };
}

export function joinScreen() {
  const { match, presence, you } = app.snapshot;
  if (you.asks_for !== null) return askingScreen();
  const describe = (seat) => ({
    note: presence[seat] === "open" ? "That's me!" : STATES[presence[seat]],
    class: presence[seat] !== "open" && "taken",
  });
  // Nobody else has to agree for the host, so a slip would put a player out at once.
  const claim = (seat) =>
    you.host && presence[seat] !== "open"
      ? open("confirm", {
          title: "Take this seat?",
          text: `Whoever plays for ${match.players[seat].name} now will lose it.`,
          yes: "Yes, take it",
          command: ["claim", { seat, match: match.id }],
        })
      : act("claim", { seat });
  return {
    title: "Who are you?",
    body: [
      ui.playerButtons(match.players, claim, describe),
      ui.button("Be the shared screen", () => share(true)),
      takeHost(),
      ui.panel("Others scan this to join", invitation()),
    ],
  };
}

export const takeHost = () =>
  app.snapshot.you.may_take_host && ui.button("The host is away: take over", () => act("takehost"));

/** Over a seated player's hand. Those without a seat are offered it where they ask for one. */
export function hostAway() {
  const { match, you } = app.snapshot;
  if (!you.may_take_host || you.seat === null || match.abandoned || match.winner !== null) {
    return null;
  }
  return h("div.notice.offer", [
    h("p", "The host's phone is away."),
    ui.button("Take over", () => act("takehost"), { look: "bright" }),
  ]);
}

export function sharedScreen() {
  const { match, presence } = app.snapshot;
  const table = () => [
    felt.playerStrip(),
    h("div.stage", felt.middle(null, null)),
    h("div.prompt.mine", h("p", felt.situation(null))),
    !match.showdown && unitNotice(),
  ];
  const over = match.round.phase === "over";
  return {
    title: `Round ${match.round_number}`,
    say: felt.narration(null),
    layout: "wide",
    body: [
      h("div.stack.shared", over ? felt.roundEnd() : table()),
      h("div.stack", [
        presence.includes("open") && ui.panel("Scan to join", invitation()),
        felt.story(),
        !over && race(match),
        app.shared && ui.button("Play on this device instead", () => share(false)),
      ]),
    ],
  };
}

/** Shown to the host over every screen. */
export function requests() {
  const { asks, match } = app.snapshot;
  return asks.map(({ page, seat }) => {
    const answer = (allow) => () => act("grant", { page, seat, allow });
    return h("div.notice.request", { key: page, role: "alert" }, [
      h("p", "Another phone asks for ", ui.name(match.players[seat].name), "'s seat."),
      h(
        "div.row",
        ui.button("Hand it over", answer(true), { look: "bright" }),
        ui.button("No", answer(false)),
      ),
    ]);
  });
}

export function playersScreen() {
  const { match, presence, you } = app.snapshot;
  const dealt = match.mode === "dealt";
  const toBot = (seat, { name }) =>
    open("confirm", {
      title: "Hand the seat to a bot?",
      text: `A bot plays ${name}'s cards. Any phone can ask for the seat back.`,
      yes: "Yes, let a bot play",
      command: ["tobot", { seat, match: match.id }],
    });
  const line = (player, seat) => {
    const named = (label, onclick, props) =>
      ui.button(label, onclick, { "aria-label": `${label}: ${player.name}`, ...props });
    const notes = [
      STATES[presence[seat]],
      player.handicap_ms && `${player.handicap_ms} ms head start`,
    ];
    return h("li.player", { key: seat }, [
      face(seat, player.bot),
      h("span", ui.name(player.name), h("small", notes.filter(Boolean).join(", "))),
      you.host &&
        h("div.row", [
          named("Edit", () => open("player", { seat, ...player })),
          dealt
            ? !player.bot && named("To a bot", () => toBot(seat, player))
            : named("Deals", () => act("setdealer", { seat }), {
                "aria-pressed": seat === match.dealer,
              }),
        ]),
    ]);
  };
  return {
    title: "Players",
    body: [
      ui.panel("Seats", h("ol.stack", match.players.map(line))),
      dealt &&
        h(
          "p.quiet",
          "To change phones, scan the code with the new one and tap your name. The host agrees.",
        ),
    ],
  };
}

export function playerScreen(draft) {
  const { limits } = app.welcome;
  const save = () =>
    actAndClose("editplayer", {
      seat: draft.seat,
      name: draft.name,
      handicap_ms: Number(draft.handicap_ms),
    });
  return {
    title: "Edit player",
    body: h(
      "div.panel",
      ui.form(
        save,
        ui.field("Name", ui.input(draft, "name", ui.playerName(limits.name))),
        ui.field(
          "Head start, ms",
          ui.input(draft, "handicap_ms", ui.wholeNumber(0, limits.handicap_ms)),
        ),
        ui.submitButton("Save"),
      ),
    ),
  };
}
