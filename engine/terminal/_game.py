"""The table on screen."""

import contextlib

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Center, Container, Horizontal
from textual.screen import Screen
from textual.widgets import Static

from engine.rules import Phase
from engine.table import Duel, Pace, Pending, Runner, Table
from engine.terminal import _cards, _panels, _prompts
from engine.terminal import _palette as palette
from engine.terminal._controls import Controls
from engine.terminal._help import HelpScreen
from engine.terminal._unit_panel import PADDLE_KEYS, instruction, unit_panel
from unit import Client, Side, State, UnitError
from unit.protocol import Button

_BUTTONS: dict[str, Button] = {
    "space": "timer",
    PADDLE_KEYS[Side.LEFT]: "left",
    PADDLE_KEYS[Side.RIGHT]: "right",
}
_COLUMNS, _ROWS = 80, 24
# The columns and rows that showdown.tcss gives to all but the log's text.
_BESIDE_LOG, _AROUND_LOG = 52, 13


class GameScreen(Screen[None], inherit_bindings=False):
    def __init__(self, table: Table, unit: Client, pace: Pace) -> None:
        super().__init__()
        self._unit = unit
        self._pace = pace
        self._runner = Runner(table, unit, pace)
        self._controls = Controls(table)
        # A settled duel stays on screen for a moment. Those up to this entry have had theirs.
        self._seen_entry = table.revision
        self._result: Duel | None = None
        self._drawn: dict[str, Text] = {}

    def compose(self) -> ComposeResult:
        with Horizontal(id="bar"):
            yield Static(id="title")
            yield Static(id="unit")
        with Horizontal(id="table"):
            yield Static(id="players")
            yield Static(id="piles")
            yield Static(id="log")
        with Container(id="stage"):
            yield Static(id="scene")
        yield Static(id="prompt")
        yield Static(id="notice")
        with Center(id="holder"):
            yield Static(id="hand")
        yield Static(id="keys")

    def on_mount(self) -> None:
        self.run_worker(self._runner.run())
        self.run_worker(self._follow())

    def on_resize(self) -> None:
        self._draw()

    async def on_key(self, event: events.Key) -> None:
        # Or it would go on to the screen that it opens.
        event.stop()
        key, controls = event.key.lower().removeprefix("shift+"), self._controls
        if key == "q":
            self.app.exit()
        elif key in ("question_mark", "h", "f1"):
            self.app.push_screen(HelpScreen(controls.view.rules))
        elif key in _BUTTONS and controls.view.showdown is not None:
            await self._press_button(_BUTTONS[key])
        elif key == "space" and controls.view.winner is not None and self._result is None:
            self.dismiss()
        elif key not in PADDLE_KEYS.values():
            # A slow paddle hand must not wipe the result that it is waiting for.
            # Other keys put the result away, and play nothing on a table that was out of sight.
            if self._result is None or controls.view.showdown or key in ("u", "c"):
                controls.press(key)
            self._result = None
            self._draw()

    def on_click(self, event: events.Click) -> None:
        if (index := event.style.meta.get("card")) is not None:
            self._result = None
            self._controls.click_card(index)
            self._draw()

    @property
    def _on_keys(self) -> bool:
        return self._runner.status is not None and self._runner.status.backend == "mock"

    async def _press_button(self, button: Button) -> None:
        status, pending = self._runner.status, self._controls.view.showdown
        if not (self._on_keys and status and pending and status.duel == pending.duel_id):
            return
        if button != "timer" or status.state is State.ARMED:
            # The runner shows a unit that has gone.
            with contextlib.suppress(UnitError):
                await self._unit.press(button)

    async def _follow(self) -> None:
        async for _ in self._runner.changes():
            self._controls.look()
            self._draw()

    def _note_result(self) -> None:
        duels = self._controls.view.duels
        if duels and duels[-1].entry > self._seen_entry and duels[-1].winner is not None:
            duel = self._result = duels[-1]
            self._seen_entry = duel.entry
            self.set_timer(max(self._pace.after_duel_s, 0.01), lambda: self._put_away(duel))

    def _put_away(self, duel: Duel) -> None:
        if self._result is duel:
            self._result = None
            self._draw()

    def _draw(self) -> None:
        controls, runner = self._controls, self._runner
        view, game = controls.view, controls.round
        self._note_result()
        shown = view.showdown or self._result
        self._show("title", self._title())
        self._show("unit", self._unit_name())
        staged = shown is not None or game.phase is Phase.OVER
        self.query_one("#table").display = not staged
        self.query_one("#stage").display = staged
        if shown is not None:
            self._show("scene", unit_panel(view, shown, runner.status, self._thrown(shown)))
        elif staged:
            self._show("scene", _panels.standings(view))
        else:
            self._draw_table()
        if controls.question is not None:
            self._show("prompt", _prompts.question_text(controls.question))
        elif shown is not None:
            self._show("prompt", Text(instruction(view, shown, runner.status), "bold"))
        else:
            self._show("prompt", Text(_prompts.turn_text(controls), "bold"))
        trouble = controls.notice or runner.problem
        hint = _prompts.uno_text(controls) or " ".join(
            runner.status.warnings if runner.status else ()
        )
        self._show("notice", Text(trouble or hint, palette.ALARM if trouble else palette.GOLD))
        self._draw_hand()
        self._show("keys", _panels.keys(_prompts.key_hints(controls, paddles=self._on_keys)))

    def _thrown(self, shown: Pending | Duel) -> Side | None:
        if isinstance(shown, Duel):
            return shown.losing_side if shown.report and shown.report.thrown else None
        status = self._runner.status
        return self._runner.thrown if status and status.duel == shown.duel_id else None

    def _draw_table(self) -> None:
        view, game = self._controls.view, self._controls.round
        players, log = self.query_one("#players"), self.query_one("#log")
        players.border_title = "Play goes ↓ down" if game.direction == 1 else "Play goes ↑ up"
        players.border_subtitle, log.border_title = "cards · score", "What happened"
        self._show("players", _panels.players(view))
        self._show("piles", _cards.piles(game))
        # A hidden widget has no size, and this one is hidden until after this call.
        width, height = self.size.width - _BESIDE_LOG, self.size.height - _AROUND_LOG
        self._show("log", _panels.log(view, self.app.console, width, max(1, height)))

    def _draw_hand(self) -> None:
        controls = self._controls
        self.query_one("#holder").display = controls.round.phase is not Phase.OVER
        if controls.holder is not None:
            hand = _cards.hand(controls.round, controls.cursor, controls.fresh, self.size.width)
        elif (seat := controls.awaited) is not None:
            hand = _cards.hidden_hand(f"For {controls.view.players[seat].name}'s eyes only")
        else:
            hand = _cards.hidden_hand("")
        self._show("hand", hand)

    def _title(self) -> Text:
        if self.size.width < _COLUMNS or self.size.height < _ROWS:
            return Text(f"Enlarge the window to {_COLUMNS} by {_ROWS}.", palette.ALARM)
        view = self._controls.view
        goal = "lowest wins at" if view.rules.lowest_score_wins else "first to"
        where = f"  Round {view.round_number} · {goal} {view.rules.target_score}"
        return Text.assemble(("★ SHOWDOWN", f"bold {palette.GOLD}"), where)

    def _unit_name(self) -> Text:
        status = self._runner.status
        if status is None:
            return Text("Unit: not answering", palette.ALARM)
        if self._on_keys:
            return Text("Mock unit: keys are the paddles", palette.FAINT)
        return Text(f"Unit: {status.backend}", palette.FAINT)

    def _show(self, name: str, text: Text) -> None:
        # The less is redrawn, the sooner GO shows.
        if self._drawn.get(name) != text or self._drawn[name].style != text.style:
            self._drawn[name] = text
            self.query_one(f"#{name}", Static).update(text)
