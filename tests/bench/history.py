"""Start-up and resume with 10,000 saved matches, beside the same with none; and resuming
matches of 10,000 and 30,000 credited duels.

The history is copies of one whole match, with every move and duel. It needs 3 GB of disk.
"""

import contextlib
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

from engine.table import Store, Table
from engine.table.entries import Credited
from tests.engine.tables import dealt, real, report, step

MATCHES = 10_000
PAIRS = 15
_RESUME = """
import pathlib, sys, time
import engine._cli, engine.terminal.app
from engine.table import Store, Table
began = time.perf_counter()
with Store(pathlib.Path(sys.argv[1])) as store:
    table = Table.resume(store, store.latest("terminal").id)
    assert table.view(0).revision >= 500
    print(time.perf_counter() - began)
"""


def build(folder, finished):
    if finished:
        with Store(folder) as store:
            table = dealt(store, origin="terminal")
            while table.view(None).winner is None:
                step(table)
        copy_first_match(folder, finished)
    with Store(folder) as store:
        table = dealt(store, origin="terminal")
        while table.revision < 500:
            step(table)


def copy_first_match(folder, count):
    ids = f"WITH RECURSIVE ids(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM ids WHERE n < {count})"
    with contextlib.closing(sqlite3.connect(folder / "matches.db")) as database:
        database.executescript(f"""
            PRAGMA journal_mode = OFF;
            CREATE TEMP TABLE e AS SELECT * FROM entries;
            CREATE TEMP TABLE d AS SELECT * FROM duels;
            {ids} INSERT INTO matches SELECT n, origin, seed, setup, json_set(summary, '$.id', n)
                FROM ids CROSS JOIN matches WHERE id = 1;
            {ids} INSERT INTO entries SELECT n, number, body FROM ids CROSS JOIN e;
            {ids} INSERT INTO duels SELECT n, entry, body FROM ids CROSS JOIN d;
        """)


def measure(folder):
    began = time.perf_counter()
    resume_s = float(subprocess.check_output([sys.executable, "-c", _RESUME, folder]))
    return 1000 * (time.perf_counter() - began), 1000 * resume_s


def resume_s(duels):
    with Store(None) as store:
        table = real(store)
        for _ in range(duels):
            table.record(report())
            table.enter(Credited(table.revision, 0, 1))
        times = timeit.repeat(
            lambda: Table.resume(store, table.id), timer=time.process_time, repeat=3, number=1
        )
    return min(times)


def long_match():
    short, long = resume_s(10_000), resume_s(30_000)
    print("Resuming one match, in processor time, best of 3")
    print(f"  10,000 credited duels {short:.2f} s, 30,000 {long:.2f} s: {long / short:.1f} times")


def long_history():
    # Not in /tmp, which may be held in memory.
    Path(".build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=".build", prefix="history-") as name:
        fresh, old = Path(name, "fresh"), Path(name, "old")
        build(fresh, 0)
        build(old, MATCHES)
        size_mb = (old / "matches.db").stat().st_size / 1e6
        runs = [(measure(fresh), measure(old)) for _ in range(PAIRS)]
    print(f"Resuming 500 entries, median of {PAIRS} interleaved runs; history of {size_mb:,.0f} MB")
    print(f"  {'':<26}{'no history':>12}{f'{MATCHES:,} matches':>16}{'ratio':>8}")
    for index, what in enumerate(("process start to resumed", "open and resume alone")):
        without, with_history = (
            statistics.median(run[side][index] for run in runs) for side in (0, 1)
        )
        ratio = statistics.median(run[1][index] / run[0][index] for run in runs)
        print(f"  {what:<26}{without:>9.1f} ms{with_history:>13.1f} ms{ratio:>8.2f}")


if __name__ == "__main__":
    long_match()
    long_history()
