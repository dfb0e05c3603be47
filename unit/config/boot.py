"""What a Pi's config.txt, with the files that it includes, does to the unit's pins and its PWM.

The firmware's source is closed, so this follows its documentation. A line is cut after 98
characters. `include` puts a file in its own place, so a filter reaches into it and out of it. A
filter replaces the last one of its type and combines with those of other types, until `[all]`.
"""

import codecs
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from hw.backends.board import ROOT, pi_model
from hw.backends.local.kernel_pwm import overlay_line
from hw.backends.local.pwm_routing import OVERLAY_FUNCTION
from unit.config.model import Config, Finding, label
from unit.protocol import UnitError
from unit.support.files import read_bytes

_LINE_LIMIT = 98
_MAX_BYTES = 256 * 1024
_MAX_FILES = 64
# Where the first exists, the second is only a note that points to it.
_PLACES = ("boot/firmware/config.txt", "boot/config.txt")
_KEYS = {
    "device_tree_overlay": "dtoverlay",
    "device_tree_param": "dtparam",
    **{key: key for key in ("dtoverlay", "dtparam", "gpio", "enable_uart")},
}
_MODEL_FILTER = re.compile(r"(pi|cm)[0-9]+[+ws]?")
_BYTE_ORDER_MARK = codecs.BOM_UTF8.decode("latin-1")
# Spaces beside a separator, or capitals in a name or a switch. A label's value may hold either.
_ODD_FORM = re.compile(r" [=,]|[=,] |^[^=]*=?[^,=]*[A-Z?]|,[\w-]*[A-Z?][\w-]*(=|$)|=O(n|N|ff|FF)\b")
_UNDOCUMENTED = (
    "is not written as Raspberry Pi documents it, so the firmware may pass over it. "
    "Write it in lower case, with no spaces around = or a comma"
)
# Stands among the pins for the PWM hardware itself.
_PWM_HARDWARE = -1
# The overlays that give the PWM hardware to programs, with the suffixes of their parameters.
_PWM_OVERLAYS = {"pwm": ("",), "pwm-2chan": ("", "2")}
_DEFAULT_FUNCTION = 2
_WORDS = {"y": 1, "yes": 1, "on": 1, "true": 1, "n": 0, "no": 0, "off": 0, "false": 0}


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


class BootConfig(NamedTuple):
    """A config.txt, and what is known of the Pi that boots from it."""

    path: Path
    # None: it has to suit every model.
    model: Model | None = None

    @property
    def models(self) -> list[Model]:
        return [self.model] if self.model else list(MODELS.values())


class BootLine(NamedTuple):
    """One statement that bears on pins."""

    file: Path
    number: int
    text: str
    key: str
    value: str
    # The filter that keeps this Pi from obeying it.
    skipped_by: str = ""
    # Why the firmware may read it otherwise than its author meant.
    flaw: str = ""

    def __str__(self) -> str:
        return f"{self.file}, line {self.number} ({self.text})"


def this_pis_boot_config(root: Path = ROOT) -> BootConfig | None:
    path = next((root / place for place in _PLACES if os.path.lexists(root / place)), None)
    return as_this_pi_boots(path, root) if path else None


def as_this_pi_boots(path: Path, root: Path = ROOT) -> BootConfig:
    """On a machine that is no Pi, or a model that is not known, the file must suit every model."""
    name = pi_model(root) or ""
    models = (each for each in MODELS.values() if re.match(f"Raspberry Pi {each.pattern}", name))
    return BootConfig(path, next(models, None))


def _number_in(text: str) -> int | None:
    """As C reads it: 0x0c and 014 are both 12."""
    if not re.fullmatch(r"0x[0-9a-f]+|0[0-7]*|[1-9][0-9]*", text):
        return None
    return int(text, 16 if text.startswith("0x") else 8 if text.startswith("0") else 10)


