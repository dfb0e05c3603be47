"""Whole copies of the saved matches, for backups: taken, checked and put back during play."""

import contextlib
import secrets
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from engine.table import _database as database
from engine.table import _rows as rows
from engine.table._model import StoreError
from engine.table._salvage import Salvage, salvage
from unit.support.files import unused_name

_SCHEMA = "SELECT type, name, tbl_name FROM sqlite_master ORDER BY name"


def copy_matches(state_dir: Path, target: Path) -> Salvage:
    """Write every readable match to one new file, with no phone's token."""
    path = state_dir / database.FILE_NAME
    with _explaining(target):
        target.unlink(missing_ok=True)
        target.touch(0o600)
        copy = database.fresh(target)
    with contextlib.closing(copy), _explaining(path):
        copy.execute("PRAGMA secure_delete = ON")
        with copy:
            return _copy(path, copy)


def check_matches(path: Path) -> int:
    """How many matches a copy holds. Raises StoreError unless it is whole and of our making."""
    try:
        uri = f"{path.resolve().as_uri()}?immutable=1"
        with (
            contextlib.closing(database.connect(uri, uri=True)) as copy,
            contextlib.closing(database.fresh()) as ours,
        ):
            copy.execute("PRAGMA trusted_schema = OFF")
            if (
                database.version(copy, path)
                and copy.execute(_SCHEMA).fetchall() == ours.execute(_SCHEMA).fetchall()
                and copy.execute("PRAGMA integrity_check(1)").fetchall() == [(b"ok",)]
            ):
                return int(copy.execute("SELECT count(*) FROM matches").fetchone()[0])
    except (sqlite3.Error, OSError):
        pass
    raise StoreError(
        "The backup's matches are damaged, or are not this game's. Try another backup."
    )


def replace_matches(state_dir: Path, source: Path) -> Path | None:
    """Put a copy in place of the saved matches. Returns where the old ones are kept."""
    check_matches(source)
    path = state_dir / database.FILE_NAME
    with _explaining(path), database.locked(path, alone=True):
        aside = unused_name(path, "replaced") if path.exists() else None
        with database.replacing(path, aside) as new:
            _copy(source, new)
            rows.write_note(new, rows.RESTORE_NOTE, secrets.token_hex(8))
    return aside


def _copy(path: Path, target: sqlite3.Connection) -> Salvage:
    found = salvage(path, target)
    # The phones' tokens and the place in the unit's record belong to the moment, not the match.
    target.execute("DELETE FROM notes WHERE key LIKE 'page.%' OR key LIKE 'table.%'")
    return found


@contextlib.contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise database.explained(error, path) from None
