"""Whether one paddle's mechanism closes later than the other's.

The maker presses both at once, from each side of the table in turn, so that their own lean cancels.
"""

import asyncio
import math
import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from hw import Edge
from unit.config.model import PADDLES, label
from unit.protocol import Side, UnitError
from unit.referee import Settings, Trace, first_press_us
from unit.tools.diagnoses import Diagnoses, Recording, measure_bounce
from unit.tools.loan import Bench, Loan
from unit.tools.maker import ENTER, Check, Gaps, Maker, Question, Show, Topic, duration, passed
from unit.tools.miswired import with_simulated_hands

LEAST_PRESSES, MOST_PRESSES = 10, 30
# A side of the table is done when the standard error of its mean is down to this.
_PRECISE_US = 900
# Further apart than this, two presses were not meant as one.
_TOGETHER_US = 100_000
_PATIENCE_S = 60
_WALK_S = 8
# Derived from the printed paddle's leaf and its M3 screw, at the speed of a stick.
_US_PER_TURN = 4000
_MOST_TURN = 0.75

_HOW = (
    "Lay one stick across both pads, just behind the fan, with a hand over each pad. Press it down "
    "briskly and let it up, about once a second, until told to stop. With no stick, use two hands."
)
_WALK = "Stop. Go to the other side of the table, and press in the same way from there."
_SLAP = Question(
    Topic.SLAP,
    "Stop. Put the stick away, and slap each paddle three times, as hard as in a game.",
    {ENTER: "done"},
)


class Evenness(Struct, frozen=True, kw_only=True):
    """The paddles differ by `by_us`, give or take `within_us`, with 95% confidence."""

    # None: no difference is shown.
    later: Side | None
    by_us: int
    within_us: int
    # Left's time minus right's at each press, from each side of the table.
    gaps_us: list[list[int]]


class _Mean(NamedTuple):
    us: float
    error_us: float
    freedom: int


def _trimmed_mean(gaps_us: Sequence[int]) -> _Mean:
    """Without the tenth at each end, so that one fumble decides nothing. The error is Yuen's."""
    cut, ordered = len(gaps_us) // 10, sorted(gaps_us)
    kept = ordered[cut : len(ordered) - cut]
    winsorized = [kept[0]] * cut + kept + [kept[-1]] * cut
    middle_us = statistics.fmean(winsorized)
    squares = sum((us - middle_us) ** 2 for us in winsorized)
    freedom = len(kept) - 1
    return _Mean(statistics.fmean(kept), math.sqrt(squares / (len(kept) * freedom)), freedom)


def is_enough(gaps_us: Sequence[int]) -> bool:
    """It looks at the spread and never at the mean, so stopping favours neither answer."""
    if len(gaps_us) < LEAST_PRESSES:
        return False
    return len(gaps_us) >= MOST_PRESSES or _trimmed_mean(gaps_us).error_us <= _PRECISE_US


def compare(gaps_us: list[list[int]], tie_us: int) -> Evenness:
    """The interval is never narrower than the tie window, within which stamps prove nothing."""
    near, far = map(_trimmed_mean, gaps_us)
    gap_us = round((near.us + far.us) / 2)
    # The smaller side's degrees of freedom, which errs toward a wider interval.
    reach = _student_95(min(near.freedom, far.freedom))
    within_us = math.ceil(reach * math.hypot(near.error_us, far.error_us) / 2) + tie_us
    later = None if abs(gap_us) <= within_us else Side.LEFT if gap_us > 0 else Side.RIGHT
    return Evenness(later=later, by_us=abs(gap_us), within_us=within_us, gaps_us=gaps_us)


def _student_95(freedom: int) -> float:
    """By Fisher's expansion, which is within 0.01 from 7 degrees of freedom up."""
    z = statistics.NormalDist().inv_cdf(0.975)
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


async def paddles(loan: Loan, maker: Maker | None, show: Show) -> Evenness:
    """With no maker it asks nothing, and allows a few seconds for the walk round the table."""
    layout = loan.layout
    person = maker and with_simulated_hands(loan.simulated, maker)
    bench = loan.switches_bench()
    gaps_us: list[list[int]] = []
    async with bench.opened():
        settings = layout.config.referee.settings(bench.backend.timing.tie_us)
        for text in (_HOW, _WALK):
            if person is not None:
                await person.ask(Question(Topic.READY, text, {ENTER: "begin"}))
            else:
                show(text)
                await asyncio.sleep(_WALK_S if gaps_us and not loan.simulated else 0)
            gaps_us.append([])
            await _gather(loan, bench, settings, gaps_us, show)
        if person is not None:
            await person.ask(_SLAP)
            await bench.take_edges()
    if bench.lost is not None:
        raise UnitError(f"Edges were lost ({bench.lost}). Reseat the paddles' leads, and retry.")
    evenness = compare(gaps_us, settings.tie_us)
    checks = [*_check_bounces(loan, bench, settings), _check_evenness(evenness, loan)]
    for check in checks:
        show(check)
    loan.keep("paddles", {"evenness": evenness, "checks": checks}, bench, show)
    if maker is not None:
        cures = {key: value for check in checks for key, value in check.settings.items()}
        await loan.offer(maker, show, "This covers the bounce:", cures)
    return evenness