class Reading:
    """One Pi's pass through the files.

    Some filters test what only a boot can tell, such as a pin's level. Each comes out as `guess`.
    """

    def __init__(self, boot: BootConfig, model: Model, guess: bool = False) -> None:
        self.lines: list[BootLine] = []
        self.guessed: list[str] = []
        self._partition, self._model, self._guess = boot.path.parent, model, guess
        self._failing: dict[str, str] = {}
        self._files = 0
        self._read(boot.path)

    def _read(self, file: Path) -> None:
        self._files += 1
        for number, whole in enumerate(re.split(r"\r\n?|\n", _text_of(file)), start=1):
            text, flaw = _statement(whole)
            line = BootLine(
                file, number, text, "", "", next(iter(self._failing.values()), ""), flaw
            )
            if condition := re.match(r"\[([^]]*)\]", text):
                self._filter(condition[0], condition[1].strip().lower())
            elif include := re.fullmatch(r"include[ =]+(.+)", text, re.IGNORECASE):
                if not line.skipped_by:
                    self._include(line._replace(key="include", value=include[1]))
            elif key := _KEYS.get(text.partition("=")[0].strip().lower()):
                value = re.sub(r"\s", "", text.partition("=")[2]).lower()
                flaw = flaw or (_UNDOCUMENTED if _ODD_FORM.search(text) else "")
                self.lines.append(line._replace(key=key, value=value, flaw=flaw))

    def _include(self, line: BootLine) -> None:
        if self._files >= _MAX_FILES:
            raise UnitError(f"{line}: the includes go round in a circle, or there are too many.")
        if file := _on_partition(self._partition, line.value):
            self.lines.append(line)
            self._read(file)
        else:
            flaw = "names a file that is not there, so what it holds cannot be checked"
            self.lines.append(line._replace(flaw=flaw))

    def _filter(self, written: str, condition: str) -> None:
        if condition == "all":
            self._failing.clear()
            return
        kind, passes = self._test(condition)
        if passes is None:
            passes = self._guess
            self.guessed.append(written)
        self._failing.pop(kind, None)
        if not passes:
            self._failing[kind] = written

    def _test(self, condition: str) -> tuple[str, bool | None]:
        """The filter's type, and whether this Pi passes it. None if that cannot be told."""
        if condition in ("none", "tryboot"):
            return condition, False
        if _MODEL_FILTER.fullmatch(condition):
            return "model", condition in self._model.filters
        if condition.startswith("board-type="):
            return "model", _number_in(condition.partition("=")[2]) in self._model.board_types
        return re.split(r"[^a-z_]", condition)[0], None


def _statement(whole: str) -> tuple[str, str]:
    """A line without its comment, and its flaw."""
    flaw = ""
    if whole.startswith(_BYTE_ORDER_MARK):
        whole = whole.removeprefix(_BYTE_ORDER_MARK)
        flaw = "follows a byte order mark, so the firmware may pass over it. Put a comment above it"
    whole = whole.partition("#")[0].rstrip(" \t")
    if len(whole) > _LINE_LIMIT:
        flaw = f"is cut short, since the firmware reads only {_LINE_LIMIT} characters. Shorten it"
    text = whole[:_LINE_LIMIT].replace("\t", " ").strip(" ")
    return re.sub(r"[^ -~]", "?", text), flaw


def _text_of(file: Path) -> str:
    data = read_bytes(file, _MAX_BYTES)
    if b"\0" in data:
        raise UnitError(
            f"{file}: is not plain text, so a Pi cannot read it. Save it as ANSI or UTF-8, "
            "not as UTF-16."
        )
    # The firmware counts bytes, and Latin-1 gives one character for each.
    return data.decode("latin-1")


def _on_partition(partition: Path, name: str) -> Path | None:
    """The boot partition is FAT: it ignores letter case, and no name leads out of it."""
    path = partition
    for part in name.lower().split("/"):
        if part not in ("", "."):
            try:
                path = min(each for each in path.iterdir() if each.name.lower() == part)
            except (OSError, ValueError):
                return None
    return path if path.is_file() else None


class _Parameter(NamedTuple):
    value: str
    line: BootLine

    @property
    def number(self) -> int | None:
        """None for a value that the firmware ignores."""
        return _WORDS.get(self.value, _number_in(self.value))


