"""The kit: a zip whose contents, copied onto a newly flashed card, install themselves.

A copy may be cut short, or land on top of an older kit. So a list of checksums says which files
belong to the kit, and only those are used.
"""

import contextlib
import hashlib
import re
import shutil
import tempfile
import zipfile
from pathlib import Path

from installer import _settings, _wheels
from installer._host import Host, InstallError, say
from installer._layout import KIT, NOTE

FOLDER = "showdown"
HOOK = "vendor-data"
_LIST = "SHA256SUMS"
_ENTRY = re.compile(r"([0-9a-f]{64})  ((?:\w[\w.+-]*/)*\w[\w.+-]*)")
# Without a last line, a list that was cut short would pass for that of a smaller kit.
_END = "# end"
_INSTALLER_FILES = ("*.sh", "*.rules", "showdown-*.*", "installer/*.py")


def build(host: Host, target: Path) -> None:
    if host.dry_run:
        say(f"  would write {target}")
        return
    say("Gathering the program and its libraries for a 64-bit Pi")
    # `download` tells the user to copy its folder to the Pi, which is wrong for a kit.
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(None):
        _wheels.download(host, Path(scratch))
        pack(Path(scratch), target)
    say(f"Wrote {target}. Copy what is inside it onto the card: see docs/install.md.")


def pack(wheels: Path, target: Path) -> None:
    """Zips a folder that `_wheels.download` has filled."""
    if not any(wheels.glob("gpiod-*.whl")):
        # pip picks the libraries by the system that it runs on.
        raise InstallError("The library gpiod was left out. Make the kit on a 64-bit Linux system.")
    patterns = ("*.whl", _wheels.LOCK, *(f"{KIT.name}/{each}" for each in _INSTALLER_FILES))
    paths = sorted(path for pattern in patterns for path in wheels.glob(pattern))
    files = {path.relative_to(wheels).as_posix(): path.read_bytes() for path in paths}
    sums = "".join(f"{_digest(content)}  {name}\n" for name, content in files.items())
    members = {
        HOOK: (KIT / HOOK).read_bytes(),
        _settings.NAME: _settings.BLANK,
        **{f"{FOLDER}/{name}": content for name, content in files.items()},
        f"{FOLDER}/{_LIST}": f"{sums}{_END}\n".encode(),
    }
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{target.name}.part")
    with zipfile.ZipFile(draft, "w") as archive:
        for name, content in members.items():
            # With no dates, the same source makes the same zip.
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    draft.replace(target)


def identity(card: Path) -> str | None:
    """Tells one kit from another. None if the card holds no kit."""
    return _digest(_read(card / FOLDER / _LIST)) if (card / FOLDER).is_dir() else None


def copy_checked(card: Path, to: Path) -> None:
    lines = _read(card / FOLDER / _LIST).decode(errors="replace").splitlines()
    entries = [found.groups() for line in lines if (found := _ENTRY.fullmatch(line))]
    if lines[-1:] != [_END] or len(entries) != len(lines) - 1:
        raise _damaged(_LIST)
    shutil.rmtree(to, ignore_errors=True)
    for digest, name in entries:
        content = _read(card / FOLDER / name)
        if _digest(content) != digest:
            raise _damaged(name)
        (to / name).parent.mkdir(parents=True, exist_ok=True)
        (to / name).write_bytes(content)


def remove(host: Host, card: Path) -> None:
    """Left on the card, the kit would install itself again at the next boot."""
    if f"{FOLDER}/{KIT.name}/install.sh".encode() in _read(card / HOOK):
        host.remove(card / HOOK)
    if (card / FOLDER / _LIST).exists():
        host.remove(card / FOLDER)
    host.remove(card / NOTE)


def _damaged(name: str) -> InstallError:
    return InstallError(
        f"The kit was not copied whole: {FOLDER}/{name} is missing or damaged.\n"
        "Copy the kit onto the card again, and eject the card before you pull it out."
    )


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
