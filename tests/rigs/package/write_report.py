"""Runs in the guest: three duels on `gpiod`, then the report and the verdicts, into /job/out."""

import asyncio
import json
import subprocess
import tempfile
from pathlib import Path

from tests.hw.rig import press
from tests.rigs.guest.daemon import command_for, running_daemon
from tests.rigs.guest.hands import Hands
from unit import DuelRequest, new_duel_id

LEFT, RIGHT, GO = 23, 24, 27
BOUNCE_US = (100, 200, 600, 800)
OUT = Path("/job/out")


async def main(folder, hands):
    verdicts = {}
    with running_daemon(folder, "gpiod") as daemon:
        # The second right press falls within a bounce that the late thread merges.
        for right_us in (-30_000, 400, 30_000):
            await daemon.client.safe()  # go must be dark before the hands look for it
            changes = press(LEFT, 50_000, bounce_us=BOUNCE_US) + press(RIGHT, 50_000 + right_us)
            hands.start(sorted(changes), once_lit=GO, thread_delay_us=2000)
            report = await daemon.client.duel(DuelRequest(id=new_duel_id(), start=True))
            hands.finish()
            verdicts[report.id] = (report.winner, report.order_unknown, report.reaction_us)
        subprocess.run([*command_for(folder, None, verb="report"), OUT / "report.txt"], check=True)
    (OUT / "verdicts.json").write_text(json.dumps(verdicts))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, Hands() as hands:
        asyncio.run(main(Path(name), hands))
