"""A folder that holds everything needed to install with no network."""

import sys
import tempfile
from pathlib import Path

from installer._host import Host, InstallError, say
from installer._layout import KIT, SOURCE

LOCK = "requirements.lock"
PIP = ("-I", "-m", "pip", "--quiet", "--disable-pip-version-check", "--no-cache-dir", "--no-input")
_PROGRAM = "showdown_unit-*.whl"
# Bookworm has Python 3.11 and glibc 2.36; trixie has Python 3.13.
_PI_PYTHONS = ("3.11", "3.13")
_PI_PLATFORMS = ("manylinux2014_aarch64", *(f"manylinux_2_{n}_aarch64" for n in range(17, 37)))


def program_wheel(folder: Path) -> Path:
    found = list(folder.glob(_PROGRAM))
    if len(found) != 1 or not (folder / LOCK).exists():
        raise InstallError(
            f"{folder} must hold one {_PROGRAM} and {LOCK}. "
            "Make such a folder with: install.sh --download FOLDER"
        )
    return found[0]


def download(host: Host, folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InstallError(f"{folder} is not empty. Name a new folder.")
    say(f"Gathering the program and its libraries for a 64-bit Pi in {folder}")
    with tempfile.TemporaryDirectory() as scratch:
        python = Path(scratch, "bin/python")
        host.run(sys.executable, "-m", "venv", scratch)
        host.run(python, *PIP, "wheel", "--no-deps", "-w", folder, SOURCE)
        program = next(folder.glob(_PROGRAM), folder / _PROGRAM)
        for version in _PI_PYTHONS:
            target = [f"--python-version={version}", *(f"--platform={p}" for p in _PI_PLATFORMS)]
            wanted = ("--only-binary=:all:", "-c", SOURCE / LOCK, program)
            host.run(python, *PIP, "download", "-d", folder, *target, *wanted)
    host.run("cp", "-R", KIT, SOURCE / LOCK, folder)
    say(f"Copy the folder to the Pi. There, inside it, run: sudo sh {KIT.name}/install.sh")
