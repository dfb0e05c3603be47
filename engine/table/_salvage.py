"""Copies every readable match out of a database, damaged or not, and says what was lost.

One bad page near a table's root hides all the good ones below it, so those are read straight from
the file. SQLite's own `.recover` would find them, but Python's module does not have it. The
format: https://www.sqlite.org/fileformat.html
"""

import contextlib
import os
import sqlite3
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from engine.messages import Message, say
from engine.rules import GameError
from engine.table import _database as database
from engine.table._match import Match
from engine.table._model import Summary

_IDS_NAMED = 12
# Stands where a log breaks off. It cannot be decoded, so the match never resumes from a part.
_BREAK = '{"is":"lost"}'
_TEXT = "CAST(? AS TEXT)"
_Row = tuple[int | bytes | None, ...]

_INDEX_BRANCH, _INDEX_LEAF, _TABLE_LEAF = 0x02, 0x0A, 0x0D
_INT_SIZES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_CONSTANTS = {0: None, 8: 0, 9: 1}


class Salvage(Struct, frozen=True, kw_only=True):
    """What was saved from a damaged file, and what was lost. It is stored as a note."""

    saved: int = 0
    # Matches of which nothing could be saved, and those that lost some moves or duels.
    lost: tuple[int, ...] = ()
    cut: tuple[int, ...] = ()
    # The last scores of a match in play that had to go back to an earlier point.
    scores: dict[str, int] = {}
    # No new match may take the id of a lost one, which another program may still be playing.
    newest: int = 0
    # The damaged file's name, once it is set aside.
    kept_as: str | None = None
    was_empty: bool = False
    # An early release's log broke off, and nothing shows what came after.
    log_was_spoilt: bool = False

    def told(self, folder: Path) -> list[Message]:
        if self.kept_as is None:
            first = say("The saved matches are damaged. The next game mends them.")
        elif self.was_empty:
            first = say(
                "The file of saved matches was empty, as a power cut or a failing card leaves it. "
                "If you have a backup, restore it."
            )
        else:
            file = str(folder / self.kept_as)
            first = say("The saved matches were damaged. The file is kept as {file}.", file=file)
        if self.was_empty:
            return [first]
        told = [
            say(
                "{damage} Matches saved: {saved}. Lost: {lost}. Partly lost: {cut}.",
                damage=first,
                saved=self.saved,
                lost=_listed(self.lost),
                cut=_listed(self.cut),
            )
            if self.newest
            else say("{damage} No match could be found in it.", damage=first)
        ]
        if self.log_was_spoilt:
            told.append(say("The newest matches and moves may be lost as well."))
        if self.scores:
            scores = tuple(f"{name} {score}" for name, score in self.scores.items())
            told.append(
                say("The match in play has lost rounds. It stood at {scores}.", scores=scores)
            )
        return told


class _Head(NamedTuple):
    """A row of `matches`."""

    id: int
    origin: bytes
    seed: bytes
    setup: bytes
    summary: bytes


def read_salvage(connection: sqlite3.Connection) -> Salvage | None:
    return database.from_note(database.read_note(connection, database.SALVAGE_NOTE), Salvage)


def salvage(path: Path, target: sqlite3.Connection) -> Salvage:
    """Fill the empty `target`. The file itself is only read, each match at one moment."""
    spoilt = database.has_spoilt_log(path)
    try:
        source = database.copy_of(path) if spoilt else database.for_reading(path)
    except sqlite3.DatabaseError as error:
        if not database.is_damage(error):
            raise
        source = database.connect(None)
    with contextlib.closing(source):
        return replace(_Salvager(path, source, target).run(), log_was_spoilt=spoilt)


