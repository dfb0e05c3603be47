"""A short run of the throws that `make body-figures` makes a thousand of."""

from dataclasses import replace

import pytest

from body.layout import Layout
from body.parameters import SG90, SLEEVED
from body.throws import fan_design, measure, pulses, tray_design
from unit import Side
from unit.config.bodies import BODIES

IT = Layout()
FAN = BODIES["fan"].launcher


@pytest.mark.parametrize(("loser", "us"), [(Side.LEFT, FAN.left_us), (Side.RIGHT, FAN.right_us)])
def test_the_daemon_steps_to_the_losers_pulse_holds_it_and_eases_back(loser, us):
    sent = pulses("fan", loser)

    assert sent[: FAN.hold_ms] == (us,) * FAN.hold_ms
    assert (len(sent), sent[-1]) == (FAN.hold_ms + FAN.return_ms, FAN.rest_us)


@pytest.mark.parametrize(("it", "throws"), [(IT, 60), (replace(IT, card=SLEEVED), 15)])
def test_the_fan_meets_every_target(it, throws):
    assert measure(it, fan_design(it), throws).misses() == []


def test_the_tray_drops_its_cards_short():
    figures = measure(IT, tray_design(IT), 6)

    assert figures.misses() == ["range"]
    assert 80 < figures.nearest_middle_farthest[1] < 140


@pytest.mark.parametrize(
    ("change", "missed"),
    [
        ({"servo": replace(SG90, degrees_per_s=350)}, "range"),
        ({"servo": replace(SG90, degrees_per_us=-0.09)}, "side"),
        ({"servo": replace(SG90, degrees_per_s=1500, stall_nm=0.5)}, "speed"),
        ({"arm": 185}, "height"),
        ({"servo": replace(SG90, stall_nm=0.02)}, "torque"),
    ],
)
def test_each_target_can_be_missed(change, missed):
    spoiled = Layout(**change)
    assert missed in measure(spoiled, fan_design(spoiled), 3).misses()
