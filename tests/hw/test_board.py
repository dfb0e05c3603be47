import pytest

from hw import Options
from hw.backends.board import (
    UnavailableError,
    busy_lines,
    chip_presence,
    held_by_unit,
    is_pi_5,
    pi_model,
    reserved,
)
from tests.hw.test_kernel_pwm import put


@pytest.mark.parametrize(
    ("model", "rp1"),
    [
        ("Raspberry Pi Zero 2 W Rev 1.0", False),
        ("Raspberry Pi 4 Model B Rev 1.5", False),
        ("Raspberry Pi 5 Model B Rev 1.0", True),
        ("Raspberry Pi 500 Rev 1.0", True),
        ("Raspberry Pi Compute Module 5 Rev 1.0", True),
    ],
)
@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("sys/firmware/devicetree/base/model", "{}\0"),
        ("proc/cpuinfo", "model name\t: ARMv7\nModel\t\t: {}\n"),
    ],
)
def test_the_model_is_read(tmp_path, model, rp1, file, text):
    put(tmp_path / file, text.format(model))

    assert (pi_model(tmp_path), is_pi_5(tmp_path)) == (model, rp1)


def test_another_machine_has_no_model_header_or_busy_lines(tmp_path):
    put(tmp_path / "proc/cpuinfo", "model name\t: AMD Ryzen\n")
    put(tmp_path / "dev/gpiochip0", "")

    assert pi_model(tmp_path) is None
    assert chip_presence(Options(), tmp_path).detail == "no Raspberry Pi GPIO header was found"
    assert busy_lines(Options(), [17], tmp_path) == {}
    assert not held_by_unit(Options(), [17], tmp_path)


@pytest.mark.parametrize("number", [0, 4, 15])
def test_the_device_tree_names_the_header(tmp_path, number):
    for chip, driver in {1: "brcm,brcmstb-gpio", number: "raspberrypi,rp1-gpio"}.items():
        put(tmp_path / f"sys/bus/gpio/devices/gpiochip{chip}/of_node/compatible", f"{driver}\0")

    # There is no device behind it here, so the complaint shows which one was chosen.
    assert chip_presence(Options(), tmp_path).detail.startswith(f"{tmp_path}/dev/gpiochip{number} ")


def test_a_named_chip_that_is_none_is_refused(tmp_path):
    put(tmp_path / "notes.txt", "")

    for path in (tmp_path / "notes.txt", tmp_path / "absent", tmp_path):
        presence = chip_presence(Options(gpio_chip=str(path)))
        assert f"{path} is not a GPIO chip" in presence.detail
        assert 'gpio_chip = ""' in presence.fix


def test_two_units_may_share_a_chip_but_not_a_pin(tmp_path):
    put(chip := tmp_path / "chip", "")

    with reserved(chip, [12, 17]), reserved(chip, [13, 16]):  # noqa: SIM117
        with pytest.raises(UnavailableError, match="using GPIO 17"), reserved(chip, [5, 17]):
            pass
    with reserved(chip, [5, 12, 17]):
        pass
