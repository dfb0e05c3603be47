"""Choosing who plays and by which rules, or going on with the last match."""

import contextlib
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.screen import Screen
from textual.widgets import Button, Checkbox, Collapsible, Input, Label, Static

from engine.rules import HOUSE_RULES, GameError, Rules, parse_symbols
from engine.rules._errors import quoted
from engine.rules._house import MAX_PLAYERS
from engine.table import Mode, Pace, Player, Setup, Store, StoreError, Summary, Table
from engine.terminal import _palette as palette
from engine.terminal._confirm import ConfirmScreen
from engine.terminal._panels import keys

ORIGIN = "terminal"
_BOT_NAMES = ("Bolt", "Pixel", "Gizmo", "Servo", "Diode", "Relay", "Fuse", "Rivet", "Cog", "Volt")
_FIRST_TIME = (Player("Player"), Player("Bolt", bot=True), Player("Pixel", bot=True))
_CHILD_HANDICAP_MS = 150
_QUICK_BOTS = "terminal.quick_bots"
_PACES = {False: Pace(), True: Pace(think_s=0.45, uno_window_s=2.5, after_duel_s=1.8)}
_BANNER = """\
█▀▀ █ █ █▀█ █   █ █▀▄ █▀█ █   █ █▄ █
▀▀█ █▀█ █ █ █ █ █ █ █ █ █ █ █ █ █ ▀█
▀▀▀ ▀ ▀ ▀▀▀ ▀▀ ▀▀ ▀▀  ▀▀▀ ▀▀ ▀▀ ▀  ▀"""
_LETTERS = (0, 4, 8, 12, 18, 22, 26, 32, 36)
_LETTER_COLORS = (palette.ALARM, palette.GOLD, palette.GO, "#4d94ff")
_MOCK = "No unit is running, so this game uses a mock one: two keys are the paddles."


class _Tick(Checkbox):
    """Textual's own box tells on from off by colour alone."""

    @property
    def BUTTON_INNER(self) -> str:  # type: ignore[override]
        return "X" if self.value else " "


class SetupScreen(Screen[tuple[Table, Pace]]):
    AUTO_FOCUS = "Button"

    def __init__(self, store: Store, *, own_mock: bool, seed: int | None) -> None:
        super().__init__()
        self._store = store
        self._own_mock = own_mock
        self._seed = seed
        self._last: Summary | None = None
        self._quick = False
        try:
            self._last = store.latest(ORIGIN)
            self._quick = store.get(_QUICK_BOTS) is not None
        except StoreError as error:
            store.warnings.append(str(error))
        last = self._last
        self._unfinished = last if last and last.winner is None and not last.abandoned else None

    def compose(self) -> ComposeResult:
        players = self._last.players if self._last else _FIRST_TIME
        people = [player for player in players if not player.bot]
        handicaps = ", ".join(f"{p.name} {p.handicap_ms}" for p in people if p.handicap_ms)
        with VerticalScroll(id="form", can_focus=False):
            yield Static(_banner(), id="banner")
            for warning in self._store.warnings:
                yield Static(Text(warning), classes="warning")
            if self._own_mock:
                yield Static(_MOCK, classes="note")
            if self._unfinished:
                yield Static(Text(_standing(self._unfinished)), classes="note")
            with Horizontal(id="buttons"):
                if self._unfinished:
                    yield Button("Resume", id="resume", compact=True)
                yield Button("New match", id="start", compact=True)
                yield Button("Quit", id="quit", compact=True)
            yield _field("People", "people", ", ".join(p.name for p in people), "Ann, Ben")
            yield _field("Bots", "bots", len(players) - len(people))
            yield _field("Head start", "handicaps", handicaps, "for a child: Ben, or Ben 200 (ms)")
            yield _field("Play to", "target_score", self._rules.target_score)
            yield _Tick("Quick bots", self._quick, id="quick", compact=True)
            yield from self._house_rules()
        yield Static(id="error", classes="warning")
        hints = [("Tab", "next"), ("Space", "tick"), ("Enter", "go"), ("Ctrl-C", "quit")]
        yield Static(keys(hints), id="keys")

    def _house_rules(self) -> ComposeResult:
        rules = self._rules
        with Collapsible(title="House rules", collapsed=rules == Rules()):
            for name, (title, sentence) in HOUSE_RULES.items():
                yield _Tick(title, getattr(rules, name), id=name, compact=True)
                yield Static(sentence, classes="sentence")
            yield _field("Most per DUEL", "wild_showdown_max", rules.wild_showdown_max)
            yield _field("Symbol cards", "symbols", _shorthand(rules.symbols), "none")
            yield Static(
                "5*2 is a 5 for two cards in each colour; R5*2 in red.", classes="sentence"
            )
            yield _Tick("The launcher throws", True, id="launcher", compact=True)

    @property
    def _rules(self) -> Rules:
        return self._last.rules if self._last else Rules()

    @on(Button.Pressed, "#quit")
    def _quit(self) -> None:
        self.app.exit()

    @on(Button.Pressed, "#resume, #start")
    @on(Input.Submitted)
    def _begin(self, event: Button.Pressed | Input.Submitted) -> None:
        if not self.is_current:
            return
        unfinished = self._unfinished
        if unfinished is None:
            self._play(self._start)
        elif event.control.id == "resume":
            self._play(lambda: Table.resume(self._store, unfinished.id))
        else:
            with self._showing_errors():
                self._setup()
                self._ask_to_end(unfinished)

    def _ask_to_end(self, unfinished: Summary) -> None:
        def answered(yes: bool | None) -> None:
            if yes:
                self._play(self._start)

        question = f"{_standing(unfinished)}\n\nA new match ends this one for good. End it?"
        self.app.push_screen(ConfirmScreen(question, no="No, keep it", yes="Yes, end it"), answered)

    def _start(self) -> Table:
        table = Table.start(self._store, self._setup(), self._seed)
        if self._unfinished:
            # One that is damaged must not stand in the way of the next.
            with contextlib.suppress(GameError):
                Table.resume(self._store, self._unfinished.id).abandon()
        return table

    def _play(self, open_table: Callable[[], Table]) -> None:
        with self._showing_errors():
            quick = self._ticked("quick")
            if quick != self._quick:
                self._store.put(_QUICK_BOTS, "yes" if quick else None)
            self.dismiss((open_table(), _PACES[quick]))

    @contextlib.contextmanager
    def _showing_errors(self) -> Iterator[None]:
        try:
            yield
        except GameError as error:
            self.query_one("#error", Static).update(Text(str(error)))

    def _setup(self) -> Setup:
        people = parse_people(self._text("people"), self._text("handicaps"))
        bots = self._number("bots", "Bots")
        if len(people) + bots > MAX_PLAYERS:
            raise GameError(f"There are {MAX_PLAYERS} seats, not {len(people) + bots}.")
        taken = {person.name.casefold() for person in people}
        names = [name for name in _BOT_NAMES if name.casefold() not in taken]
        return Setup(
            mode=Mode.DEALT,
            players=(*people, *(Player(name, bot=True) for name in names[:bots])),
            rules=Rules(
                **{name: self._ticked(name) for name in HOUSE_RULES},
                target_score=self._number("target_score", "Play to"),
                wild_showdown_max=self._number("wild_showdown_max", "Most per DUEL"),
                symbols=parse_symbols(self._text("symbols")),
            ),
            launcher=self._ticked("launcher"),
            origin=ORIGIN,
        )

    def _text(self, name: str) -> str:
        return self.query_one(f"#{name}", Input).value.strip()

    def _ticked(self, name: str) -> bool:
        return self.query_one(f"#{name}", Checkbox).value

    def _number(self, name: str, label: str) -> int:
        text = self._text(name) or "0"
        if not text.isdecimal():
            raise GameError(f"{label}: {quoted(text)} is not a whole number.")
        return int(text)


