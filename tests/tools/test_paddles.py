"""Run with -s to see the figures of the simulations."""

import asyncio
import json
import random
import statistics

import pytest

from tests.tools.makers import DEFAULTS, CarefulMaker, failures, loan_of, virtually
from tests.unit.process import cli
from unit import Side, UnitError
from unit.config.header import Layout
from unit.tools.loan import Loan
from unit.tools.maker import Check, Gaps
from unit.tools.miswired import Mistake, MiswiredUnit
from unit.tools.paddles import compare, is_enough, paddles

RUNS = 2000


def simulate(late_us, spread_us, fumbles=0.0):
    """How often left, right or neither is blamed. Each maker has a lean of their own."""
    chance = random.Random(0)
    results = []
    for _ in range(RUNS):
        lean_us, gaps_us = chance.gauss(0, 5000), [[], []]
        for side, sign in zip(gaps_us, (1, -1), strict=True):
            while not is_enough(side):
                spread = spread_us * (10 if chance.random() < fumbles else 1)
                side.append(round(chance.gauss(late_us + sign * lean_us, spread)))
        results.append(compare(gaps_us, tie_us=100))
    shares = {side: sum(each.later is side for each in results) / RUNS for side in (*Side, None)}
    presses = statistics.median(sum(map(len, each.gaps_us)) / 2 for each in results)
    print(f"\n{late_us=} {spread_us=} {fumbles=}: {shares}, {presses} presses a side")
    return shares


@pytest.mark.parametrize(
    ("late_us", "spread_us", "fumbles"), [(3000, 3000, 0), (3000, 3000, 0.03), (8000, 10_000, 0)]
)
def test_a_late_paddle_is_found_19_times_in_20(late_us, spread_us, fumbles):
    assert simulate(late_us, spread_us, fumbles)[Side.LEFT] >= 0.95


@pytest.mark.parametrize(("spread_us", "fumbles"), [(3000, 0), (3000, 0.03), (10_000, 0)])
def test_an_even_unit_is_blamed_once_in_20_at_most(spread_us, fumbles):
    assert simulate(0, spread_us, fumbles)[None] >= 0.95


def measure(unit):
    maker = CarefulMaker(unit)
    evenness = virtually(paddles(Loan(Layout(DEFAULTS, "mock"), unit), maker, maker.show))
    return evenness, maker.shown


@pytest.mark.parametrize("side", Side)
def test_it_names_the_screw_and_drives_no_pin(side):
    unit = MiswiredUnit(DEFAULTS, [Mistake.LATE_PADDLE], f"{side}_paddle")
    evenness, shown = measure(unit)

    assert evenness.later is side
    assert evenness.by_us == pytest.approx(15_000, abs=evenness.within_us)
    assert f"{side} paddle's trip screw clockwise by about 3/4 of a turn" in shown[-1].fix
    assert [each for each in shown if isinstance(each, Gaps)][-1].gaps_us == evenness.gaps_us
    assert not unit.outputs


def test_the_makers_lean_is_not_taken_for_a_late_paddle():
    evenness, shown = measure(MiswiredUnit(DEFAULTS))

    assert statistics.mean(evenness.gaps_us[0]) > evenness.within_us
    assert (evenness.later, shown[-1].status) == (None, "ok")


def test_bounce_that_the_referee_does_not_cover_is_named():
    _, shown = measure(MiswiredUnit(DEFAULTS, [Mistake.LONG_BOUNCE]))
    checks = [each for each in shown if isinstance(each, Check)]

    assert ("left paddle", "long_bounce") in failures(checks)


def test_on_a_real_unit_only_presses_of_both_count():
    unit = MiswiredUnit(DEFAULTS)

    async def run():
        tool = asyncio.create_task(paddles(loan_of(unit), None, [].append))
        while not (await asyncio.wait([tool], timeout=0.5))[0]:
            await unit.hit("right_paddle", times=1)
            now_us = unit.now_us()
            unit.press(DEFAULTS.pins.left_paddle, now_us + 1000)
            unit.press(DEFAULTS.pins.right_paddle, now_us + 5000)
        return tool.result()

    evenness = virtually(run())

    assert (evenness.later, evenness.gaps_us) == (Side.RIGHT, [[-4000] * 10] * 2)


def test_with_a_dead_paddle_it_gives_up_and_says_so():
    with pytest.raises(UnitError, match="run the self-test"):
        measure(MiswiredUnit(DEFAULTS, [Mistake.DEAD_SWITCH]))


def test_the_command_needs_no_input_on_the_simulated_unit_and_the_report_keeps_it(tmp_path):
    command = ["paddles", "--backend", "mock", "--json", "--miswire", "late-paddle"]
    result = cli(*command)
    cli("report", str(tmp_path / "report.txt"))

    found = json.loads(result.stdout)
    assert (result.exit_code, found["later"]) == (1, "left")
    section = (tmp_path / "report.txt").read_text().partition("==== last paddles-simulated\n")[2]
    kept = json.loads(section.splitlines()[0])
    assert kept["found"]["evenness"] == found
    assert len(kept["edges"]) >= 8 * sum(map(len, found["gaps_us"]))
