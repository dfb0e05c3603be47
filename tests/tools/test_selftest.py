import asyncio
import itertools
import shutil
from pathlib import Path

import pytest

from hw import Edge
from tests.tools.makers import (
    DEFAULTS,
    CarefulMaker,
    failures,
    loan_of,
    pulses,
    selftest,
    virtually,
)
from unit.config.edit import default_config_text, with_settings
from unit.config.header import Layout
from unit.config.load import parse_config
from unit.config.model import BUTTONS, LIGHTS, NO_BODY, PADDLES, label
from unit.referee import Settings
from unit.support.paths import default_state_dir
from unit.tools import selftest as tool
from unit.tools.diagnoses import Bounce, Diagnoses, Recording, measure_bounce
from unit.tools.machine import check_power
from unit.tools.maker import Topic
from unit.tools.miswired import Mistake, MiswiredUnit

BREADBOARD = (Path(__file__).parents[2] / "docs/breadboard.md").read_text()
LEFT_PIN = "GPIO 23 (header pin 16)"

# The mistake, what is named, the diagnosis, and words that the fix must hold.
DIAGNOSES = [
    (Mistake.SWAPPED_PADDLES, "paddles", "swapped", "left_paddle = 24 and right_paddle = 23"),
    (Mistake.JOINED_PADDLES, "left paddle", "joined", "GPIO 24 (header pin 18)"),
    (Mistake.INVERTED_SWITCH, "left paddle", "inverted", 'inverted = ["left_paddle"]'),
    (Mistake.STUCK_SWITCH, "left paddle", "stuck", LEFT_PIN),
    (Mistake.DEAD_SWITCH, "left paddle", "dead", LEFT_PIN),
    (Mistake.NOISY_SWITCH, "left paddle", "noisy", f"4.7 kΩ from {LEFT_PIN} to 3V3"),
    (Mistake.LONG_BOUNCE, "left paddle", "long_bounce", "bounce_span_us = 21000 under [referee]"),
    (Mistake.RESTING_HAND, "left paddle", "resting_hand", "stiffer spring"),
    (Mistake.THUMP, "left paddle", "thump", "rubber feet"),
    (Mistake.KNOCK_ON, "left paddle", "knock_on", "Stiffen the base"),
    (Mistake.SWAPPED_ARROWS, "arrows", "swapped", "left_arrow = 26 and right_arrow = 22"),
    (Mistake.JOINED_ARROWS, "lights", "joined", "GPIO 22 (header pin 15)"),
    (Mistake.INVERTED_LIGHT, "go light", "inverted", 'inverted = ["go_light"]'),
    (Mistake.STUCK_LIGHT, "go light", "stuck", "GPIO 27 (header pin 13)"),
    (Mistake.DEAD_LIGHT, "go light", "dead", "GPIO 27 (header pin 13)"),
    (Mistake.LIGHT_NOISE, "left paddle", "light_noise", LEFT_PIN),
    (Mistake.DEAD_BUZZER, "buzzer", "dead", "GPIO 13 (header pin 33)"),
    (Mistake.WRONG_BUZZER, "buzzer", "wrong_kind", 'kind = "active" under [buzzer]'),
    (Mistake.BUZZER_NOISE, "left paddle", "buzzer_noise", "diode"),
    (Mistake.DEAD_SERVO, "servo", "dead", "GPIO 12 (header pin 32)"),
    (Mistake.REVERSED_SERVO, "servo", "reversed", "left_us = 1850 and right_us = 1150"),
    (Mistake.TILTED_TRAY, "servo", "not_level", "Calibrate"),
    (Mistake.SERVO_NOISE, "left paddle", "servo_noise", "its own 5 V supply"),
    (Mistake.BROWN_OUT, "servo", "brown_out", "its own 5 V supply"),
]
CURED_BY_CONFIG = [
    Mistake.SWAPPED_PADDLES,
    Mistake.INVERTED_SWITCH,
    Mistake.LONG_BOUNCE,
    Mistake.SWAPPED_ARROWS,
    Mistake.INVERTED_LIGHT,
    Mistake.WRONG_BUZZER,
    Mistake.REVERSED_SERVO,
]
OTHER_BUILDS = [
    '[hardware]\ninverted = ["left_paddle", "left_arrow", "buzzer"]\n[buzzer]\nkind = "active"',
    "[launcher]\nleft_us = 1900\nright_us = 1200",
    '[pins]\nservo = "none"\nbuzzer = "none"\nleft_arrow = "none"\nright_arrow = "none"',
    "[pins]\n" + "".join(f'{light} = "none"\n' for light in LIGHTS),
    BREADBOARD.split("```toml")[1].split("`")[0],
]