def parse_people(names: str, handicaps: str) -> list[Player]:
    people = [Player(name) for name in _items(names)]
    seats = {person.name.casefold(): seat for seat, person in enumerate(people)}
    for item in _items(handicaps):
        name, handicap_ms = item, _CHILD_HANDICAP_MS
        found = re.fullmatch(r"(.+?)[ :=]+(\d{1,6}) ?(?:ms)?", item, re.IGNORECASE)
        if found and item.casefold() not in seats:
            name, handicap_ms = found[1], int(found[2])
        if name.casefold() not in seats:
            raise GameError(f"Head start: {quoted(item)} names none of the people.")
        seat = seats[name.casefold()]
        people[seat] = Player(people[seat].name, handicap_ms=handicap_ms)
    return people


def _items(text: str) -> list[str]:
    items = (" ".join(item.split()) for item in re.split("[,;，、]", text))
    return [unicodedata.normalize("NFC", item) for item in items if item]


def _shorthand(symbols: Sequence[str]) -> str:
    """The reverse of `parse_symbols`."""
    left, words = list(symbols), []
    while left:
        in_each_color = [letter + left[0][1:] for letter in "RYGB"]
        taken = in_each_color if set(in_each_color) <= set(left) else left[:1]
        words.append(left[0][1:] if len(taken) > 1 else left[0])
        for card in taken:
            left.remove(card)
    return " ".join(words)


def _standing(match: Summary) -> str:
    scores = zip(match.players, match.scores, strict=True)
    return "Unfinished: " + ", ".join(f"{player.name} {score}" for player, score in scores)


def _field(label: str, name: str, value: object, hint: str = "") -> Horizontal:
    field = Input(str(value), hint, id=name, compact=True, max_length=500)
    return Horizontal(Label(label), field, classes="field")


def _banner() -> Text:
    rows = [Text(row) for row in _BANNER.splitlines()]
    for row in rows:
        for index, (start, end) in enumerate(itertools.pairwise(_LETTERS)):
            row.stylize(_LETTER_COLORS[index % len(_LETTER_COLORS)], start, end)
    return Text("\n").join(rows)
