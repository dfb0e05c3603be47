"""The lines of the Pi's config.txt that turn on hardware PWM. Never changed without a yes."""

import json
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from installer._host import Host, InstallError, ask, output, say
from installer._layout import CONFIG, CURRENT

# Where the first exists, the second is only a note that points to it.
_PLACES = (Path("/boot/firmware/config.txt"), Path("/boot/config.txt"))
_BEGIN, _END = "# Showdown Unit: begin", "# Showdown Unit: end"
_BLOCK = re.compile(rf"^{_BEGIN}(?:(?!{_BEGIN}).)*?^{_END}[ \r]*(\n|\Z)", re.MULTILINE | re.DOTALL)
# Each pin that can carry PWM, with the overlay's code for the function that does.
_FUNCTION = {12: 4, 13: 4, 18: 2, 19: 2}
# By address, on older models and on a Pi 5, whose fan has a PWM chip of its own.
_HEADER_CHIPS = ("20c000.pwm", "1f00098000.pwm")
_PYTHON = CURRENT / "bin/python"
# Run by the installed program, which alone knows how the firmware reads the file.
_PRINT_REVIEW = """
import json, pathlib, sys
from unit.config.boot import as_this_pi_boots, pwm_overlay_lines, review_boot
from unit.config.load import load_config
file, boot = pathlib.Path(sys.argv[1]), as_this_pi_boots(pathlib.Path(sys.argv[2]))
config = load_config(file if file.exists() else None)
findings = [] if config.backend == "mock" else review_boot(config, boot)
overlays = sorted((str(line.file), line.number) for line in pwm_overlay_lines(boot))
print(json.dumps([overlays, [finding.message for finding in findings if finding.error]]))
"""


class _Review(NamedTuple):
    # Each PWM overlay that is in force, by its file and line.
    pwm_overlays: list[tuple[str, int]]
    errors: list[str]


def overlay_lines(pins: Sequence[int]) -> list[str]:
    usable = sorted((pin for pin in pins if pin in _FUNCTION), key=lambda pin: (pin % 2, pin))
    if not usable:
        return []
    settings = [
        f"pin{suffix}={pin},func{suffix}={_FUNCTION[pin]}"
        for suffix, pin in zip(("", "2"), usable, strict=False)
    ]
    name = "pwm-2chan" if len(usable) == 2 else "pwm"
    # In this order: after the video overlay, "audio" would mean HDMI's and not the jack's.
    return [f"dtoverlay={name},{','.join(settings)}", "dtparam=audio=off"]


def with_block(text: str, lines: Sequence[str]) -> str:
    """The text with our block holding these lines, or with no block if there are none."""
    newline = "\r\n" if "\r\n" in text else "\n"
    block = newline.join([_BEGIN, "[all]", *lines, _END, ""]) if lines else ""
    if found := _BLOCK.search(text):
        before, after = text[: found.start()], text[found.end() :]
        if not block and after.strip() and _last_filter(before) != "[all]":
            # The lines that follow have come to depend on our [all].
            block = f"[all]{newline}"
        return before + block + after
    return text + (newline if block and text and not text.endswith("\n") else "") + block


def _last_filter(text: str) -> str:
    return str(["[all]", *re.findall(r"(?m)^\s*(\[[^]\n]*\])", text)][-1]).lower()


def set_up(host: Host, pins: Sequence[int], answer: str) -> bool:
    """True if a reboot is due."""
    if not (path := _find()):
        return False
    text, lines = _read(path), overlay_lines(pins)
    shown = textwrap.indent("\n".join(lines), "    ")
    if (review := _review(path)) is None:
        say(f"{path} can be checked only once the program is installed.")
    changed = False
    if review and (own := _owners_overlay(path, text, review)):
        if review.errors:
            say(f"{own} is a PWM overlay of your own, so {path} is left alone.")
    elif (wanted := with_block(text, lines)) != text:
        if lines:
            say(f"The servo and buzzer need hardware PWM, which silences the audio jack:\n{shown}")
        verb = "Add these lines to" if lines else "Remove the unit's unused PWM lines from"
        changed = _change(host, path, wanted, f"{verb} {path}?", answer)
        if not changed or host.dry_run:
            return changed
        review = _review(path)
    if review and review.errors:
        say("The unit will not work until you mend the boot config and reboot:")
        say(textwrap.indent("\n".join(review.errors), "    "))
        return changed
    return changed or (bool(lines) and not _overlay_is_loaded())


def _review(path: Path) -> _Review | None:
    """None if there is no program to ask, as in a dry run before the first install."""
    try:
        return _Review(*json.loads(output(_PYTHON, "-I", "-c", _PRINT_REVIEW, CONFIG, path)))
    except InstallError:
        return None


def _owners_overlay(path: Path, text: str, review: _Review) -> str | None:
    """Where the first PWM overlay outside our block is."""
    ours = range(0)
    if block := _BLOCK.search(text):
        ours = range(text.count("\n", 0, block.start()) + 1, text.count("\n", 0, block.end()) + 1)
    theirs = [(file, n) for file, n in review.pwm_overlays if file != str(path) or n not in ours]
    return "{}, line {},".format(*theirs[0]) if theirs else None


def _overlay_is_loaded() -> bool:
    devices = Path("/sys/class/pwm").glob("pwmchip*/device")
    return any(device.resolve().name.endswith(_HEADER_CHIPS) for device in devices)


def remove(host: Host, answer: str) -> bool:
    if (path := _find()) and (wanted := with_block(_read(path), [])) != _read(path):
        return _change(host, path, wanted, f"Remove the unit's PWM lines from {path}?", answer)
    return False


def _find() -> Path | None:
    return next((path for path in _PLACES if path.exists()), None)


def _read(path: Path) -> str:
    # Latin-1 gives every byte back as it was, whatever the file's real encoding.
    return path.read_bytes().decode("latin-1")


def _change(host: Host, path: Path, text: str, question: str, answer: str) -> bool:
    if answer == "ask" and host.dry_run:
        say(f"  would ask: {question}")
        return False
    if answer == "yes" or (answer == "ask" and ask(question)):
        host.write(path, text.encode("latin-1"))
        return True
    say(f"{path} was left alone. To have it changed, run this again with --boot-config yes.")
    return False
