"""The Pi and its header's GPIO chip, looked at without claiming or moving a pin."""

import fcntl
import os
import pwd
import re
import struct
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hw.interface import HardwareError, Options, Presence

CONSUMER = "showdown-unit"
ROOT = Path("/")

_HEADER_DRIVERS = {"raspberrypi,rp1-gpio", "brcm,bcm2711-gpio", "brcm,bcm2835-gpio"}
_HEADER_LABELS = {"pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835"}

# From <linux/gpio.h>. Asked directly, because these answers are needed most when no library works.
_GET_CHIP_INFO = 0x8044B401
_CHIP_INFO = struct.Struct("32x 32s 4x")
_GET_LINE_INFO = 0xC100B405
_LINE_INFO = struct.Struct("32x 32s I 4x Q 176x")
_LINE_IS_USED = 1
_FLOCK = struct.Struct("hhqqi0q")


class UnavailableError(HardwareError):
    """What is wrong and what to do, kept apart for a `Presence`."""

    def __init__(self, detail: str, fix: str) -> None:
        super().__init__(f"Cannot use the pins: {detail}. {fix}")
        self.presence = Presence(False, detail, fix)


def presence_of(look: Callable[[], str]) -> Presence:
    try:
        return Presence(True, look())
    except UnavailableError as error:
        return error.presence


def pip_command(arguments: str) -> str:
    return f"{sys.executable} -m pip {arguments}"


def join_gpio_group() -> str:
    try:
        user = pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        user = "USER"
    return f"Run `sudo usermod -aG gpio {user}`, then log in again."


def read_or_empty(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


def pi_model(root: Path = ROOT) -> str | None:
    text = read_or_empty(root / "sys/firmware/devicetree/base/model")
    text = text or read_or_empty(root / "proc/cpuinfo")
    match = re.search(r"Raspberry Pi[^\0\n]*", text)
    return match[0].strip() if match else None


def is_pi_5(root: Path = ROOT) -> bool:
    """Also the Pi 500 and Compute Module 5, whose pins hang off the same RP1 chip."""
    return bool(re.match(r"Raspberry Pi (Compute Module )?5", pi_model(root) or ""))


def header_nodes(root: Path = ROOT) -> list[Path]:
    """The header's GPIO chip in the device tree."""
    nodes = sorted(root.glob("sys/bus/gpio/devices/gpiochip*/of_node"))
    return [n for n in nodes if _HEADER_DRIVERS & set(read_or_empty(n / "compatible").split("\0"))]


def find_chip(options: Options, root: Path = ROOT) -> Path:
    """The header's device, which this user may open. Its number changes between kernels."""
    chip = Path(options.gpio_chip) if options.gpio_chip else _search(root)
    try:
        _label(chip)
    except PermissionError:
        raise UnavailableError(f"this user may not open {chip}", join_gpio_group()) from None
    except OSError as error:
        raise UnavailableError(
            f"{chip} is not a GPIO chip ({error.strerror})",
            'Set gpio_chip = "" under [hardware], and the header is found by itself.'
            if options.gpio_chip
            else "In a container or sandbox, let that device through.",
        ) from None
    return chip


def chip_number(chip: Path) -> int:
    return os.minor(chip.stat().st_rdev)


def chip_presence(options: Options, root: Path = ROOT) -> Presence:
    return presence_of(lambda: f"the header is {find_chip(options, root)}")


def busy_lines(options: Options, pins: Iterable[int], root: Path = ROOT) -> dict[int, str]:
    """Who holds each of these pins that is not free."""
    holders = {}
    with suppress(UnavailableError, OSError), _opened(find_chip(options, root)) as chip:
        for pin in pins:
            answer = fcntl.ioctl(chip, _GET_LINE_INFO, _LINE_INFO.pack(b"", pin, 0))
            consumer, _, flags = _LINE_INFO.unpack(answer)
            if flags & _LINE_IS_USED:
                holders[pin] = _c_string(consumer) or "the kernel"
    return holders


def held_by_unit(options: Options, pins: Iterable[int], root: Path = ROOT) -> bool:
    with suppress(UnavailableError, OSError), _opened(find_chip(options, root)) as chip:
        answers = (fcntl.fcntl(chip, fcntl.F_OFD_GETLK, _lock_on(pin)) for pin in pins)
        return any(_FLOCK.unpack(answer)[0] != fcntl.F_UNLCK for answer in answers)
    return False


@contextmanager
def reserved(chip: Path, pins: Iterable[int]) -> Iterator[None]:
    """Keep other units off these pins, by locking one byte of the chip's device for each.

    The kernel would not: it ties no PWM channel to a process, and RPi.GPIO goes around it.
    """
    with _opened(chip) as descriptor:
        for pin in pins:
            try:
                fcntl.fcntl(descriptor, fcntl.F_OFD_SETLK, _lock_on(pin))
            except BlockingIOError:
                raise UnavailableError(
                    f"another showdown-unit is using GPIO {pin}",
                    "Stop it first. If it is the service: `sudo systemctl stop showdown-unit`.",
                ) from None
        yield


def _search(root: Path) -> Path:
    if nodes := header_nodes(root):
        return root / "dev" / nodes[0].parent.name
    for chip in sorted(root.glob("dev/gpiochip*")):
        try:
            if _label(chip) in _HEADER_LABELS:
                return chip
        except PermissionError:
            if pi_model(root):
                return chip
        except OSError:
            continue
    raise UnavailableError(
        "no Raspberry Pi GPIO header was found",
        "Run this on a Pi, or name the device with gpio_chip under [hardware].",
    )


def _label(chip: Path) -> str:
    with _opened(chip) as descriptor:
        answer = fcntl.ioctl(descriptor, _GET_CHIP_INFO, bytes(_CHIP_INFO.size))
    return _c_string(_CHIP_INFO.unpack(answer)[0])


@contextmanager
def _opened(chip: Path) -> Iterator[int]:
    descriptor = os.open(chip, os.O_RDWR | os.O_NONBLOCK | os.O_NOCTTY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _lock_on(pin: int) -> bytes:
    return _FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, pin, 1, 0)


def _c_string(field: bytes) -> str:
    return field.partition(b"\0")[0].decode(errors="replace")
