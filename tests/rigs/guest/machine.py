"""Runs a shell command on a real Linux kernel in QEMU, with no network and no need for KVM.

python -m tests.rigs.guest.machine [--systemd] [--wall-clock] COMMAND
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
BUILD = CHECKOUT / ".build/guest"
PYTHON = BUILD / "venv/bin/python"


class GuestError(Exception):
    """The guest did not get to the end of its command."""


@dataclass(frozen=True)
class Result:
    status: int
    output: str
    # What the command left in /job/out, by name.
    files: dict[str, bytes]


def run_in_guest(
    command: str,
    *,
    systemd: bool = False,
    counted_clock: bool = True,
    limit_s: float = 600,
    echo: Callable[[str], object] = lambda text: None,
) -> Result:
    """Boot, run `command` as root in the read-only checkout, and power off.

    With `counted_clock` the guest's time advances by one nanosecond for each instruction and
    jumps over idle spells, so that the host's load cannot disturb a measurement. Waiting for one
    of the host's files takes it next to no time.
    """
    if not (BUILD / "initrd").exists():
        raise GuestError("The guest is not built. Run tests/rigs/guest/install.sh.")
    # The guest cannot keep bytecode in the checkout, and compiles slowly.
    compile_all = [PYTHON, "-m", "compileall", "-qq", "hw", "unit", "tests"]
    subprocess.run(compile_all, cwd=CHECKOUT, check=False)
    with tempfile.TemporaryDirectory(prefix="guest-") as name:
        job = Path(name)
        (job / "command").write_text(command + "\n")
        (job / "checkout").write_text(str(CHECKOUT))
        (job / "output").touch()
        (job / "out").mkdir()
        if systemd:
            (job / "systemd").touch()
        _follow(_qemu(job, counted_clock), job / "output", limit_s, echo)
        output = (job / "output").read_text(errors="replace")
        if not (job / "status").exists():
            console = (job / "console").read_text(errors="replace")
            raise GuestError(
                f"The guest crashed, or ran past {limit_s} s.\n{output[-6000:]}\n{console[-4000:]}"
            )
        files = {path.name: path.read_bytes() for path in (job / "out").iterdir()}
        return Result(int((job / "status").read_text()), output, files)


def _qemu(job: Path, counted_clock: bool) -> list[str]:
    # lgpio's wheel uses instructions that QEMU's default processor lacks.
    command = ["qemu-system-x86_64", "-accel", "tcg", "-cpu", "Nehalem", "-m", "2048"]
    command += ["-nodefaults", "-nic", "none", "-display", "none", "-no-reboot"]
    command += ["-kernel", f"{BUILD}/kernel/vmlinuz", "-initrd", f"{BUILD}/initrd"]
    options = "console=ttyS0 quiet panic=-1 mitigations=off no_timer_check"
    command += ["-append", f"{options} transport=awake" if counted_clock else options]
    command += ["-serial", f"file:{job}/console"]
    if counted_clock:
        command += ["-icount", "shift=0,sleep=off"]
    for tag, path in (("usr", "/usr"), ("checkout", CHECKOUT), ("job", job)):
        share = f"local,mount_tag={tag},path={path},security_model=none,multidevs=remap"
        command += ["-virtfs", share if tag == "job" else f"{share},readonly=on"]
    return command


def _follow(command: list[str], log: Path, limit_s: float, echo: Callable[[str], object]) -> None:
    deadline = time.monotonic() + limit_s
    with (
        subprocess.Popen(command, stdin=subprocess.DEVNULL) as qemu,
        log.open(errors="replace") as reader,
    ):
        try:
            while qemu.returncode is None and time.monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    qemu.wait(0.5)
                if text := reader.read():
                    echo(text)
        finally:
            qemu.kill()


def print_now(text: str) -> None:
    print(text, end="", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command")
    parser.add_argument("--systemd", action="store_true", help="run under systemd as PID 1")
    parser.add_argument("--wall-clock", action="store_true", help="do not count instructions")
    parser.add_argument("--limit", type=float, default=600, help="seconds")
    args = parser.parse_args()
    try:
        result = run_in_guest(
            args.command,
            systemd=args.systemd,
            counted_clock=not args.wall_clock,
            limit_s=args.limit,
            echo=print_now,
        )
    except GuestError as error:
        sys.exit(str(error))
    sys.exit(result.status)


if __name__ == "__main__":
    main()
