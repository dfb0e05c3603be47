"""A whole match through the real client, socket and daemon, with every paddle really pressed."""

import asyncio
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

from engine.table import Pace, Player, Runner, Store, Table
from tests.engine.tables import dealt, sensible_move, until
from tests.soak import watched_daemon
from unit import Client, Side, State

PLAYERS = tuple(Player(name) for name in "ABCDEFGHIJ")
SEED = 19


@pytest.fixture
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unit")
    command = [sys.executable, "-m", watched_daemon.__name__, folder]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2]) as process:
        yield folder
        process.terminate()


async def fight(table, runner, unit, first):
    def unit_is(state):
        return runner.status and runner.status.state is state

    await until(lambda: unit_is(State.ARMED))
    await unit.press("timer")
    await until(lambda: unit_is(State.GO))
    await unit.press(first.value)
    await until(lambda: not unit_is(State.GO))
    await unit.press(first.other.value)
    await until(lambda: table.view(None).showdown is None)


async def test_each_loser_gets_the_stake_and_the_throw(daemon, tmp_path):
    unit, chance, expected_throws = Client(daemon / "unit.sock"), Random(SEED), []
    with Store(tmp_path) as store:
        table = dealt(store, PLAYERS, SEED)
        runner = Runner(table, unit, Pace.instant())
        async with asyncio.TaskGroup() as tasks:
            running = tasks.create_task(runner.run())
            while (view := table.view(None)).winner is None:
                if view.round.winner is not None:
                    table.deal(view.revision)
                elif move := sensible_move(table):
                    table.move(view.revision, move)
                else:
                    loser = chance.choice(list(Side))
                    sizes = list(view.round.sizes)
                    sizes[view.showdown.seats[loser]] += view.showdown.cards

                    await fight(table, runner, unit, first=loser.other)

                    assert list(table.view(None).round.sizes) == sizes
                    expected_throws.append((table.view(None).duels[-1].report, loser))
            running.cancel()

    assert view.scores[view.winner] >= 500
    assert len(view.rounds) > 1
    # On a machine that stalls for a quarter of a second, the unit rightly holds its throw.
    in_time = [(report.id, side) for report, side in expected_throws if report.thrown]
    assert watched_daemon.throws(daemon) == in_time
    assert len(in_time) >= len(expected_throws) - 1 >= 15
    assert {side for _, side in in_time} == set(Side)
    with Store(tmp_path) as store:
        assert Table.resume(store, table.id).view(None) == view
