"""Takes entries from any seat. Each is checked, then saved, and only then shown to anyone.

Stored entries pass none of the checks here, so these may grow stricter with each release.
"""

import hashlib
import random
import secrets
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple, Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from engine.bots import reaction_us
from engine.messages import say
from engine.rules import CallUno, Catch, GameError, RoundView, parse_move
from engine.table import entries as log
from engine.table._database import Saved, unreadable
from engine.table._match import Match
from engine.table._model import (
    SHOWN,
    Duel,
    Mode,
    Setup,
    StaleError,
    StoreError,
    Summary,
    TableView,
    check_can_hold_cards,
    check_new_name,
)
from engine.table._store import Store
from unit import DuelRequest, Outcome, Report, Side, new_duel_id

# By the names that the page's socket has for them.
ENTRY_COMMANDS: Mapping[str, type[log.Entry]] = {
    "deal": log.Dealt,
    "settle": log.Settled,
    "arm": log.Armed,
    "disarm": log.Disarmed,
    "enterduel": log.Entered,
    "credit": log.Credited,
    "overrule": log.Overruled,
    "scoreround": log.Scored,
    "correctround": log.Corrected,
    "undo": log.Undone,
    "editplayer": log.PlayerSet,
    "addplayer": log.PlayerAdded,
    "sitout": log.SatOut,
    "setdealer": log.DealerSet,
    "end": log.Abandoned,
}
# These are as right whatever else has happened since the person looked.
_TIMELESS = (log.PlayerSet, log.PlayerAdded, log.SatOut, log.CameBack, log.DealerSet, log.Abandoned)
_REVISED = (log.Corrected, log.Undone, log.Credited, log.CameBack)


class _Views(NamedTuple):
    """The match as last saved. It is replaced whole, so any thread may read it at any time."""

    view: TableView
    hands: tuple[RoundView, ...]
    duels: tuple[Duel, ...]
    request: DuelRequest | None


