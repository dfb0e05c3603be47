"""The servo's deadline at the pin, on both versions of the firmware."""

import pytest

from hw import Edge, Fault, Missed
from hw.backends.serial._frames import FRAME_SIZE, Command
from hw.backends.serial.backend import SKETCH
from tests.hw.conformance import is_silent, sends
from tests.hw.rig import on_rig, opened
from tests.rigs.avr.board import HELD_UP, SPOILT, ArduinoRig
from unit.config.model import ARDUINO_PINS

SERVO = ARDUINO_PINS.servo
on_version_1 = pytest.mark.parametrize("rig", ["version_1"], indirect=True)
on_version_2 = pytest.mark.parametrize("rig", ["uno"], indirect=True)
either_trouble = pytest.mark.parametrize("kind", [SPOILT, HELD_UP], ids=["spoilt", "held up"])


@pytest.fixture(params=["uno", "version_1"])
def rig(request):
    return ArduinoRig(model=request.param)


@on_rig
async def test_only_old_firmware_is_advised_to_upload_the_sketch(rig):
    async with opened(rig) as unit:
        if rig.board_options["model"] == "version_1":
            assert f"Upload {SKETCH}" in unit.backend.advice
        else:
            assert unit.backend.advice is None


@either_trouble
@on_rig
async def test_a_throw_that_the_line_keeps_past_its_deadline_is_missed(rig, kind):
    async with opened(rig) as unit:
        deadline_us = await unit.now_us() + 250_000
        await rig.trouble(kind, 330)

        assert await unit.pwm_by(SERVO, 20_000, 1850, deadline_us) == Missed(SERVO)
        await rig.pass_time(50_000)
    assert rig.servo_pulses() == []


@either_trouble
@on_rig
async def test_a_throw_that_the_line_only_delays_is_made(rig, kind):
    async with opened(rig) as unit:
        deadline_us = await unit.now_us() + 10_000_000
        await rig.trouble(kind, 330)

        assert isinstance(await unit.pwm_by(SERVO, 20_000, 1850, deadline_us), Edge)
        await sends(rig, SERVO, 20_000, 1850)


@on_version_2
@on_rig
async def test_no_first_pulse_is_late_however_near_the_deadline(rig):
    answers = set()
    async with opened(rig) as unit:
        # Each write is stamped just before its pin moves, which ties the two clocks together.
        lit = await unit.write(rig.pins.go_light, True)
        await rig.ask("now")
        ahead_us = lit.at_us - rig.board.driven[lit.pin][-1][0]
        for spare_us in (*range(0, 40_000, 1000), 10_000_000):
            before = len(rig.servo_pulses())
            deadline_us = await unit.now_us() + spare_us
            answer = await unit.pwm_by(SERVO, 20_000, 1850, deadline_us)
            await rig.pass_time(25_000)
            unit.backend.pwm(SERVO, 20_000, 0)
            await unit.now_us()
            await rig.pass_time(25_000)

            answers.add(type(answer))
            pulses = rig.servo_pulses()[before:]
            assert bool(pulses) == isinstance(answer, Edge)
            assert not pulses or pulses[0][0] + ahead_us <= deadline_us
    assert answers == {Edge, Missed}


@on_version_2
@pytest.mark.parametrize(("spare_us", "expected"), [(0, Missed), (10_000_000, Edge)])
@on_rig
async def test_the_answer_is_true_even_if_noise_spoils_its_report(rig, spare_us, expected):
    async with opened(rig, trouble_expected=True) as unit:
        deadline_us = await unit.now_us() + spare_us
        await rig.ask(f"spoil {3 * FRAME_SIZE} 0")

        assert isinstance(await unit.pwm_by(SERVO, 20_000, 1850, deadline_us), expected)
        assert bool(await rig.pulses(SERVO)) == (expected is Edge)


@on_version_1
@either_trouble
@on_rig
async def test_a_throw_that_is_caught_on_its_way_to_old_firmware_is_a_fault(rig, kind, monkeypatch):
    async with opened(rig, trouble_expected=True) as unit:
        send = unit.backend._send

        def begin_trouble_at_the_throw(frames):
            if any(f.kind == Command.PULSE and f.value & 0xFFFF for f in frames):
                monkeypatch.undo()
                rig.board.ask(f"trouble {kind} 700 -1")
            send(frames)

        monkeypatch.setattr(unit.backend, "_send", begin_trouble_at_the_throw)
        answer = await unit.pwm_by(SERVO, 20_000, 1850, await unit.now_us() + 10_000_000)
        await rig.pass_time(800_000)

    assert isinstance(answer, Fault)
    # The stop travels right behind the throw, so no more than one pulse can slip between them.
    assert len(rig.servo_pulses()) <= (1 if kind == HELD_UP else 0)


@on_rig
async def test_steps_of_a_slow_return_that_pile_up_do_not_reach_the_servo_as_one_jump(rig):
    async with opened(rig, trouble_expected=True) as unit:
        await unit.pwm_by(SERVO, 20_000, 1850, await unit.now_us() + 10_000_000)
        await rig.trouble(HELD_UP, 700)
        for high_us in (1700, 1600, 1500):
            unit.backend.pwm(SERVO, 20_000, high_us)
        await unit.until(lambda: unit.of_kind(Fault))
        await is_silent(rig, SERVO)

    assert "too slow" in unit.of_kind(Fault)[0].reason
    assert sum(width_us != 1850 for _, width_us in rig.servo_pulses()) <= 1
