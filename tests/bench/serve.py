"""`showdown serve`'s start and memory at rest, beside the first release's. Linux only.

Both run in this environment, each from its own tree, with a mock unit and a saved match.
"""

import contextlib
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.bench.footprint import count

RELEASE = "cf9fcb4"
RUNS = 25
REST_S = 3
_SHOWDOWN = [sys.executable, "-c", "from engine._cli import main; main()"]
_SAVE_A_MATCH = """
import pathlib, sys
from engine.table import Store
from tests.engine.tables import real, report
with Store(pathlib.Path(sys.argv[1])) as store:
    table = real(store)
    for _ in range(20):
        table.record(report())
"""


def processor_ms(pid):
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e6


@contextlib.contextmanager
def started(command, tree, folder):
    """A process that has told systemd that it is ready."""
    name = folder / "notify"
    name.unlink(missing_ok=True)
    environment = {**os.environ, "NOTIFY_SOCKET": str(name)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(name))
        systemd.settimeout(60)
        with subprocess.Popen(command, cwd=tree, env=environment, **quiet) as process:
            try:
                while b"READY=1" not in systemd.recv(1024):
                    pass
                yield process.pid
            finally:
                process.terminate()


def measure(tree, folder):
    places = ["--socket", folder / "unit.sock", "--state-dir", folder / f"state-{tree.name}"]
    with started([*_SHOWDOWN, "serve", "--port", "0", *places], tree, folder) as pid:
        start_ms = processor_ms(pid)
        time.sleep(REST_S)
        return start_ms, count(Path(f"/proc/{pid}/status"), "VmRSS") / 1024


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        trees = (folder / RELEASE, Path.cwd())
        trees[0].mkdir()
        archive = subprocess.check_output(["git", "archive", RELEASE])
        subprocess.run(["tar", "-x", "-C", trees[0]], input=archive, check=True)
        for tree in trees:
            save = [sys.executable, "-c", _SAVE_A_MATCH, folder / f"state-{tree.name}"]
            subprocess.run(save, cwd=tree, check=True)
        daemon = [Path(sys.executable).with_name("showdown-unit"), "run", "--backend", "mock"]
        daemon += ["--socket", "unit.sock", "--state-dir", "unit"]
        with started(daemon, folder, folder):
            # The first round fills each one's caches.
            _, *runs = [[measure(tree, folder) for tree in trees] for _ in range(RUNS + 1)]

    print(f"Median of {RUNS} interleaved starts. Target: 1.1x of commit {RELEASE}.")
    for index, what in enumerate(("processor time to ready, ms", "memory at rest, MiB")):
        then, now = (statistics.median(run[side][index] for run in runs) for side in (0, 1))
        print(f"  {what:28}{then:7.1f} then {now:7.1f} now  {now / then:.2f}x")


if __name__ == "__main__":
    main()
