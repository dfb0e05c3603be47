"""Values that are each allowed, but cannot work together."""

from collections.abc import Iterator

from hw.backends.serial.pins import FREE_PINS, arduino_name
from unit.config.finding import Finding
from unit.config.header import gpio_name
from unit.config.model import Config, LauncherConfig, Part, Pins

# Pulled down at boot, and neither the serial console nor a PWM pin.
_PLAIN_GPIOS = (16, 17, 20, 21, 22, 23, 24, 25, 26, 27)


def find_conflicts(config: Config) -> list[Finding]:
    problems = [
        *_wiring(config, "pins", config.pins),
        *_wiring(config, "arduino_pins", config.arduino_pins),
        *_launcher(config.launcher),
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


def free_gpios(pins: Pins) -> str:
    used = pins.fitted().values()
    return "GPIO " + ", ".join(str(gpio) for gpio in _PLAIN_GPIOS if gpio not in used)


def _wiring(config: Config, section: str, pins: Pins) -> Iterator[Finding]:
    fitted = pins.fitted()
    name, free = gpio_name, free_gpios(pins)
    if section == "arduino_pins":
        unused = [pin for pin in FREE_PINS if pin not in fitted.values()]
        name, free = arduino_name, ", ".join(map(arduino_name, unused))
    owners: dict[int, Part] = {}
    for part, pin in fitted.items():
        if (owner := owners.setdefault(pin, part)) != part:
            yield Finding(
                f"{section}.{part}",
                f"{section}.{owner} and {section}.{part} are both on {name(pin)}. "
                f"Move one of them. Free: {free}.",
            )
    if pins.go_light is None and (pins.buzzer is None or config.buzzer.quiet):
        yield Finding(
            f"{section}.go_light",
            f"{section}.go_light is none and the buzzer is absent or quiet, so nothing says go. "
            "Fit one of them, or set buzzer.quiet = false.",
        )


def _launcher(launcher: LauncherConfig) -> Iterator[Finding]:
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
            "Set them with: showdown-unit calibrate",
        )
