"""The follower, on the real daemon in a process of its own."""

import asyncio
import contextlib
import signal
import tempfile
from pathlib import Path

import pytest

from engine.present.unit import unit_problem
from engine.table import UnitFollower, _follower
from tests.engine.tables import until
from tests.unit.process import GHOSTS, Daemon
from unit import DuelRequest, Finished


@pytest.fixture
def daemon():
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder)) as running:
        yield running


@contextlib.asynccontextmanager
async def following(daemon):
    follower, heard = UnitFollower(daemon.client, retry_s=0.02), []
    follower.subscribe(heard.append)
    running = asyncio.create_task(follower.run())
    try:
        await until(lambda: follower.status)
        yield follower, heard
    finally:
        running.cancel()
        await asyncio.wait([running])


async def test_a_frozen_daemon_is_noticed_and_so_is_its_thaw(daemon, monkeypatch):
    monkeypatch.setattr(_follower, "_ASK_EVERY_S", 0.05)
    monkeypatch.setattr(_follower, "_ANSWER_WITHIN_S", 0.3)
    async with following(daemon) as (follower, heard):
        daemon.freeze()
        await until(lambda: follower.status is None)
        assert heard[-1] is None
        assert "frozen" in str(follower.error)
        assert str(unit_problem(follower)) == "The unit is not answering."

        daemon.process.send_signal(signal.SIGCONT)
        await until(lambda: follower.status)
        assert (follower.error, unit_problem(follower)) == (None, None)


async def test_it_hears_each_duel_through_a_restart(daemon):
    async with following(daemon) as (follower, heard):
        daemon.kill()
        await until(lambda: follower.status is None)
        daemon.start()
        await until(lambda: follower.status)

        report = await daemon.client.duel(DuelRequest(id="d", start=True, ghost_us=GHOSTS))
        await until(lambda: follower.last)

        assert follower.last == report
        assert follower.thrown == (report.loser if report.thrown else None)
        assert heard.count(Finished(report)) == 1