class _Salvager:
    """Asks SQLite for each match first, and searches the pages only for what it cannot give."""

    def __init__(self, path: Path, source: sqlite3.Connection, target: sqlite3.Connection) -> None:
        self._path = path
        self._source = source
        self._target = target
        # For each table, the matches whose rows SQLite could not give.
        self._unread: dict[str, set[int]] = {"entries": set(), "duels": set()}

    def run(self) -> Salvage:
        listed = self._ids("SELECT id FROM matches INDEXED BY matches_by_origin")
        named = listed | self._ids("SELECT max(id) FROM matches NOT INDEXED")
        named |= self._ids("SELECT max(match) FROM entries")
        heads = self._heads()
        for head in heads.values():
            # A reader shuts out writers, so it lets go between matches.
            self._source.execute("BEGIN")
            self._copy(head)
            self._source.rollback()
        hurt = self._unread["entries"] | self._unread["duels"]
        must_search = (hurt or not heads) and self._path.exists()
        newest = max([*named, *heads, self._search_pages() if must_search else 0])
        in_play = {head.origin: head.id for head in heads.values()}.values()
        cut: list[int] = []
        scores: dict[str, int] = {}
        for match_id in sorted(hurt):
            whole, lost_scores = self._rebuild(heads[match_id], match_id in in_play)
            cut += [] if whole else [match_id]
            scores = lost_scores or scores
        for note in self._ask("SELECT key, body FROM notes") or ():
            self._target.execute(f"REPLACE INTO notes VALUES ({_TEXT}, {_TEXT})", note)
        before = read_salvage(self._target) or Salvage()
        # An id that a readable index skips was lost to earlier damage, which has been told of.
        earlier = {*before.lost, *range(1, max(listed, default=0))} - listed
        lost = set(range(1, newest + 1)) - heads.keys() - earlier
        return Salvage(
            saved=len(heads),
            lost=tuple(sorted(lost)),
            cut=tuple(cut),
            scores=scores,
            newest=max(newest, before.newest),
            was_empty=self._path.exists() and not self._path.stat().st_size,
        )

    def _ask(self, query: str, *values: object) -> list[Any] | None:
        try:
            return self._source.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            # SQLITE_ERROR: the schema is gone, so there is no such table.
            if database.is_damage(error) or error.sqlite_errorcode == sqlite3.SQLITE_ERROR:
                return None
            raise

    def _heads(self) -> dict[int, _Head]:
        found = self._ask("SELECT * FROM matches")
        if found is None:
            found = []
            # A page that is no longer in use may hold an older copy, so SQLite's comes first.
            for row in _page_rows(self._path, _TABLE_LEAF):
                if len(row) == 1 + len(_Head._fields):
                    asked = self._ask("SELECT * FROM matches WHERE id = ?", row[0])
                    found += asked or [(row[0], *row[2:])]
        heads = {}
        for row in found:
            with contextlib.suppress(*database.UNDECODABLE):
                head = _Head(*row)
                database.decode_setup(head.setup)
                if database.decode_summary(head.summary).id == head.id:
                    heads[head.id] = head
        return dict(sorted(heads.items()))

    def _ids(self, query: str) -> set[int]:
        return {found for (found,) in self._ask(query) or () if _is_id(found)}

    def _copy(self, head: _Head) -> None:
        for (summary,) in self._ask("SELECT summary FROM matches WHERE id = ?", head.id) or ():
            head = head._replace(summary=summary)
        self._target.execute(f"INSERT INTO matches VALUES (?{f', {_TEXT}' * 4})", head)
        for table, unread in self._unread.items():
            found = self._ask(f"SELECT * FROM {table} WHERE match = ?", head.id)
            torn = found is None or not all(_is_json(row[2]) for row in found)
            if table == "entries" and found and found[-1][1] != len(found):
                torn = True
            if torn:
                unread.add(head.id)
            else:
                self._keep(table, found or [])

    def _keep(self, table: str, found: list[Any]) -> None:
        self._target.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?, ?, {_TEXT})", found)

    def _search_pages(self) -> int:
        """Keep the unread matches' rows. Returns the newest match that any row names."""
        newest = 0
        for row in _page_rows(self._path, _INDEX_BRANCH, _INDEX_LEAF):
            match row:
                case (int(match_id), int(), bytes(body)) if _is_json(body):
                    table = "entries" if body.startswith(b'{"is"') else "duels"
                    if match_id in self._unread[table]:
                        self._keep(table, [row])
                    newest = max(newest, match_id if _is_id(match_id) else 0)
        return newest

    def _rebuild(self, head: _Head, in_play: bool) -> tuple[bool, dict[str, int]]:
        """Whether the match is whole, and its last scores if it has had to go back."""
        last = database.decode_summary(head.summary)
        saved = database.Saved(
            database.decode_setup(head.setup), head.seed.decode(errors="replace"), last, []
        )
        match = Match(saved.setup, saved.seed)
        query = "SELECT number, body FROM entries WHERE match = ? ORDER BY number"
        found = self._target.execute(query, (head.id,)).fetchall()
        with contextlib.suppress(GameError, *database.UNDECODABLE):
            for number, body in found:
                if number != match.revision + 1:
                    break
                entry = database.decode_entry(body)
                match.apply(entry)
                saved.entries.append(entry)
        saved.summary = match.summary(head.id, last.started_at)
        adds_up = len(saved.entries) == len(found) and _standing(saved.summary) == _standing(last)
        unfinished = last.winner is None and not last.abandoned
        if not (adds_up or (in_play and unfinished)):
            # Its scores and duels still stand in the records.
            query = "REPLACE INTO entries VALUES (?, ?, ?)"
            self._target.execute(query, (head.id, match.revision + 1, _BREAK))
            return False, {}
        database.write_match(self._target, saved, match.duels.standing)
        if saved.summary.scores != last.scores:
            return False, {each.name: last.scores[seat] for seat, each in enumerate(last.players)}
        # Nothing shows where an unfinished match's log should end.
        return adds_up and not (unfinished and head.id in self._unread["entries"]), {}


