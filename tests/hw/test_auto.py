"""Choosing a backend where there is no hardware. The guest tries it where there is."""

import subprocess
import sys

import pytest

from hw import REAL_BACKEND_NAMES, HardwareError, Options, PinPlan, choose_backend, create_backend
from tests.hw.rig import no_pigpiod


@pytest.fixture
def nowhere(monkeypatch, tmp_path):
    """Options that find nothing, even on a Pi with an Arduino plugged in."""
    monkeypatch.delenv("GPIOZERO_PIN_FACTORY", raising=False)
    with no_pigpiod(monkeypatch):
        yield Options(gpio_chip=str(tmp_path / "chip"), serial_port=str(tmp_path / "port"))


def test_auto_never_falls_to_the_mock_and_says_what_each_backend_lacks(nowhere):
    with pytest.raises(HardwareError, match="No hardware was found") as refusal:
        choose_backend("auto", nowhere)

    findings = str(refusal.value).splitlines()[1:-1]
    assert tuple(line.split(":")[0].strip() for line in findings) == REAL_BACKEND_NAMES


def test_auto_honours_gpiozeros_factory_and_says_why_it_passed_the_better_ones(
    nowhere, monkeypatch
):
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "mock")

    choice = choose_backend("auto", nowhere)

    assert choice.name == "gpiozero"
    for words in ("as GPIOZERO_PIN_FACTORY asks", "not gpiod:", "not pigpio:", "not serial:"):
        assert words in choice.why


@pytest.mark.parametrize("name", ["gpiod", "gpiozero", "rpigpio"])
async def test_a_named_backend_fails_by_itself_and_gives_the_cure(nowhere, name):
    assert choose_backend(name, nowhere).name == name
    with pytest.raises(HardwareError, match=r"is not a GPIO chip.*gpio_chip = "):
        await create_backend(name, nowhere).open(PinPlan(), print)


@pytest.mark.parametrize("name", ["gpiod", "gpiozero", "rpigpio"])
def test_a_backend_imports_no_other_ones_library(name):
    program = f"import hw, sys; hw.create_backend({name!r}, hw.Options()); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()

    assert {"gpiod", "gpiozero", "lgpio", "RPi", "pigpio", "serial"} & set(loaded) <= {name}
