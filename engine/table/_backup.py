"""Backups, and the commands `showdown backup` and `showdown restore`.

A backup is one zip with the matches, the config, and a note that says what it is. It is built
from those two files alone, so it holds no password, join key or hotspot setting.
"""

import asyncio
import contextlib
import io
import os
import re
import shutil
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from time import monotonic, strftime

import click
import msgspec
from msgspec import Struct

from engine.paths import default_state_dir, simulated_config, state_dir_option
from engine.rules import GameError
from engine.table import _database as database
from engine.table._follower import place_after_restore
from engine.table._salvage import salvage
from engine.table._store import Store
from unit import Client, UnitError
from unit.config.edit import config_to_restore
from unit.config.load import MAX_CONFIG_BYTES, is_empty, parse_config
from unit.support.commands import socket_option
from unit.support.files import decode_text, quoted, read_bytes, write_atomically
from unit.support.paths import default_config

_VERSION = 1
_MIB = 1024 * 1024
MAX_BACKUP_BYTES = 64 * _MIB
_NOTE, _MATCHES, _CONFIG = "showdown-backup.json", "matches.db", "unit.toml"
# A config that does not load is kept for a person to read, and is never restored.
_BAD_CONFIG = "unit-unusable.toml"
_MAX_BYTES = {
    _NOTE: 4096,
    _MATCHES: 512 * _MIB,
    _CONFIG: MAX_CONFIG_BYTES,
    _BAD_CONFIG: MAX_CONFIG_BYTES,
}
_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)
# The end of a zip says how long its list of files is. zipfile reads all of that into memory.
_MAX_LIST_BYTES = 4096
_SIZE = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
_UNCHANGED = "Nothing was changed."


class _Note(Struct):
    version: int
    # By the wall clock, which may be wrong on a Pi.
    made: str = ""
    matches: int | None = None


class Backup(Struct, frozen=True):
    data: bytes
    # Sentences on what is in it, and on what is missing from it.
    said: list[str]
    warnings: list[str]


class KeptBackup(Struct, frozen=True):
    """What a restore replaced. The numbers give the order."""

    number: int
    path: Path
    matches: int | None


def make_backup(state_dir: Path, config_path: Path | None) -> Backup:
    """It needs no room in the state folder, and play goes on meanwhile."""
    path = state_dir / database.FILE_NAME
    with Store(state_dir, read_only=True) as store:
        while True:
            restore, backup = store.latest_restore(), _backup_of(path, config_path)
            if store.latest_restore() == restore:
                return backup


def _read_backup(file: Path) -> bytes:
    """It may also be the bare matches that an early release kept as `matches.db.replaced-N`."""
    data = read_bytes(file, MAX_BACKUP_BYTES)
    if data.startswith(b"SQLite format 3") and not _contents(data := _backup_of(file, None).data):
        raise _not_a_backup("it holds no matches")
    return data


def kept_backups(state_dir: Path) -> list[KeptBackup]:
    """Newest first. One that cannot be read is left out."""
    found = []
    for number, path in _numbered(state_dir):
        with contextlib.suppress(OSError, GameError), _opened(path.read_bytes()) as (zip_, members):
            note = msgspec.json.decode(zip_.read(members[_NOTE]), type=_Note)
            found.append(KeptBackup(number, path, note.matches))
    return found


