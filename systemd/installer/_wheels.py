"""The libraries' wheels: which systems have them, and a folder of them for use with no network."""

import platform
import struct
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from installer._host import Host, InstallError, say
from installer._layout import KIT, SOURCE

LOCK = "requirements.lock"
PIP = ("-I", "-m", "pip", "--quiet", "--disable-pip-version-check", "--no-cache-dir", "--no-input")
_PROGRAM = "showdown_unit-*.whl"
# Bookworm has Python 3.11 and glibc 2.36; trixie has Python 3.13.
_PI_PYTHONS = ("3.11", "3.13")
_MANYLINUX = ("manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, 37)))


@contextmanager
def naming_the_cause(*, offline: bool) -> Iterator[None]:
    """Goes around pip's install, whose own errors do not tell a wrong system from a bad network."""
    if cause := _32_bit_system():
        say(f"{cause} Trying it all the same.")
    try:
        yield
    except InstallError as error:
        if cause:
            cure = "Put the 64-bit Raspberry Pi OS on the card. It needs a Pi 3, Zero 2 W or later."
            raise InstallError(f"{error}\n{cause} {cure}") from None
        if offline:
            raise
        cure = "Check the network and the Pi's clock. With no network, use --wheels."
        raise InstallError(f"{error}\n{cure}") from None


def _32_bit_system() -> str | None:
    # Python's own word size chooses the wheels. On a Pi 4 or 5, the 32-bit Raspberry Pi OS boots a
    # 64-bit kernel, so the machine's name says nothing.
    if struct.calcsize("P") == 8:
        return None
    kernel = ", although its kernel is 64-bit" if "64" in platform.machine() else ""
    return (
        f"This is a 32-bit system{kernel}. That is not supported, because PyPI lacks 32-bit wheels "
        "of the libraries."
    )


def program_wheel(folder: Path) -> Path:
    found = list(folder.glob(_PROGRAM))
    if len(found) != 1 or not (folder / LOCK).exists():
        raise InstallError(
            f"{folder} must hold one {_PROGRAM} and {LOCK}. "
            "Make such a folder with: install.sh --download FOLDER"
        )
    return found[0]


def download(
    host: Host, folder: Path, *, machine: str = "aarch64", pythons: Sequence[str] = _PI_PYTHONS
) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InstallError(f"{folder} is not empty. Name a new folder.")
    say(f"Gathering the program and its libraries for a 64-bit Pi in {folder}")
    with tempfile.TemporaryDirectory() as scratch:
        python = Path(scratch, "bin/python")
        host.run(sys.executable, "-m", "venv", scratch)
        host.run(python, *PIP, "wheel", "--no-deps", "-w", folder, SOURCE)
        program = next(folder.glob(_PROGRAM), folder / _PROGRAM)
        platforms = [f"--platform={tag}_{machine}" for tag in _MANYLINUX]
        for version in pythons:
            target = [f"--python-version={version}", *platforms]
            wanted = ("--only-binary=:all:", "-c", SOURCE / LOCK, program)
            host.run(python, *PIP, "download", "-d", folder, *target, *wanted)
    host.run("cp", "-R", KIT, SOURCE / LOCK, folder)
    say(f"Copy the folder to the Pi. There, inside it, run: sudo sh {KIT.name}/install.sh")
