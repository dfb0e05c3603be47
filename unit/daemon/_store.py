"""The latest reports and traces. Answers come from memory, so no disk can delay a duel."""

import asyncio
import itertools
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from unit.daemon._journal import Journal
from unit.protocol import Report, UnitError
from unit.support.files import read_text
from unit.trace import MAX_TRACE_BYTES

REPORTS_KEPT = 2000
TRACES_KEPT = 500
_TRACES_IN_MEMORY = 8
_DISK_WAIT_S = 1.0
_MAX_WRITES_WAITING = 64

_log = logging.getLogger(__name__)
_decode = msgspec.json.Decoder(Report).decode


class Store:
    """Keeps nothing past the end of the process."""

    def __init__(self) -> None:
        self.on_warning: Callable[[], None] = lambda: None
        self._reports: dict[str, bytes] = {}
        self._traces: dict[str, str] = {}

    @property
    def warnings(self) -> tuple[str, ...]:
        return ()

    def report(self, duel_id: str) -> Report | None:
        stored = self._reports.get(duel_id)
        return None if stored is None else _decode(stored)

    def recent(self, limit: int) -> list[Report]:
        return [_decode(r) for r in itertools.islice(reversed(self._reports.values()), limit)]

    async def trace(self, duel_id: str) -> str | None:
        return self._traces.get(duel_id)

    async def begin(self, if_interrupted: Report) -> None:
        """Note that a duel has begun, as the report that stands if no other follows."""

    def note(self, if_interrupted: Report, trace: str) -> None:
        """Replace that report with the verdict so far, without waiting."""

    async def finish(self, report: Report, trace: str | None) -> Report:
        """Keep a report. Returns it with its trace's path, or with why it was not saved."""
        self._remember(report, trace)
        return report

    async def close(self) -> None:
        pass

    def _remember(self, report: Report, trace: str | None) -> None:
        self._reports[report.id] = msgspec.json.encode(report)
        if trace is not None:
            self._traces[report.id] = trace
        for kept, limit in ((self._reports, REPORTS_KEPT), (self._traces, _TRACES_IN_MEMORY)):
            if len(kept) > limit:
                del kept[next(iter(kept))]


class DiskStore(Store):
    """Also writes to a folder, on a thread of its own."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._journal = Journal(folder)
        self._reports = self._journal.read(REPORTS_KEPT)
        self._disk = ThreadPoolExecutor(1, "disk")
        self._writes_waiting = 0
        self._cannot_save: str | None = None

    @property
    def warnings(self) -> tuple[str, ...]:
        aside = self._journal.kept_aside
        damage = aside and f"The record of duels was damaged. It is kept as {aside}."
        return tuple(warning for warning in (self._cannot_save, damage) if warning)

    async def open(self) -> None:
        """Repair the journal if it needs it, and learn now whether saving works."""
        await self._save(None)

    async def trace(self, duel_id: str) -> str | None:
        if duel_id in self._traces or duel_id not in self._reports:
            return self._traces.get(duel_id)
        path = self._journal.trace_path(duel_id)
        try:
            return await asyncio.to_thread(read_text, path, MAX_TRACE_BYTES)
        except UnitError:
            return None

    async def begin(self, if_interrupted: Report) -> None:
        await self._save(if_interrupted)

    def note(self, if_interrupted: Report, trace: str) -> None:
        self._submit(self._with_path(if_interrupted), trace)

    async def finish(self, report: Report, trace: str | None) -> Report:
        saved = report if trace is None else self._with_path(report)
        if problem := await self._save(saved, trace):
            saved = msgspec.structs.replace(report, flags=(*report.flags, problem))
        return await super().finish(saved, trace)

    def run_later(self, job: Callable[[], None]) -> None:
        """Do other work for the disk, in turn."""
        self._disk.submit(job)

    async def close(self) -> None:
        closed = self._disk.submit(self._journal.close)
        self._disk.shutdown(wait=False)
        await asyncio.wait([asyncio.wrap_future(closed)], timeout=_DISK_WAIT_S)

    def _with_path(self, report: Report) -> Report:
        return msgspec.structs.replace(report, trace=str(self._journal.trace_path(report.id)))

    async def _save(self, report: Report | None, trace: str | None = None) -> str | None:
        """Returns what went wrong."""
        if write := self._submit(report, trace):
            await asyncio.wait([write], timeout=_DISK_WAIT_S)
            if write.done():
                return write.result()
        stalled = f"Duels are not being saved in {self._folder}: the disk does not answer."
        self._warn(stalled)
        return stalled

    def _submit(
        self, report: Report | None, trace: str | None
    ) -> asyncio.Future[str | None] | None:
        if self._writes_waiting >= _MAX_WRITES_WAITING:
            return None
        self._writes_waiting += 1
        loop = asyncio.get_running_loop()
        write = loop.run_in_executor(self._disk, self._write, dict(self._reports), report, trace)
        write.add_done_callback(self._written)
        return write

    def _written(self, write: asyncio.Future[str | None]) -> None:
        self._writes_waiting -= 1
        self._warn(write.result())

    def _warn(self, problem: str | None) -> None:
        if problem != self._cannot_save:
            _log.warning("%s", problem or "Duels are being saved again.")
        self._cannot_save = problem
        self.on_warning()

    def _write(
        self, earlier: dict[str, bytes], report: Report | None, trace: str | None
    ) -> str | None:
        journal = self._journal
        new = [] if report is None else [msgspec.json.encode(report)]
        try:
            # By order and not by date: a Pi's clock jumps.
            too_old = itertools.islice(reversed(earlier), TRACES_KEPT - len(new), TRACES_KEPT + 8)
            for old_id in too_old:
                journal.drop_trace(old_id)
            if journal.needs_rewrite or journal.lines > 4 * REPORTS_KEPT:
                journal.rewrite([*earlier.values(), *new])
            else:
                journal.append(new)
            if report is not None and trace is not None:
                journal.save_trace(report.id, trace)
        except (OSError, UnitError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            return (
                f"The unit cannot save duels in {self._folder}: {cause}. It still plays. "
                "Put that right, or name another folder with --state-dir."
            )
        return None
