"""The maker's proof that the paddles are even, on the kernel's pins."""

import json
import subprocess
from random import Random

import pytest

from tests.hw.rig import press
from tests.rigs.guest.daemon import command_for

LEFT, RIGHT = 23, 24
BOUNCE_US = (100, 200, 600, 800)


@pytest.mark.parametrize(("late_us", "later"), [(3000, "left"), (0, None)])
def test_paddles_finds_a_planted_delay_and_passes_an_even_unit(tmp_path, hands, late_us, later):
    random = Random(0)
    command = [*command_for(tmp_path, "gpiod", verb="paddles"), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as tool:
        while tool.poll() is None:
            left_us = 600_000 + late_us + round(random.gauss(0, 2000))
            stick = press(LEFT, left_us, bounce_us=BOUNCE_US) + press(RIGHT, 600_000)
            hands.start(sorted(stick), thread_delay_us=100)
            hands.finish()
        found = json.load(tool.stdout)

    assert (found["later"], tool.returncode) == (later, int(bool(later)))
    assert abs(found["by_us"] - late_us) <= found["within_us"] < 2000
