"""A client's hold on the panel."""

import asyncio
import json

import pytest

from tests.unit.open_unit import PINS
from tests.unit.process import until
from unit import BusyError, DuelRequest, FaultError, Side, State, UnitError

LEFT, RIGHT = Side


def holding(unit, play):
    async def held():
        async with unit.client.hold() as panel:
            return await play(panel)

    return unit.run(held())


def test_a_reaction_is_timed_by_the_stamps_however_late_they_are_delivered(unit):
    unit.backend.delay_us = lambda edge: 70_000 if edge.pin == PINS.left_paddle else 9000

    async def play(panel):
        unit.press(LEFT, after_ms=200, hold_ms=50, bounce_us=(300, 2500))
        unit.press(RIGHT, after_ms=200.5)
        go_us = await panel.show("go", hz=880)
        strokes = [await panel.next_stroke() for _ in range(4)]
        return [(stroke.button, stroke.down, stroke.at_us - go_us) for stroke in strokes]

    assert holding(unit, play) == [
        ("left", True, 200_000),
        ("right", True, 200_500),
        ("right", False, 230_500),
        ("left", False, 250_000),
    ]
    assert (unit.lights[-1], unit.sounds, unit.is_dark()) == ("go", [880], True)


def test_each_change_has_its_own_stamp_even_if_nothing_changes(unit):
    async def play(panel):
        stamps = []
        for lights, hz in [(["go"], 0), (["go"], 0), (["go"], 440), (["left_arrow"], 0), ([], 0)]:
            stamps.append(await panel.show(*lights, hz=hz))
            await asyncio.sleep(0.1)
        return [stamp - stamps[0] for stamp in stamps]

    assert holding(unit, play) == [0, 100_000, 200_000, 300_000, 400_000]


def test_the_timer_button_is_the_clients_and_starts_nothing(unit):
    async def play(panel):
        await unit.client.press("timer")
        assert (await panel.next_press()).button == "timer"
        unit.press(LEFT, after_ms=3000)
        await asyncio.sleep(10)
        return await unit.client.status()

    status = holding(unit, play)
    unit.advance(10_000)

    assert (status.state, status.playing) == (State.IDLE, "client")
    assert (unit.status().state, unit.status().playing, unit.pulses) == (State.IDLE, None, [])


def test_quiet_holds_for_a_client_too(unit):
    unit.set(quiet=True)
    holding(unit, lambda panel: panel.show(hz=440))

    assert unit.outputs(PINS.buzzer) == []


@pytest.mark.parametrize(
    ("end", "error", "words"),
    [
        (lambda unit: unit.arm(DuelRequest(id="a")), BusyError, "duel was asked for"),
        (lambda unit: unit.supervisor.make_safe(), BusyError, "made safe"),
        (lambda unit: unit.backend.fail("unplugged"), FaultError, "unplugged"),
        (lambda unit: unit.backend.lose_edges(), FaultError, "Edges were lost"),
    ],
)
def test_the_unit_ends_a_hold_goes_dark_and_says_why(unit, end, error, words):
    async def play(panel):
        await panel.show("go", hz=440)
        end(unit)
        with pytest.raises(error, match=words):
            await panel.next_press()
        with pytest.raises(error, match=words):
            await panel.show("go")
        return unit.is_dark()

    assert holding(unit, play)


def test_a_hold_is_refused_while_a_duel_is_armed_or_another_has_it(unit):
    async def nothing(panel):
        pass

    async def twice(panel):
        async with unit.client.hold():
            pass

    with pytest.raises(BusyError, match="a program holds"):
        holding(unit, twice)
    unit.arm()
    with pytest.raises(BusyError, match="busy with duel"):
        holding(unit, nothing)


def test_a_flood_of_changes_is_refused_and_the_hold_goes_on(unit):
    async def play(panel):
        with pytest.raises(UnitError, match="50 changes a second"):  # noqa: PT012
            for _ in range(101):
                await panel.show("go")
        await asyncio.sleep(0.1)
        await panel.show("left_arrow")
        return unit.status().lit

    assert holding(unit, play) == ("left_arrow",)


def test_the_hold_ends_with_its_connection(daemon):
    with daemon.connect() as wire:
        wire.ask("hold")
        wire.read()
        wire.ask("show", lights=["go"], hz=440)
        assert isinstance(wire.read()["result"], int)
        assert daemon.call("status")["lit"] == ["go"]

    until(lambda: (status := daemon.call("status"))["playing"] is None and not status["lit"])


def test_a_holder_that_floods_and_never_reads_is_dropped_and_the_unit_duels_on(daemon):
    show = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "show", "params": {"lights": ["go"]}})
    with daemon.connect() as wire, pytest.raises(ConnectionError):  # noqa: PT012
        wire.ask("hold")
        for _ in range(10_000):
            wire.socket.sendall(f"{show}\n".encode() * 100)

    assert daemon.fight("a")["winner"] == "left"


def test_code_that_would_wait_for_ever_is_an_error_and_no_hang(unit):
    with pytest.raises(UnitError, match="virtual hour"):
        unit.run(unit.client.duel(DuelRequest(id="nobody-presses-the-timer")))


@pytest.mark.parametrize(
    "use",
    [
        lambda unit: unit.client.status(),
        lambda unit: unit.press(LEFT),
        lambda unit: unit.advance(1),
        lambda unit: unit.run(unit.client.status()),
    ],
)
def test_the_fixture_in_another_event_loop_is_an_error_that_names_run_and_no_hang(unit, use):
    async def test_of_their_own():
        await asyncio.wait_for(use(unit), 30)

    with pytest.raises(UnitError, match=r"plain test.*run\("):
        asyncio.run(test_of_their_own())


def test_the_fixtures_own_waits_say_what_to_use_inside_run(unit):
    async def waits_wrongly():
        unit.advance(1)

    with pytest.raises(UnitError, match=r"asyncio\.sleep"):
        unit.run(waits_wrongly())
