"""The files that hold reports and traces. Every call here may block on the disk."""

import contextlib
import fcntl
import os
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from unit.protocol import DuelId, Report, UnitError
from unit.support.files import unused_name, write_atomically

FORMAT_VERSION = 1
_MAX_LINE_BYTES = 16 * 1024


class _Header(Struct):
    version: int


class _Stored(Report, frozen=True, kw_only=True):
    # A trace's file is named after the id, so a stored id is checked like a new one.
    id: DuelId


class Journal:
    """`duels.jsonl`: a version line, then reports. An id's last report is the one that counts."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "duels.jsonl"
        self.kept_aside: Path | None = None
        self.lines = 0
        self._folder = folder
        self._traces = folder / "traces"
        self._lock: int | None = None
        # False while the file may end in part of a line, or does not exist.
        self._whole = False
        self._unreadable: str | None = None
        self._damaged = False

    def read(self, keep: int) -> dict[str, bytes]:
        """The latest reports by id, oldest first, with all that can be saved from a bad file."""
        reports: dict[str, bytes] = {}
        try:
            with self.path.open("rb") as file:
                self._read(iter(lambda: file.readline(_MAX_LINE_BYTES), b""), reports, keep)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            self._unreadable = f"{self.path} cannot be read ({error.strerror})"
        return reports

    def _read(self, lines: Iterable[bytes], reports: dict[str, bytes], keep: int) -> None:
        decode = msgspec.json.Decoder(_Stored).decode
        for number, line in enumerate(lines):
            self.lines += 1
            self._whole = line.endswith(b"\n")
            try:
                if number > 0:
                    reports[decode(line).id] = line.rstrip()
                elif msgspec.json.decode(line, type=_Header).version > FORMAT_VERSION:
                    self._unreadable = f"{self.path} is from a newer release"
                    return
            except (msgspec.DecodeError, UnicodeError, RecursionError):
                # A power cut tears the last line, which was never acknowledged. That is no damage.
                self._damaged |= self._whole or number == 0 or len(line) == _MAX_LINE_BYTES
            if len(reports) > keep:
                del reports[next(iter(reports))]

    @property
    def needs_rewrite(self) -> bool:
        return self._damaged or not self._whole or not self.path.exists()

    def missed_a_write(self) -> None:
        """Have the next write be a whole one, so that no report is left out or out of order."""
        self._whole = False

    def rewrite(self, reports: Iterable[bytes]) -> None:
        self._claim()
        if self._damaged:
            self.kept_aside = self.path.rename(unused_name(self.path, "damaged", ".jsonl"))
            self._damaged = False
        lines = [msgspec.json.encode(_Header(FORMAT_VERSION)), *reports]
        write_atomically(self.path, b"\n".join(lines).decode() + "\n")
        self.lines, self._whole = len(lines), True

    def append(self, reports: Iterable[bytes]) -> None:
        self._claim()
        self._whole = False
        with self.path.open("ab") as file:
            for report in reports:
                file.write(report + b"\n")
                file.flush()
                os.fsync(file.fileno())
                self.lines += 1
        self._whole = True

    def trace_path(self, duel_id: str) -> Path:
        return self._traces / f"{duel_id}.csv"

    def save_trace(self, duel_id: str, text: str) -> None:
        self._claim()
        write_atomically(self.trace_path(duel_id), text)

    def drop_trace(self, duel_id: str) -> None:
        self._claim()
        self.trace_path(duel_id).unlink(missing_ok=True)

    def close(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def _claim(self) -> None:
        if self._unreadable:
            raise UnitError(self._unreadable)
        self._traces.mkdir(parents=True, exist_ok=True)
        if self._lock is not None:
            return
        lock = os.open(self._folder, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(lock)
            # Never try again: the other daemon adds reports that this one has not read.
            self._unreadable = "another daemon is using that folder"
            raise UnitError(self._unreadable) from None
        self._lock = lock
        for draft in (*self._folder.glob(".duels.*.new"), *self._traces.glob(".*.new")):
            with contextlib.suppress(OSError):
                draft.unlink()