class Table:
    """One saved match, open for play.

    `revision` is that of the view which a request answers. A refusal changes nothing. Every
    change waits for the disk, so code on an event loop makes it through `call`.
    """

    def __init__(self, store: Store, saved: Saved) -> None:
        self.store = store
        # Makes a change on the store's thread: `await table.call(table.enter, entry)`.
        self.call = store.call
        self.origin = saved.setup.origin
        # Names this match and no other, as its id does not once a backup has been restored.
        self.key = hashlib.sha256(f"{saved.summary.id}/{saved.seed}".encode()).hexdigest()[:16]
        # Called after each change, on the thread that made it.
        self.on_change: Callable[[], object] = lambda: None
        self._restore(saved)
        # It was saved with the launcher off, and the unit may not have been told.
        self.owes_off = not self._match.launcher

    @classmethod
    def start(
        cls,
        store: Store,
        setup: Setup,
        seed: int | str | None = None,
        notes: Mapping[str, str] | None = None,
    ) -> Self:
        check_names(setup)
        seed = secrets.token_hex(16) if seed is None else str(seed)
        summary = Match(setup, seed).summary(0, time.time())
        return cls(store, store.create(setup, seed, summary, notes or {}))

    @classmethod
    def resume(cls, store: Store, match_id: int) -> Self:
        return cls(store, store.load(match_id))

    @property
    def id(self) -> int:
        return self._saved.summary.id

    @property
    def revision(self) -> int:
        return self._shown.view.revision

    @property
    def over(self) -> bool:
        view = self._shown.view
        return view.winner is not None or view.abandoned

    @property
    def summary(self) -> Summary:
        return replace(self._saved.summary, duels=self._shown.duels)

    @property
    def asked(self) -> DuelRequest | None:
        """What `duel_request` gives, if it has stored the attempt's id already."""
        return self._shown.request

    def view(self, seat: int | None, duels: int = SHOWN) -> TableView:
        shown = self._shown
        view = shown.view
        if seat is not None and shown.hands:
            if not 0 <= seat < len(shown.hands):
                raise GameError(say("There is no seat {seat} at this table.", seat=seat))
            view = replace(view, round=shown.hands[seat])
        if duels != SHOWN:
            older = max(0, len(shown.duels) - duels)
            view = replace(view, duels=shown.duels[-duels:], older_duels=older)
        return view

    def enter(self, entry: log.Entry, revision: int | None = None) -> None:
        """Add the entry to the match. With no `revision`, it is never stale."""
        with self.store.lock:
            if revision is not None and _is_stale(self._match, entry, revision):
                raise StaleError
            if new := _admitted(self._match, entry):
                self._enter(new)

    def duel_request(self) -> DuelRequest | None:
        """What to ask the unit for now. The same, also after a restart, until it is answered."""
        with self.store.lock:
            if self._match.pending and self._match.pending.duel_id is None:
                self._enter(log.Asked(new_duel_id()))
            return self.asked

    def record(self, report: Report) -> None:
        """Take the unit's report, unless it comes twice or after the table's own settlement."""
        with self.store.lock:
            match, asked = self._match, self.asked
            unasked = report.free or (
                report.id in match.overtaken and report.outcome is not Outcome.VOID
            )
            if self.has_recorded(report.id):
                self.take_flags(report)
            elif asked is not None and asked.id == report.id:
                # A duel that was called off because a bot took or left a paddle is not listed.
                recast = report.outcome is Outcome.VOID and {*report.ghosts} != {*asked.ghost_us}
                self._enter(log.Asked(new_duel_id()) if recast else log.Fought(report))
            elif unasked and match.setup.mode is Mode.REAL and not match.over:
                # It counts for a waiting showdown only if it cannot be older than that showdown.
                rematch = match.pending is not None and match.pending.last is not None
                taken_up = asked is not None or rematch
                claimed = {} if taken_up else match.seats.known_by(report.handicap_us)
                self._enter(log.Fought(report, taken_up, claimed))

    def take_flags(self, report: Report) -> None:
        """Add any flags that the unit has put on a recorded duel since."""
        with self.store.lock:
            duel = self._match.duels.reported(report.id)
            if duel is None or duel.report is None or self._match.abandoned:
                return
            if flags := tuple(flag for flag in report.flags if flag not in duel.report.flags):
                notices = tuple(each for each in report.notices if each.text in flags)
                self._enter(log.Flagged(duel.entry, flags, notices))

    def has_recorded(self, duel_id: str) -> bool:
        with self.store.lock:
            return self._match.duels.knows(duel_id)

    def chance(self) -> random.Random:
        """Dice for the bots, which fall the same way whenever this point of the match is met."""
        return random.Random(f"{self._saved.seed}/bots/{self.revision}")

    def _enter(self, entry: log.Entry) -> None:
        """The caller holds the store's lock."""
        match, saved = self._match, self._saved
        match.apply(entry)
        summary = match.summary(self.id, saved.summary.started_at)
        changed_duels = match.duels.take_changes()
        try:
            self.store.append(saved, entry, summary, changed_duels)
        except BaseException as error:
            self._restore(saved)
            if isinstance(error, StaleError):
                self._restore(self.store.load(self.id))
                self.on_change()
            raise
        self._show(match, None if changed_duels else self._shown.duels)
        self.on_change()

    def _restore(self, saved: Saved) -> None:
        try:
            self._match = Match(saved.setup, saved.seed, saved.entries)
        except GameError as error:
            raise StoreError(unreadable(saved.summary.id, str(error))) from None
        self._saved = saved
        self._match.duels.take_changes()
        self._show(self._match, None)

    def _show(self, match: Match, same_duels: tuple[Duel, ...] | None) -> None:
        duels = tuple(match.duels.standing.values()) if same_duels is None else same_duels
        seats, rounds, game = match.seats, match.rounds, match.round
        view = TableView(
            id=self.id,
            revision=match.revision,
            mode=match.setup.mode,
            rules=match.setup.rules,
            players=seats.players,
            stand_ins=seats.stand_ins,
            scores=rounds.scores,
            dealer=match.dealer,
            round_number=match.round_number,
            rounds=tuple(rounds.standing.values()),
            duels=duels[-SHOWN:],
            older_duels=max(0, len(duels) - SHOWN),
            showdown=match.pending,
            winner=rounds.winner,
            abandoned=match.abandoned,
            last_entry=match.last_entry,
            round=game.view(None) if game else None,
            log=tuple(match.log),
            out=seats.out,
            plays_on=rounds.plays_on,
        )
        hands = tuple(map(game.view, range(len(seats.players)))) if game else ()
        self._shown = _Views(view, hands, duels, self._request(match))

    def _request(self, match: Match) -> DuelRequest | None:
        pending, seats = match.pending, match.seats
        if pending is None or pending.duel_id is None:
            return None
        chance = random.Random(f"{self._saved.seed}/duel/{len(match.duels.standing)}")
        bots = [side for side, seat in pending.seats.items() if seats.players[seat].bot]
        head_starts_ms = seats.head_starts_ms(pending.seats)
        return DuelRequest(
            id=pending.duel_id,
            start=len(bots) == len(Side),
            ghost_us={side: reaction_us(chance) for side in bots},
            handicap_us={side: ms * 1000 for side, ms in head_starts_ms.items()},
        )


