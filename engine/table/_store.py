"""Saved matches. Whatever returns without an error is on the disk."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from engine.table import _database as database
from engine.table._entries import Entry
from engine.table._model import Duel, Setup, StaleError, StoreError, Summary

_Result = TypeVar("_Result")
_PAGE = 100
_NEWEST = 2**63 - 1
_entry: Callable[[bytes], Entry] = msgspec.json.Decoder(Entry).decode
_duel = msgspec.json.Decoder(Duel).decode
_summary = msgspec.json.Decoder(Summary).decode


class Saved(Struct):
    """All that is needed to play a match again."""

    setup: Setup
    seed: str
    summary: Summary
    entries: list[Entry]


class Store:
    """With no folder, matches last as long as the program. For use by one thread."""

    def __init__(self, state_dir: Path | None, *, read_only: bool = False) -> None:
        self.path = None if state_dir is None else state_dir / database.FILE_NAME
        self.warnings: list[str] = []
        self._read_only = read_only
        self._connection: sqlite3.Connection | None = None
        self._run(lambda _: None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def latest(self, origin: str) -> Summary | None:
        query = "SELECT id, summary FROM matches WHERE origin = ? ORDER BY id DESC LIMIT 1"
        return next(self._summaries(self._rows(query, origin)), None)

    def summaries(self, limit: int | None = None) -> Iterator[Summary]:
        """Newest first."""
        query = "SELECT id, summary FROM matches WHERE id < ? ORDER BY id DESC LIMIT ?"
        before, wanted = _NEWEST, _NEWEST if limit is None else limit
        while wanted > 0 and (rows := self._rows(query, before, min(wanted, _PAGE))):
            yield from self._summaries(rows)
            before, wanted = rows[-1][0], wanted - len(rows)

    def get(self, key: str) -> str | None:
        rows = self._rows("SELECT body FROM notes WHERE key = ?", key)
        return bytes(rows[0][0]).decode(errors="replace") if rows else None

    def put(self, key: str, text: str | None) -> None:
        if text is None:
            self._rows("DELETE FROM notes WHERE key = ?", key)
        else:
            self._rows("REPLACE INTO notes VALUES (?, ?)", key, text)

    def create(self, setup: Setup, seed: str, summary: Summary) -> Saved:
        """The summary's id is replaced by a new one."""

        def insert(connection: sqlite3.Connection) -> Saved:
            connection.execute("BEGIN IMMEDIATE")
            (newest,) = connection.execute("SELECT max(id) FROM matches").fetchone()
            saved = Saved(setup, seed, replace(summary, id=(newest or 0) + 1), [])
            _insert(connection, saved)
            return saved

        return self._run(insert)

    def load(self, match_id: int) -> Saved:
        def select(connection: sqlite3.Connection) -> Saved:
            connection.execute("BEGIN")
            row = connection.execute(
                "SELECT setup, seed, summary FROM matches WHERE id = ?", (match_id,)
            ).fetchone()
            if row is None:
                raise StoreError(f"Match {match_id} is not among the saved matches.")
            bodies = connection.execute(
                "SELECT body FROM entries WHERE match = ? ORDER BY number", (match_id,)
            )
            setup = msgspec.json.decode(row[0], type=Setup)
            return Saved(setup, row[1].decode(), _summary(row[2]), [_entry(b) for (b,) in bodies])

        try:
            return self._run(select)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise unreadable(match_id, error) from None

    def append(
        self,
        saved: Saved,
        entry: Entry,
        summary: Summary,
        duels_before: Mapping[int, Duel],
        duels: Mapping[int, Duel],
    ) -> None:
        """Store one entry with its consequences, all or nothing, and then add it to `saved`."""
        match_id, number = summary.id, len(saved.entries) + 1

        def insert(connection: sqlite3.Connection) -> None:
            connection.execute("BEGIN IMMEDIATE")
            row = connection.execute(
                "SELECT seed FROM matches WHERE id = ?", (match_id,)
            ).fetchone()
            if row is None:
                # The file was damaged and is kept aside. The match in play moves to the new one.
                _insert(connection, saved)
                _update_duels(connection, match_id, {}, duels_before)
            elif row[0] != saved.seed.encode():
                raise StoreError("The saved matches were replaced during play. Start a new match.")
            _insert_entries(connection, match_id, number, [entry])
            _update_duels(connection, match_id, duels_before, duels)
            if summary != saved.summary:
                connection.execute(
                    "UPDATE matches SET summary = ? WHERE id = ?", (_json(summary), match_id)
                )

        self._run(insert)
        saved.entries.append(entry)
        saved.summary = summary

    def _summaries(self, rows: list[tuple[Any, ...]]) -> Iterator[Summary]:
        for match_id, body in rows:
            query = "SELECT body FROM duels WHERE match = ? ORDER BY entry"
            try:
                duels = tuple(_duel(duel) for (duel,) in self._rows(query, match_id))
                yield replace(_summary(body), duels=duels)
            except (msgspec.DecodeError, UnicodeError) as error:
                self._warn(str(unreadable(match_id, error)))

    def _rows(self, query: str, *values: object) -> list[tuple[Any, ...]]:
        return self._run(lambda connection: connection.execute(query, values).fetchall())

    def _run(self, work: Callable[[sqlite3.Connection], _Result]) -> _Result:
        """One transaction. If the file proves damaged, it is tried once more on a new one."""
        try:
            try:
                return self._attempt(work)
            except sqlite3.DatabaseError as error:
                if self.path is None or self._read_only or not database.is_damage(error):
                    raise
            self.close()
            aside = database.keep_aside(self.path)
            self._warn(f"The saved matches were damaged. The file is kept as {aside}.")
            return self._attempt(work)
        except sqlite3.IntegrityError:
            raise StaleError("This match has moved on in another window. Look again.") from None
        except (sqlite3.Error, OSError) as error:
            raise database.explained(error, self.path) from None

    def _attempt(self, work: Callable[[sqlite3.Connection], _Result]) -> _Result:
        if self._connection is None:
            if self.path is None:
                self._connection = database.in_memory()
            elif self._read_only:
                self._connection = database.for_reading(self.path)
            else:
                self._connection = database.for_writing(self.path)
            self._connection.text_factory = bytes
        with self._connection:
            return work(self._connection)

    def _warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)


def unreadable(match_id: int, error: Exception) -> StoreError:
    return StoreError(f"Saved match {match_id} is damaged and is left as it is ({error}).")


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _insert(connection: sqlite3.Connection, saved: Saved) -> None:
    summary = saved.summary
    connection.execute(
        "INSERT INTO matches VALUES (?, ?, ?, ?, ?)",
        (summary.id, summary.origin, saved.seed, _json(saved.setup), _json(summary)),
    )
    _insert_entries(connection, summary.id, 1, saved.entries)


def _insert_entries(
    connection: sqlite3.Connection, match_id: int, first: int, entries: Sequence[Entry]
) -> None:
    connection.executemany(
        "INSERT INTO entries VALUES (?, ?, ?)",
        ((match_id, number, _json(entry)) for number, entry in enumerate(entries, first)),
    )


def _update_duels(
    connection: sqlite3.Connection,
    match_id: int,
    before: Mapping[int, Duel],
    after: Mapping[int, Duel],
) -> None:
    for entry in before.keys() - after.keys():
        connection.execute("DELETE FROM duels WHERE match = ? AND entry = ?", (match_id, entry))
    for entry, duel in after.items():
        if before.get(entry) is not duel:
            connection.execute(
                "REPLACE INTO duels VALUES (?, ?, ?)", (match_id, entry, _json(duel))
            )
