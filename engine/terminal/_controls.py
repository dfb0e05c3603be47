"""What the keys do. One keyboard serves every person at the table; nothing here draws."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from engine.present import card_count, card_name
from engine.rules import (
    CallUno,
    Card,
    Catch,
    Challenge,
    Color,
    Draw,
    GameError,
    Pass,
    Phase,
    Play,
    RoundView,
)
from engine.table import Table

_STEPS = {"left": -1, "right": 1}


@dataclass(frozen=True)
class Option:
    key: str
    label: str
    choose: Callable[[], None]
    color: Color | None = None


@dataclass
class Question:
    """Asked in the prompt and not in a dialog, so that UNO and Catch stay within reach."""

    text: str
    options: Sequence[Option]
    cursor: int = 0


class Controls:
    def __init__(self, table: Table) -> None:
        self._table = table
        self.view = table.view(None)
        self.people = [seat for seat, player in enumerate(self.view.players) if not player.bot]
        # Whose hand is on the screen.
        self.holder = self.people[0] if len(self.people) == 1 else None
        # The holder's turn ended in a draw, so the hand stays up until they have seen it.
        self.reading = False
        self.cursor = 0
        self.fresh: set[Card] = set()
        self.question: Question | None = None
        self.will_call_uno = False
        self.notice = ""
        self.look()

    @property
    def round(self) -> RoundView:
        assert self.view.round is not None
        return self.view.round

    @property
    def acting(self) -> bool:
        return self.round.can_draw or self.round.can_pass

    @property
    def awaited(self) -> int | None:
        """The person to whom the keyboard must be passed."""
        game = self.round
        waits = game.phase is Phase.TURN and game.turn in self.people and game.turn != self.holder
        return game.turn if waits else None

    def look(self) -> None:
        """Catch up with the table."""
        before, was_acting, round_number = self.round, self.acting, self.view.round_number
        self.view = self._table.view(self.holder)
        staged = self.round.phase in (Phase.SHOWDOWN, Phase.OVER)
        self.reading &= not (staged or self.acting)
        if len(self.people) > 1 and (staged or (self.awaited is not None and not self.reading)):
            self.holder = None
            self.view = self._table.view(None)
        game = self.round
        if game.seat != before.seat or self.view.round_number != round_number:
            self.fresh = set()
        elif gained := Counter(game.hand) - Counter(before.hand):
            self.fresh |= set(gained)
        if (game.turn, game.phase) != (before.turn, before.phase):
            self.question, self.notice = None, ""
        if self.acting and (not was_acting or game.hand != before.hand) and game.playable:
            self.cursor = game.hand.index(game.playable[0])
        self.cursor = max(0, min(self.cursor, len(game.hand) - 1))
        self.will_call_uno &= self.acting and len(game.hand) == 2

    def press(self, key: str) -> None:
        self.notice = ""
        try:
            self._press(key)
        except GameError as error:
            self.question = None
            self.look()
            self.notice = str(error)
        else:
            self.look()

    def click_card(self, index: int) -> None:
        if self.acting and self.question is None and index < len(self.round.hand):
            self.cursor = index
            self.press("enter")

    def _press(self, key: str) -> None:
        game, revision = self.round, self.view.revision
        if key == "u":
            self._call_uno()
        elif key == "c":
            self._catch()
        elif self.question is not None:
            self._answer(self.question, key)
        elif key == "space" and self.reading:
            self.reading = False
        elif key == "space" and self.awaited is not None:
            self.holder = self.awaited
        elif key == "space" and game.phase is Phase.OVER:
            self._table.deal(revision)
        elif key == "s" and self.view.showdown is not None:
            self._ask_who_won(list(self.view.showdown.seats.values()))
        elif key in _STEPS and game.hand:
            self.cursor = (self.cursor + _STEPS[key]) % len(game.hand)
        elif self.acting:
            self._take_turn(key)

    def _take_turn(self, key: str) -> None:
        game = self.round
        if key == "tab" and game.playable:
            order = [*range(self.cursor + 1, len(game.hand)), *range(self.cursor + 1)]
            self.cursor = next(index for index in order if game.hand[index] in game.playable)
        elif key in ("enter", "up"):
            self._pick(game.hand[self.cursor])
        elif key in ("d", "down") and game.can_draw:
            self._move(Draw(game.turn))
        elif key in ("k", "down") and game.can_pass:
            self._move(Pass(game.turn))
        elif key == "x" and game.can_challenge:
            self._move(Challenge(game.turn))

    def _pick(self, card: Card) -> None:
        game = self.round
        if card not in game.playable:
            way_out = "K keeps it" if game.can_pass else "D draws"
            cure = f"Pick a card marked ▲, or {way_out}." if game.playable else "D draws."
            raise GameError(f"The {card_name(card)} cannot be played now. {cure}")
        play = Play(game.turn, card)
        if card.color is not None:
            self._play(play)
            return
        held = [other.color for other in game.hand]
        options = [
            Option(color[0], color.title(), partial(self._play, replace(play, color=color)), color)
            for color in Color
        ]
        longest = max(range(len(options)), key=lambda index: held.count(options[index].color))
        self.question = Question("Which colour?", options, longest)

    def _play(self, play: Play) -> None:
        """Ask for what a Wild Showdown still lacks, or make the move."""
        if play.card.face != "WS" or play.count is not None:
            self._move(replace(play, uno=self.will_call_uno))
        elif play.opponent is None:
            rivals = {
                f"{player.name} ({self.round.sizes[seat]})": replace(play, opponent=seat)
                for seat, player in enumerate(self.view.players)
                if seat != play.seat
            }
            self._offer("Against whom?", rivals)
        else:
            counts = range(1, self.view.rules.wild_showdown_max + 1)
            label = card_count if len(counts) <= 5 else str
            self._offer("For how many?", {str(label(n)): replace(play, count=n) for n in counts})

    def _offer(self, text: str, plays: dict[str, Play]) -> None:
        options = _numbered({label: partial(self._play, play) for label, play in plays.items()})
        if len(options) == 1:
            options[0].choose()
        else:
            self.question = Question(text, options)

    def _ask_who_won(self, seats: Sequence[int]) -> None:
        def settle(seat: int) -> None:
            self._table.settle(self.view.revision, seat)

        names = {self.view.players[seat].name: partial(settle, seat) for seat in seats}
        self.question = Question("Settle it by hand. Who won?", _numbered(names))

    def _answer(self, question: Question, key: str) -> None:
        options = question.options
        chosen = next((option for option in options if option.key == key), None)
        if key in _STEPS:
            question.cursor = (question.cursor + _STEPS[key]) % len(options)
        elif key == "escape":
            self.question = None
        elif chosen or key == "enter":
            self.question = None
            (chosen or options[question.cursor]).choose()

    def _move(self, move: Play | Draw | Pass | Challenge) -> None:
        self._table.move(self.view.revision, move)
        self.fresh = set()
        self.reading = len(self.people) > 1 and isinstance(move, Draw | Challenge)

    def _call_uno(self) -> None:
        game = self.round
        if game.exposed is not None and game.exposed in self.people:
            self._table.move(self.view.revision, CallUno(game.exposed))
        elif self.acting and len(game.hand) == 2:
            self.will_call_uno = True
        else:
            raise GameError("Call UNO just before or after playing your second-to-last card.")

    def _catch(self) -> None:
        exposed = self.round.exposed
        if exposed is None:
            raise GameError("Nobody has missed an UNO call.")
        others = [seat for seat in (self.holder, *self.people) if seat not in (None, exposed)]
        if not others or others[0] is None:
            raise GameError("Only a rival can be caught. U calls UNO.")
        self._table.move(self.view.revision, Catch(others[0], exposed))


def _numbered(choices: Mapping[str, Callable[[], None]]) -> list[Option]:
    return [
        Option(str(number), label, choose)
        for number, (label, choose) in enumerate(choices.items(), 1)
    ]
