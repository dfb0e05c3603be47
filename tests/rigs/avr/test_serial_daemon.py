import signal

import pytest

from tests.hw.rig import on_rig
from tests.rigs.avr.board import ArduinoRig
from tests.rigs.remote_daemon import (
    CONFIG,
    RemoteHardware,
    everything_goes_off,
    reaches,
    start_throw,
    win_and_throw,
)
from tests.unit.process import Daemon
from unit import Side, State


class TestDaemonOnAnUno(RemoteHardware):
    @pytest.fixture
    def rig(self):
        return ArduinoRig(boot_ms=500)

    def daemon(self, rig, folder):
        config = f'{CONFIG}[hardware]\nserial_port = "{rig.board.port}"\n'
        return Daemon(folder, config, backend="serial")

    async def take_away(self, rig):
        await rig.ask("unplug")

    async def bring_back(self, rig):
        await rig.ask("plug")

    @on_rig
    async def test_unplugged_in_a_throw_the_game_goes_on(self, rig, tmp_path):
        with self.daemon(rig, tmp_path) as daemon:
            first = await start_throw(rig, daemon, Side.LEFT)
            await self.take_away(rig)
            await reaches(daemon, State.FAULT)
            pulses = list(rig.board.driven[rig.pins.servo])

            await self.bring_back(rig)
            await reaches(daemon, State.IDLE)
            assert [on for _, on in rig.board.driven[rig.pins.servo]][len(pulses) :] == [False]
            assert (await first).winner is Side.LEFT
            assert (await win_and_throw(rig, daemon, Side.RIGHT)).thrown
            assert (await daemon.client.status()).launches == 2

    @pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
    @on_rig
    async def test_the_board_goes_safe_alone_when_the_daemon_is_struck(self, rig, tmp_path, blow):
        with self.daemon(rig, tmp_path) as daemon:
            (await start_throw(rig, daemon, Side.LEFT)).cancel()
            daemon.process.send_signal(blow)

            await everything_goes_off(rig)
