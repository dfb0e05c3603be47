"""A match is what its log adds up to. Nothing here does input or output."""

from collections import deque
from collections.abc import Iterable

from msgspec.structs import replace

from engine.rules import (
    CallUno,
    Catch,
    EventKind,
    GameError,
    IllegalMoveError,
    Move,
    Round,
    Wins,
    parse_move,
)
from engine.table import _entries as log
from engine.table._duels import Duels
from engine.table._model import Duel, Line, Mode, Pending, Player, RoundResult, Setup
from engine.table._story import duel_text, event_text
from unit.protocol import Report, Side

SHOWN = 50
# More than a whole deck scores.
MAX_ROUND_POINTS = 2000

_DEALT_ONLY = (log.Moved, log.Dealt)
_REAL_ONLY = (
    *(log.Armed, log.Disarmed, log.Entered, log.Credited, log.Overruled),
    *(log.Scored, log.Undone, log.DealerSet),
)


class Match:
    def __init__(self, setup: Setup, seed: str, entries: Iterable[log.Entry] = ()) -> None:
        self.setup = setup
        self.revision = 0
        # A request that answers a revision before this one is stale.
        self.current_since = 0
        self.round: Round | None = None
        self.rounds: dict[int, RoundResult] = {}
        self.scores = (0,) * len(setup.players)
        self.winner: int | None = None
        self.abandoned = False
        self.duels = Duels()
        self.pending: Pending | None = None
        self.lines: deque[Line] = deque(maxlen=SHOWN)
        self._seed = seed
        self._first_dealer = -1 if setup.dealer is None else setup.dealer
        if setup.mode is Mode.DEALT:
            self._deal(0)
        for entry in entries:
            self.apply(entry)

    @property
    def round_number(self) -> int:
        between_rounds = self.round is not None and self.round.scores() is not None
        return len(self.rounds) + (0 if between_rounds or self.winner is not None else 1)

    @property
    def dealer(self) -> int:
        return (self._first_dealer + self.round_number - 1) % len(self.scores)

    @property
    def last_entry(self) -> int | None:
        if self.setup.mode is Mode.DEALT or self.abandoned:
            return None
        return max([*self.rounds, *self.duels.entries()], default=None)

    def apply(self, entry: log.Entry) -> None:
        """Take the entry, or raise GameError and change nothing."""
        self._check_allowed(entry)
        number = self.revision + 1
        if self._carry_out(number, entry):
            self.current_since = number
        self.revision = number

    def _check_allowed(self, entry: log.Entry) -> None:
        if self.abandoned or (
            self.winner is not None and not isinstance(entry, log.Undone | log.PlayerSet)
        ):
            raise GameError("This match is over. Start a new one.")
        if self.setup.mode is Mode.REAL and isinstance(entry, _DEALT_ONLY):
            raise GameError("This match is played with real cards.")
        if self.setup.mode is Mode.DEALT and isinstance(entry, _REAL_ONLY):
            raise GameError("That is only for a match with real cards.")

    def _carry_out(self, number: int, entry: log.Entry) -> bool:
        """True if it changes what others are deciding on, so that their requests go stale."""
        match entry:
            case log.Moved():
                move = parse_move(entry.move)
                if isinstance(move, Wins):
                    raise IllegalMoveError("A showdown is settled by the unit or by the table.")
                self._move(number, move)
                return not isinstance(move, CallUno | Catch)
            case log.Asked():
                self.pending = replace(self._pending(), duel_id=entry.id)
                return False
            case log.Fought():
                return self._fought(number, entry.report)
            case log.PlayerSet():
                self._set_player(number, entry.seat, entry.player)
                return False
            case log.LauncherSet():
                self.setup = replace(self.setup, launcher=entry.on)
                return False
            case log.DealerSet():
                self._check_seats(entry.seat)
                self._first_dealer = entry.seat - len(self.rounds)
                return False
            case log.Dealt():
                if self.round is not None and self.round.scores() is None:
                    raise GameError("This round is still being played.")
                self._deal(number)
            case log.Armed():
                self._check_seats(entry.left, entry.right)
                if self.pending is not None:
                    raise GameError("A showdown is waiting already. Fight it or cancel it.")
                self.pending = Pending(seats={Side.LEFT: entry.left, Side.RIGHT: entry.right})
            case log.Disarmed():
                self._pending()
                self.pending = None
            case log.Settled():
                self._settle(number, None, self._side_against(entry.winner))
            case log.Entered():
                self._check_seats(entry.winner, entry.loser)
                seats = {Side.LEFT: entry.winner, Side.RIGHT: entry.loser}
                self._tell_of(number, self.duels.add(number, seats, None, Side.RIGHT))
            case log.Credited():
                self._check_seats(entry.left, entry.right)
                self._tell_of(number, self.duels.amend(number, entry))
            case log.Overruled():
                self._overrule(number, entry)
            case log.Scored():
                self._score(number, entry.winner, entry.points)
            case log.Undone():
                self._undo(number, entry.entry)
            case log.Abandoned():
                self.abandoned, self.pending = True, None
        return True

    def _deal(self, number: int) -> None:
        self.round = None
        dealer, count = self.dealer, self.round_number
        self.round = Round.deal(
            self.setup.rules, players=len(self.scores), dealer=dealer, seed=f"{self._seed}/{count}"
        )
        self._tell(number, "dealt", dealer, f"Round {count}: {self._names()[dealer]} deals.")
        self._follow(number, self.round)

    def _move(self, number: int, move: Move) -> None:
        assert self.round is not None
        self.round.apply(move)
        self._follow(number, self.round)

    def _follow(self, number: int, game: Round) -> None:
        names = self._names()
        for event in game.events:
            self._tell(number, event.kind.value, event.seat, event_text(event, names))
            if event.kind is EventKind.SHOWDOWN and event.other is not None:
                # Two players keep the same paddles whichever of them began it.
                left, right = sorted((event.seat, event.other))
                self.pending = Pending(
                    seats={Side.LEFT: left, Side.RIGHT: right}, cards=event.count
                )
            elif event.kind is EventKind.ROUND_WON and (scores := game.scores()):
                self._add_round(number, event.seat, event.count, scores)

    def _fought(self, number: int, report: Report) -> bool:
        if self.pending is None or report.id != self.pending.duel_id:
            self._tell_of(number, self.duels.add(number, {}, report, report.loser))
            return False
        self._settle(number, report, report.loser)
        return report.loser is not None

    def _settle(self, number: int, report: Report | None, losing_side: Side | None) -> None:
        pending = self._pending()
        duel = self.duels.add(number, pending.seats, report, losing_side, pending.cards)
        self._tell_of(number, duel)
        if duel.winner is None:
            self.pending = replace(pending, duel_id=None, last=report)
            return
        self.pending = None
        if self.round is not None:
            self._move(number, Wins(duel.winner))

    def _overrule(self, number: int, entry: log.Overruled) -> None:
        duel = self.duels.amend(number, entry)
        self._tell_of(number, duel)
        if self.pending and self.pending.last and self.pending.last == duel.report:
            self.pending = None

    def _score(self, number: int, winner: int, points: int | tuple[int, ...]) -> None:
        self._check_seats(winner)
        rules, seats = self.setup.rules, len(self.scores)
        if isinstance(points, int):
            if rules.lowest_score_wins:
                raise GameError("Each player scores their own cards, so enter every hand.")
            leftovers = [points if seat == (winner + 1) % seats else 0 for seat in range(seats)]
        else:
            leftovers = list(points)
        if len(leftovers) != seats or leftovers[winner]:
            raise GameError("Enter the points left in each hand; the winner's hand is empty.")
        total = sum(leftovers)
        if min(leftovers) < 0 or total > MAX_ROUND_POINTS:
            raise GameError(f"A round scores from 0 to {MAX_ROUND_POINTS} points.")
        self.pending = None
        text = f"{self._names()[winner]} wins round {self.round_number}: {total} points."
        self._tell(number, EventKind.ROUND_WON.value, winner, text)
        self._add_round(number, winner, total, rules.round_scores(winner, leftovers))

    def _add_round(self, number: int, winner: int, points: int, scores: tuple[int, ...]) -> None:
        self.rounds[number] = RoundResult(entry=number, winner=winner, points=points, scores=scores)
        self._add_up()
        if self.winner is not None:
            text = f"{self._names()[self.winner]} wins the match!"
            self._tell(number, "match_won", self.winner, text)

    def _undo(self, number: int, entry: int) -> None:
        if entry in self.rounds:
            text = f"A round's {self.rounds.pop(entry).points} points are taken back."
            self._add_up()
        elif self.duels.undo(entry):
            text = "An entry for a duel is taken back."
        else:
            raise GameError("That entry is not on the score sheet. It may be undone already.")
        self._tell(number, "undone", None, text)

    def _add_up(self) -> None:
        self.scores = tuple(
            sum(result.scores[seat] for result in self.rounds.values())
            for seat in range(len(self.scores))
        )
        self.winner = self.setup.rules.match_winner(self.scores)
        if self.winner is not None:
            self.pending = None

    def _set_player(self, number: int, seat: int, player: Player) -> None:
        self._check_seats(seat)
        players = list(self.setup.players)
        before, players[seat] = players[seat], player
        self.setup = replace(self.setup, players=tuple(players))
        if player.bot != before.bot:
            text = f"A bot plays for {player.name}." if player.bot else f"{player.name} is back."
            self._tell(number, "seat", seat, text)

    def _pending(self) -> Pending:
        if self.pending is None:
            raise GameError("No showdown is waiting.")
        return self.pending

    def _side_against(self, seat: int) -> Side:
        for side, sitter in self._pending().seats.items():
            if sitter == seat:
                return side.other
        raise GameError("That player is not in this showdown.")

    def _check_seats(self, *seats: int) -> None:
        for seat in seats:
            if not 0 <= seat < len(self.scores):
                raise GameError(f"There is no seat {seat} at this table.")
        if len(set(seats)) < len(seats):
            raise GameError("A showdown needs two different players.")

    def _names(self) -> list[str]:
        return [player.name for player in self.setup.players]

    def _tell_of(self, number: int, duel: Duel) -> None:
        self._tell(number, "duel", duel.winner, duel_text(duel, self._names()))

    def _tell(self, number: int, kind: str, seat: int | None, text: str) -> None:
        self.lines.append(Line(number, kind, seat, text))
