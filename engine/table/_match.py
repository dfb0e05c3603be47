"""A match is what its log adds up to. Nothing here does input or output.

Every stored log must go on adding up to what it did. So a check that only new input has to pass
belongs in `_table`, and a new way of taking an old entry needs a new field in that entry.
"""

from collections import deque
from collections.abc import Iterable

from msgspec.structs import replace

from engine.messages import Message, say, say_n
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
from engine.table import entries as log
from engine.table._model import (
    SHOWN,
    Duel,
    LogLine,
    Mode,
    Pending,
    Player,
    RoundResult,
    Setup,
    Summary,
)
from engine.table._sheet import Credit, Duels, Rounds, Seats
from unit import Outcome, Report, Side

_DEALT_ONLY = (log.Moved, log.Dealt)
_REAL_ONLY = (
    *(log.Armed, log.Disarmed, log.Entered, log.Credited, log.Overruled),
    *(log.Scored, log.Corrected, log.Undone, log.DealerSet),
)
_ALSO_ONCE_WON = (
    *(log.Undone, log.Corrected, log.Credited, log.Overruled),
    *(log.PlayerSet, log.Flagged, log.SeatNoted),
)
# These change nothing that others are deciding on, so they make no request stale.
_IN_PASSING = (
    *(log.Asked, log.Flagged, log.Corrected, log.PlayerSet, log.SeatNoted),
    *(log.LauncherSet, log.DealerSet),
)


