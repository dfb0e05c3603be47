"""Each person's record, worked out afresh from the saved matches, so that an undo counts."""

import statistics
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from engine.table import MAX_HANDICAP_MS, Store, Summary
from unit import Outcome, Side

# Nobody reacts this fast: the press was a lucky guess.
GUESS_US = 100_000
CHARTED = 30
MATCHES_LISTED = 20
# A handicap follows a person's latest reactions, since children get quicker.
FORM, ENOUGH_FOR_HANDICAP = 30, 5
_HANDICAP_STEP_MS = 10


class Attempt(Struct, frozen=True):
    """One person's part in one duel."""

    name: str
    opponent: str
    side: Side
    result: Literal["won", "lost", "undecided"]
    false_start: bool
    by_hand: bool
    # As measured, with no handicap taken off.
    reaction_us: int | None


class Record(Struct, frozen=True):
    name: str
    matches: int
    wins: int
    duels: int
    duels_won: int
    false_starts: int
    best_ms: float | None
    median_ms: float | None
    suggested_handicap_ms: int | None
    # Oldest first.
    recent_ms: tuple[float, ...]


class Match(Struct, frozen=True):
    id: int
    started_at: float
    mode: str
    state: Literal["finished", "unfinished", "ended early"]
    winner: str | None
    scores: dict[str, int]


class History(Struct, frozen=True):
    players: tuple[Record, ...]
    # The latest, newest first.
    matches: tuple[Match, ...]
    match_count: int
    # What could not be read.
    warnings: tuple[str, ...] = ()


@dataclass(eq=False)
class _Tally:
    name: str
    matches: int = 0
    wins: int = 0
    duels: int = 0
    duels_won: int = 0
    false_starts: int = 0
    newest_first_us: list[int] = field(default_factory=list)
    company: set["_Tally"] = field(default_factory=set)

    def add(self, attempt: Attempt) -> None:
        self.duels += attempt.result != "undecided"
        self.duels_won += attempt.result == "won"
        self.false_starts += attempt.false_start
        if attempt.reaction_us is not None and attempt.reaction_us >= GUESS_US:
            self.newest_first_us.append(attempt.reaction_us)

    def form_us(self) -> float | None:
        latest = self.newest_first_us[:FORM]
        return statistics.median(latest) if len(latest) >= ENOUGH_FOR_HANDICAP else None


def read_history(state_dir: Path) -> History:
    with Store(state_dir, read_only=True) as store:
        history = history_of(store.summaries())
        return replace(history, warnings=tuple(store.warnings))


def history_of(newest_first: Iterable[Summary]) -> History:
    tallies: dict[str, _Tally] = {}
    listed: list[Match] = []
    count = 0

    def tally(name: str) -> _Tally:
        person = unicodedata.normalize("NFC", name).casefold()
        return tallies.get(person) or tallies.setdefault(person, _Tally(name))

    for count, summary in enumerate(newest_first, 1):
        if count <= MATCHES_LISTED:
            listed.append(_match(summary))
        people = {
            seat: tally(player.name)
            for seat, player in enumerate(summary.players)
            if not player.bot
        }
        for seat, person in people.items():
            person.matches += summary.winner is not None
            person.wins += summary.winner == seat
            person.company.update(people.values())
        for attempt in reversed(list(attempts(summary))):
            tally(attempt.name).add(attempt)

    records = sorted(map(_record, tallies.values()), key=lambda r: (-r.wins, -r.duels_won, r.name))
    return History(tuple(records), tuple(listed), count)


def attempts(summary: Summary) -> Iterator[Attempt]:
    """In the order fought. Bots, void duels and duels credited to nobody are left out."""
    for duel in summary.duels:
        report = duel.report
        if report and report.outcome is Outcome.VOID and duel.winner is None:
            continue
        for side, seat in duel.seats.items():
            # A seat can pass between a person and a bot, so the unit's word comes first.
            if side in report.ghosts if report else summary.players[seat].bot:
                continue
            yield Attempt(
                name=summary.players[seat].name,
                opponent=summary.players[duel.seats[side.other]].name,
                side=side,
                result="undecided"
                if duel.winner is None
                else "won"
                if duel.winner == seat
                else "lost",
                false_start=bool(
                    report and report.outcome is Outcome.FALSE_START and report.loser is side
                ),
                by_hand=duel.by_hand,
                reaction_us=report.reaction_us[side] if report else None,
            )


def _record(tally: _Tally) -> Record:
    times = tally.newest_first_us
    return Record(
        name=tally.name,
        matches=tally.matches,
        wins=tally.wins,
        duels=tally.duels,
        duels_won=tally.duels_won,
        false_starts=tally.false_starts,
        best_ms=_ms(min(times)) if times else None,
        median_ms=_ms(statistics.median(times)) if times else None,
        suggested_handicap_ms=_suggested_handicap_ms(tally),
        recent_ms=tuple(map(_ms, reversed(times[:CHARTED]))),
    )


def _suggested_handicap_ms(tally: _Tally) -> int | None:
    """The gap to the quickest person they play with: one mark for all, so any two are even."""
    own = tally.form_us()
    others = [form for each in tally.company - {tally} if (form := each.form_us()) is not None]
    if own is None or not others:
        return None
    steps = round(max(0, own - min(others)) / 1000 / _HANDICAP_STEP_MS)
    return min(steps * _HANDICAP_STEP_MS, MAX_HANDICAP_MS)


def _match(summary: Summary) -> Match:
    names = [player.name for player in summary.players]
    unfinished: Literal["unfinished", "ended early"] = (
        "ended early" if summary.abandoned else "unfinished"
    )
    return Match(
        id=summary.id,
        started_at=summary.started_at,
        mode=summary.mode.value,
        state=unfinished if summary.winner is None else "finished",
        winner=None if summary.winner is None else names[summary.winner],
        scores=dict(zip(names, summary.scores, strict=True)),
    )


def _ms(microseconds: float) -> float:
    return round(microseconds / 1000, 1)