class Overlay:
    """One loaded overlay, or the base device tree, with the parameters that reached it."""

    def __init__(self, name: str, chip: str, line: BootLine | None = None) -> None:
        self.name = name
        self.line = line
        self.settings: dict[str, _Parameter] = {}
        self.is_stock = name in _stock()
        self._facts = _stock().get(name, {}).get(chip, [])

    def has_parameter(self, name: str) -> bool:
        if any(name == f"func{suffix}" for suffix in _PWM_OVERLAYS.get(self.name, ())):
            return True
        names = (re.split("[=:]", fact)[0] for fact in self._facts if re.search("[=:]", fact))
        return any(fnmatchcase(name, pattern) for pattern in names)

    def taken(self) -> dict[int, BootLine]:
        """Each pin that it takes, with the line that is to blame."""
        taken: dict[int, BootLine | None] = {}
        for fact in self._facts:
            if ":" in fact:
                continue
            name, is_parameter, default = fact.partition("=")
            given = [s for key, s in self.settings.items() if fnmatchcase(key, name)]
            chosen = {s.number: s.line for s in given if s.number is not None}
            if not is_parameter:
                taken |= dict.fromkeys(_pins(fact), self.line)
            elif chosen:
                taken.update(chosen)
            elif default:
                taken[int(default)] = self.line
        switches = [
            (s.line, c) for name, s in self.settings.items() if (c := self._changes(name, s))
        ]
        for line, changes in switches:
            for change in changes:
                if change.startswith("+"):
                    taken[_pins(change[1:])[0]] = line
                # The facts were found one parameter at a time. A second may take a pin back.
                elif len(switches) == 1:
                    taken.pop(_pins(change[1:])[0], None)
        return {pin: line for pin, line in taken.items() if line}

    def pwm_functions(self) -> dict[int, int]:
        """For one of _PWM_OVERLAYS: the function that it gives each of its pins."""
        return {
            self._number(f"pin{suffix}", pin): self._number(f"func{suffix}", _DEFAULT_FUNCTION)
            for suffix, pin in zip(_PWM_OVERLAYS[self.name], (18, 19), strict=False)
        }

    def _number(self, name: str, default: int) -> int:
        number = self.settings[name].number if name in self.settings else None
        return default if number is None else number

    def _changes(self, name: str, setting: _Parameter) -> list[str]:
        state = "on" if setting.number else "off"
        for fact in self._facts:
            condition, is_change, changes = fact.partition(":")
            if is_change and any(
                fnmatchcase(each, condition) for each in (name, f"{name}={state}")
            ):
                return [change for change in changes.split(",") if change]
        return []


def load_overlays(lines: Iterable[BootLine], chip: str) -> list[Overlay]:
    """The base device tree, and then each overlay in turn.

    A parameter goes to the last overlay if that has one of its name, and otherwise to the base.
    """
    base = current = Overlay("base", chip)
    loaded = [base]
    for line in lines:
        if line.key == "dtoverlay":
            name, parameters = [*re.split("[,:]", line.value, maxsplit=1), ""][:2]
            current = Overlay(name, chip, line) if name else base
            loaded += [current] if name else []
        elif line.key == "dtparam":
            parameters = line.value
        else:
            continue
        for parameter in filter(None, parameters.split(",")):
            name, _, value = parameter.partition("=")
            owner = current if current.has_parameter(name) else base
            owner.settings[name] = _Parameter(value or "on", line)
    if any(overlay.name.startswith("spi0-") and overlay.taken() for overlay in loaded):
        # Such an overlay chooses the bus's pins afresh.
        base.settings.pop("spi", None)
    return loaded


def _pins(text: str) -> list[int]:
    if text == "pwm":
        return [_PWM_HARDWARE]
    first, _, last = text.partition("-")
    return list(range(int(first), int(last or first) + 1))


