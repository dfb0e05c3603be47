"""The tools' simulated unit: parts on the mock's pins, and the mistakes that makers make."""

import asyncio
import random
from collections.abc import Collection, Mapping
from enum import StrEnum

from msgspec import Struct, field, structs

from hw import Emit, PinPlan
from hw.mock import MockBackend
from unit.config.edit import keeps_its_pulses
from unit.config.model import (
    BODIES,
    BUTTONS,
    LIGHTS,
    PADDLES,
    BodyName,
    Config,
    LauncherConfig,
    Part,
    label,
)
from unit.protocol import Side
from unit.tools.maker import Maker, Question, Topic

_HOLD_US = 120_000
_SHORT_BOUNCE_US = (300, 800)
_LONG_BOUNCE_US = tuple(range(700, 14_001, 700))
_NOISE_EVERY_S = 0.17
_SPIKE_US = 20
_TIPPED_US = 100
_LATE_US = 15_000
# A person with a stick: how far their presses spread, and how far their right hand leads.
_SPREAD_US = 2000
_LEAN_US = 2500


class Mistake(StrEnum):
    """The values of `--miswire`."""

    SWAPPED_PADDLES = "swapped-paddles"
    JOINED_PADDLES = "joined-paddles"
    INVERTED_SWITCH = "inverted-switch"
    STUCK_SWITCH = "stuck-switch"
    DEAD_SWITCH = "dead-switch"
    NOISY_SWITCH = "noisy-switch"
    LONG_BOUNCE = "long-bounce"
    RESTING_HAND = "resting-hand"
    THUMP = "thump"
    KNOCK_ON = "knock-on"
    SWAPPED_ARROWS = "swapped-arrows"
    JOINED_ARROWS = "joined-arrows"
    INVERTED_LIGHT = "inverted-light"
    STUCK_LIGHT = "stuck-light"
    DEAD_LIGHT = "dead-light"
    LIGHT_NOISE = "light-noise"
    DEAD_BUZZER = "dead-buzzer"
    WRONG_BUZZER = "wrong-buzzer"
    BUZZER_NOISE = "buzzer-noise"
    DEAD_SERVO = "dead-servo"
    REVERSED_SERVO = "reversed-servo"
    TILTED_TRAY = "tilted-tray"
    SERVO_NOISE = "servo-noise"
    BROWN_OUT = "brown-out"
    # This shows only to `paddles`.
    LATE_PADDLE = "late-paddle"
    # These two show only with the jumpers of `fairness`.
    SLOW_INPUT = "slow-input"
    MISSING_JUMPER = "missing-jumper"


class Seen(Struct):
    """What a person beside the unit has noticed since they last looked."""

    blinked: set[Part] = field(default_factory=set)
    lit: set[Part] = field(default_factory=set)
    # As the self-test's answers put it.
    sound: str = "nothing"
    tipped: Side | None = None
    level: bool = True