def restore_backup(data: bytes, state_dir: Path, config_path: Path | None) -> list[str]:
    """All of it or none. With no `config_path`, the config is left out. Returns what was done."""
    path, draft = state_dir / database.FILE_NAME, state_dir / database.DRAFT
    with _opened(data) as (zip_, members), contextlib.ExitStack() as stack:
        text, said = _config_from(zip_, members.get(_CONFIG), config_path)
        store = stack.enter_context(Store(state_dir))
        store.mend_if_damaged()
        try:
            live = stack.enter_context(store.alone())
            stack.callback(draft.unlink, missing_ok=True)
            database.touch(draft)
            # zipfile stops at the size that was checked.
            with zip_.open(members[_MATCHES]) as packed, draft.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
            if (count := database.match_count(draft)) is None:
                raise _not_a_backup("its matches are damaged, or are not this game's")
            newest = max((number for number, _ in _numbered(state_dir)), default=0)
            kept = state_dir / f"backup-{newest + 1}.zip"
            database.write_beside(kept, _backup_of(path, config_path).data)
            config = (config_path, text) if config_path and text is not None else None
            database.put_restore_in_place(path, live, place_after_restore(monotonic()), config)
        except (sqlite3.Error, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise GameError(
                f"Cannot restore ({cause}). Check that the disk has room. {_UNCHANGED}"
            ) from None
    return [f"Restored {_count(count)}.", *said, f"What was there is kept as {kept}."]


def _backup_of(path: Path, config_path: Path | None) -> Backup:
    state_dir = path.parent
    with database.explaining(path), contextlib.closing(database.fresh()) as copy:
        copy.execute("PRAGMA secure_delete = ON")
        with copy:
            found = salvage(path, copy)
            database.delete_passing_notes(copy)
        if copy.execute(_SIZE).fetchone()[0] > _MAX_BYTES[_MATCHES]:
            raise _too_many(state_dir)
        files = {_MATCHES: copy.serialize()}
    said = [f"It holds {_count(found.saved)}, with the records."]
    warnings: list[str] = []
    if found.lost or found.cut or found.was_empty or found.log_was_spoilt:
        warnings += map(str, found.told(state_dir))
    if config_path is None:
        warnings.append("It holds no config, because none is in use.")
    else:
        try:
            files[_BAD_CONFIG] = read_bytes(config_path, MAX_CONFIG_BYTES)
            # An empty file loads, but is what a failing card leaves of a config.
            if is_empty(text := decode_text(files[_BAD_CONFIG], str(config_path))):
                raise UnitError(f"{config_path} is empty.")
            parse_config(text, str(config_path))
            files[_CONFIG] = files.pop(_BAD_CONFIG)
            said.append(f"It holds the config and calibration from {config_path}.")
        except UnitError as error:
            warnings.append(f"It holds no config. {error}")
    note = _Note(_VERSION, strftime("%Y-%m-%dT%H:%M:%S%z"), found.saved)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as zip_:
        for name, content in {_NOTE: msgspec.json.encode(note), **files}.items():
            # Given a bare name, zipfile stamps it with the date, and fails on one before 1980.
            zip_.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    if packed.tell() > MAX_BACKUP_BYTES:
        raise _too_many(state_dir)
    return Backup(packed.getvalue(), said, warnings)


def _numbered(state_dir: Path) -> list[tuple[int, Path]]:
    names = (re.fullmatch(r"backup-([0-9]+)\.zip", file.name) for file in state_dir.glob("*.zip"))
    return sorted(((int(name[1]), state_dir / name[0]) for name in names if name), reverse=True)


def _contents(data: bytes) -> set[object]:
    with _opened(data) as (zip_, members), contextlib.closing(database.connect(None)) as matches:
        try:
            matches.deserialize(zip_.read(members[_MATCHES]))
            return {*matches.execute("SELECT id, seed FROM matches"), *members.keys() & {_CONFIG}}
        except (sqlite3.Error, MemoryError):
            raise _not_a_backup("its matches are damaged") from None


def _config_from(
    zip_: zipfile.ZipFile, member: zipfile.ZipInfo | None, path: Path | None
) -> tuple[str | None, list[str]]:
    """The text to write, or None if the unit's own config is to stay, and what to say."""
    if member is None:
        return None, ["The backup holds no config, so this unit's stays."]
    if path is None:
        return None, ["The backup's config was left out."]
    try:
        text, remarks = config_to_restore(decode_text(zip_.read(member), _CONFIG), path)
    except UnitError as error:
        raise GameError(f"This backup cannot be used. {error} {_UNCHANGED}") from None
    return text, remarks if text is None else ["Restored the config and calibration.", *remarks]


@contextlib.contextmanager
def _opened(data: bytes) -> Iterator[tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]]:
    if len(data) > MAX_BACKUP_BYTES:
        raise _not_a_backup(f"it is larger than a backup can be ({MAX_BACKUP_BYTES // _MIB} MiB)")
    end = data.rfind(b"PK\x05\x06")
    if end >= 0 and int.from_bytes(data[end + 12 : end + 16], "little") > _MAX_LIST_BYTES:
        raise _not_a_backup("it holds many other files")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as zip_:
            members = _members(zip_)
            version = msgspec.json.decode(zip_.read(members[_NOTE]), type=_Note).version
            if version != _VERSION:
                raise GameError(
                    f"This backup has format {version}, and this release reads format {_VERSION}. "
                    f"Update the unit first. {_UNCHANGED}"
                )
            yield zip_, members
    except GameError:
        raise
    except (*_BROKEN_ZIP, ValueError, msgspec.DecodeError):
        raise _not_a_backup("it is another kind of file, or only part of one") from None


