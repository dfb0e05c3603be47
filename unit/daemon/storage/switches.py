"""`switches.json`: the settings that outlast a restart."""

from pathlib import Path

import msgspec
from msgspec import Struct

from unit.protocol import UnitError
from unit.support.files import read_text, write_atomically

_FILE_NAME = "switches.json"
_MAX_BYTES = 4096


class Switches(Struct, frozen=True):
    # The unit's own switch for the launcher, and that of a match on the table page.
    launcher: bool
    page_launcher: bool
    quiet: bool
    version: int = 1

    @property
    def launcher_held_by(self) -> tuple[str, ...]:
        switches = {"unit": self.launcher, "page": self.page_launcher}
        return tuple(holder for holder, on in switches.items() if not on)


FIRST_START = Switches(launcher=True, page_launcher=True, quiet=False)


def read_switches(state_dir: Path) -> tuple[Switches, str | None]:
    """Also returns a warning if the file is unreadable. It may have said off, so off it is."""
    path = state_dir / _FILE_NAME
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return FIRST_START, None
    except OSError:
        pass
    try:
        return msgspec.json.decode(read_text(path, _MAX_BYTES), type=Switches), None
    except (UnitError, msgspec.DecodeError, RecursionError):
        return Switches(launcher=False, page_launcher=True, quiet=False), (
            f"{path} cannot be read, so the launcher is off. "
            "Turn it on with: showdown-unit set launcher on"
        )


def write_switches(state_dir: Path, switches: Switches) -> None:
    state_dir.mkdir(parents=True, exist_ok=True)
    write_atomically(state_dir / _FILE_NAME, msgspec.json.encode(switches).decode() + "\n")