class Match:
    """The state of one match. Entries are numbered from 1, and `revision` is the latest."""

    def __init__(self, setup: Setup, seed: str, entries: Iterable[log.Entry] = ()) -> None:
        self.setup = setup
        self.revision = 0
        # The highest of any entry that has been taken.
        self.edition = 1
        # A request that answers a revision before this one is stale.
        self.current_since = 0
        self.launcher = setup.launcher
        self.seats = Seats(setup.players)
        self.rounds = Rounds(setup.rules, self.seats)
        self.duels = Duels()
        self.round: Round | None = None
        self.pending: Pending | None = None
        # Ids asked for by showdowns that then took up another duel. The unit may yet fight one.
        self.overtaken: set[str] = set()
        self.abandoned = False
        # For a match that the engine deals. With real cards, the sheet says it all.
        self.log: deque[LogLine] = deque(maxlen=SHOWN)
        self._seed = seed
        self._number = 0
        # Whose turn it is to deal the round that is scored next.
        self._next_dealer = len(setup.players) - 1 if setup.dealer is None else setup.dealer
        self._dealt_by = self._next_dealer
        if setup.mode is Mode.DEALT:
            self._deal()
        for entry in entries:
            self.apply(entry)

    @property
    def over(self) -> bool:
        return self.rounds.winner is not None or self.abandoned

    @property
    def round_number(self) -> int:
        between_rounds = self.round is not None and self.round.scores() is not None
        done = between_rounds or self.rounds.winner is not None
        return self.rounds.counted + (0 if done else 1)

    @property
    def dealer(self) -> int:
        if self.round is not None or self.rounds.winner is not None:
            return self._dealt_by
        return self.seats.next_playing(self._next_dealer)

    @property
    def last_entry(self) -> int | None:
        if self.setup.mode is Mode.DEALT or self.abandoned:
            return None
        return max(next(reversed(self.rounds.standing), 0), self.duels.last_entry) or None

    def summary(self, match_id: int, started_at: float) -> Summary:
        return Summary(
            id=match_id,
            started_at=started_at,
            mode=self.setup.mode,
            origin=self.setup.origin,
            players=self.seats.players,
            rules=self.setup.rules,
            scores=self.rounds.scores,
            rounds=self.rounds.counted,
            winner=self.rounds.winner,
            abandoned=self.abandoned,
            former=self.seats.former,
            out=self.seats.out,
        )

    def apply(self, entry: log.Entry) -> None:
        """Take the entry, or raise GameError and change nothing."""
        self._check_allowed(entry)
        self._number = self.revision + 1
        self.rounds.edition = max(self.edition, entry.edition)
        if self._carry_out(entry):
            self.current_since = self._number
        self.edition = self.rounds.edition
        self.revision = self._number

    def _check_allowed(self, entry: log.Entry) -> None:
        if self.abandoned or (self.over and not isinstance(entry, _ALSO_ONCE_WON)):
            raise GameError(say("This match is over. Start a new one."))
        if self.setup.mode is Mode.REAL and isinstance(entry, _DEALT_ONLY):
            raise GameError(say("This match is played with real cards."))
        if self.setup.mode is Mode.DEALT and isinstance(entry, _REAL_ONLY):
            raise GameError(say("That is only for a match with real cards."))

    def _carry_out(self, entry: log.Entry) -> bool:
        """True if it changes what others are deciding on, so that their requests go stale."""
        match entry:
            case log.Moved():
                move = parse_move(entry.move)
                if isinstance(move, Wins):
                    raise IllegalMoveError("A showdown is settled by the unit or by the table.")
                self._move(move)
                return not isinstance(move, CallUno | Catch)
            case log.Dealt():
                if self.round is not None and self.round.scores() is None:
                    raise GameError(say("This round is still being played."))
                self._deal()
            case log.Armed():
                self.seats.check_playing(entry.left, entry.right)
                if self.pending is not None:
                    raise GameError(say("A showdown is waiting already. Fight it or cancel it."))
                self.pending = Pending(seats={Side.LEFT: entry.left, Side.RIGHT: entry.right})
            case log.Disarmed():
                self._pending()
                self.pending = None
            case log.Asked():
                self.pending = replace(self._pending(), duel_id=entry.id)
            case log.Fought():
                return self._fought(entry)
            case log.Flagged():
                self._flag(entry)
            case log.Settled():
                self._settle(None, self._side_against(entry.winner))
                self.duels.stand_for(self._number, entry.stands_for)
            case log.Entered():
                credit = self._credit(entry.winner, entry.loser)
                self.duels.add(self._number, credit, None, Side.RIGHT)
                self.duels.stand_for(self._number, entry.stands_for)
            case log.Credited():
                self._rename_duel(entry)
            case log.Overruled():
                duel = self.duels.amend(self._number, entry.duel, entry.loser)
                if self._rematch_of(duel):
                    self.pending = None
            case log.Scored():
                self._score(entry)
            case log.Corrected():
                self._correct(entry)
            case log.Undone():
                self._undo(entry)
            case log.PlayerSet():
                self._set_player(entry.seat, entry.player)
            case log.PlayerAdded():
                self._add_player(entry.player)
            case log.SatOut():
                self._sit_out(entry.seat)
            case log.CameBack():
                self._come_back(entry.seat)
            case log.SeatNoted():
                self._note_seat(entry)
            case log.LauncherSet():
                self.launcher = entry.on
            case log.DealerSet():
                self.seats.check_playing(entry.seat)
                self._next_dealer = entry.seat
            case log.Abandoned():
                self.abandoned, self.pending = True, None
        return not isinstance(entry, _IN_PASSING)

    def _deal(self) -> None:
        self._dealt_by = dealer = self.seats.next_playing(self._next_dealer)
        count = len(self.rounds.standing) + 1
        self.round = Round.deal(
            self.setup.rules,
            players=len(self.seats.players),
            dealer=dealer,
            seed=f"{self._seed}/{count}",
            out=self.seats.out,
        )
        line = say("Round {round}: {name} deals.", round=count, name=self.seats.names[dealer])
        self._tell("dealt", dealer, line)
        self._follow(self.round)

    def _move(self, move: Move) -> None:
        assert self.round is not None
        self.round.apply(move)
        self._follow(self.round)

    def _follow(self, game: Round) -> None:
        names = self.seats.names
        for event in game.events:
            line = LogLine(self._number, event.kind.value, event.seat, event=event, names=names)
            self.log.append(line)
            if event.kind is EventKind.SHOWDOWN and event.other is not None:
                # Two players keep the same paddles whichever of them began it.
                left, right = sorted((event.seat, event.other))
                self.pending = Pending(
                    seats={Side.LEFT: left, Side.RIGHT: right}, cards=event.count
                )
            elif event.kind is EventKind.ROUND_WON and (scores := game.scores()):
                result = RoundResult(
                    entry=self._number,
                    winner=event.seat,
                    points=event.count,
                    scores=scores,
                    absent=game.view(None).out,
                )
                self._add_round(result)

    def _fought(self, entry: log.Fought) -> bool:
        report = entry.report
        if self.pending is None or not (entry.taken_up or report.id == self.pending.duel_id):
            known = entry.claimed
            credit = self._credit(known[Side.LEFT], known[Side.RIGHT]) if len(known) > 1 else None
            self.duels.add(self._number, credit, report, report.loser, claimed=known)
            return False
        if entry.taken_up and self.pending.duel_id is not None:
            self.overtaken.add(self.pending.duel_id)
        self._settle(report, report.loser)
        return report.loser is not None

    def _settle(self, report: Report | None, losing_side: Side | None) -> None:
        pending = self._pending()
        credit = self._credit(pending.seats[Side.LEFT], pending.seats[Side.RIGHT])
        duel = self.duels.add(self._number, credit, report, losing_side, pending.cards)
        self.log.append(
            LogLine(self._number, "duel", duel.winner, duel=duel, names=self.seats.names)
        )
        if duel.winner is None:
            self.pending = replace(pending, duel_id=None, last=report)
            return
        self.pending = None
        if self.round is not None:
            self._move(Wins(duel.winner))

    def _flag(self, entry: log.Flagged) -> None:
        duel = self.duels.flag(entry.duel, entry.flags, entry.notices)
        if rematch := self._rematch_of(duel):
            self.pending = replace(rematch, last=duel.report)
        self.log.append(LogLine(self._number, "doubt", None, duel=duel, names=self.seats.names))

    def _rename_duel(self, entry: log.Credited) -> None:
        duel = self.duels.amend(self._number, entry.duel, self._credit(entry.left, entry.right))
        if entry.rematch_follows:
            self._follow_names(duel)
        if entry.edition > 1 and self._awaits_rematch(duel):
            self.pending = Pending(seats=duel.seats, last=duel.report)

    def _awaits_rematch(self, duel: Duel) -> bool:
        """Whether it is a dead heat after which nothing has been played."""
        is_tie = duel.report is not None and duel.report.outcome is Outcome.TIE
        sheet = self.duels.standing, self.rounds.standing
        is_latest = duel.entry == max(next(reversed(lines), 0) for lines in sheet)
        are_here = not {*duel.seats.values()} & {*self.seats.out}
        is_free = self.pending is None and not self.over
        return is_tie and duel.losing_side is None and is_latest and are_here and is_free

    def _follow_names(self, duel: Duel) -> None:
        if rematch := self._rematch_of(duel):
            gone = not duel.seats or any(seat in self.seats.out for seat in duel.seats.values())
            self.pending = None if gone else replace(rematch, seats=duel.seats)

    def _rematch_of(self, duel: Duel) -> Pending | None:
        last = self.pending.last if self.pending else None
        return self.pending if last and duel.report and last.id == duel.report.id else None

    def _score(self, entry: log.Scored) -> None:
        result = self.rounds.typed(self._number, entry.winner, entry.points, self.seats.out)
        self.pending, self._dealt_by = None, self.dealer
        self._add_round(result)

    def _correct(self, entry: log.Corrected) -> None:
        if (before := self.rounds.standing.get(entry.round)) is None:
            raise _not_on_the_sheet()
        result = self.rounds.typed(entry.round, entry.winner, entry.points, before.absent)
        self.rounds.put(replace(result, amendment=self._number))
        self._tell_standing()

    def _add_round(self, result: RoundResult) -> None:
        self._next_dealer = self._dealt_by + 1
        self.rounds.put(result)
        self._tell_standing()

    def _tell_standing(self) -> None:
        if (winner := self.rounds.winner) is not None:
            self.pending = None
            line = say("{name} wins the match!", name=self.seats.names[winner])
            self._tell("match_won", winner, line)
        elif self.rounds.plays_on:
            line = say("The best score is shared, so another round is played.")
            self._tell("plays_on", None, line)

    def _undo(self, undone: log.Undone) -> None:
        entry = undone.entry
        if entry in self.rounds.standing:
            moves_the_deal = undone.edition == 1 or entry == max(self.rounds.standing)
            self.rounds.remove(entry)
            if moves_the_deal:
                self._next_dealer = self.seats.next_playing(self._next_dealer - 1, -1)
                self._dealt_by = self.seats.next_playing(self._next_dealer - 1, -1)
            if self.over:
                self.pending = None
        elif self.duels.is_amendment(entry):
            duel = self.duels.undo_amendment(entry)
            if undone.rematch_follows:
                self._follow_names(duel)
        elif entry in self.duels.standing:
            self.duels.remove(entry)
        else:
            raise _not_on_the_sheet()

    def _set_player(self, seat: int, player: Player) -> None:
        self.seats.check(seat)
        was_bot = self.seats.players[seat].bot
        self.seats.set(self._number, seat, player)
        if player.bot and not was_bot:
            self._tell("seat", seat, say("A bot plays for {name}.", name=player.name))
        elif was_bot and not player.bot:
            self._tell("seat", seat, say("{name} is back.", name=player.name))

    def _add_player(self, player: Player) -> None:
        self.seats.add(player)
        if self.round is not None:
            self.round.add_seat()
        self.rounds.follow_seats()
        self._tell_of_joining(len(self.seats.players) - 1)

    def _sit_out(self, seat: int) -> None:
        self.seats.check_may_leave(seat)
        if self.round is not None:
            self.round.withdraw(seat)
        self.seats.set_out(seat, True)
        self.rounds.follow_seats()
        self._tell("seat", seat, say("{name} sits out.", name=self.seats.names[seat]))
        if self.pending is not None and seat in self.pending.seats.values():
            self.pending = None
            self._tell("seat", seat, say("The showdown is called off."))
        if self.round is not None:
            self._follow(self.round)

    def _come_back(self, seat: int) -> None:
        self.seats.check(seat)
        self.seats.set_out(seat, False)
        self.rounds.follow_seats()
        if self.rounds.winner is None:
            self._tell_of_joining(seat)
        else:
            self._tell_standing()

    def _tell_of_joining(self, seat: int) -> None:
        line = say_n(
            "{name} joins the next deal, on {count} point.",
            "{name} joins the next deal, on {count} points.",
            self.rounds.scores[seat],
            name=self.seats.names[seat],
        )
        self._tell("seat", seat, line)

    def _note_seat(self, entry: log.SeatNoted) -> None:
        if entry.seat is None:
            self._tell("seat", None, say("A phone with no seat is now the host."))
            return
        self.seats.check(entry.seat)
        name = self.seats.names[entry.seat]
        lines = {
            "taken": say("A phone takes {name}'s seat.", name=name),
            "left": say("A phone gives up {name}'s seat.", name=name),
            "moved": say("{name}'s seat moves to another phone.", name=name),
            "host": say("{name} is now the host.", name=name),
        }
        self._tell("seat", entry.seat, lines[entry.change])

    def _pending(self) -> Pending:
        if self.pending is None:
            raise GameError(say("No showdown is waiting."))
        return self.pending

    def _side_against(self, seat: int) -> Side:
        for side, sitter in self._pending().seats.items():
            if sitter == seat:
                return side.other
        raise GameError(say("That player is not in this showdown."))

    def _credit(self, left: int, right: int) -> Credit:
        self.seats.check(left, right)
        seats = {Side.LEFT: left, Side.RIGHT: right}
        return Credit(seats, self.seats.head_starts_ms(seats))

    def _tell(self, kind: str, seat: int | None, message: Message) -> None:
        self.log.append(LogLine(self._number, kind, seat, message))


def _not_on_the_sheet() -> GameError:
    return GameError(say("That entry is not on the score sheet. It may be undone already."))
