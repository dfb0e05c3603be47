"""The daemon's memory over 100,000 duels, each saved to a folder. Linux only.

Time is virtual, so the disk's thread is replaced by the caller's; the rest is the real thing.
"""

import sys
import tempfile
from pathlib import Path
from random import Random

from tests.bench.footprint import count
from tests.unit.open_unit import InTurn
from unit import DuelRequest, Side
from unit.daemon.storage import DiskRecord
from unit.mock import VirtualUnit

DUELS = 100_000
# By then the record of ids is full, and has been rewritten.
WARM = 10_000


def main():
    random, sizes = Random(0), []
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        unit = VirtualUnit()
        unit._record = DiskRecord(Path(folder))
        unit._record._disk = InTurn()
        with unit:
            for number in range(1, DUELS + 1):
                ghosts = {side: random.randint(-20_000, 400_000) for side in Side}
                if unit.duel(DuelRequest(id=f"{number:016x}", ghost_us=ghosts)).trace is None:
                    sys.exit(f"Duel {number} was not saved.")
                if number % WARM == 0:
                    sizes.append(count(Path("/proc/self/status"), "VmRSS") / 1024)
        files = [path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()]
    print(f"MiB after each {WARM:,} duels:", *(f"{size:.1f}" for size in sizes))
    print(f"Last over first: {sizes[-1] / sizes[0]:.2f}x")
    print(f"On disk: {len(files)} files, {sum(files) / 2**20:.1f} MiB")


if __name__ == "__main__":
    main()
