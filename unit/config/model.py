"""Every config key, with its default, bounds and comment, and the defaults that suit each body."""

from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Meta, Struct

from hw import Line, Options, PinPlan
from unit.protocol import Button, Light
from unit.referee import Settings

FORMAT_VERSION = 1

Part = Literal[
    "left_paddle",
    "right_paddle",
    "timer_button",
    "countdown_light",
    "go_light",
    "left_arrow",
    "right_arrow",
    "buzzer",
    "servo",
]
BodyName = Literal["tray", "fan"]
# The pulses between which the fan's arm clears its housing. A tray has no housing.
FAN_MIN_US, FAN_MAX_US = 1100, 1900
# A value of one key, as a tool or a form gives it.
Setting = bool | int | str | list[str]
# The protocol's name for each button and light, and the part that it is.
BUTTON_PARTS: dict[Button, Part] = {
    "left": "left_paddle",
    "right": "right_paddle",
    "timer": "timer_button",
}
LIGHT_PARTS: dict[Light, Part] = {
    "countdown": "countdown_light",
    "go": "go_light",
    "left_arrow": "left_arrow",
    "right_arrow": "right_arrow",
}
BUTTONS = tuple(BUTTON_PARTS.values())
LIGHTS = tuple(LIGHT_PARTS.values())
PADDLES: tuple[Part, ...] = ("left_paddle", "right_paddle")
PARTS: tuple[Part, ...] = (*BUTTONS, *LIGHTS, "buzzer", "servo")

NO_BODY = (
    "The launcher keeps still until you choose the body that the unit is built in. "
    "Do that in the workshop, or run: showdown-unit body"
)


def label(part: Part) -> str:
    return part.replace("_", " ")


class Finding(Struct, frozen=True):
    """One mistake or doubt, with the setting that it is about, so a form can show it in place."""

    # Such as "pins.servo". Empty if it is about the whole file.
    key: str
    message: str
    # Otherwise it is a warning, and the unit works in spite of it.
    error: bool = True


def _about(text: str) -> Meta:
    return Meta(description=text)


def _within(low: int, high: int, text: str) -> Meta:
    return Meta(ge=low, le=high, description=text)


class Pins(Struct, frozen=True, kw_only=True):
    """The pin of each part on one board, or None for a part that is not fitted."""

    left_paddle: int = 23
    right_paddle: int = 24
    timer_button: int = 25
    countdown_light: int | None = 17
    go_light: int | None = 27
    left_arrow: int | None = 22
    right_arrow: int | None = 26
    buzzer: int | None = 13
    servo: int | None = 12

    def fitted(self) -> dict[Part, int]:
        return {part: pin for part in PARTS if (pin := getattr(self, part)) is not None}

    def buttons(self) -> dict[Button, int]:
        return {button: getattr(self, part) for button, part in BUTTON_PARTS.items()}

    def lights(self) -> dict[Light, int]:
        fitted = self.fitted()
        return {light: fitted[part] for light, part in LIGHT_PARTS.items() if part in fitted}


ARDUINO_PINS = Pins(
    left_paddle=2,
    right_paddle=3,
    timer_button=4,
    countdown_light=5,
    go_light=6,
    left_arrow=7,
    right_arrow=8,
    buzzer=11,
    servo=9,
)


class Hardware(Struct, frozen=True, kw_only=True):
    pwm: Annotated[
        Literal["hardware", "software"],
        _about("What times the servo and buzzer pulses. Software pulses jitter."),
    ] = "hardware"
    gpio_chip: Annotated[str, _about('Such as "/dev/gpiochip0". Empty: find the header.')] = ""
    serial_port: Annotated[str, _about("Best from /dev/serial/by-id. Empty: find the Arduino.")] = (
        ""
    )
    inverted: Annotated[
        tuple[Part, ...],
        _about("Switches that open when pressed, and lights or a buzzer that are on when low."),
    ] = ()