def test_right_wiring_passes_clean_with_every_part_tried():
    checks = selftest(MiswiredUnit(DEFAULTS))

    assert {check.status for check in checks} == {"ok"}
    assert [check.name for check in checks] == [
        *map(label, BUTTONS),
        "resting hand",
        "thump",
        *map(label, LIGHTS),
        "buzzer",
        "servo",
        "power",
    ]


@pytest.mark.parametrize("text", OTHER_BUILDS)
@pytest.mark.parametrize("maker", [CarefulMaker, None])
def test_other_right_builds_pass_clean(text, maker):
    config = parse_config(text)
    assert failures(selftest(MiswiredUnit(config), config, maker)) == []


@pytest.mark.parametrize(("mistake", "name", "diagnosis", "cure"), DIAGNOSES)
def test_each_mistake_is_named_and_nothing_else(mistake, name, diagnosis, cure):
    unit = MiswiredUnit(DEFAULTS, [mistake])
    checks = selftest(unit)

    assert failures(checks) == [(name, diagnosis)]
    assert cure in next(check.fix for check in checks if not check.ok)
    assert unit.active == {}


@pytest.mark.parametrize("switch", ["right_paddle", "timer_button"])
@pytest.mark.parametrize("kind", ["inverted", "stuck", "dead", "noisy"])
def test_the_switch_at_fault_is_the_one_named(switch, kind):
    unit = MiswiredUnit(DEFAULTS, [Mistake(f"{kind}-switch")], switch=switch)
    assert failures(selftest(unit)) == [(label(switch), kind)]


@pytest.mark.parametrize("kind", ["stuck", "dead"])
def test_stuck_and_dead_are_told_apart_on_a_normally_closed_switch(kind):
    config = parse_config('[hardware]\ninverted = ["left_paddle"]')
    unit = MiswiredUnit(config, [Mistake(f"{kind}-switch")])
    assert failures(selftest(unit, config)) == [("left paddle", kind)]


@pytest.mark.parametrize(
    ("mistake", "diagnosis"),
    [(mistake, diagnosis) for mistake, name, diagnosis, _ in DIAGNOSES[2:] if "paddle" in name],
)
@pytest.mark.parametrize("switch", PADDLES)
def test_a_second_mistake_is_traced_through_swapped_paddles(mistake, diagnosis, switch):
    unit = MiswiredUnit(DEFAULTS, [Mistake.SWAPPED_PADDLES, mistake], switch=switch)
    assert failures(selftest(unit)) == [("paddles", "swapped"), (label(switch), diagnosis)]


def test_three_buttons_wired_in_a_ring_are_sorted_out():
    built = parse_config("[pins]\nleft_paddle = 24\nright_paddle = 25\ntimer_button = 23")
    (finding,) = [check for check in selftest(MiswiredUnit(built)) if not check.ok]

    assert finding.settings == {
        "pins.left_paddle": 24,
        "pins.right_paddle": 25,
        "pins.timer_button": 23,
    }
    assert f"left paddle's wire to {LEFT_PIN}" in finding.fix


@pytest.mark.parametrize("text", [default_config_text(), OTHER_BUILDS[1], OTHER_BUILDS[0]])
def test_the_config_lines_that_it_gives_cure_the_unit(text):
    built = parse_config(text)
    curable = [m for m in CURED_BY_CONFIG if built.buzzer.kind == "passive" or "buzzer" not in m]
    for mistakes in [*itertools.combinations(curable, 2), curable]:
        checks = selftest(MiswiredUnit(built, mistakes), built)
        settings = {key: value for check in checks for key, value in check.settings.items()}
        mended = parse_config(with_settings(text, settings))

        assert failures(checks), mistakes
        assert failures(selftest(MiswiredUnit(built, mistakes), mended)) == [], mistakes


def test_an_inverted_buzzer_module_is_named():
    active = '[buzzer]\nkind = "active"\n'
    built = parse_config(active + '[hardware]\ninverted = ["buzzer"]')
    assert failures(selftest(MiswiredUnit(built), parse_config(active))) == [("buzzer", "inverted")]


@pytest.mark.parametrize(
    ("mistake", "diagnosis"),
    [
        (Mistake.STUCK_SWITCH, "stuck_or_inverted"),
        (Mistake.INVERTED_SWITCH, "stuck_or_inverted"),
        (Mistake.NOISY_SWITCH, "noisy"),
        (Mistake.LIGHT_NOISE, "light_noise"),
        (Mistake.BUZZER_NOISE, "buzzer_noise"),
        (Mistake.SERVO_NOISE, "servo_noise"),
    ],
)
def test_auto_finds_what_needs_no_person(mistake, diagnosis):
    unit = MiswiredUnit(DEFAULTS, [mistake])
    assert failures(selftest(unit, maker=None)) == [("left paddle", diagnosis)]


