"""Which pins can carry PWM, and which of them the device tree gives to the PWM hardware."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

from hw.backends.board import header_nodes, read_or_empty

# The channel of each pin. Before the Pi 5, whose chip is the RP1, two pins share each channel.
BCM_CHANNELS = {12: 0, 13: 1, 18: 0, 19: 1}
RP1_CHANNELS = {12: 0, 13: 1, 18: 2, 19: 3}
# The overlays' `func` for each pin that has PWM. A Pi 5 takes the same numbers.
OVERLAY_FUNCTION = {12: 4, 13: 4, 18: 2, 19: 2}
_BCM_FUNCTION_NAME = {12: "alt0", 13: "alt0", 18: "alt5", 19: "alt5"}
_RP1_FUNCTION_NAME = {12: "alt0", 13: "alt0", 18: "alt3", 19: "alt3"}


def routed_pins(chip: Path, root: Path) -> dict[int, bool | None]:
    """The pins that a PWM chip's node sets up, and whether each gets its PWM function.

    None stands for a function that is not stated. Empty if the device tree does not say.
    """
    links = set(_cells(chip / "device/of_node/pinctrl-0"))
    routed: dict[int, bool | None] = {}
    for header in header_nodes(root):
        on_rp1 = "rp1" in read_or_empty(header / "compatible")
        linked = [path.parent for path in header.glob("**/phandle") if links & set(_cells(path))]
        # The stock overlays call their group pwm_pins.
        for group in linked if links else header.glob("pwm_pins"):
            for node in (group, *filter(Path.is_dir, group.iterdir())):
                for pin, function in _settings(node):
                    if function is None:
                        routed.setdefault(pin, None)
                    else:
                        routed[pin] = _is_pwm(pin, function, on_rp1)
    return routed


def _settings(node: Path) -> Iterator[tuple[int, int | str | None]]:
    """Pins with their functions, in Broadcom's own notation or in the kernel's common one."""
    named = re.findall(r"gpio(\d+)", read_or_empty(node / "pins") + read_or_empty(node / "groups"))
    pins = _cells(node / "brcm,pins") or [int(number) for number in named]
    numbers = _cells(node / "brcm,function")
    name = read_or_empty(node / "function").rstrip("\0") or None
    for index, pin in enumerate(pins):
        # A single function holds for all the pins.
        yield pin, numbers[index % len(numbers)] if numbers else name


def _is_pwm(pin: int, function: int | str, on_rp1: bool) -> bool:
    names = ("pwm0", _RP1_FUNCTION_NAME.get(pin)) if on_rp1 else (_BCM_FUNCTION_NAME.get(pin),)
    return function in (OVERLAY_FUNCTION.get(pin), *names)


def _cells(path: Path) -> list[int]:
    try:
        return [cell for (cell,) in struct.iter_unpack(">I", path.read_bytes())]
    except (OSError, struct.error):
        return []