class MiswiredUnit(MockBackend):
    """Built to `config`, but for the mistakes. They befall `switch` and `light`.

    Any output that is no part's pin is taken to be jumpered to both paddles' inputs.
    """

    def __init__(
        self,
        config: Config,
        mistakes: Collection[Mistake] = (),
        switch: Part = "left_paddle",
        light: Part = "go_light",
    ) -> None:
        super().__init__()
        self._mistakes = set(mistakes)
        self._switch = switch
        self._light = light
        self._wires = config.pins.fitted()
        self._planned = set(self._wires.values())
        self._swap(Mistake.SWAPPED_PADDLES, *PADDLES)
        self._swap(Mistake.SWAPPED_ARROWS, "left_arrow", "right_arrow")
        if Mistake.JOINED_ARROWS in mistakes and {"left_arrow", "right_arrow"} <= set(self._wires):
            self._wires["right_arrow"] = self._wires["left_arrow"]
        self._inverted = set(config.hardware.inverted)
        self._inverted ^= {switch} if Mistake.INVERTED_SWITCH in mistakes else set()
        self._inverted ^= {light} if Mistake.INVERTED_LIGHT in mistakes else set()
        self._passive = (config.buzzer.kind == "passive") != (Mistake.WRONG_BUZZER in mistakes)
        self._built_to = config
        self._fit_servo(config.launcher)
        self._active_low: dict[int, bool] = {}
        self._seen = Seen()
        self._random = random.Random(0)
        self._noise: asyncio.TimerHandle | None = None

    def build_into(self, body: BodyName | None) -> None:
        """In another body than it was built to, its servo turns as that body's design has it."""
        if body and not keeps_its_pulses(self._built_to, body):
            self._fit_servo(BODIES[body].launcher)

    def _fit_servo(self, launcher: LauncherConfig) -> None:
        self._level_us = launcher.rest_us + (150 if Mistake.TILTED_TRAY in self._mistakes else 0)
        reversed_ = Mistake.REVERSED_SERVO in self._mistakes
        self._short_tips_left = (launcher.left_us < launcher.rest_us) != reversed_
        self._tray_us = self._level_us

    async def open(self, pins: PinPlan, emit: Emit) -> Mapping[int, bool]:
        self._active_low = {line.pin: line.active_low for line in (*pins.inputs, *pins.outputs)}
        for part, pin in self._wires.items():
            if any(line.pin == pin for line in pins.inputs):
                self.set_input(pin, self._reading(part, pressed=False))
        levels = await super().open(pins, emit)
        if Mistake.NOISY_SWITCH in self._mistakes:
            self._noise = asyncio.get_running_loop().call_later(_NOISE_EVERY_S, self._crackle)
        return levels

    async def close(self) -> None:
        if self._noise is not None:
            self._noise.cancel()
        await super().close()

    def write(self, pin: int, on: bool) -> None:
        before = self._lit()
        super().write(pin, on)
        self._seen.blinked |= before ^ self._lit()
        if pin not in self._planned:
            self._drive_jumpers(on)
        elif on and pin == self._wires.get("buzzer"):
            self._sound("only clicks" if self._passive else "two beeps")
        elif on:
            self._touch_if(Mistake.LIGHT_NOISE, 50_000)

    def pwm(self, pin: int, period_us: int, high_us: int) -> None:
        starting = pin not in self.active
        super().pwm(pin, period_us, high_us)
        if high_us and pin == self._wires.get("buzzer"):
            tones, rasps = "a low beep, then a high one", "two rough beeps of one pitch"
            self._sound(tones if self._passive else rasps)
        elif high_us and Mistake.DEAD_SERVO not in self._mistakes:
            self._move_tray(high_us, starting)

    def look(self) -> Seen:
        seen, self._seen = self._seen, Seen()
        seen.lit = self._lit()
        if not self._passive and self._powered("buzzer"):
            seen.sound = "a sound that never stops"
        seen.level = abs(self._tray_us - self._level_us) < _TIPPED_US
        return seen

    async def hit(self, part: Part, times: int = 3) -> None:
        for _ in range(times):
            self._touch(part, _HOLD_US, self._bounce_us(part))
            if part in PADDLES and part != self._switch:
                self._touch_if(Mistake.KNOCK_ON, 3_000)
            await asyncio.sleep(2 * _HOLD_US / 1e6)

    def press_both(self, *, from_far_side: bool) -> None:
        lean_us = -_LEAN_US if from_far_side else _LEAN_US
        gap_us = round(self._random.gauss(lean_us, _SPREAD_US))
        now_us = self.now_us()
        for part, after_us in zip(PADDLES, (max(gap_us, 0), max(-gap_us, 0)), strict=True):
            if Mistake.LATE_PADDLE in self._mistakes and part == self._switch:
                after_us += _LATE_US
            self._touch(part, _HOLD_US // 3, self._bounce_us(part), now_us + after_us)

    async def lend_a_hand(self, topic: Topic) -> None:
        """Do what the question asks of the person, if anything."""
        for part in BUTTONS:
            if topic == f"press_{part}" or (topic is Topic.SLAP and part in PADDLES):
                await self.hit(part)
        if topic is Topic.REST_HANDS:
            self._touch_if(Mistake.RESTING_HAND, 300_000)
            await asyncio.sleep(0.4)
        elif topic is Topic.THUMP:
            self._touch_if(Mistake.THUMP, 4_000)
            await asyncio.sleep(0.1)

    def _bounce_us(self, part: Part) -> tuple[int, ...]:
        long = Mistake.LONG_BOUNCE in self._mistakes and part == self._switch
        return _LONG_BOUNCE_US if long else _SHORT_BOUNCE_US

    def _swap(self, mistake: Mistake, first: Part, second: Part) -> None:
        wires = self._wires
        if mistake in self._mistakes and first in wires and second in wires:
            wires[first], wires[second] = wires[second], wires[first]

    def _reading(self, part: Part, pressed: bool) -> bool:
        grounded = pressed != (part in self._inverted)
        if part == self._switch and self._mistakes & {Mistake.STUCK_SWITCH, Mistake.DEAD_SWITCH}:
            grounded = Mistake.STUCK_SWITCH in self._mistakes
        return grounded == self._active_low.get(self._wires[part])

    def _touch(
        self, part: Part, hold_us: int, bounce_us: tuple[int, ...] = (), at_us: int | None = None
    ) -> None:
        joined = Mistake.JOINED_PADDLES in self._mistakes and part in PADDLES
        start_us = (self.now_us() if at_us is None else at_us) + 1
        steps = [(offset, index % 2 == 0) for index, offset in enumerate((0, *bounce_us))]
        for each in PADDLES if joined else (part,):
            if self._reading(each, pressed=True) != self._reading(each, pressed=False):
                for offset_us, pressed in (*steps, (hold_us, False)):
                    level = self._reading(each, pressed)
                    self.set_input(self._wires[each], level, start_us + offset_us)

    def _touch_if(self, mistake: Mistake, hold_us: int) -> None:
        if mistake in self._mistakes:
            self._touch(self._switch, hold_us)

    def _crackle(self) -> None:
        pin = self._wires[self._switch]
        # A closed switch shorts the noise away.
        if self._levels.get(pin) == self._reading(self._switch, pressed=False):
            self._touch(self._switch, _SPIKE_US)
        self._noise = asyncio.get_running_loop().call_later(_NOISE_EVERY_S, self._crackle)

    def _powered(self, part: Part) -> bool:
        pin = self._wires.get(part)
        if pin is None or pin not in self._active_low:
            return False
        high = (pin in self.active) != self._active_low[pin]
        return high != (part in self._inverted)

    def _lit(self) -> set[Part]:
        lit = {part for part in LIGHTS if self._powered(part)}
        if Mistake.DEAD_LIGHT in self._mistakes:
            lit.discard(self._light)
        if Mistake.STUCK_LIGHT in self._mistakes:
            lit.add(self._light)
        return lit

    def _sound(self, sound: str) -> None:
        if Mistake.DEAD_BUZZER not in self._mistakes:
            self._seen.sound = sound
            self._touch_if(Mistake.BUZZER_NOISE, _SPIKE_US)

    def _move_tray(self, pulse_us: int, starting: bool) -> None:
        self._tray_us = pulse_us
        if abs(pulse_us - self._level_us) < _TIPPED_US:
            return
        left = (pulse_us < self._level_us) == self._short_tips_left
        self._seen.tipped = Side.LEFT if left else Side.RIGHT
        if starting:
            self._touch_if(Mistake.SERVO_NOISE, 2_000)
            if Mistake.BROWN_OUT in self._mistakes:
                self.fail("the board reset")

    def _drive_jumpers(self, on: bool) -> None:
        now_us = self.now_us()
        for part in PADDLES:
            delay_us = self._random.randint(4, 12)
            if part == self._switch:
                if Mistake.MISSING_JUMPER in self._mistakes:
                    continue
                delay_us += 250 if Mistake.SLOW_INPUT in self._mistakes else 0
            self.set_input(self._wires[part], on, now_us + delay_us)


async def notice(unit: MiswiredUnit, topic: Topic) -> Seen:
    if topic is Topic.WHICH_BLINKS:
        # Blinking takes time to see, and the last light's blinks are not this one's.
        unit.look()
        await asyncio.sleep(0.3)
    return unit.look()


class _SimulatedHands(Struct, frozen=True):
    """Stands between the tool and a person, as their hands and eyes at the simulated unit."""

    unit: MiswiredUnit
    person: Maker

    async def ask(self, question: Question) -> str:
        if sight := _sight(question.topic, await notice(self.unit, question.topic)):
            question = structs.replace(question, text=f"{question.text}\n(Simulated: {sight}.)")
        key = await self.person.ask(question)
        await self.unit.lend_a_hand(question.topic)
        return key


def _sight(topic: Topic, seen: Seen) -> str | None:
    if topic.startswith("press_") or topic in (Topic.REST_HANDS, Topic.THUMP, Topic.SLAP):
        return "a hand does it when you answer"
    return {
        Topic.WHICH_BLINKS: f"you see {_lights(seen.blinked)} blink",
        Topic.WHICH_IS_LIT: f"you see {_lights(seen.lit)} on",
        Topic.SOUND: f"you hear {seen.sound}",
        Topic.AT_REST: "it is" if seen.level else "it leans to one side",
        Topic.WHICH_WAY: f"it moved {seen.tipped}" if seen.tipped else "it did not move",
    }.get(topic)


def _lights(parts: Collection[Part]) -> str:
    return " and ".join(f"the {label(part)}" for part in LIGHTS if part in parts) or "no light"


def with_simulated_hands(unit: MiswiredUnit | None, person: Maker) -> Maker:
    """On a real unit, the person has their own."""
    return person if unit is None else _SimulatedHands(unit, person)
