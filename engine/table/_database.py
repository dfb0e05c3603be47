"""The SQLite file: its schema, opening it, replacing it, and what its errors mean to a user.

Several programs may have it open. Each holds `matches.lock` shared for a transaction, and first
checks that the name still leads to the file that it has open. The file is only ever replaced with
that lock held alone. So nobody writes to a file that has been set aside.
"""

import contextlib
import fcntl
import os
import sqlite3
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from engine.messages import say
from engine.table._model import StoreError
from unit.support.files import sync_folder_of

FILE_NAME = "matches.db"
VERSION = 1
_LOCK_WAIT_S = 10
_LOGS = ("-wal", "-shm")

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


class EmptyFileError(sqlite3.DatabaseError):
    """SQLite would take a file of 0 bytes for a new one, and delete the log beside it."""


def connect(name: Path | str, *, uri: bool = False) -> sqlite3.Connection:
    connection = sqlite3.connect(name, uri=uri, check_same_thread=False)
    # A damaged text must spoil its own row, and not the whole query.
    connection.text_factory = bytes
    return connection


def fresh(name: Path | str = ":memory:") -> sqlite3.Connection:
    connection = connect(name)
    connection.executescript(_SCHEMA)
    return connection


def for_writing(path: Path) -> sqlite3.Connection:
    with contextlib.ExitStack() as on_failure:
        connection = on_failure.enter_context(contextlib.closing(connect(path)))
        has_schema = version(connection, path)
        connection.execute("PRAGMA journal_mode = WAL")
        # With WAL's usual NORMAL, a power cut may take back the last commits.
        connection.execute("PRAGMA synchronous = FULL")
        if not has_schema:
            connection.executescript(_SCHEMA)
        on_failure.pop_all()
    return connection


def for_reading(path: Path) -> sqlite3.Connection:
    if identity(path) is None:
        return fresh()
    try:
        return _reader(path, "mode=ro")
    except sqlite3.OperationalError as error:
        # A reader of a write-ahead log must create files beside it. If the disk is full or
        # read-only, and the log is empty, the main file is all there is.
        log = Path(f"{path}-wal")
        if _is_busy(error) or (log.exists() and log.stat().st_size):
            raise
        return _reader(path, "immutable=1")


def _reader(path: Path, how: str) -> sqlite3.Connection:
    uri = f"{path.resolve().as_uri()}?{how}"
    with contextlib.ExitStack() as on_failure:
        connection = on_failure.enter_context(contextlib.closing(connect(uri, uri=True)))
        if not version(connection, path):
            return fresh()
        on_failure.pop_all()
    return connection


def version(connection: sqlite3.Connection, path: Path) -> int:
    found: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if found > VERSION:
        raise StoreError(
            f"{path} was saved by a later release (format {found}; this one reads {VERSION}). "
            "Upgrade, or name another --state-dir."
        )
    return found


def inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None


def identity(path: Path) -> int | None:
    """Which file has the name now, if any. An empty one counts as damaged."""
    try:
        found = path.stat()
    except FileNotFoundError:
        return None
    if not found.st_size:
        raise EmptyFileError("the file is empty")
    return found.st_ino


@contextlib.contextmanager
def locked(path: Path, *, alone: bool = False) -> Iterator[None]:
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(0, "it is read-only")
    lock_path = path.with_suffix(".lock")
    if not lock_path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        _touch(lock_path)
    with lock_path.open("rb", buffering=0) as lock:
        deadline = time.monotonic() + _LOCK_WAIT_S
        while True:
            try:
                fcntl.flock(lock, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        yield


@contextlib.contextmanager
def replacing(path: Path, aside: Path | None) -> Iterator[sqlite3.Connection]:
    """Fill a new database, which then takes the name. The old one is kept as `aside`."""
    draft = path.with_name(f"{path.name}.draft")
    draft.unlink(missing_ok=True)
    try:
        _touch(draft)
        with contextlib.closing(fresh(draft)) as connection:
            with connection:
                yield connection
            connection.execute("PRAGMA journal_mode = WAL")
        draft.replace(_ready(path))
    finally:
        for suffix in ("", "-journal", *_LOGS):
            Path(f"{draft}{suffix}").unlink(missing_ok=True)
    sync_folder_of(path)
    # The main file goes first, so that whoever comes after a crash finds it missing and finishes.
    for suffix in ("", *_LOGS) if aside is not None else ():
        with contextlib.suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(f"{aside}{suffix}")
    _put_in_place(path)


def create(path: Path) -> None:
    """Make the missing file, or finish a replacement that a crash cut short."""
    if _ready(path).exists():
        _put_in_place(path)
    else:
        with replacing(path, None):
            pass


def is_damage(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0)
    return (
        isinstance(error, EmptyFileError)
        or code == sqlite3.SQLITE_IOERR_READ
        or code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    )


def explained(error: Exception, path: Path | None) -> StoreError:
    cause = (error.strerror if isinstance(error, OSError) else None) or str(error)
    if is_damage(error):
        cure = say("It is damaged. Restore a backup, or name another --state-dir.")
    elif _is_busy(error) or isinstance(error, BlockingIOError):
        cure = say("Close the other program that has it open.")
    else:
        cure = say("Check that the disk has room and can be written, or name another --state-dir.")
    file = str(path or FILE_NAME)
    return StoreError(say("Cannot use {file} ({cause}). {cure}", file=file, cause=cause, cure=cure))


def _is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def _ready(path: Path) -> Path:
    return path.with_name(f"{path.name}.ready")


def _put_in_place(path: Path) -> None:
    # Another file's log would be played into this one.
    for suffix in _LOGS:
        Path(f"{path}{suffix}").unlink(missing_ok=True)
    _ready(path).replace(path)
    sync_folder_of(path)


def _touch(path: Path) -> None:
    """SQLite's own file would be 0644: open to all, yet closed to the folder's group."""
    folder = path.parent.stat()
    mode = 0o660 if folder.st_mode & stat.S_IWGRP else 0o600
    with contextlib.suppress(FileExistsError):
        path.touch(mode, exist_ok=False)
        path.chmod(mode)
        if os.geteuid() == 0:
            # Made under sudo, it must not shut out the folder's owner.
            with contextlib.suppress(PermissionError):
                os.chown(path, folder.st_uid, folder.st_gid)