@cache
def _stock() -> dict[str, dict[str, list[str]]]:
    """By overlay and chip, the words of overlays.txt, which explains them."""
    text = re.sub("(?m)^#.*", "", Path(__file__).with_name("overlays.txt").read_text("ascii"))
    stock = {}
    for entry in re.split(r"\n(?=\S)", text):
        names, *clauses = (part.split() for part in entry.split("->"))
        for name in names:
            stock[name] = {chip: facts for chips, *facts in clauses for chip in chips}
    return stock


def review_boot(config: Config, boot: BootConfig) -> list[Finding]:
    """An error means that a part would not work, on at least one of the models in question."""
    if config.backend == "serial":
        return []
    models: dict[Finding, list[str]] = {}
    try:
        for model in boot.models:
            for finding in _for_one_model(config, boot, model):
                models.setdefault(finding, []).append(model.name)
    except UnitError as error:
        return [Finding("", str(error))]
    return [
        finding
        if len(names) == len(boot.models)
        else replace(finding, message=f"On a {_listed(names, 'or')}: {finding.message}")
        for finding, names in models.items()
    ]


def pwm_overlay_lines(boot: BootConfig) -> set[BootLine]:
    """The lines that load a PWM overlay, on any of the models in question."""
    try:
        lines = [line for model in boot.models for line in Reading(boot, model).lines]
    except UnitError:
        # `review_boot` says why.
        return set()
    return {line for line in lines if _is_pwm_overlay(line) and not line.skipped_by}


def lines_about_pins(boot: BootConfig) -> list[str]:
    """For a bug report. No other line is given away."""
    return [
        f"{line.file.name}:{line.number}: {line.text}"
        + (f"  (not in force, under {line.skipped_by})" if line.skipped_by else "")
        for line in Reading(boot, boot.models[0]).lines
    ]


def _for_one_model(config: Config, boot: BootConfig, model: Model) -> list[Finding]:
    reading = Reading(boot, model)
    findings = list(_Boot(config, boot, model, reading.lines).findings())
    if reading.guessed:
        filters = _listed(dict.fromkeys(reading.guessed), "and")
        findings += [
            Finding(found.key, f"If {filters} should hold at boot: {found.message}", error=False)
            for found in _Boot(config, boot, model, Reading(boot, model, True).lines).findings()
            if found not in findings
        ]
    return list(dict.fromkeys(findings))


