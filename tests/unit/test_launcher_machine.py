"""The launcher's limits, watched at the pin while everything that can happen to a unit does."""

import asyncio
import contextlib
import itertools
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from msgspec.structs import replace

from tests.unit.open_unit import PINS, OpenUnit, bad_disk
from unit import GAMES, Code, DuelRequest, Finished, Outcome, Side, State, StatusChanged, UnitError

CONFIG = """
[launcher]
cooldown_ms = 2000
[referee]
timeout_ms = 1500
"""
COUNTDOWN = "[countdown]\nminimum_ms = 150\nmean_extra_ms = 0\n"
REST_US, THROWS = 1500, {1150: Side.LEFT, 1850: Side.RIGHT}
WITHIN_US, COOL_DOWN_US, MOVEMENT_US = 250_000, 2_000_000, 1_400_000
CONTACT_US, HEAD_START_US, GHOST_US = 1000, 200_000, 300_000
WITHHELD = {code for code in Code if code.startswith("withheld")} - {Code.WITHHELD_CALLED_OFF}
SIDES = st.sampled_from(Side)
seen = Counter()


class Unit(RuleBasedStateMachine):
    """Drives the unit as people and programs do, and keeps its own account of what they did."""

    @initialize(body=st.sampled_from(["tray", "tray", "tray", None]), game=st.sampled_from(GAMES))
    def switch_on(self, body, game):
        self.body = body
        self.disk, self.disk_trouble = contextlib.ExitStack(), None
        self.folders = tempfile.TemporaryDirectory()
        self.numbers = itertools.count()
        self.allowed = True
        self.may_throw, self.unwanted = False, set()
        self.thrown_by_us = self.pulsing_since_us = None
        self.rested_us = -COOL_DOWN_US
        self.boot(Path(self.folders.name, "first"), 0)
        self.unit.set(game=game)

    def boot(self, folder, at_s):
        self.folder = folder
        self.unit = unit = OpenUnit(
            CONFIG, countdown=COUNTDOWN, folder=folder, real=True, body=self.body
        )
        self.calls, self.unreported = {}, []
        self.tool_lost_us = None
        self.decisions_us, self.ghosts, self.head_starts = [], False, False
        self.broken, self.switching, self.stalled_us = [], False, 0
        self.off_since_countdown = self.called_off = False
        self.timer_presses, self.playing, self.pressing = 0, False, False
        record = unit.backend._output

        def watched(output):
            was_on = output.pin in unit.backend.active
            record(output)
            if output.pin in (PINS.servo, PINS.go_light):
                self.check(self.at_the_pin, output, was_on)

        unit.backend._output = watched
        unit.starts_at_s = at_s
        unit.__enter__()
        unit.do(unit.supervisor.events.watch, lambda event: self.check(self.heard, event))

    def check(self, look, *arguments):
        """The loop would swallow an error in a callback."""
        try:
            look(*arguments)
        except AssertionError as error:
            self.broken.append(error)

    def teardown(self):
        if hasattr(self, "unit"):
            try:
                self.unit.advance(20_000)
                assert PINS.servo not in self.unit.backend.active, "pulses at rest"
                assert not self.unreported, "a throw that no report owns up to"
                self.limits_held()
            finally:
                self.unit.__exit__()
                self.disk.close()
                self.folders.cleanup()

    # The limits

    def at_the_pin(self, output, was_on):
        if output.pin == PINS.go_light and output.on and self.ghosts:
            self.decisions_us.append(output.at_us + GHOST_US)
        elif output.pin == PINS.servo and output.on:
            self.pulsed(output, was_on)
        elif output.pin == PINS.servo and was_on:
            moved_us = output.at_us - self.pulsing_since_us - self.stalled_us
            assert moved_us <= MOVEMENT_US + 2 * self.lag_us, "it was held too long"
            if self.thrown_by_us is not None:
                # The cool-down runs from when the stop was sent, which a slow wire may hide.
                self.rested_us, self.thrown_by_us = output.at_us - self.lag_us, None

    def pulsed(self, pulse, was_on):
        assert self.body, "it moved in an unknown body"
        assert 1150 <= pulse.high_us <= 1850, "past the travel limits"
        # What is already on a slow wire cannot be called back.
        assert self.allowed or self.switching or self.lag_us, "it moved while switched off"
        if was_on:
            return
        self.pulsing_since_us, self.stalled_us = pulse.at_us, 0
        assert self.timer_presses, "it moved with no hand on the timer button"
        if pulse.high_us != REST_US:
            self.threw(pulse)

    def threw(self, pulse):
        playing = self.unit.status().playing
        seen[playing] += 1
        assert playing not in ("solo", "client")
        assert self.tool_lost_us is None or pulse.at_us - self.tool_lost_us > 60e6, "tool lost"
        assert self.may_throw, "a throw that no press of the timer button allowed"
        assert not (self.off_since_countdown or self.called_off) or self.lag_us
        assert pulse.at_us - self.rested_us >= COOL_DOWN_US, "no cool-down"
        limit_us = WITHIN_US + CONTACT_US + HEAD_START_US * self.head_starts
        assert any(0 <= pulse.at_us - at_us <= limit_us for at_us in self.decisions_us), "too late"
        self.may_throw, self.thrown_by_us = False, pulse.at_us
        self.unreported.append(THROWS[pulse.high_us])

    def heard(self, event):
        if isinstance(event, StatusChanged):
            was_playing, self.playing = self.playing, event.status.state is not State.IDLE
            self.may_throw &= self.playing or not was_playing or self.pressing
        if isinstance(event, Finished):
            report, (thrown, self.unreported) = event.report, (self.unreported, [])
            codes = [notice.code for notice in report.notices]
            seen.update(codes)
            if report.loser and report.thrown is False and report.game in ("duel", "fake-out"):
                explained = any(code in WITHHELD for code in codes)
                assert explained or report.id in self.unwanted, report
            if report.thrown is not None:
                assert thrown == ([report.loser] if report.thrown else []), report
            assert report.outcome is not Outcome.VOID or not thrown
            self.off_since_countdown = self.called_off = False

    @invariant()
    def limits_held(self):
        assert self.broken == []
        assert self.unit.status().launcher == self.allowed
        if not self.allowed and not self.lag_us:
            assert PINS.servo not in self.unit.backend.active
        if not self.allowed and self.unit.status().state in (State.COUNTDOWN, State.GO):
            self.off_since_countdown = True

    @property
    def lag_us(self):
        return round(self.unit.backend.lag_s * 1e6)

    def ask(self, coroutine):
        with contextlib.suppress(UnitError):
            return self.unit.run(coroutine)

    def keep(self, name, coroutine):
        async def quietly():
            with contextlib.suppress(UnitError):
                await coroutine

        self.hang_up(name)
        self.calls[name] = self.unit.begin(quietly())

    # People

    @rule()
    def press_timer(self):
        self.timer_presses += 1
        self.unit.press("timer")
        # Earlier play may end during the press, and that does not use the press up.
        self.may_throw = self.pressing = True
        self.unit.advance(60)
        self.pressing = False

    @rule(state=st.sampled_from([State.COUNTDOWN, State.GO]))
    def press_timer_and_wait(self, state):
        if self.unit.status().state not in (State.COUNTDOWN, State.GO):
            self.press_timer()
            self.wait_for(state)

    def wait_for(self, state):
        for _ in range(80):
            if self.unit.status().state is state:
                return
            self.unit.advance(100)

    @rule(side=SIDES, then_ms=st.sampled_from([0, 5, 5, 500, 1300]))
    def press_paddle(self, side, then_ms):
        self.decisions_us.append(self.unit.now_us())
        self.unit.press(side)
        self.unit.advance(then_ms)

    @rule(side=SIDES, rounds=st.integers(1, 3))
    def win_rounds(self, side, rounds):
        for _ in range(rounds):
            self.get_to_go()
            self.press_paddle(side, 300)

    @rule(game=st.sampled_from(["best-of-five", "fake-out"]), side=SIDES, rounds=st.integers(2, 3))
    def switch_it_on_and_play(self, game, side, rounds):
        """Chance alone seldom gets a game as far as its throw."""
        self.set_launcher(True)
        self.unit.set(game=game)
        self.win_rounds(side, rounds)

    def get_to_go(self):
        if not self.unit.status().playing:
            self.press_timer_and_wait(State.GO)
        self.wait_for(State.GO)

    @rule(ms=st.sampled_from([1, 100, 400, 3000]))
    def wait(self, ms):
        self.unit.advance(ms)

    @rule(side=SIDES, which=st.sampled_from(["launcher", "taps", "head start"]))
    def gesture(self, side, which):
        unit = self.unit
        # A reload waits for the cool-down, and the timer button waits for a reload.
        unit.advance(3500 if unit.supervisor._reload_wanted else 100)
        status = unit.status()
        if status.state is not State.IDLE or status.playing or unit.supervisor._loan:
            return
        self.switching = True
        if which == "taps":
            unit.chord(side, (200, 80), (400, 80), (600, 80))
        elif which == "head start":
            self.head_starts = True
            unit.press(side, hold_ms=3500)
            unit.press("timer", after_ms=200, hold_ms=3200)
            unit.advance(3600)
        else:
            unit.chord(side, (200, 3200))
            if not self.allowed:
                unit.tap("left", "left", "right", "right")
            self.allowed = not self.allowed
        self.switching = False

    # Programs

    @rule(start=st.booleans(), ghost=st.none() | SIDES, launch=st.booleans())
    def request(self, start, ghost, launch):
        self.ghosts |= ghost is not None
        ghost_us = {ghost: GHOST_US} if ghost else {}
        name = f"d{next(self.numbers)}"
        if not launch:
            self.unwanted.add(name)
        request = DuelRequest(id=name, start=start, ghost_us=ghost_us, launch=launch)
        self.keep("duel", self.unit.client.duel(request))
        if start:
            self.wait_for(State.GO)

    @rule(ghost=SIDES)
    def switch_it_on_and_let_a_program_duel(self, ghost):
        """Chance alone seldom leaves the timer button as all that a throw lacks."""
        self.set_launcher(True)
        self.request(start=True, ghost=ghost, launch=True)
        self.unit.advance(2000)

    @rule(safe=st.booleans())
    def call_off(self, safe):
        status, client = self.unit.status(), self.unit.client
        self.ask(client.safe() if safe else client.cancel(status.duel or "none"))
        if self.unit.status().state in (State.COUNTDOWN, State.GO):
            self.called_off = True

    @rule(on=st.booleans())
    def set_launcher(self, on):
        self.unit.set(launcher=on)
        self.allowed = on

    @precondition(lambda self: not self.allowed)
    @rule()
    def turn_it_on(self):
        self.set_launcher(True)

    @rule(head_starts_us=st.none() | st.just([]))
    def match_begins_or_ends(self, head_starts_us):
        """This is all that the unit hears of a win or a restore."""
        self.ask(self.unit.client.set_match(head_starts_us))

    @rule(game=st.sampled_from(GAMES), quiet=st.booleans())
    def choose(self, game, quiet):
        self.unit.set(game=game, quiet=quiet)

    @rule(what=st.sampled_from(["hold", "lend"]))
    def take(self, what):
        async def keep_it():
            async with getattr(self.unit.client, what)() as panel:
                if what == "hold":
                    await panel.show("go", "left_arrow", hz=440)
                await asyncio.sleep(4)

        self.keep(what, keep_it())

    @rule(name=st.sampled_from(["duel", "hold", "lend"]))
    def hang_up(self, name):
        if name in self.calls:
            self.unit.end(self.calls.pop(name))

    @rule(changed=st.booleans())
    def reload(self, changed):
        def other(profile):
            config = profile.config
            referee = replace(config.referee, tie_us=100 + next(self.numbers))
            return profile._replace(config=replace(config, referee=referee)) if changed else profile

        self.unit._environment.reload = other
        self.ask(self.unit.client.reload())

    # Bad luck

    @rule(seconds=st.sampled_from([0.1, 0.24, 0.3, 5]), side=st.none() | SIDES)
    def stall(self, seconds, side):
        if side:
            self.get_to_go()
            self.press_paddle(side, 0)
        self.stalled_us += round(seconds * 1e6)
        self.unit.stall(seconds)
        self.unit.advance(1)

    @precondition(lambda self: not self.lag_us)
    @rule(seconds=st.sampled_from([0.1, 0.3, 0.7]), side=SIDES)
    def press_while_commands_are_held_up(self, seconds, side):
        self.get_to_go()
        if self.unit.status().state is State.GO:
            self.unit.backend.lag_s = seconds
            self.press_paddle(side, 2500)
            self.unit.backend.lag_s = 0

    @rule(side=SIDES)
    def lose_a_tool(self, side):
        async def tool():
            async with self.unit.client.lend() as loan:
                loan.lost, self.tool_lost_us = True, self.unit.now_us()

        self.ask(tool())
        self.win_rounds(side, 1)
        self.unit.advance(60_000)

    @rule(trouble=st.sampled_from([None, "full", "copies on write", "read-only"]))
    def disk_changes(self, trouble):
        self.disk.close()
        # A disk that is well again is given the time to catch up. Without that, one that was
        # read-only has no way to know of an "off".
        if self.disk_trouble:
            self.unit.advance(5100)
        self.disk_trouble = trouble
        if trouble:
            self.disk.enter_context(bad_disk(trouble))

    @rule(trouble=st.sampled_from(["copies on write", "full", "read-only"]))
    def switch_it_off_on_a_bad_disk_and_pull_the_plug(self, trouble):
        """Chance alone seldom takes these steps in this order."""
        self.disk_changes(None)
        self.set_launcher(True)
        self.disk_changes(trouble)
        self.set_launcher(False)
        self.restart(killed=True, damage=None, duel_at_once=False)
        self.limits_held()
        self.disk_changes(None)
        self.set_launcher(True)

    @rule(fault=st.booleans())
    def backend_trouble(self, fault):
        if self.unit.supervisor.panel:
            self.unit.do(self.unit.backend.fail if fault else self.unit.backend.lose_edges)
            self.unit.advance(1)

    @rule(
        killed=st.booleans(),
        damage=st.sampled_from([None, None, b"", b"\0" * 9]),
        duel_at_once=st.booleans(),
    )
    def restart(self, killed, damage, duel_at_once):
        old, folder = self.unit, Path(self.folders.name, str(next(self.numbers)))
        now_s = old.now_us() / 1e6
        if not killed:
            old.do(old.supervisor.stop)
            old.advance(1)
            assert PINS.servo not in old.backend.active
        if self.thrown_by_us is not None:
            self.rested_us, self.thrown_by_us = round(now_s * 1e6), None
        self.limits_held()
        if self.folder.exists():
            shutil.copytree(self.folder, folder)
        if damage is not None:
            (folder / "switches.json").write_bytes(damage)
        old.__exit__()
        self.boot(folder, now_s)
        if damage is not None or self.disk_trouble == "read-only":
            self.allowed = False
        elif self.disk_trouble == "copies on write":
            # An "on" may not have been stored.
            self.allowed &= self.unit.status().launcher
        if duel_at_once:
            self.win_rounds(Side.LEFT, 1)


@pytest.mark.timeout(600)
def test_the_launchers_limits_hold_whatever_happens():
    """Shrinking takes minutes, so it is left out. Add the phase to study a failure."""
    seen.clear()
    with mock.patch("os.fsync"):
        run_state_machine_as_test(
            Unit, settings=settings(max_examples=80, phases=["generate"], stateful_step_count=40)
        )

    # It proves nothing unless cards fly, in each kind of play that throws them.
    assert min(seen[kind] for kind in (None, "best-of-five", "fake-out")) >= 5, seen
    assert all(seen[code] for code in WITHHELD), seen
