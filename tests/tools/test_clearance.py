"""The servo waits for a maker who is beside the unit, and asks before it passes a switch."""

import asyncio
import contextlib
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tools.makers import (
    DEFAULTS,
    CarefulMaker,
    failures,
    loan_of,
    pulses,
    selftest,
    virtually,
)
from unit import Side
from unit.tools.calibrate import POSITIONS, Calibration
from unit.tools.loan import WINDOW_S, NotClearedError
from unit.tools.maker import Topic
from unit.tools.miswired import Mistake, MiswiredUnit
from unit.tools.run import TOOLS


class RemoteMaker(CarefulMaker):
    """Presses the timer button when asked to, if it is in the room."""

    def __init__(self, unit, in_the_room=True, overrules="n"):
        super().__init__(unit)
        self.in_the_room = in_the_room
        self.overrules = overrules
        self.presses_us = []
        self.switch_questions = []

    async def ask(self, question):
        if question.topic is Topic.LAUNCHER_OFF:
            self.switch_questions.append(question.text)
            return self.overrules
        if question.topic is not Topic.SHOW_PRESENCE:
            return await super().ask(question)
        if self.in_the_room:
            self.presses_us.append(self.unit.now_us())
            await self.unit.hit("timer_button", times=1)
        return await asyncio.Future()


def widths(unit):
    return {pulse.high_us for pulse in pulses(unit) if pulse.on}


def test_a_phone_beside_the_unit_tests_the_servo_after_one_press():
    unit = MiswiredUnit(DEFAULTS)
    maker = RemoteMaker(unit)
    checks = selftest(unit, maker=maker, remote=True)

    assert (failures(checks), checks[-2].detail) == ([], "Throws left and right.")
    (pressed_us,) = maker.presses_us
    assert min(pulse.at_us for pulse in pulses(unit) if pulse.on) >= pressed_us + 2_000_000


@pytest.mark.parametrize(
    "mistake", [None, Mistake.STUCK_SWITCH, Mistake.INVERTED_SWITCH, Mistake.NOISY_SWITCH]
)
def test_a_phone_in_another_room_moves_nothing_however_the_button_is_wired(mistake):
    unit = MiswiredUnit(DEFAULTS, [mistake], "timer_button")
    checks = selftest(unit, maker=RemoteMaker(unit, in_the_room=False), remote=True)

    assert "The timer button was not pressed" in checks[-1].detail
    assert widths(unit) == set()


STEPS = st.one_of(
    st.tuples(st.just("select"), st.sampled_from(list(POSITIONS.values()))),
    st.tuples(st.just("nudge"), st.sampled_from(Side), st.just(50)),
    st.tuples(st.just("throw"), st.sampled_from(Side)),
    st.tuples(st.sampled_from(["swap_sides", "go_to_rest", "walk"])),
    st.tuples(st.just("wait"), st.sampled_from([1, 20, 42, 57, 100])),
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(STEPS, min_size=3, max_size=10))
def test_no_path_sends_a_pulse_more_than_a_minute_after_a_press(steps):
    unit = MiswiredUnit(DEFAULTS)
    maker = RemoteMaker(unit)

    async def run():
        bench = loan_of(unit, remote=True).bench(maker)
        async with bench.opened():
            calibration = Calibration(bench, DEFAULTS.launcher)
            await calibration.begin()
            for name, *arguments in [*steps, ("wait", 100)]:
                if name == "wait":
                    await asyncio.sleep(*arguments)
                elif name == "walk":
                    maker.in_the_room = not maker.in_the_room
                else:
                    with contextlib.suppress(NotClearedError):
                        await getattr(calibration, name)(*arguments)

    virtually(run())

    sent = pulses(unit)
    for pulse, following in pairwise(sent):
        if pulse.on:
            pressed_us = max(us for us in maker.presses_us if us < following.at_us)
            assert following.at_us <= pressed_us + (WINDOW_S + 0.2) * 1e6


@pytest.mark.parametrize("remote", [False, True])
@pytest.mark.parametrize("refused", [Topic.LAUNCHER_OFF, Topic.HANDS_CLEAR])
@pytest.mark.parametrize("name", ["body", "selftest", "calibrate"])
def test_every_tool_asks_before_any_movement_and_no_means_none(name, refused, remote):
    class Refuses(RemoteMaker):
        async def ask(self, question):
            asked.append(question.topic)
            if question.topic is Topic.WHICH_BODY:
                return "f"
            return "n" if question.topic is refused else await super().ask(question)

    unit, asked = MiswiredUnit(DEFAULTS), []
    loan = loan_of(unit, switched_on=False, remote=remote)
    with contextlib.suppress(NotClearedError):
        virtually(TOOLS[name](loan, Refuses(unit, overrules="y"), [].append))

    assert (asked[-1], widths(unit)) == (refused, set())


def test_yes_is_asked_for_once():
    unit = MiswiredUnit(DEFAULTS)
    maker = RemoteMaker(unit, overrules="y")

    assert selftest(unit, maker=maker, switched_on=False)[-1].status == "ok"
    assert len(maker.switch_questions) == 1


def test_with_nobody_to_ask_a_switch_that_is_off_wins():
    unit = MiswiredUnit(DEFAULTS)

    assert "switched off" in selftest(unit, maker=None, switched_on=False)[-1].detail
    assert widths(unit) == set()