def _standing(summary: Summary) -> object:
    return summary.scores, summary.rounds, summary.winner, summary.abandoned


def _is_id(value: object) -> bool:
    """Noise can pass for a number. No family plays a million matches."""
    return isinstance(value, int) and 0 < value < 1_000_000


def _is_json(body: object) -> bool:
    return isinstance(body, bytes) and body.startswith(b"{") and body.endswith(b"}")


def _listed(ids: tuple[int, ...]) -> Message | tuple[str, ...]:
    named = tuple(f"#{each}" for each in ids[:_IDS_NAMED])
    if len(ids) > _IDS_NAMED:
        return say("{some} and {more} more", some=named, more=len(ids) - _IDS_NAMED)
    return named or say("none")


def _page_rows(path: Path, *kinds: int) -> Iterator[_Row]:
    """The rows in all pages of those kinds. In a table's leaf, each has its rowid in front."""
    size = database.PAGE_SIZE
    with path.open("rb") as file:

        def page(number: int) -> bytes:
            """One that cannot be read counts as zeros."""
            try:
                return os.pread(file.fileno(), size, (number - 1) * size).ljust(size, b"\0")
            except OSError:
                return bytes(size)

        # Page 1 holds only the schema.
        for number in range(2, path.stat().st_size // size + 1):
            if (data := page(number))[0] in kinds:
                yield from _cells(data, page)


def _cells(data: bytes, page: Callable[[int], bytes]) -> Iterator[_Row]:
    first = 12 if data[0] == _INDEX_BRANCH else 8
    count = min(int.from_bytes(data[3:5]), (len(data) - first) // 2)
    for start in struct.unpack_from(f">{count}H", data, first):
        with contextlib.suppress(IndexError, ValueError):
            yield _cell(data, start, page)


def _cell(data: bytes, at: int, page: Callable[[int], bytes]) -> _Row:
    kind, size = data[0], len(data)
    length, at = _varint(data, at + (4 if kind == _INDEX_BRANCH else 0))
    rowid: _Row = ()
    if kind == _TABLE_LEAF:
        number, at = _varint(data, at)
        rowid = (number,)
    most = size - 35 if kind == _TABLE_LEAF else (size - 12) * 64 // 255 - 23
    least = (size - 12) * 32 // 255 - 23
    here = length if length <= most else least + (length - least) % (size - 4)
    here = here if here <= most else least
    payload, link = data[at : at + here], data[at + here : at + here + 4]
    followed = {0}
    while len(payload) < length:
        if (number := int.from_bytes(link)) in followed:
            raise ValueError("The row's further pages are lost.")
        followed.add(number)
        overflow = page(number)
        payload, link = payload + overflow[4:], overflow[:4]
    return rowid + _record(payload[:length])


def _record(payload: bytes) -> _Row:
    header_end, at = _varint(payload, 0)
    start = header_end
    values: list[int | bytes | None] = []
    while at < header_end:
        kind, at = _varint(payload, at)
        if kind in _CONSTANTS:
            values.append(_CONSTANTS[kind])
            continue
        if kind not in _INT_SIZES and kind < 12:
            raise ValueError("No table of ours holds such a value.")
        end = start + _INT_SIZES.get(kind, (kind - 12) // 2)
        field = payload[start:end]
        values.append(int.from_bytes(field, signed=True) if kind in _INT_SIZES else field)
        start = end
    if start != len(payload):
        raise ValueError("The row is torn.")
    return tuple(values)


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for end in range(at, at + 8):
        value = value << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return value, end + 1
    raise ValueError("No number of ours is that large.")