async def _gather(
    loan: Loan, bench: Bench, settings: Settings, gaps_us: list[list[int]], show: Show
) -> None:
    """Add to the last list of gaps until it is enough."""
    loop = asyncio.get_running_loop()
    pins = {side: loan.layout.pins[part] for side, part in zip(Side, PADDLES, strict=True)}
    await bench.take_edges()
    show(Gaps([list(each) for each in gaps_us]))
    pending: list[Edge] = []
    last_press_at = loop.time()
    while not is_enough(gaps_us[-1]):
        if loop.time() - last_press_at > _PATIENCE_S:
            raise UnitError(
                "For a minute, no press closed and then opened both paddles. If you did press "
                "them, run the self-test."
            )
        if loan.simulated and not pending:
            loan.simulated.press_both(from_far_side=len(gaps_us) > 1)
        taken = await bench.take_edges()
        fresh = [edge for pin in pins.values() for edge in taken[pin]]
        pending += fresh
        # A press is over once both paddles have stayed open from one look to the next.
        if pending and not fresh and not any(map(bench.level, pins.values())):
            if (gap_us := _gap_us(pending, pins, settings)) is not None:
                gaps_us[-1].append(gap_us)
                show(Gaps([list(each) for each in gaps_us]))
                last_press_at = loop.time()
            pending = []


def _gap_us(press: Sequence[Edge], pins: dict[Side, int], settings: Settings) -> int | None:
    """Left's time minus right's, as the referee would take them. None unless both were pressed."""
    edges = {side: [(e.at_us, e.level) for e in press if e.pin == pins[side]] for side in Side}
    start_us = min(edge.at_us for edge in press) - 1
    trace = Trace(settings=settings, countdown_us=start_us, go_us=start_us, paddles=edges)
    left_us, right_us = (first_press_us(trace, side) for side in Side)
    if left_us is None or right_us is None or abs(left_us - right_us) > _TOGETHER_US:
        return None
    return left_us - right_us


def _check_bounces(loan: Loan, bench: Bench, settings: Settings) -> Iterator[Check]:
    diagnoses = Diagnoses(loan.layout)
    for part in PADDLES:
        edges = [edge for edge in bench.history if edge.pin == loan.layout.pins[part]]
        edges.sort(key=lambda edge: edge.at_us)
        bounce = measure_bounce(Recording(False, edges), settings)
        if bounce.too_long:
            yield diagnoses.long_bounce(part, bounce)
        else:
            detail = f"It bounces for up to {duration(bounce.span_us)}, which the referee covers."
            yield passed(label(part), detail)


def _check_evenness(evenness: Evenness, loan: Loan) -> Check:
    late, by_us = evenness.later, evenness.by_us
    figure = f"{by_us / 1000:.1f} ms, give or take {evenness.within_us / 1000:.1f} ms (95%)"
    if late is None:
        least = f"{evenness.within_us / 1000:.1f} ms"
        detail = f"No difference is shown: it measures {figure}. It could have seen {least}."
        return passed("paddles", detail)
    # Half on each screw, so that neither paddle becomes much lighter than the other.
    turns = by_us / 2 / _US_PER_TURN
    eighths = max(1, round(min(turns, _MOST_TURN) * 8))
    shared = math.gcd(eighths, 8)
    fix = (
        f"Turn the {late} paddle's trip screw clockwise by about {eighths // shared}/{8 // shared} "
        f"of a turn, and the {late.other} one anticlockwise by as much. Then measure again."
    )
    if turns > _MOST_TURN:
        fix += " That is all that the screws can give: for the rest, see docs/build.md#the-paddles."
    if loan.layout.config.body == "tray":
        fix = f"Raise the {late} paddle's switch by about {by_us / 8000:.1f} mm, and measure again."
    return Check("paddles", "fail", f"The {late} paddle is later, by {figure}.", fix, "uneven")
