"""The lines of the Pi's config.txt that turn on hardware PWM. Never changed without a yes."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from installer._host import Host, ask, say

# Where the first exists, the second is only a note that points to it.
_PLACES = (Path("/boot/firmware/config.txt"), Path("/boot/config.txt"))
_BEGIN, _END = "# Showdown Unit: begin", "# Showdown Unit: end"
_BLOCK = re.compile(rf"^{_BEGIN}(?:(?!{_BEGIN}).)*?^{_END}[ \r]*(\n|\Z)", re.MULTILINE | re.DOTALL)
_PWM_OVERLAY = re.compile(r"dtoverlay\s*=\s*(pwm|pwm-2chan)(?:[,:](.*))?")
# Each pin that can carry PWM, with the overlay's code for the function that does.
_FUNCTION = {12: 4, 13: 4, 18: 2, 19: 2}
# By address, on older models and on a Pi 5, whose fan has a PWM chip of its own.
_HEADER_CHIPS = ("20c000.pwm", "1f00098000.pwm")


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


def _statements(text: str) -> Iterator[str]:
    return (line.partition("#")[0].strip() for line in text.splitlines())


def _last_filter(text: str) -> str:
    return ["[all]", *(line.lower() for line in _statements(text) if line.startswith("["))][-1]


def own_pwm_pins(text: str) -> set[int] | None:
    """The pins that the owner's own overlay surely gives PWM; None if there is no overlay."""
    pins: set[int] | None = None
    section = "[all]"
    for line in _statements(with_block(text, [])):
        if line.startswith("["):
            section = line.lower()
        elif section != "[none]" and (overlay := _PWM_OVERLAY.fullmatch(line)):
            given = dict(re.findall(r"(\w+)=(\d+)", overlay[2] or ""))
            pins = pins or set()
            for suffix, default in (("", 18), ("2", 19))[: 1 if overlay[1] == "pwm" else 2]:
                pin = int(given.get(f"pin{suffix}", default))
                if section == "[all]" and int(given.get(f"func{suffix}", 2)) == _FUNCTION.get(pin):
                    pins.add(pin)
    return pins


def set_up(host: Host, pins: Sequence[int], answer: str) -> bool:
    """True if a reboot is due."""
    if not (path := _find()):
        return False
    text, lines = _read(path), overlay_lines(pins)
    shown = textwrap.indent("\n".join(lines), "    ")
    if (own := own_pwm_pins(text)) is not None:
        if lines and not own.issuperset(pins):
            say(f"{path} has a PWM overlay of your own, which is left alone.")
            say(f"The unit's wiring needs this in its place, under [all]:\n{shown}")
            return False
    elif (wanted := with_block(text, lines)) != text:
        if lines:
            say(f"The servo and buzzer need hardware PWM, which silences the audio jack:\n{shown}")
        verb = "Add these lines to" if lines else "Remove the unit's unused PWM lines from"
        return _change(host, path, wanted, f"{verb} {path}?", answer)
    return bool(lines) and not _overlay_is_loaded()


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