def _members(zip_: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    members: dict[str, zipfile.ZipInfo] = {}
    for member in zip_.infolist():
        parts = member.filename.replace("\\", "/").split("/")
        if parts[0] == "" or ".." in parts or ":" in parts[0]:
            raise _not_a_backup(f"{quoted(member.filename)} in it leads outside the folder")
        # Safari unpacks a download. Packed again, it has a folder round it and Finder's own files.
        if member.is_dir() or parts[0] == "__MACOSX" or parts[-1] == ".DS_Store":
            continue
        name = parts[-1]
        if name not in _MAX_BYTES or name in members or len(parts) > 2:
            raise _not_a_backup(f"it holds {quoted(member.filename)}")
        if member.file_size > _MAX_BYTES[name]:
            raise _not_a_backup(f"its {name} is larger than {_MAX_BYTES[name] // 1024} KiB")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _not_a_backup("it is packed in an unusual way")
        members[name] = member
    for name in (_NOTE, _MATCHES):
        if name not in members:
            raise _not_a_backup(f"it has no {name}")
    return members


def _not_a_backup(cause: str) -> GameError:
    return GameError(
        f"This is not a whole Showdown backup: {cause}. Choose the zip file just as it was made. "
        f"{_UNCHANGED}"
    )


def _too_many(state_dir: Path) -> GameError:
    return GameError(
        f"The matches are too many for a backup. Stop the table, and copy {state_dir} instead."
    )


def _count(matches: int) -> str:
    return "1 match" if matches == 1 else f"{matches} matches"


_FILE = click.Path(path_type=Path, dir_okay=False, readable=False)
_config_option = click.option(
    "--config",
    "config_path",
    type=_FILE,
    help="The unit's config. Default: the unit's own, unless --state-dir names another folder.",
)


@click.command()
@click.argument("file", type=_FILE)
@state_dir_option
@_config_option
@socket_option
def backup(file: Path, state_dir: Path, config_path: Path | None, socket_path: Path | None) -> None:
    """Save the matches, records, config and calibration to one zip. A game may be running."""
    if state_dir != default_state_dir() and not os.path.lexists(state_dir):
        raise GameError(f"There is no folder {state_dir}. Check the name after --state-dir.")
    made = make_backup(state_dir, config_path or _config_of(state_dir, socket_path))
    try:
        if file.is_file() and file.stat().st_size:
            _check_nothing_is_lost(file, made)
        write_atomically(file, made.data)
    except OSError as error:
        raise GameError(f"Cannot write {file}: {error.strerror}. Name another.") from None
    click.echo("\n".join([f"Wrote {file}.", *made.said, *made.warnings]))


@click.command()
@click.argument("file", type=_FILE)
@state_dir_option
@_config_option
@click.option("--no-config", is_flag=True, help="Restore only the matches and records.")
@socket_option
def restore(
    file: Path, state_dir: Path, config_path: Path | None, no_config: bool, socket_path: Path | None
) -> None:
    """Put a backup in place. All of it is checked first, and what it replaces is kept."""
    config_path = None if no_config else config_path or _config_of(state_dir, socket_path)
    click.echo("\n".join(restore_backup(_read_backup(file), state_dir, config_path)))
    if config_path is not None:
        with contextlib.suppress(UnitError):
            asyncio.run(Client(socket_path).reload())


def _check_nothing_is_lost(file: Path, made: Backup) -> None:
    try:
        would_lose = not _contents(read_bytes(file, MAX_BACKUP_BYTES)) <= _contents(made.data)
    except (GameError, UnitError):
        # A slip such as `backup unit.toml` must not cost that file.
        raise GameError(f"{file} exists, and is not a backup. Choose another name.") from None
    if would_lose:
        raise GameError(
            f"{file} holds matches or a config that this backup would lack, so it is left as it "
            f"is. To get them back, run: showdown restore {file}\nOr choose another name."
        )


def _config_of(state_dir: Path, socket_path: Path | None) -> Path | None:
    """The config that goes with these matches. A restore tried elsewhere spares the unit's."""
    if socket_path or state_dir.resolve() == default_state_dir().resolve():
        try:
            named = asyncio.run(Client(socket_path).status()).config
        except UnitError:
            named = str(default_config() or "")
        if named:
            return Path(named)
    return path if os.access(path := simulated_config(state_dir), os.F_OK) else None
