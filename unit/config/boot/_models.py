"""The models of Pi, as far as the boot config tells them apart."""

import re
from typing import NamedTuple


class Model(NamedTuple):
    name: str
    # Matches the device tree's name for it, after "Raspberry Pi ".
    pattern: str
    # The [model] filters that it passes, and the numbers that it has for [board-type=N].
    filters: tuple[str, ...]
    board_types: tuple[int, ...]
    # Its generation of chip, as overlays.txt writes it.
    chip: str
    # An audio jack is driven by PWM hardware. Other models' dtparam=audio is only about HDMI.
    has_jack: bool = False


# The models that a unit is built on, by their own filters.
MODELS = {
    "pi02": Model("Zero 2 W", "Zero 2", ("pi02", "pi0w", "pi0"), (0x12,), "3"),
    "pi3": Model("Pi 3", "3 Model B(?! Plus)", ("pi3",), (0x08,), "3", has_jack=True),
    "pi3+": Model("Pi 3+", "3 Model . Plus", ("pi3+", "pi3"), (0x0D, 0x0E), "3", has_jack=True),
    "pi4": Model("Pi 4", "4 Model", ("pi4",), (0x11,), "4", has_jack=True),
    "pi400": Model("Pi 400", "400", ("pi400", "pi4"), (0x13,), "4"),
    "pi5": Model("Pi 5", "5 Model", ("pi5",), (0x17,), "5"),
    "pi500": Model("Pi 500", "500", ("pi500", "pi5"), (0x19,), "5"),
}
_RARER = (
    Model("Pi 1", "Model [AB]", ("pi1",), (0, 1, 2, 3), "3", has_jack=True),
    Model("Pi 2", "2 Model", ("pi2",), (0x04,), "3", has_jack=True),
    Model("Zero W", "Zero W", ("pi0w", "pi0"), (0x0C,), "3"),
    Model("Zero", "Zero", ("pi0",), (0x09,), "3"),
    Model("CM3+", "Compute Module 3 Plus", ("cm3+", "pi3+", "pi3"), (0x10,), "3"),
    Model("CM3", "Compute Module 3", ("cm3", "pi3"), (0x0A,), "3"),
    Model("CM4S", "Compute Module 4S", ("cm4s", "pi4"), (0x15,), "4"),
    Model("CM4", "Compute Module 4", ("cm4", "pi4"), (0x14,), "4"),
    Model("CM5", "Compute Module 5", ("cm5", "pi5"), (0x18, 0x1A), "5"),
)


def model_named(name: str | None) -> Model | None:
    known = (*MODELS.values(), *_RARER)
    return next((m for m in known if re.match(f"Raspberry Pi {m.pattern}", name or "")), None)
