"""The latest reports and traces, and the switches. Answers come from memory, never the disk."""

import asyncio
import itertools
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import msgspec
from msgspec import structs

from unit.daemon.storage._journal import Journal
from unit.daemon.storage.switches import FIRST_START, read_switches, write_switches
from unit.protocol import Report, UnitError
from unit.support.files import read_text
from unit.trace import MAX_TRACE_BYTES

REPORTS_KEPT = 2000
TRACES_KEPT = 500
_TRACES_IN_MEMORY = 8
_DISK_WAIT_S = 1.0
_RETRY_S = 5.0
_MAX_WRITES_WAITING = 64
_MAX_UNSAVED_TRACES = 64

_log = logging.getLogger(__name__)
_decode = msgspec.json.Decoder(Report).decode


class Record:
    """The unit's memory. This one keeps nothing past the end of the process."""

    def __init__(self) -> None:
        self.on_warning: Callable[[], None] = lambda: None
        self.switches = FIRST_START
        self._reports: dict[str, bytes] = {}
        self._traces: dict[str, str] = {}

    @property
    def warnings(self) -> tuple[str, ...]:
        return ()

    def report(self, duel_id: str) -> Report | None:
        stored = self._reports.get(duel_id)
        return None if stored is None else _decode(stored)

    def recent(self, limit: int, before: str | None = None) -> list[Report]:
        ids = iter(reversed(self._reports))
        # The search uses the iterator up as far as `before`, which leaves the older ids.
        if before is not None and before not in ids:
            return []
        return [_decode(self._reports[each]) for each in itertools.islice(ids, limit)]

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

    async def flag(self, duel_id: str, flag: str) -> None:
        if report := self.report(duel_id):
            await self.finish(_flagged(report, flag), None)

    async def save_switches(self) -> None:
        pass

    async def close(self) -> None:
        pass

    def _remember(self, report: Report, trace: str | None) -> None:
        self._reports[report.id] = msgspec.json.encode(report)
        if trace is not None:
            self._traces[report.id] = trace
        for kept, limit in ((self._reports, REPORTS_KEPT), (self._traces, _TRACES_IN_MEMORY)):
            if len(kept) > limit:
                del kept[next(iter(kept))]


