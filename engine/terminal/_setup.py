"""Choosing who plays and by which rules, or going on with the last match."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from rich.cells import cell_len
from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.screen import Screen
from textual.widgets import Button, Checkbox, Collapsible, Input, Label, Static

from engine.bots import BOT_NAMES
from engine.messages import Message, message_of, say, say_as
from engine.present import Language, symbols_shorthand
from engine.rules import HOUSE_RULES, GameError, Rules, parse_symbols
from engine.rules.parts import MAX_PLAYERS, quoted
from engine.table import Mode, Pace, Player, Setup, Store, StoreError, Summary, Table, person_key
from engine.terminal import _palette as palette
from engine.terminal._confirm import ConfirmScreen
from engine.terminal._people import parse_people
from engine.terminal._prompts import QUIT, SPACE, Hint
from engine.terminal._text import keys

ORIGIN = "terminal"
_FIRST_BOTS = 2
_QUICK_BOTS = "terminal.quick_bots"
_PACES = {False: Pace(), True: Pace(think_s=0.45, uno_window_s=2.5, after_duel_s=1.8)}
_BANNER = """\
█▀▀ █ █ █▀█ █   █ █▀▄ █▀█ █   █ █▄ █
▀▀█ █▀█ █ █ █ █ █ █ █ █ █ █ █ █ █ ▀█
▀▀▀ ▀ ▀ ▀▀▀ ▀▀ ▀▀ ▀▀  ▀▀▀ ▀▀ ▀▀ ▀  ▀"""
_LETTERS = (0, 4, 8, 12, 18, 22, 26, 32, 36)
_LETTER_COLORS = (palette.ALARM, palette.GOLD, palette.GO, "#4d94ff")
_MOCK = say("No unit is running, so this game uses a mock one: two keys are the paddles.")
_LABELS = {
    "people": say("People"),
    "bots": say("Bots"),
    "handicaps": say("Head start"),
    "target_score": say("Play to"),
    "wild_showdown_max": say("Most per DUEL"),
    "symbols": say("Symbol cards"),
}


class _Tick(Checkbox):
    """Textual's own box tells on from off by colour alone."""

    @property
    def BUTTON_INNER(self) -> str:  # type: ignore[override]
        return "X" if self.value else " "