class Buzzer(Struct, frozen=True, kw_only=True):
    kind: Annotated[
        Literal["passive", "active"],
        _about("A passive buzzer plays tones. An active one has one pitch of its own."),
    ] = "passive"
    quiet: Annotated[bool, _about("Quiet mode: lights only.")] = False


# The keys of [launcher] that suit one body and no other.
PULSES = ("rest_us", "left_us", "right_us", "min_us", "max_us")


class LauncherConfig(Struct, frozen=True, kw_only=True):
    """The pulses and times that `unit.launcher` keeps to."""

    rest_us: Annotated[int, _within(500, 2500, "The pulse at which the launcher rests.")] = 1500
    left_us: Annotated[int, _within(500, 2500, "The pulse that throws to the left.")] = 1150
    right_us: Annotated[int, _within(500, 2500, "The pulse that throws to the right.")] = 1850
    min_us: Annotated[int, _within(500, 2500, "No shorter pulse is ever sent.")] = 1000
    max_us: Annotated[int, _within(500, 2500, "No longer pulse is ever sent.")] = 2000
    hold_ms: Annotated[int, _within(0, 1000, "How long a throw is held.")] = 300
    return_ms: Annotated[int, _within(0, 2000, "How long it takes to ease back to rest.")] = 400
    cooldown_ms: Annotated[int, _within(0, 5000, "The least rest between two throws.")] = 500
    throw_unattended: Annotated[
        bool, _about("Also throw in a duel that a program began, with no hand on the timer button.")
    ] = False

    @property
    def rests_between_throws(self) -> bool:
        return (self.left_us - self.rest_us) * (self.right_us - self.rest_us) < 0

    @property
    def longer_throws_left(self) -> bool:
        return self.left_us > self.right_us


class Countdown(Struct, frozen=True, kw_only=True):
    minimum_ms: Annotated[int, _within(1, 30_000, "The shortest countdown.")] = 2000
    mean_extra_ms: Annotated[
        int, _within(0, 30_000, "The mean of the random wait after it. 0: a fixed countdown.")
    ] = 1000
    max_extra_ms: Annotated[int, _within(0, 30_000, "The longest random wait.")] = 4000


class Referee(Struct, frozen=True, kw_only=True):
    """The `[referee]` section, from which each duel's `Settings` are made."""

    contact_us: Annotated[
        int, _within(1, 50_000, "A press stays closed this long. Anything shorter is noise.")
    ] = 1000
    bounce_gap_us: Annotated[
        int, _within(0, 50_000, "Edges this close together before a press are its bounce.")
    ] = 3000
    bounce_span_us: Annotated[
        int, _within(0, 100_000, "A press's bounce begins at most this long before it.")
    ] = 10_000
    tie_us: Annotated[
        Annotated[int, Meta(ge=0, le=100_000)] | Literal["auto"],
        _about("Presses this close are a tie. auto: what the backend can resolve."),
    ] = "auto"
    timeout_ms: Annotated[int, _within(100, 60_000, "How long after go a press counts.")] = 5000
    min_reaction_ms: Annotated[
        int, _within(0, 1000, "A faster press is a false start. Athletics uses 100.")
    ] = 0

    def settings(self, backend_tie_us: int) -> Settings:
        return Settings(
            contact_us=self.contact_us,
            bounce_gap_us=self.bounce_gap_us,
            bounce_span_us=self.bounce_span_us,
            tie_us=backend_tie_us if self.tie_us == "auto" else self.tie_us,
            timeout_us=self.timeout_ms * 1000,
            min_reaction_us=self.min_reaction_ms * 1000,
        )