class DiskRecord(Record):
    """Also writes to a folder, on a thread of its own. What fails is tried until it is saved."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._journal = Journal(folder)
        self._reports = self._journal.read(REPORTS_KEPT)
        self.switches, self._switches_unreadable = read_switches(folder)
        self._disk = ThreadPoolExecutor(1, "disk")
        self._writes_waiting = 0
        # The duel in hand, as it is to stand on the disk if the daemon dies.
        self._in_hand: dict[str, bytes] = {}
        self._unsaved: dict[str, tuple[Report, str | None]] = {}
        # Why "duels" or "switches" are not on the disk.
        self._problems: dict[str, str] = {}
        self._retrying: asyncio.Task[None] | None = None

    @property
    def warnings(self) -> tuple[str, ...]:
        aside = self._journal.kept_aside
        damage = f"The record of duels was damaged. It is kept as {aside}." if aside else None
        return (*self._problems.values(), *filter(None, (damage, self._switches_unreadable)))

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
        self._submit("duels", self._writer(self._with_path(if_interrupted), trace))

    async def finish(self, report: Report, trace: str | None) -> Report:
        saved = report if trace is None else self._with_path(report)
        if problem := await self._save(saved, trace):
            saved = _flagged(report, problem)
            self._unsaved[report.id] = (report, trace)
            if len(self._unsaved) > _MAX_UNSAVED_TRACES:
                del self._unsaved[next(iter(self._unsaved))]
        self._in_hand.pop(report.id, None)
        return await super().finish(saved, trace)

    async def flag(self, duel_id: str, flag: str) -> None:
        if duel_id in self._unsaved:
            report, trace = self._unsaved.pop(duel_id)
            await self.finish(_flagged(report, flag), trace)
        else:
            await super().flag(duel_id, flag)

    async def save_switches(self) -> None:
        self._switches_unreadable = None
        await self._wait_for("switches", partial(write_switches, self._folder, self.switches))

    def run_later(self, job: Callable[[], None]) -> None:
        """Do other work for the disk, in turn."""
        self._disk.submit(job)

    async def close(self) -> None:
        if self._retrying is not None:
            self._retrying.cancel()
            await self._save_what_failed()
        closed = self._disk.submit(self._journal.close)
        self._disk.shutdown(wait=False)
        await asyncio.wait([asyncio.wrap_future(closed)], timeout=_DISK_WAIT_S)

    def _with_path(self, report: Report) -> Report:
        return structs.replace(report, trace=str(self._journal.trace_path(report.id)))

    async def _save(self, report: Report | None, trace: str | None = None) -> str | None:
        return await self._wait_for("duels", self._writer(report, trace))

    def _writer(self, report: Report | None, trace: str | None) -> Callable[[], None]:
        new = {} if report is None else {report.id: msgspec.json.encode(report)}
        self._in_hand |= new
        return partial(self._write, self._reports | self._in_hand, new, trace)

    async def _wait_for(self, what: str, job: Callable[[], None]) -> str | None:
        """Returns what went wrong."""
        if write := self._submit(what, job):
            await asyncio.wait([write], timeout=_DISK_WAIT_S)
            if write.done():
                return write.result()
        stalled = f"{what.title()} are not being saved in {self._folder}: the disk does not answer."
        self._warn(what, stalled)
        return stalled

    def _submit(self, what: str, job: Callable[[], None]) -> asyncio.Future[str | None] | None:
        if self._writes_waiting >= _MAX_WRITES_WAITING:
            return None

        def written(write: asyncio.Future[str | None]) -> None:
            self._writes_waiting -= 1
            self._warn(what, write.result())

        self._writes_waiting += 1
        write = asyncio.get_running_loop().run_in_executor(self._disk, self._try, what, job)
        write.add_done_callback(written)
        return write

    def _try(self, what: str, job: Callable[[], None]) -> str | None:
        try:
            job()
        except (OSError, UnitError) as error:
            self._journal.missed_a_write()
            cause = error.strerror if isinstance(error, OSError) else error
            return (
                f"The unit cannot save {what} in {self._folder}: {cause}. It still plays. "
                "Put that right, or name another folder with --state-dir."
            )
        return None

    def _warn(self, what: str, problem: str | None) -> None:
        if problem != self._problems.get(what):
            _log.warning("%s", problem or f"{what.title()} are being saved again.")
        if problem is None:
            self._problems.pop(what, None)
        else:
            self._problems[what] = problem
            self._retrying = self._retrying or asyncio.create_task(self._retry())
        self.on_warning()

    async def _retry(self) -> None:
        behind = True
        while behind:
            await asyncio.sleep(_RETRY_S)
            await self._save_what_failed()
            behind = bool(self._problems or self._unsaved or self._writes_waiting)
        self._retrying = None

    async def _save_what_failed(self) -> None:
        if self._writes_waiting:
            return
        # A stall may have turned a write away, and a later one have cleared the warning.
        self._journal.missed_a_write()
        if "switches" in self._problems:
            await self.save_switches()
        await self._save(None)
        while self._unsaved and "duels" not in self._problems:
            await self.finish(*self._unsaved.pop(next(iter(self._unsaved))))

    def _write(self, reports: dict[str, bytes], new: dict[str, bytes], trace: str | None) -> None:
        journal = self._journal
        # The oldest traces are found by their order, since a Pi's clock and file dates jump.
        for old_id in itertools.islice(reversed(reports), TRACES_KEPT, TRACES_KEPT + 8):
            journal.drop_trace(old_id)
        if journal.needs_rewrite or journal.lines > 4 * REPORTS_KEPT:
            journal.rewrite(reports.values())
        else:
            journal.append(new.values())
        if trace is not None:
            journal.save_trace(next(iter(new)), trace)


def _flagged(report: Report, flag: str) -> Report:
    return structs.replace(report, flags=(*report.flags, flag))
