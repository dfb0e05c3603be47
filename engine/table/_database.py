"""The SQLite file: opening it, its schema, and what its errors mean to a user."""

import contextlib
import itertools
import os
import sqlite3
import stat
from pathlib import Path

from engine.table._model import StoreError

FILE_NAME = "matches.db"
VERSION = 1

# `entries` is the truth. `summary` and `duels` repeat what it adds up to, in the same
# transaction, so that records need no replay.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS matches (
    id INTEGER PRIMARY KEY, origin TEXT NOT NULL, seed TEXT NOT NULL,
    setup TEXT NOT NULL, summary TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS matches_by_origin ON matches (origin, id);
CREATE TABLE IF NOT EXISTS entries (
    match INTEGER, number INTEGER, body TEXT NOT NULL, PRIMARY KEY (match, number)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS duels (
    match INTEGER, entry INTEGER, body TEXT NOT NULL, PRIMARY KEY (match, entry)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS notes (key TEXT PRIMARY KEY, body TEXT NOT NULL) WITHOUT ROWID;
PRAGMA user_version = {VERSION};
COMMIT;
"""


def in_memory() -> sqlite3.Connection:
    return _prepared(sqlite3.connect(":memory:"), None)


def for_writing(path: Path) -> sqlite3.Connection:
    if not path.exists():
        _create(path)
    elif not os.access(path, os.W_OK):
        raise PermissionError(0, "it is read-only")
    return _prepared(sqlite3.connect(path), path)


def for_reading(path: Path) -> sqlite3.Connection:
    if not path.exists():
        return in_memory()
    # A reader of a write-ahead log must create files beside it. If there is no such log and none
    # can be made, the main file is all there is.
    frozen = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    uri = f"{path.resolve().as_uri()}?{'immutable=1' if frozen else 'mode=ro'}"
    connection = sqlite3.connect(uri, uri=True)
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(connection.close)
        if not _version(connection, path):
            return in_memory()
        on_failure.pop_all()
    return connection


def is_damage(error: Exception) -> bool:
    return _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def keep_aside(path: Path) -> Path:
    """Rename the file and its logs to a name that is not taken."""
    names = (path.with_name(f"{path.name}.damaged-{count}") for count in itertools.count(1))
    aside = next(name for name in names if not name.exists())
    for suffix in ("-wal", "-shm", ""):
        with contextlib.suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(f"{aside}{suffix}")
    return aside


def explained(error: Exception, path: Path | None) -> StoreError:
    cause = (error.strerror if isinstance(error, OSError) else None) or str(error)
    if is_damage(error):
        cure = "It is damaged. The next game keeps it aside and starts a new one."
    elif _code(error) == sqlite3.SQLITE_BUSY:
        cure = "Close the other program that has it open."
    else:
        cure = "Check that the disk has room and can be written, or name another --state-dir."
    return StoreError(f"Cannot use {path or 'the saved matches'} ({cause}). {cure}")


def _code(error: Exception) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _create(path: Path) -> None:
    """SQLite's own file would be 0644: open to all, yet closed to the folder's group."""
    path.parent.mkdir(parents=True, exist_ok=True)
    mode = 0o660 if path.parent.stat().st_mode & stat.S_IWGRP else 0o600
    with contextlib.suppress(FileExistsError):
        path.touch(mode, exist_ok=False)
        path.chmod(mode)


def _prepared(connection: sqlite3.Connection, path: Path | None) -> sqlite3.Connection:
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(connection.close)
        version = _version(connection, path)
        connection.execute("PRAGMA journal_mode = WAL")
        # With WAL's usual NORMAL, a power cut may take back the last commits.
        connection.execute("PRAGMA synchronous = FULL")
        if not version:
            connection.executescript(_SCHEMA)
        on_failure.pop_all()
    return connection


def _version(connection: sqlite3.Connection, path: Path | None) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        raise StoreError(
            f"{path} was saved by a later release (format {version}; this one reads {VERSION}). "
            "Upgrade, or name another --state-dir."
        )
    return version
