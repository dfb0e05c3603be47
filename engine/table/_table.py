"""Takes requests from any seat. Each is checked, then saved, and only then shown to anyone."""

import random
import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Self

from engine.bots import reaction_us
from engine.rules import CallUno, Catch, GameError, Move
from engine.table import _entries as log
from engine.table._match import SHOWN, Match
from engine.table._model import Mode, Player, Setup, StaleError, Summary, TableView
from engine.table._store import Saved, Store, unreadable
from unit.protocol import DuelRequest, Report, Side, new_duel_id


class Table:
    """`revision` is that of the view which a request answers. A refusal changes nothing."""

    def __init__(self, store: Store, saved: Saved) -> None:
        self._store = store
        self._subscribers: list[Callable[[], None]] = []
        self._restore(saved)

    @classmethod
    def start(cls, store: Store, setup: Setup, seed: int | str | None = None) -> Self:
        seed = secrets.token_hex(16) if seed is None else str(seed)
        summary = _summarize(Match(setup, seed), 0, time.time())
        return cls(store, store.create(setup, seed, summary))

    @classmethod
    def resume(cls, store: Store, match_id: int) -> Self:
        return cls(store, store.load(match_id))

    @property
    def id(self) -> int:
        return self._saved.summary.id

    @property
    def revision(self) -> int:
        return self._match.revision

    def view(self, seat: int | None, duels: int = SHOWN) -> TableView:
        match = self._match
        began = self._saved.setup.players
        return TableView(
            id=self.id,
            revision=match.revision,
            mode=match.setup.mode,
            rules=match.setup.rules,
            players=match.setup.players,
            stand_ins=tuple(
                each
                for each, now in enumerate(match.setup.players)
                if now.bot and not began[each].bot
            ),
            launcher=match.setup.launcher,
            scores=match.scores,
            dealer=match.dealer,
            round_number=match.round_number,
            rounds=tuple(match.rounds.values()),
            duels=tuple(match.duels.standing.values())[-duels:],
            older_duels=max(0, len(match.duels.standing) - duels),
            showdown=match.pending,
            winner=match.winner,
            abandoned=match.abandoned,
            last_entry=match.last_entry,
            round=match.round.view(seat) if match.round else None,
            log=tuple(match.lines),
        )

    def subscribe(self, callback: Callable[[], None]) -> Callable[[], None]:
        """Call back after each change, until the returned function is called."""
        self._subscribers.append(callback)
        return lambda: self._subscribers.remove(callback)

    def move(self, revision: int, move: Move) -> None:
        # A call races the other players by nature, so the rules alone say whether it is in time.
        is_call = isinstance(move, CallUno | Catch)
        self._enter(log.Moved(str(move)), None if is_call else revision)

    def deal(self, revision: int) -> None:
        self._enter(log.Dealt(), revision)

    def settle(self, revision: int, winner: int) -> None:
        self._enter(log.Settled(winner), revision)

    def set_player(self, seat: int, player: Player) -> None:
        self._enter(log.PlayerSet(seat, player))

    def set_launcher(self, on: bool) -> None:
        self._enter(log.LauncherSet(on))

    def abandon(self) -> None:
        """Does nothing to a match that is over."""
        if not self._over:
            self._enter(log.Abandoned())

    def arm(self, revision: int, left: int, right: int) -> None:
        self._enter(log.Armed(left, right), revision)

    def disarm(self, revision: int) -> None:
        self._enter(log.Disarmed(), revision)

    def enter_duel(self, revision: int, winner: int, loser: int) -> None:
        self._enter(log.Entered(winner, loser), revision)

    def credit(self, revision: int, duel: int, left: int, right: int) -> None:
        self._enter(log.Credited(duel, left, right), revision)

    def overrule(self, revision: int, duel: int, cards: Mapping[Side, int]) -> None:
        """Whoever has more of the thrown cards on their side loses."""
        left, right = cards.get(Side.LEFT, 0), cards.get(Side.RIGHT, 0)
        if min(left, right) < 0:
            raise GameError("A count of cards cannot be below 0.")
        if left == right:
            raise GameError("Equal counts settle nothing. Fight the duel again.")
        self._enter(log.Overruled(duel, Side.LEFT if left > right else Side.RIGHT), revision)

    def score_round(self, revision: int, winner: int, points: int | Sequence[int]) -> None:
        """`points` is the total, or what is left in each seat's hand."""
        entry = log.Scored(winner, points if isinstance(points, int) else tuple(points))
        self._enter(entry, revision)

    def set_dealer(self, seat: int) -> None:
        self._enter(log.DealerSet(seat))

    def undo(self, revision: int, entry: int) -> None:
        self._enter(log.Undone(entry), revision)

    def duel_request(self) -> DuelRequest | None:
        """What to ask the unit for now. The same, also after a restart, until it is answered."""
        if self._match.pending and self._match.pending.duel_id is None:
            self._enter(log.Asked(new_duel_id()))
        pending, setup = self._match.pending, self._match.setup
        if pending is None or pending.duel_id is None:
            return None
        chance = random.Random(f"{self._saved.seed}/duel/{len(self._match.duels.standing)}")
        players = {side: setup.players[seat] for side, seat in pending.seats.items()}
        ghosts = {side: reaction_us(chance) for side, player in players.items() if player.bot}
        return DuelRequest(
            id=pending.duel_id,
            start=len(ghosts) == len(players),
            ghost_us=ghosts,
            handicap_us={
                side: player.handicap_ms * 1000
                for side, player in players.items()
                if player.handicap_ms and not player.bot
            },
            launch=setup.launcher,
        )

    def record(self, report: Report) -> None:
        """Take the unit's report, unless it comes twice or after the table's own settlement."""
        match = self._match
        asked_for = match.pending is not None and match.pending.duel_id == report.id
        free = report.free and match.setup.mode is Mode.REAL and not self._over
        if (asked_for or free) and not self.has_recorded(report.id):
            self._enter(log.Fought(report))

    def has_recorded(self, duel_id: str) -> bool:
        return duel_id in self._match.duels.ids

    def chance(self) -> random.Random:
        """Dice for the bots, which fall the same way whenever this point of the match is met."""
        return random.Random(f"{self._saved.seed}/bots/{self.revision}")

    @property
    def _over(self) -> bool:
        return self._match.winner is not None or self._match.abandoned

    def _enter(self, entry: log.Entry, revision: int | None = None) -> None:
        match, saved = self._match, self._saved
        if revision is not None and not match.current_since <= revision <= match.revision:
            raise StaleError
        duels_before = dict(match.duels.standing)
        match.apply(entry)
        summary = _summarize(match, self.id, saved.summary.started_at)
        try:
            self._store.append(saved, entry, summary, duels_before, match.duels.standing)
        except BaseException as error:
            self._restore(saved)
            if isinstance(error, StaleError):
                self._restore(self._store.load(self.id))
                self._notify()
            raise
        self._notify()

    def _restore(self, saved: Saved) -> None:
        try:
            self._match = Match(saved.setup, saved.seed, saved.entries)
        except GameError as error:
            raise unreadable(saved.summary.id, error) from None
        self._saved = saved

    def _notify(self) -> None:
        for callback in list(self._subscribers):
            callback()


def _summarize(match: Match, match_id: int, started_at: float) -> Summary:
    setup = match.setup
    return Summary(
        id=match_id,
        started_at=started_at,
        mode=setup.mode,
        origin=setup.origin,
        players=setup.players,
        rules=setup.rules,
        scores=match.scores,
        rounds=len(match.rounds),
        winner=match.winner,
        abandoned=match.abandoned,
    )