def test_late_and_reordered_edges_change_no_diagnosis():
    unit = MiswiredUnit(DEFAULTS, [Mistake.THUMP])
    delays = itertools.cycle([40_000, 0, 9_000])
    unit.delay_us = lambda edge: next(delays)
    assert selftest(unit) == selftest(MiswiredUnit(DEFAULTS, [Mistake.THUMP]))


def test_a_gap_in_the_bounce_that_would_cost_a_press_its_first_touch_is_too_long():
    def bounce(gap_us):
        times = (0, 200, 200 + gap_us, 200_000)
        edges = [Edge(23, at_us, index % 2 == 0) for index, at_us in enumerate(times)]
        return measure_bounce(Recording(False, edges), Settings())

    assert not bounce(3000).too_long
    assert bounce(3001).too_long


def test_a_bounce_that_no_setting_covers_offers_none_to_save():
    check = Diagnoses(Layout(DEFAULTS, "mock")).long_bounce(
        "left_paddle", Bounce(150_000, 900, True)
    )
    assert (check.fix, check.settings) == ("Fit a snap-action microswitch.", {})


def test_a_maker_who_missed_the_cue_may_try_again():
    class Dawdler(CarefulMaker):
        async def ask(self, question):
            if question.topic is Topic.NOTHING_ARRIVED:
                return "a"
            if question.topic is Topic.PRESS_LEFT_PADDLE and question not in self.asked:
                self.asked.append(question)
                return "Enter"
            return await super().ask(question)

    assert failures(selftest(MiswiredUnit(DEFAULTS), maker=Dawdler)) == []


@pytest.mark.parametrize(("asked", "hit"), [PADDLES, PADDLES[::-1]])
def test_one_pin_for_two_switches_is_not_taken_for_a_swap(asked, hit):
    class OneSided(MiswiredUnit):
        async def hit(self, part):
            await super().hit(hit if part == asked else part)

    assert failures(selftest(OneSided(DEFAULTS))) == [(label(asked), "shared_pin")]


def test_outputs_are_tried_in_order_of_risk():
    unit = MiswiredUnit(DEFAULTS)
    selftest(unit)
    first_use = list(dict.fromkeys(output.pin for output in unit.outputs))
    assert first_use == [DEFAULTS.pins.fitted()[part] for part in (*LIGHTS, "buzzer", "servo")]


def test_a_servo_that_is_left_out_gets_no_pulse():
    unit = MiswiredUnit(DEFAULTS)
    assert selftest(unit, maker=None, move_servo=False)[-1].status == "note"
    assert pulses(unit) == []


def test_a_tray_that_is_not_level_is_not_thrown():
    unit = MiswiredUnit(DEFAULTS, [Mistake.TILTED_TRAY])
    selftest(unit)
    assert {pulse.high_us for pulse in pulses(unit)} == {0, 1500}


def test_quiet_mode_keeps_the_buzzer_silent():
    config = parse_config("[buzzer]\nquiet = true")
    unit = MiswiredUnit(config)
    selftest(unit, config)
    assert config.pins.buzzer not in {output.pin for output in unit.outputs}


def test_cancelling_at_any_moment_leaves_every_output_off_for_good():
    caught_on = set()

    async def interrupt(after_s):
        unit = MiswiredUnit(DEFAULTS)
        run = tool.selftest(loan_of(unit), CarefulMaker(unit), [].append)
        task = asyncio.create_task(run)
        await asyncio.sleep(after_s)
        caught_on.update(unit.active)
        task.cancel()
        await asyncio.wait([task])
        sent = len(unit.outputs)
        await asyncio.sleep(5)
        assert (unit.active, len(unit.outputs)) == ({}, sent)

    for step in range(40, 130):
        virtually(interrupt(step * 0.27))
    assert caught_on == {DEFAULTS.pins.fitted()[part] for part in (*LIGHTS, "buzzer", "servo")}


def test_a_backend_that_fails_ends_the_wait_for_an_answer():
    class Absent(CarefulMaker):
        async def ask(self, question):
            if question.topic is Topic.WHICH_BLINKS:
                self.unit.fail("the cable came out")
                await asyncio.sleep(3600)
                pytest.fail("the question was still open")
            return await super().ask(question)

    unit = MiswiredUnit(DEFAULTS)
    checks = selftest(unit, maker=Absent)

    assert failures(checks) == [("backend", "backend_stopped")]
    assert "the cable came out" in checks[-1].detail
    assert (unit.active, pulses(unit)) == ({}, [])


def test_a_backend_that_falls_silent_is_given_up_on():
    class Mute(MiswiredUnit):
        def sync(self, up_to_us):
            pass

    assert failures(selftest(Mute(DEFAULTS))) == [("backend", "backend_stopped")]


