"""Every change to the machine goes through `Host`, so that a dry run can print it instead."""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

_FAT = Path("/boot")


class InstallError(Exception):
    """The message names the cause and the cure."""


def say(text: str) -> None:
    # A dropped SSH connection must not stop an upgrade from being undone.
    with contextlib.suppress(OSError):
        print(text, flush=True)


def ask(question: str) -> bool:
    """No, unless someone is there to say yes."""
    try:
        return sys.stdin.isatty() and input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def output(*command: str | Path) -> str:
    """Run a command. Outside `Host`, only one that changes nothing."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        raise InstallError(f"{words[0]} cannot be run ({error.strerror}).") from None
    if done.returncode:
        last_lines = (done.stderr or done.stdout).strip().splitlines()[-12:]
        raise InstallError("\n  ".join([f"This failed: {shlex.join(words)}", *last_lines]))
    return done.stdout.strip()


def succeeds(*command: str | Path) -> bool:
    try:
        output(*command)
    except InstallError:
        return False
    return True


def _overwrite(path: Path, content: bytes) -> None:
    """FAT has no journal, and a power cut after a rename can leave the file empty. Written in
    place, a config.txt that is only being added to keeps its old lines whatever happens."""
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o644), "wb") as file:
        file.write(content)
        file.truncate()
        os.fsync(file.fileno())
    _sync_folder(path.parent)


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Host:
    """The machine that is being installed on."""

    def __init__(self, dry_run: bool) -> None:
        self.dry_run = dry_run

    def run(self, *command: str | Path) -> None:
        if self._really(f"run {shlex.join(map(str, command))}"):
            output(*command)

    def write(self, path: Path, content: bytes, mode: int = 0o644) -> None:
        """Off the boot partition, a power cut leaves the old file or the new one."""
        if not self._really(f"write {path}"):
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_relative_to(_FAT):
            _overwrite(path, content)
            return
        descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".showdown-")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                os.fchmod(descriptor, mode)
                os.fsync(descriptor)
            Path(name).replace(path)
            _sync_folder(path.parent)
        finally:
            Path(name).unlink(missing_ok=True)

    def link(self, path: Path, target: Path) -> None:
        if self._really(f"link {path} to {target}"):
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f".{path.name}.new")
            draft.unlink(missing_ok=True)
            draft.symlink_to(target)
            draft.replace(path)
            _sync_folder(path.parent)

    def remove(self, path: Path) -> None:
        if os.path.lexists(path) and self._really(f"remove {path}"):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()

    def install_package(self, name: str) -> None:
        say(f"Installing Debian's {name}")
        # One source that is down fails the update, though the package may be on another.
        with contextlib.suppress(InstallError):
            self.run("apt-get", "-qq", "update")
        self.run("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "install", name)

    def _really(self, change: str) -> bool:
        if self.dry_run:
            say(f"  would {change}")
        return not self.dry_run
