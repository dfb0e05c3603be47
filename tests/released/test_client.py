"""The released `Client`, byte for byte, watching today's daemon do what it never heard of."""

import asyncio
import sys
from pathlib import Path

from unit import GAMES, Finished, State, StatusChanged
from unit.mock import mock_daemon

RELEASED = Path(__file__).with_name("client-cf9fcb4.zip")
WATCHER = f"""
import asyncio, sys
sys.path.insert(0, {str(RELEASED)!r})
import unit
assert not hasattr(unit.Client, "set")

async def watch():
    client = unit.Client(sys.argv[1])
    async for event in client.watch():
        print(type(event).__name__, flush=True)
        if isinstance(event, unit.StatusChanged) and event.status.handicap_us:
            break
    report = await client.duel(unit.DuelRequest(id="a", start=True, ghost_us={{"left": 1}}))
    print(report.winner, sum(report.free for report in await client.recent()))

asyncio.run(watch())
"""


async def play_a_round(client, game):
    await client.set(game=game)
    presses = {State.IDLE: "timer", State.GO: "left"}
    async for event in client.watch():
        if isinstance(event, Finished):
            break
        if isinstance(event, StatusChanged) and event.status.state in presses:
            await client.press(presses.pop(event.status.state))
    await client.safe()


async def test_it_follows_games_switches_and_a_hold_and_takes_no_round_for_a_free_duel():
    async with mock_daemon(countdown_ms=20) as client:
        watcher = await asyncio.create_subprocess_exec(
            sys.executable, "-c", WATCHER, client.socket_path, stdout=asyncio.subprocess.PIPE
        )
        assert await watcher.stdout.readline() == b"StatusChanged\n"
        await client.set(launcher=False, quiet=True)
        async with client.hold() as panel:
            await panel.show("go", hz=440)
        for game in GAMES:
            await play_a_round(client, game)
        await client.set(handicap_us={"left": 1})

        lines = (await watcher.communicate())[0].decode().splitlines()

    assert (watcher.returncode, lines.count("Finished"), lines[-1]) == (0, 4, "left 1")