def test_lost_edges_are_a_finding():
    class Watcher(CarefulMaker):
        async def ask(self, question):
            self.unit.lose_edges()
            return await super().ask(question)

    assert failures(selftest(MiswiredUnit(DEFAULTS), maker=Watcher)) == [("backend", "lost_edges")]


@pytest.mark.parametrize("mistake", [None, Mistake.TILTED_TRAY, Mistake.DEAD_SERVO])
def test_the_printed_body_is_tested_in_its_own_words_and_within_its_own_travel(mistake):
    fan = parse_config('body = "fan"')
    unit = MiswiredUnit(fan, [mistake])
    maker = CarefulMaker(unit)
    servo = next(check for check in selftest(unit, fan, maker) if check.name == "servo")

    text = " ".join([*(question.text for question in maker.asked), servo.detail, servo.fix])
    assert servo.ok == (mistake is None)
    assert "Is the arm upright?" in text
    assert not any(word in text for word in ("tray", "tip", "level"))
    assert all(1100 <= pulse.high_us <= 1900 for pulse in pulses(unit) if pulse.on)


@pytest.mark.parametrize("seen", ["ln", "nr", "ll"])
def test_a_launcher_that_moves_one_way_only_is_named(seen):
    ways = iter(seen)

    class SeesItStick(CarefulMaker):
        def _answer(self, question, seen):
            asked_the_way = question.topic is Topic.WHICH_WAY
            return next(ways) if asked_the_way else super()._answer(question, seen)

    checks = selftest(MiswiredUnit(DEFAULTS), maker=SeesItStick)

    assert failures(checks) == [("servo", "one_way")]
    assert checks[-1].detail == "The tray moves one way only."


def test_with_no_body_a_real_servo_gets_no_pulse():
    unit = MiswiredUnit(DEFAULTS)

    assert NO_BODY in selftest(unit, backend="gpiod")[-1].detail
    assert pulses(unit) == []


def test_a_saved_cure_is_not_followed_by_advice_to_move_the_wires(machine):
    path = machine.write("unit.toml", default_config_text("fan"))
    unit = MiswiredUnit(DEFAULTS, [Mistake.SWAPPED_PADDLES])
    maker = CarefulMaker(unit)
    selftest(unit, maker=maker, config_path=path)

    assert "leave them where they are" in maker.shown[-1]
    assert "left_paddle = 24      # header pin 18\n" in path.read_text()


@pytest.mark.parametrize("flags", ["50005", "50000"], ids=["now", "for a moment"])
def test_under_voltage_during_the_throws_is_named(machine, flags):
    throttled = machine.write("/sys/devices/platform/soc/soc:firmware/get_throttled", "0")

    class Hungry(MiswiredUnit):
        def pwm(self, pin, period_us, high_us):
            super().pwm(pin, period_us, high_us)
            if sum(pulse.high_us == DEFAULTS.launcher.left_us for pulse in pulses(self)) == 3:
                throttled.write_text(flags)

    steady = selftest(MiswiredUnit(DEFAULTS), machine=machine.host)[-1]
    sagging = selftest(Hungry(DEFAULTS), machine=machine.host)[-1]

    assert steady.detail == "6 throws, with no restart and no under-voltage."
    assert (sagging.diagnosis, "its own 5 V supply" in sagging.fix) == ("under_voltage", True)


def test_a_restart_during_the_throws_is_named_on_a_zero_until_they_are_tried_again(machine):
    machine.write("/sys/firmware/devicetree/base/model", "Raspberry Pi Zero 2 W Rev 1.0")
    machine.write("/sys/devices/platform/soc/soc:firmware/get_throttled", "0")
    machine.write("/proc/sys/kernel/random/boot_id", "first")
    card = machine.root / "card"

    class CutsThePower(MiswiredUnit):
        def pwm(self, pin, period_us, high_us):
            super().pwm(pin, period_us, high_us)
            if high_us == DEFAULTS.launcher.right_us and not card.exists():
                shutil.copytree(default_state_dir(), card)

    def test(unit, **more):
        return selftest(unit, machine=machine.host, **more)

    test(CutsThePower(DEFAULTS))
    machine.write("/proc/sys/kernel/random/boot_id", "second")

    assert check_power(machine.host, default_state_dir()).status == "note"
    assert "its own 5 V supply" in check_power(machine.host, card).fix
    without_servo = test(MiswiredUnit(DEFAULTS), state_dir=card, move_servo=False)
    assert failures(without_servo) == [("power", "restarted")]
    assert test(MiswiredUnit(DEFAULTS), state_dir=card)[-1].detail == "6 throws, with no restart."