class SetupScreen(Screen[tuple[Table, Pace]]):
    """Ends with the match to play, and its pace."""

    AUTO_FOCUS = "Button"

    def __init__(
        self,
        store: Store,
        word: Language,
        warnings: Sequence[Message],
        *,
        own_mock: bool,
        seed: int | None,
    ) -> None:
        super().__init__()
        self._store = store
        self._word = word
        self._warnings = list(warnings)
        self._own_mock = own_mock
        self._seed = seed
        self._last: Summary | None = None
        self._quick = False
        try:
            self._last = store.latest(ORIGIN)
            self._quick = store.get(_QUICK_BOTS) is not None
        except StoreError as error:
            self._warnings.append(message_of(error))
        last = self._last
        self._unfinished = last if last and last.winner is None and not last.abandoned else None

    def compose(self) -> ComposeResult:
        word, last = self._word, self._last
        players = last.players if last else [Player(word(say("Player")))]
        people = [player for player in players if not player.bot]
        bots = len(players) - len(people) if last else _FIRST_BOTS
        handicaps = ", ".join(f"{p.name} {p.handicap_ms}" for p in people if p.handicap_ms)
        with VerticalScroll(id="form", can_focus=False):
            yield Static(_banner(), id="banner")
            for warning in (*self._warnings, *self._store.warning_messages):
                yield Static(Text(word(warning)), classes="warning")
            if self._own_mock:
                yield Static(Text(word(_MOCK)), classes="note")
            if self._unfinished:
                yield Static(Text(word(_standing(self._unfinished))), classes="note")
            with Horizontal(id="buttons"):
                if self._unfinished:
                    yield Button(Text(word(say("Resume"))), id="resume", compact=True)
                yield Button(Text(word(say("New match"))), id="start", compact=True)
                yield Button(Text(word(say("Quit"))), id="quit", compact=True)
            yield self._field("people", ", ".join(p.name for p in people), say("Ann, Ben"))
            yield self._field("bots", bots)
            yield self._field("handicaps", handicaps, say("for a child: Ben, or Ben 200 (ms)"))
            yield self._field("target_score", self._rules.target_score)
            yield _Tick(Text(word(say("Quick bots"))), self._quick, id="quick", compact=True)
            yield from self._house_rules()
        yield Static(id="error", classes="warning")
        hints: list[Hint] = [
            ("Tab", say("next")),
            (SPACE, say("tick")),
            ("Enter", say_as("start the match", "go")),
            ("Ctrl-C", QUIT),
        ]
        yield Static(keys(word, hints), id="keys")

    def _field(self, name: str, value: object, hint: Message | None = None) -> Horizontal:
        word = self._word
        field = Input(str(value), word(hint) if hint else "", id=name, compact=True, max_length=500)
        label = Label(Text(word(_LABELS[name])))
        label.styles.width = 1 + max(cell_len(word(each)) for each in _LABELS.values())
        return Horizontal(label, field, classes="field")

    def _house_rules(self) -> ComposeResult:
        word, rules = self._word, self._rules
        with Collapsible(title=word(say("House rules")), collapsed=rules == Rules()):
            for name, (title, sentence) in HOUSE_RULES.items():
                yield _Tick(Text(word(Message(title))), getattr(rules, name), id=name, compact=True)
                yield Static(Text(word(Message(sentence))), classes="sentence")
            yield self._field("wild_showdown_max", rules.wild_showdown_max)
            yield self._field("symbols", symbols_shorthand(rules.symbols), say("none"))
            example = say("5*2 is a 5 for two cards in each colour; R5*2 in red.")
            yield Static(Text(word(example)), classes="sentence")
            yield _Tick(Text(word(say("The launcher throws"))), True, id="launcher", compact=True)

    @property
    def _rules(self) -> Rules:
        return self._last.rules if self._last else Rules()

    @on(Button.Pressed, "#quit")
    def _quit(self) -> None:
        self.app.exit()

    @on(Button.Pressed, "#resume, #start")
    @on(Input.Submitted)
    async def _begin(self, event: Button.Pressed | Input.Submitted) -> None:
        if not self.is_current:
            return
        unfinished = self._unfinished
        with self._showing_errors():
            if unfinished is None:
                await self._play(partial(self._start, self._setup()))
            elif event.control.id == "resume":
                await self._play(partial(Table.resume, self._store, unfinished.id))
            else:
                self._ask_to_end(unfinished, self._setup())

    def _ask_to_end(self, unfinished: Summary, setup: Setup) -> None:
        async def answered(yes: bool | None) -> None:
            if yes:
                await self._play(partial(self._start, setup))

        question = say(
            "{standing}\n\nA new match ends this one for good. End it?",
            standing=_standing(unfinished),
        )
        ask = ConfirmScreen(self._word, question, no=say("No, keep it"), yes=say("Yes, end it"))
        self.app.push_screen(ask, answered)

    def _start(self, setup: Setup) -> Table:
        table = Table.start(self._store, setup, self._seed)
        if self._unfinished:
            # An unfinished match that is damaged must not stand in the way of the next.
            with contextlib.suppress(GameError):
                Table.resume(self._store, self._unfinished.id).abandon()
        return table

    async def _play(self, open_table: Callable[[], Table]) -> None:
        with self._showing_errors():
            quick = self._ticked("quick")
            if quick != self._quick:
                await self._store.call(self._store.put, _QUICK_BOTS, "yes" if quick else None)
            self.dismiss((await self._store.call(open_table), _PACES[quick]))

    @contextlib.contextmanager
    def _showing_errors(self) -> Iterator[None]:
        try:
            yield
        except GameError as error:
            self.query_one("#error", Static).update(Text(self._word(message_of(error))))

    def _setup(self) -> Setup:
        people = parse_people(self._text("people"), self._text("handicaps"))
        bots = self._number("bots")
        if len(people) + bots > MAX_PLAYERS:
            raise GameError(
                say(
                    "There are {most} seats, not {wanted}.",
                    most=MAX_PLAYERS,
                    wanted=len(people) + bots,
                )
            )
        taken = {person_key(person.name) for person in people}
        names = [name for name in BOT_NAMES if person_key(name) not in taken]
        return Setup(
            mode=Mode.DEALT,
            players=(*people, *(Player(name, bot=True) for name in names[:bots])),
            rules=Rules(
                **{name: self._ticked(name) for name in HOUSE_RULES},
                target_score=self._number("target_score"),
                wild_showdown_max=self._number("wild_showdown_max"),
                symbols=parse_symbols(self._text("symbols")),
            ),
            launcher=self._ticked("launcher"),
            origin=ORIGIN,
        )

    def _text(self, name: str) -> str:
        return self.query_one(f"#{name}", Input).value.strip()

    def _ticked(self, name: str) -> bool:
        return self.query_one(f"#{name}", Checkbox).value

    def _number(self, name: str) -> int:
        text = self._text(name) or "0"
        if not text.isdecimal():
            raise GameError(
                say(
                    "{field}: {text} is not a whole number.", field=_LABELS[name], text=quoted(text)
                )
            )
        return int(text)


def _standing(match: Summary) -> Message:
    scores = zip(match.players, match.scores, strict=True)
    return say(
        "Unfinished: {scores}", scores=tuple(f"{each.name} {score}" for each, score in scores)
    )


def _banner() -> Text:
    rows = [Text(row) for row in _BANNER.splitlines()]
    for row in rows:
        for index, (start, end) in enumerate(itertools.pairwise(_LETTERS)):
            row.stylize(_LETTER_COLORS[index % len(_LETTER_COLORS)], start, end)
    return Text("\n").join(rows)
