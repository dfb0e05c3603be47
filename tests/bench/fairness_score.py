"""The presses that every contender is given, and how its answers are scored."""

import math
from collections.abc import Iterator, Sequence
from random import Random
from typing import Literal, NamedTuple

Named = Literal["left", "right", "tie", "void"]


class Presses(NamedTuple):
    """When each paddle closes, after go."""

    left_us: float
    right_us: float
    # For a rig that cannot close both at one instant: which to close first when the gap is 0.
    left_leads: bool


class Duel(NamedTuple):
    # As the presses were really made, not as they were planned. Negative: right was first.
    left_lead_us: float
    # "void" is any other end: a fault, a false start, no press.
    named: Named

    @property
    def wrong(self) -> bool:
        truth = "left" if self.left_lead_us > 0 else "right" if self.left_lead_us < 0 else "tie"
        return self.named in ("left", "right") and self.named != truth


class Row(NamedTuple):
    contender: str
    load: Literal["idle", "busy"]
    # None for a recipe that cannot call a tie.
    tie_us: int | None
    duels: Sequence[Duel]

    @property
    def wrong(self) -> list[Duel]:
        return [duel for duel in self.duels if duel.wrong]

    @property
    def undecided(self) -> list[Duel]:
        """Gaps of over twice the tie window that were given to nobody."""
        least_us = 2 * (self.tie_us or 0)
        return [
            duel
            for duel in self.duels
            if duel.named in ("tie", "void") and abs(duel.left_lead_us) > least_us
        ]

    def count(self, named: Named) -> int:
        return sum(duel.named == named for duel in self.duels)


def schedule(duels: int, seed: int = 0) -> Iterator[Presses]:
    """Each side leads in turn. One gap in ten is 0, and the rest spread from 2 µs to 50 ms, as
    many in each decade. The first press comes at any phase of a 10 ms nap."""
    random = Random(seed)
    for number in range(duels):
        first_us = random.uniform(5_000, 15_000)
        gap_us = math.exp(random.uniform(math.log(2), math.log(50_000)))
        second_us = first_us + (0 if number % 20 < 2 else gap_us)
        if number % 2:
            yield Presses(second_us, first_us, left_leads=False)
        else:
            yield Presses(first_us, second_us, left_leads=True)


def named_by(report) -> Named:
    """The answer in one of the unit's verdicts or reports."""
    if report.outcome == "win":
        return report.winner.value
    return "tie" if report.outcome == "tie" else "void"


def table(rows: Sequence[Row]) -> str:
    lines = [
        "| Contender | Load | Tie window | Duels | Wrong winner | Widest gap given wrongly "
        "| Ties | Void | Undecided over twice the window |",
        "|---|---|--:|--:|--:|--:|--:|--:|--:|",
    ]
    for row in rows:
        widest_us = max((abs(duel.left_lead_us) for duel in row.wrong), default=None)
        cells = [row.contender, row.load, _us(row.tie_us), len(row.duels), len(row.wrong)]
        cells += [_us(widest_us), row.count("tie"), row.count("void"), len(row.undecided)]
        lines.append("| " + " | ".join(map(str, cells)) + " |")
    return "\n".join(lines)


def _us(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f} µs"