class _CardCounts(Struct):
    left_cards: int
    right_cards: int

    @property
    def loser(self) -> Side:
        """Whoever has more of the thrown cards on their side."""
        if min(self.left_cards, self.right_cards) < 0:
            raise GameError("A count of cards cannot be below 0.")
        if self.left_cards == self.right_cards:
            raise GameError(say("Equal counts settle nothing. Fight the duel again."))
        return Side.LEFT if self.left_cards > self.right_cards else Side.RIGHT


def read_entry(command: Mapping[str, object], view: TableView) -> log.Entry:
    """The entry that one of the `ENTRY_COMMANDS` stands for. Raises `ValidationError`."""
    kind = ENTRY_COMMANDS[str(command["do"])]
    line = command.get("entry")
    fields = {**command, "duel": line, "round": line, "player": command, "edition": 1}
    if kind is log.Overruled:
        fields["loser"] = msgspec.convert(command, _CardCounts).loser
    elif kind is log.SatOut and not msgspec.convert(command.get("out"), bool):
        kind = log.CameBack
    elif kind is log.PlayerSet:
        bots = [seat for seat, player in enumerate(view.players) if player.bot]
        fields["player"] = {**command, "bot": command.get("seat") in bots}
    return msgspec.convert(fields, kind)


def _is_stale(match: Match, entry: log.Entry, revision: int) -> bool:
    """Whether the entry answers a state that has passed since that revision."""
    if _changed_at(match, entry) > revision:
        return True
    if match.current_since <= revision <= match.revision or isinstance(entry, _TIMELESS):
        return False
    # A call races the other players by nature, so the rules alone say whether it is in time.
    return not (
        isinstance(entry, log.Moved) and isinstance(parse_move(entry.move), CallUno | Catch)
    )


def _changed_at(match: Match, entry: log.Entry) -> int:
    """When the seat or the round that the entry is about was last changed."""
    match entry:
        case log.PlayerSet(seat=seat):
            return match.seats.changed_at.get(seat, 0)
        case log.Corrected(round=line) | log.Undone(entry=line) if line in match.rounds.standing:
            return match.rounds.standing[line].amendment or 0
    return 0


def _admitted(match: Match, entry: log.Entry) -> log.Entry | None:
    """The entry as it is to be stored, or None if what it asks for is so already."""
    seats = match.seats
    match entry:
        case log.PlayerSet(seat=seat, player=player):
            seats.check(seat)
            check_can_hold_cards(player, match.setup.mode)
            if player.name != seats.names[seat]:
                check_new_name(player.name, seats.names[:seat] + seats.names[seat + 1 :])
        case log.PlayerAdded(player=player):
            check_can_hold_cards(player, match.setup.mode)
            check_new_name(player.name, seats.names)
        case log.SatOut(seat=seat) | log.CameBack(seat=seat):
            seats.check(seat)
            if (seat in seats.out) == isinstance(entry, log.SatOut):
                return None
        case log.SeatNoted() if match.abandoned:
            return None
        case log.Abandoned() if match.over:
            return None
        case log.Credited() | log.Undone():
            entry = replace(entry, rematch_follows=True)
    is_revised = isinstance(entry, _REVISED) and match.setup.mode is Mode.REAL
    return replace(entry, edition=2) if is_revised else entry


def check_names(setup: Setup) -> None:
    names = [player.name for player in setup.players]
    for seat, name in enumerate(names):
        check_new_name(name, names[:seat])
