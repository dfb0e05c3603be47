"""From a TOML file to a `Config`, and everything that is wrong or doubtful in it."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

import msgspec
from msgspec import Meta, Struct, structs

from hw.backends.local.pwm_routing import BCM_CHANNELS
from hw.backends.serial.pins import arduino_name
from hw.backends.serial.pins import problems as arduino_problems
from unit.config.header import free_pins, gpio_name, parse_arduino_pin, parse_gpio
from unit.config.model import (
    BODIES,
    BUTTONS,
    FAN_MAX_US,
    FAN_MIN_US,
    FORMAT_VERSION,
    NO_BODY,
    BodyName,
    Config,
    Finding,
    LauncherConfig,
    Part,
    Pins,
    label,
)
from unit.protocol import UnitError
from unit.support.files import quoted, read_text

if TYPE_CHECKING:
    from unit.config.boot import BootConfig

MAX_CONFIG_BYTES = 256 * 1024
# As a value of `body`, it keeps a file that has pulses from being taken for a tray's.
UNKNOWN_BODY = "unknown"
_THROWS = {"left_us", "right_us"}
_PIN_PARSERS = {"pins": parse_gpio, "arduino_pins": parse_arduino_pin}

_PULLED_UP_AT_BOOT = range(9)
_RESERVED = {0: "a HAT's ID", 1: "a HAT's ID", 14: "the serial console", 15: "the serial console"}


class ConfigError(UnitError):
    """A config that cannot be used, with everything that is wrong with it."""

    def __init__(self, source: object, findings: Iterable[Finding]) -> None:
        self.findings = list(findings)
        super().__init__("\n".join(f"{source}: {finding.message}" for finding in self.findings))


def default_config(body: BodyName | None) -> Config:
    return Config(body=body, launcher=BODIES[body].launcher) if body else Config()


def load_config(path: Path | None) -> Config:
    """With no path, the defaults."""
    return Config() if path is None else parse_config(read_config(path), str(path))


def read_config(path: Path) -> str:
    # If its folder may not be searched, reading it says so.
    with suppress(OSError):
        if not path.exists():
            cure = f"Make one: showdown-unit config init {path}"
            raise ConfigError(path, [Finding("", f"no such file. {cure}")])
    return read_text(path, MAX_CONFIG_BYTES)


def parse_config(text: str, source: str = "config") -> Config:
    table = _parse_toml(text, source)
    for key in [key for key in table if key.lower() == "version"]:
        if (version := table.pop(key)) not in (FORMAT_VERSION, str(FORMAT_VERSION)):
            cure = f"this release reads version {FORMAT_VERSION}. Upgrade showdown-unit."
            message = f"version = {quoted(version)}, but {cure}"
            raise ConfigError(source, [Finding("version", message)])
    problems: list[Finding] = []
    # The body is read first, since the launcher's defaults depend on it.
    body: BodyName | None = _merge(Config(), table, "", []).body
    written = _launcher_table(table)
    if _THROWS & written.keys() and "body" not in map(plain_key, table):
        # Every file from before there was a `body` is for the tray.
        body = "tray"
    defaults, tray = default_config(body), BODIES["tray"].launcher
    if all(written.get(key) == getattr(tray, key) for key in _THROWS):
        # The tray's throws bring the tray's limits, which show that they fit no other body.
        defaults = structs.replace(defaults, launcher=tray)
    config: Config = _merge(defaults, table, "", problems)
    # A refused value leaves its default behind, which may clash with nothing that was written.
    if problems := problems or _conflicts(config):
        raise ConfigError(source, problems)
    return config


def sets_a_throw(text: str) -> bool:
    return bool(_THROWS & _launcher_table(_parse_toml(text, "config")).keys())


def named_body(text: str) -> BodyName | None:
    """The body that a file names, even one that cannot be loaded."""
    names = re.findall(r"(?m)^[^\w#\n]*body[^\w\n]+(\w+)", text.lower())
    return next((name for name in BODIES if name in names), None)


def _launcher_table(table: dict[str, Any]) -> dict[str, Any]:
    section = next((value for key, value in table.items() if plain_key(key) == "launcher"), None)
    return (
        {plain_key(k): value for k, value in section.items()} if isinstance(section, dict) else {}
    )


def as_toml(text: str) -> str:
    """Without the no-break spaces of a paste, or the capital of `True`. Comments stay."""

    def mended(code: re.Match[str]) -> str:
        spaced = code[0].replace("\xa0", " ")
        return re.sub(r"(?i)=\s*(true|false)\b", lambda value: value[0].lower(), spaced)

    return re.sub(r"(?m)^[^#\n]+", mended, text)


def plain_key(written: str) -> str:
    return written.strip().lower().replace("-", "_")


def _parse_toml(text: str, source: str) -> dict[str, Any]:
    try:
        return tomllib.loads(as_toml(text))
    except (RecursionError, ValueError) as error:
        cause = "nested too deeply" if isinstance(error, RecursionError) else str(error)[:200]
    if place := re.search(r"at line (\d+)", cause):
        line = text.split("\n")[int(place[1]) - 1]
        cause = f"{cause}: {quoted(line.strip())}"
    cure = 'Write key = value, each key once, text in straight "quotes", and comments after #.'
    raise ConfigError(source, [Finding("", f"not valid TOML: {cause}. {cure}")])


def _merge(defaults: Any, table: dict[str, Any], section: str, problems: list[Finding]) -> Any:
    types = {field.name: field.type for field in structs.fields(defaults)}
    changes: dict[str, Any] = {}
    for written, value in table.items():
        key = plain_key(written)
        place = f"{section}.{key}" if section else key
        if key not in types:
            problems.append(Finding(place, _unknown_key(place)))
        elif key in changes:
            problems.append(Finding(place, f"{place} is set twice. Remove one."))
        elif isinstance(inner := getattr(defaults, key), Struct):
            if isinstance(value, dict):
                changes[key] = _merge(inner, value, key, problems)
            else:
                cure = f"Write [{place}], with its keys below."
                problems.append(Finding(place, f"{place} is a section. {cure}"))
        else:
            try:
                changes[key] = _parse_value(section, key, value, types[key])
            except ValueError as error:
                problems.append(Finding(place, f"{place} = {quoted(value)}, but {error}"))
    return structs.replace(defaults, **changes)


def _parse_value(section: str, key: str, value: object, kind: Any) -> object:
    if section in _PIN_PARSERS:
        if value is not False and str(value).strip().lower() not in ("none", ""):
            return _PIN_PARSERS[section](value)
        if key in BUTTONS:
            raise ValueError("no duel can be fought without that part. Give it a pin.")
        return None
    if key == "body" and _lower(value) == UNKNOWN_BODY:
        return None
    if get_args(kind)[0] is not str:
        value = _lower(value)
    elif not str(value).isprintable():
        raise ValueError("it holds a control character. Type it again.")
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError:
        raise ValueError(f"it must be {allowed_values(kind)}.") from None


def _lower(value: object) -> object:
    if isinstance(value, list):
        return [item.strip().lower() if isinstance(item, str) else item for item in value]
    return value.strip().lower() if isinstance(value, str) else value


def allowed_values(kind: Any) -> str:
    arguments = get_args(kind)
    if arguments and isinstance(meta := arguments[-1], Meta):
        return allowed_values(arguments[0]) if meta.ge is None else f"from {meta.ge} to {meta.le}"
    if get_origin(kind) is Literal:
        *others, last = (f'"{choice}"' for choice in arguments)
        return f"{', '.join(others)} or {last}" if others else last
    if get_origin(kind) is tuple:
        return f"a list of any of {allowed_values(arguments[0])}"
    if arguments:
        return ", or ".join(allowed_values(each) for each in arguments if each is not type(None))
    return "true or false" if kind is bool else "text in quotes"


def _unknown_key(place: str) -> str:
    from difflib import SequenceMatcher

    defaults = Config()
    known = ["version", *Config.__struct_fields__]
    for section in Config.__struct_fields__:
        keys = getattr(getattr(defaults, section), "__struct_fields__", ())
        known += [f"{section}.{key}" for key in keys]

    def likeness(candidate: str) -> tuple[bool, float]:
        same_key = candidate.rpartition(".")[2] == place.rpartition(".")[2]
        return same_key, SequenceMatcher(None, place[:80], candidate).ratio()

    return f"{quoted(place)} is not a setting. Did you mean {max(known, key=likeness)}?"


def _conflicts(config: Config) -> list[Finding]:
    """Values that are each allowed, but cannot work together."""
    problems = [
        *_shared_pins(config, "pins", config.pins),
        *_shared_pins(config, "arduino_pins", config.arduino_pins),
        *_pulse_conflicts(config.launcher),
    ]
    inverted = config.hardware.inverted
    if "servo" in inverted or ("buzzer" in inverted and config.buzzer.kind == "passive"):
        message = (
            "hardware.inverted cannot hold the servo or a passive buzzer: pulses always rest low. "
            "Remove it from the list."
        )
        problems.append(Finding("hardware.inverted", message))
    if config.referee.min_reaction_ms >= config.referee.timeout_ms:
        message = "referee.min_reaction_ms leaves no time to press. Raise timeout_ms."
        problems.append(Finding("referee.min_reaction_ms", message))
    return problems


def _shared_pins(config: Config, section: str, pins: Pins) -> Iterator[Finding]:
    on_arduino = section == "arduino_pins"
    usual = getattr(Config(), section)
    owners: dict[int, Part] = {}
    for part, pin in pins.fitted().items():
        if (owner := owners.setdefault(pin, part)) != part:
            # Of the two, one that has left its usual pin is the likelier mistake.
            mover = owner if getattr(usual, part) == pin else part
            name = arduino_name(pin) if on_arduino else gpio_name(pin)
            free = free_pins(config, mover, on_arduino)
            yield Finding(
                f"{section}.{mover}",
                f"{section}.{owner} and {section}.{part} are both on {name}. "
                f"Move the {label(mover)}." + (f" Free: {free}." if free else ""),
            )
    if pins.go_light is None and (pins.buzzer is None or config.buzzer.quiet):
        yield Finding(
            f"{section}.go_light",
            f"{section}.go_light is none and the buzzer is absent or quiet, so nothing says go. "
            "Fit one of them, or set buzzer.quiet = false.",
        )


def _pulse_conflicts(launcher: LauncherConfig) -> Iterator[Finding]:
    for key in ("rest_us", "left_us", "right_us"):
        if not launcher.min_us <= (pulse := getattr(launcher, key)) <= launcher.max_us:
            yield Finding(
                f"launcher.{key}",
                f"launcher.{key} = {pulse}, outside the travel limits of {launcher.min_us} "
                f"to {launcher.max_us}. Change it, or launcher.min_us and launcher.max_us.",
            )
    if not launcher.rests_between_throws:
        yield Finding(
            "launcher.rest_us",
            "launcher.left_us and launcher.right_us must lie on either side of launcher.rest_us. "
            "Calibrating the launcher sets all three.",
        )


def check_config_text(text: str, boot: "BootConfig | None" = None) -> list[Finding]:
    # Imported here, because the daemon loads this module and reads no boot config.
    from unit.config.boot import review_boot

    try:
        config = parse_config(text)
    except ConfigError as error:
        return error.findings
    findings = [*_emptiness(text), *review_body(config), *review_wiring(config)]
    return [*findings, *(review_boot(config, boot) if boot else ())]


def config_warnings(path: Path | None) -> list[str]:
    """What a daemon must say for as long as it runs on this file."""
    if path is None:
        return []
    return [f"{path}: {found.message}" for found in _emptiness(read_config(path))]


def is_empty(text: str) -> bool:
    return not any(line.partition("#")[0].strip() for line in text.split("\n"))


def _emptiness(text: str) -> Iterator[Finding]:
    if is_empty(text):
        cause = " but for comments" if text.strip() else ", as a power cut can leave it"
        message = (
            f"the file is empty{cause}, so the unit runs on the default pins. "
            "Restore a backup, or choose the body again."
        )
        yield Finding("", message, error=False)


def review_body(config: Config) -> Iterator[Finding]:
    if not config.needs_body(config.backend):
        return
    limits = config.launcher
    cause = (
        f"The pulses under [launcher] reach from {limits.min_us} to {limits.max_us}, so they are "
        f"not for the fan, which has room for {FAN_MIN_US} to {FAN_MAX_US}. "
    )
    yield Finding("body", NO_BODY if config.pulses_fit else cause + NO_BODY, error=False)


def review_wiring(config: Config) -> list[Finding]:
    findings = [] if config.backend == "serial" else [*_pwm(config), *_boot_levels(config)]
    unused = config.backend not in ("serial", "auto")
    for problem in arduino_problems(config.plan("serial")):
        findings.append(Finding("arduino_pins", f"arduino_pins: {problem}", error=not unused))
    return findings


def _pwm(config: Config) -> Iterator[Finding]:
    plan, by_kernel = config.plan("gpiod"), config.kernel_pwm_pins
    if config.hardware.pwm == "software" and config.backend != "pigpio" and plan.servo is not None:
        yield Finding(
            "hardware.pwm",
            'hardware.pwm = "software" makes the servo jitter when the Pi is busy. '
            'Prefer "hardware", with the servo on GPIO 12.',
            error=False,
        )
    pulsed: dict[Part, int | None] = {"servo": plan.servo, "buzzer": plan.tone}
    for part, pin in pulsed.items():
        if pin in by_kernel and pin not in BCM_CHANNELS:
            other = 'backend = "pigpio"' if part == "servo" else 'buzzer.kind = "active"'
            yield Finding(
                f"pins.{part}",
                f"pins.{part} is on {gpio_name(pin)}, which has no hardware PWM. Move it to "
                f"{free_pins(config, part) or 'GPIO 12 or 13'}, or set {other}.",
            )
    channels = [BCM_CHANNELS[pin] for pin in by_kernel if pin in BCM_CHANNELS]
    if len(set(channels)) < len(channels):
        yield Finding(
            "pins.buzzer",
            f"pins.servo and pins.buzzer (GPIO {plan.servo} and {plan.tone}) share one PWM "
            "channel on every Pi but the 5. Put the servo on GPIO 12 and the buzzer on GPIO 13.",
            error=False,
        )


def _boot_levels(config: Config) -> Iterator[Finding]:
    for part, pin in config.pins.fitted().items():
        move = f"Move it. Free: {free_pins(config, part)}."
        place = f"pins.{part} is on {gpio_name(pin)}"
        is_load = part not in BUTTONS and part not in config.hardware.inverted
        if is_load and pin in _PULLED_UP_AT_BOOT:
            cause = "which is pulled up at boot, so the part may be on until the daemon starts"
            yield Finding(f"pins.{part}", f"{place}, {cause}. {move}", error=False)
        elif pin in _RESERVED:
            cause = f"which may be in use for {_RESERVED[pin]}"
            yield Finding(f"pins.{part}", f"{place}, {cause}. {move}", error=False)