class Config(Struct, frozen=True, kw_only=True):
    """One `unit.toml`, with the default in place of each key that it leaves out."""

    backend: Annotated[
        Literal["auto", "gpiod", "pigpio", "serial", "gpiozero", "rpigpio", "mock"],
        _about("What drives the pins. auto takes the best one present, and never the mock."),
    ] = "auto"
    body: Annotated[
        BodyName | None,
        _about("What the unit is built in. Until it is set, the launcher keeps still."),
    ] = None
    pins: Pins = Pins()
    arduino_pins: Pins = ARDUINO_PINS
    hardware: Hardware = Hardware()
    buzzer: Buzzer = Buzzer()
    launcher: LauncherConfig = LauncherConfig()
    countdown: Countdown = Countdown()
    referee: Referee = Referee()

    def pins_for(self, backend: str) -> Pins:
        return self.arduino_pins if backend == "serial" else self.pins

    @property
    def pulses_fit(self) -> bool:
        """Limits wider than the body's were set for another, whose sides may be the other way."""
        limits = self.launcher
        return self.body != "fan" or FAN_MIN_US <= limits.min_us <= limits.max_us <= FAN_MAX_US

    def may_move(self, backend: str) -> bool:
        """Whether the servo may get any pulse. No pulse is safe in a body that is not known."""
        fitted = self.pins_for(backend).servo is not None
        return fitted and self.pulses_fit and (self.body is not None or backend == "mock")

    def needs_body(self, backend: str) -> bool:
        """Whether there is a servo, and it keeps still until its body is chosen."""
        return self.pins_for(backend).servo is not None and not self.may_move(backend)

    @property
    def kernel_pwm_pins(self) -> list[int]:
        """Those that need the Pi's PWM hardware. pigpiod and an Arduino time their own pulses."""
        needed = self.hardware.pwm == "hardware" and self.backend not in ("pigpio", "serial")
        return list(self.plan(self.backend).pwm_pins) if needed else []

    def options(self) -> Options:
        return Options(self.hardware.pwm, self.hardware.gpio_chip, self.hardware.serial_port)

    def plan(self, backend: str) -> PinPlan:
        fitted = self.pins_for(backend).fitted()
        inverted = self.hardware.inverted
        passive = self.buzzer.kind == "passive"
        switched: tuple[Part, ...] = LIGHTS if passive else (*LIGHTS, "buzzer")
        return PinPlan(
            # A switch closes to ground, so pressed is low.
            inputs=tuple(Line(fitted[part], part not in inverted) for part in BUTTONS),
            outputs=tuple(Line(fitted[p], p in inverted) for p in switched if p in fitted),
            servo=fitted.get("servo"),
            tone=fitted.get("buzzer") if passive else None,
        )


class Body(Struct, frozen=True, kw_only=True):
    """One design of unit. Its launcher's `min_us` and `max_us` are the travel it has room for."""

    summary: str
    moving_part: str  # what messages call the piece on the servo's shaft
    at_rest: str  # how that piece stands at `rest_us`
    # What `calibrate` advises about the rest position, a rest that is far out, and the throws.
    rest_advice: str
    far_from_rest_advice: str
    throw_advice: str
    launcher: LauncherConfig


BODIES: Mapping[BodyName, Body] = {
    "tray": Body(
        summary="a see-saw tray that tips the cards off",
        moving_part="tray",
        at_rest="level",
        rest_advice="At rest, the tray is level.",
        far_from_rest_advice="If it is far out, refit the horn.",
        throw_advice="Load three cards, and set each throw to the least tilt that clears them. "
        "A servo that hums is pushing against something: back off.",
        launcher=LauncherConfig(),
    ),
    "fan": Body(
        summary="the printed unit or its cardboard twin, whose arm sweeps the cards off a deck",
        moving_part="arm",
        at_rest="upright",
        rest_advice="At rest, the arm stands upright, with its two fingers equally far from the "
        "notch at the top of the fan.",
        far_from_rest_advice="If that takes more than 40 µs either side of 1500, loosen the arm's "
        "two screws and set it upright there.",
        throw_advice="Load three cards. They should clear the paddle and land in front of the "
        "player; less swing throws shorter. If the servo hums at the end of its swing, the arm is "
        "touching the housing: back off.",
        # The shaft faces the front, and most servos turn anticlockwise for a longer pulse.
        launcher=LauncherConfig(left_us=1860, right_us=1140, min_us=FAN_MIN_US, max_us=FAN_MAX_US),
    ),
}
