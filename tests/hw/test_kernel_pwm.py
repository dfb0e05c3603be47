"""Finding and opening PWM channels in a made-up /sys. The guest has the kernel's own."""

import asyncio
import struct

import pytest

from hw import HardwareError
from hw.backends.local.kernel_pwm import find_channels, overlay_line, pwm_presence
from hw.virtual_time import VirtualTimeLoop

PI_3, PI_4, PI_5 = "3f20c000.pwm", "fe20c000.pwm", "1f00098000.pwm"
PI_4_AUDIO, PI_5_FAN = "fe20c800.pwm", "1f0009c000.pwm"
FRESH = {"period": "0", "duty_cycle": "0", "enable": "0", "polarity": "normal"}


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def add_chip(root, number, device):
    chip = root / f"sys/class/pwm/pwmchip{number}"
    put(chip / "export", "")
    (root / "sys/devices" / device).mkdir(parents=True)
    (chip / "device").symlink_to(root / "sys/devices" / device)
    return chip


def add_channel(chip, number, **files):
    for name, text in (FRESH | files).items():
        put(chip / f"pwm{number}/{name}", text + "\n")


def route(root, *pins):
    node = root / "sys/bus/gpio/devices/gpiochip0/of_node"
    put(node / "compatible", "brcm,bcm2711-gpio\0")
    put(node / "pwm_pins/brcm,pins", struct.pack(f">{len(pins)}I", *pins))


def state(chip, number):
    return {name: (chip / f"pwm{number}/{name}").read_text().strip() for name in FRESH}


def open_channel(root, pin, meanwhile=lambda loop: None):
    """The open channel, and the seconds that it took."""
    channel = find_channels([pin], root)[pin]
    with asyncio.Runner(loop_factory=VirtualTimeLoop) as runner:
        meanwhile(runner.get_loop())
        runner.run(channel.open())
        return channel, runner.get_loop().time()


@pytest.mark.parametrize(
    ("devices", "pin", "chip_number", "channel_number"),
    [
        ({0: PI_3}, 12, 0, 0),
        ({0: PI_4_AUDIO, 2: PI_4}, 19, 2, 1),
        ({0: "107d517a80.pwm", 2: PI_5, 6: PI_5_FAN}, 18, 2, 2),
        ({0: PI_5, 1: PI_5_FAN}, 19, 0, 3),
        ({0: PI_5_FAN, 1: PI_5}, 13, 1, 1),
    ],
)
def test_scenario_16_the_headers_chip_is_found_under_any_number_among_decoys(
    tmp_path, devices, pin, chip_number, channel_number
):
    chips = {number: add_chip(tmp_path, number, device) for number, device in devices.items()}
    for chip in chips.values():
        for number in range(4):
            add_channel(chip, number)

    open_channel(tmp_path, pin)[0].send(20_000, 1500)

    running = {(c, n): state(chips[c], n) for c in chips for n in range(4)}
    assert {place: files for place, files in running.items() if files != FRESH} == {
        (chip_number, channel_number): FRESH
        | {"period": "20000000", "duty_cycle": "1500000", "enable": "1"}
    }


def test_scenario_17_files_that_come_200_ms_after_the_export_are_waited_for(tmp_path):
    chip = add_chip(tmp_path, 0, PI_4)

    _, seconds = open_channel(tmp_path, 13, lambda loop: loop.call_at(0.2, add_channel, chip, 1))

    assert (chip / "export").read_text() == "1\n"
    assert seconds == pytest.approx(0.2, abs=0.03)


def test_scenario_17_files_that_never_come_are_an_error_within_seconds(tmp_path):
    add_chip(tmp_path, 0, PI_4)
    loops = []

    with pytest.raises(HardwareError, match=r"cannot write .*pwm1/period.*usermod -aG gpio"):
        open_channel(tmp_path, 13, loops.append)
    assert loops[0].time() < 3


def test_a_channel_left_running_or_upside_down_is_put_to_rest(tmp_path):
    chip = add_chip(tmp_path, 0, PI_4)
    add_channel(chip, 0, period="500000", duty_cycle="250000", enable="1", polarity="inversed")

    open_channel(tmp_path, 12)

    assert state(chip, 0) == FRESH | {"period": "500000"}


@pytest.mark.parametrize(
    ("pins", "line"),
    [
        ([12], "dtoverlay=pwm,pin=12,func=4"),
        ([19], "dtoverlay=pwm,pin=19,func=2"),
        ([13, 12], "dtoverlay=pwm-2chan,pin=12,func=4,pin2=13,func2=4"),
        ([13, 18], "dtoverlay=pwm-2chan,pin=18,func=2,pin2=13,func2=4"),
    ],
)
def test_a_missing_overlay_is_answered_with_the_line_to_add(tmp_path, pins, line):
    add_chip(tmp_path, 0, PI_5_FAN)

    presence = pwm_presence(pins, tmp_path)

    assert overlay_line(pins) == line
    assert not presence.present
    assert f"In /boot/firmware/config.txt, put `{line}`" in presence.fix


def test_the_fix_suits_the_board_and_its_boot_folder(tmp_path):
    put(tmp_path / "boot/config.txt", "")
    assert "In /boot/config.txt" in pwm_presence([12], tmp_path).fix
    assert "audio=off" in pwm_presence([12], tmp_path).fix

    put(tmp_path / "sys/firmware/devicetree/base/model", "Raspberry Pi 5 Model B Rev 1.0\0")
    assert "audio" not in pwm_presence([12], tmp_path).fix


def test_an_overlay_left_on_its_default_pins_is_caught(tmp_path):
    add_chip(tmp_path, 0, PI_4)
    route(tmp_path, 18, 19)

    assert pwm_presence([18, 19], tmp_path).present
    with pytest.raises(HardwareError, match=r"drives GPIO 18 and 19, not GPIO 12 and 13.*pin=12"):
        find_channels([12, 13], tmp_path)


@pytest.mark.parametrize(
    ("pins", "detail"),
    [
        ([12, 18], "GPIO 12 and 18 share one PWM channel"),
        ([12, 17], "there is no hardware PWM on GPIO 17"),
    ],
)
def test_pins_that_cannot_have_a_channel_each_are_refused(tmp_path, pins, detail):
    assert pwm_presence(pins, tmp_path).detail == detail

    add_chip(tmp_path, 0, PI_4)
    assert pwm_presence(pins, tmp_path).detail == detail


def test_a_unit_with_no_servo_and_an_active_buzzer_needs_no_overlay(tmp_path):
    assert pwm_presence([], tmp_path).present
    assert find_channels([], tmp_path) == {}