class _Boot:
    """One boot of one model, held against the unit's wiring."""

    def __init__(
        self, config: Config, boot: BootConfig, model: Model, lines: list[BootLine]
    ) -> None:
        self._config, self._path, self._model = config, boot.path, model
        self._skipped = [line for line in lines if line.skipped_by]
        self._lines = [line for line in lines if not line.skipped_by]
        self._base, *self._overlays = load_overlays(self._lines, model.chip)
        self._parts = {pin: part for part, pin in config.pins.fitted().items()}
        self._pwm_pins = [pin for pin in config.kernel_pwm_pins if pin in OVERLAY_FUNCTION]

    def findings(self) -> Iterator[Finding]:
        yield from self._pwm_routing()
        yield from self._audio()
        yield from self._taken_pins()
        for line in self._lines:
            if line.flaw:
                yield Finding("", f"{line} {line.flaw}.", error=False)
        for overlay in self._overlays:
            if not overlay.is_stock:
                doubt = "is not a stock overlay that this release knows, so its pins are unchecked"
                yield Finding("", f"{overlay.line} {doubt}.", error=False)

    def _pwm_routing(self) -> Iterator[Finding]:
        loaded = [overlay for overlay in self._overlays if overlay.name in _PWM_OVERLAYS]
        if not loaded:
            yield from self._no_pwm_overlay()
            return
        *earlier, last = loaded
        functions = last.pwm_functions()
        if wrong := [pin for pin in self._pwm_pins if functions.get(pin) != OVERLAY_FUNCTION[pin]]:
            causes = [
                f"gives GPIO {pin} func={functions[pin]} where PWM is func={OVERLAY_FUNCTION[pin]}"
                for pin in wrong
                if pin in functions
            ]
            if any(pin not in functions for pin in wrong):
                causes.append(f"gives PWM only to GPIO {_listed(map(str, functions), 'and')}")
            replaced = f" It replaces {earlier[-1].line}." if earlier else ""
            yield self._about(
                wrong,
                f"{_with_its_parameters(last)} {_listed(causes, 'and')}, so {self._named(wrong)} "
                f"would get no pulses.{replaced} Keep one PWM overlay, and make it this: "
                f"{overlay_line(self._pwm_pins)}",
            )
            return
        for overlay in earlier:
            if overlay.pwm_functions() != functions:
                message = f"{overlay.line} does nothing, since {last.line} replaces it. Remove it."
                yield Finding("", message, error=False)
        for pin in sorted(functions.keys() & self._parts.keys() - set(self._pwm_pins)):
            yield self._about(
                [pin],
                f"{last.line} gives GPIO {pin} to the PWM hardware, which {self._named([pin])} on "
                "that pin does not use. Take the pin out of that overlay.",
                # A part that is pulsed in some other way takes its pin back by itself.
                error=pin not in self._config.plan("gpiod").pwm_pins,
            )

    def _no_pwm_overlay(self) -> Iterator[Finding]:
        if not (pins := self._pwm_pins):
            return
        cause = f"{self._path} loads no PWM overlay"
        for line in filter(_is_pwm_overlay, self._skipped):
            cause = f"{line} is under {line.skipped_by}, and no other PWM overlay is loaded"
        yield self._about(
            pins,
            f"{cause}, so {self._named(pins)} would get no pulses. "
            f"Put this below a line [all]: {overlay_line(pins)}",
        )

    def _audio(self) -> Iterator[Finding]:
        audio = self._base.settings.get("audio")
        if not (audio and self._model.has_jack and self._pwm_pins) or audio.number == 0:
            return
        in_vain = [
            f" {line} is under {line.skipped_by}."
            for line in self._skipped
            if "audio=off" in line.value
        ] + [
            f" {setting.line} turns off only the HDMI audio of {overlay.name}, which it follows."
            for overlay in self._overlays
            if (setting := overlay.settings.get("audio")) and setting.number == 0
        ]
        yield self._about(
            self._pwm_pins,
            f"{audio.line} leaves the audio jack on. The jack shares the PWM hardware, so any "
            f"sound would upset {self._named(self._pwm_pins)}. Change that line to audio=off."
            + "".join(in_vain),
        )

    def _taken_pins(self) -> Iterator[Finding]:
        takers: dict[BootLine, list[int]] = {}
        for overlay in (self._base, *self._overlays):
            if overlay.name not in _PWM_OVERLAYS:
                for pin, line in overlay.taken().items():
                    takers.setdefault(line, []).append(pin)
        for line, taken in takers.items():
            pins = sorted(pin for pin in taken if pin in self._parts)
            losses = [f"GPIO {pin} from {self._named([pin])}" for pin in pins]
            cure = "Remove that line, or move one of the two to other pins."
            if _PWM_HARDWARE in taken and self._pwm_pins:
                losses.append(f"the PWM hardware from {self._named(self._pwm_pins)}")
                pins, cure = [*self._pwm_pins, *pins], "Remove that line."
            if pins:
                yield self._about(pins, f"{line} takes {_listed(losses, 'and')}. {cure}")

    def _named(self, pins: Iterable[int]) -> str:
        return _listed((f"the {label(self._parts[pin])}" for pin in pins), "and")

    def _about(self, pins: Sequence[int], message: str, error: bool = True) -> Finding:
        return Finding(f"pins.{self._parts[pins[0]]}", message, error)


def _with_its_parameters(overlay: Overlay) -> str:
    more = {setting.line for setting in overlay.settings.values()} - {overlay.line}
    return f"{overlay.line}" + "".join(f", with {line}," for line in sorted(more))


def _is_pwm_overlay(line: BootLine) -> bool:
    return line.key == "dtoverlay" and re.split("[,:]", line.value)[0] in _PWM_OVERLAYS


def _listed(items: Iterable[str], word: str) -> str:
    *others, last = items
    return f"{', '.join(others)} {word} {last}" if others else last
