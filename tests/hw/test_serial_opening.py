"""Finding the Arduino, and what is said when it is not there. tests/rigs/avr runs the firmware."""

import asyncio
import os
from types import SimpleNamespace

import pytest
import serial
from msgspec.structs import replace

from hw import HardwareError, Line, Options, create_backend, probe_backend
from hw.backends.serial import backend
from hw.backends.serial._frames import VERSION, Frame, ReportKind
from hw.backends.serial.pins import problems
from tests.hw.rig import plan_for
from unit.config.model import ARDUINO_PINS

PLAN = plan_for(ARDUINO_PINS)
UNO, CH340, MODEM = (0x2341, 0x0043), (0x1A86, 0x7523), (0x12D1, 0x1001)


@pytest.fixture
def new_pty():
    """Makes a pty, and gives its far end and its path."""
    ends = []

    def make():
        ends.extend(os.openpty())
        return ends[-2], os.ttyname(ends[-1])

    yield make
    for end in ends:
        os.close(end)


@pytest.fixture
def plug_in(mocker, new_pty):
    def plug(*usb_ids):
        ports = [SimpleNamespace(device=new_pty()[1], vid=vid, pid=pid) for vid, pid in usb_ids]
        mocker.patch("serial.tools.list_ports.comports", return_value=ports)
        return [port.device for port in ports]

    return plug


async def refusal(port, plan=PLAN):
    with pytest.raises(HardwareError) as raised:
        await create_backend("serial", Options(serial_port=str(port))).open(plan, print)
    return str(raised.value)


@pytest.mark.parametrize(("devices", "chosen"), [((MODEM, CH340), 1), ((UNO, CH340), 0)])
def test_the_likeliest_arduino_is_found_without_being_opened(plug_in, mocker, devices, chosen):
    paths = plug_in(*devices)
    opening = mocker.spy(serial.Serial, "open")

    presence = probe_backend("serial", Options())

    assert presence.present
    assert presence.detail.endswith(paths[chosen])
    opening.assert_not_called()


def test_no_arduino_is_absent_and_two_are_not_guessed_between(plug_in):
    plug_in(MODEM, (None, None))
    none = probe_backend("serial", Options())
    paths = plug_in(CH340, CH340)
    two = probe_backend("serial", Options())

    assert (none.present, two.present) == (False, False)
    assert "Plug in" in none.fix
    assert all(path in two.detail for path in paths)
    assert "hardware.serial_port" in two.fix


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gone", "there is no serial port"),
        ("x" * 5000, "there is no serial port"),
        ("nul\0", "there is no serial port"),
        ("", "is not a serial port"),
    ],
    ids=["missing", "long", "nul", "folder"],
)
async def test_a_wrong_port_is_named(tmp_path, name, cause):
    assert cause in await refusal(tmp_path / name)


async def test_a_port_that_this_user_may_not_open_names_the_group(new_pty, mocker):
    mocker.patch("os.access", return_value=False)  # the tests may be run by root

    assert "dialout" in await refusal(new_pty()[1])


async def test_a_port_that_another_program_holds_is_left_alone(new_pty):
    far_end, path = new_pty()
    os.set_blocking(far_end, False)
    with serial.Serial(path, exclusive=True):
        assert "in use by another program" in await refusal(path)

    with pytest.raises(BlockingIOError):
        os.read(far_end, 1)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda heard: b"", "does not answer"),
        (lambda heard: heard, "not as a Showdown Unit"),
        (lambda heard: b"Temperature: 21.5\r\n", "not as a Showdown Unit"),
        (lambda heard: Frame(ReportKind.WELCOME, a=VERSION + 1).encode(), "has firmware version 3"),
        (lambda heard: Frame(ReportKind.WELCOME, a=1).encode(), "has firmware version 1"),
    ],
    ids=["blank", "echo", "another sketch", "newer firmware", "firmware that throws late"],
)
async def test_the_wrong_firmware_is_told_where_the_sketch_is(new_pty, mocker, answer, cause):
    mocker.patch.object(backend, "_HELLO_WAIT_S", 0.01)
    far_end, path = new_pty()
    loop = asyncio.get_running_loop()
    loop.add_reader(far_end, lambda: os.write(far_end, answer(os.read(far_end, 100))))

    message = await refusal(path)

    loop.remove_reader(far_end)
    assert cause in message
    assert str(backend.SKETCH) in message
    assert backend.SKETCH.is_file()
    with serial.Serial(path, exclusive=True):  # it was let go
        pass


def buttons(*pins):
    return tuple(Line(pin, True) for pin in pins)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"inputs": buttons(2, 12, 4)}, "D2, D12, D4, which the Arduino cannot read at one"),
        ({"inputs": buttons(10, 12, 13)}, "cannot be on D13"),
        ({"servo": 12}, "D9 or D10"),
        ({"tone": 14}, "D3 or D11"),
        ({"outputs": (Line(1),)}, "D1 is not a free pin"),
        ({"outputs": (Line(9),)}, "D9 is given to two parts"),
    ],
)
async def test_pins_that_the_firmware_cannot_use_are_refused_first(tmp_path, change, cause):
    plan = replace(PLAN, **change)

    assert len(problems(plan)) == 1
    assert cause in await refusal(tmp_path / "gone", plan)
