"""What the unit keeps, on a disk that fails in each way that an SD card does."""

import asyncio
import errno
import os
import shutil
import threading
from pathlib import Path

import pytest

from tests.unit.open_unit import OpenUnit
from tests.unit.process import Daemon
from unit import Code, DuelRequest, Notice, Outcome, Side
from unit.config.model import Config
from unit.daemon import storage
from unit.daemon.bookings import Booking, Void
from unit.daemon.storage import DiskRecord
from unit.daemon.wiring import Wiring, last_wiring

SAMPLES = Path(__file__).parent / "samples"


def report(duel_id, reason="cancelled"):
    return Booking(DuelRequest(id=duel_id)).void_report(Void(reason, "For a test."), "mock")


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    monkeypatch.setattr(storage, "_DISK_WAIT_S", 60)


async def store_with(folder, *duel_ids):
    store = DiskRecord(folder)
    await store.saved()
    for duel_id in duel_ids:
        store.note(report(duel_id, "interrupted"))
        await store.saved()
        await store.finish(report(duel_id), f"trace of {duel_id}")
    await store.close()
    return store


def ids(store):
    return [kept.id for kept in reversed(store.recent(200))]


async def test_version_1_opens(tmp_path):
    shutil.copy(SAMPLES / "duels-v1.jsonl", tmp_path / "duels.jsonl")
    shutil.copy(SAMPLES / "wiring-v1.json", tmp_path / "wiring.json")

    store = await store_with(tmp_path)

    assert [r.outcome for r in store.recent(9)] == [Outcome.VOID, Outcome.FALSE_START, Outcome.WIN]
    assert store.report("a1").reaction_us == {Side.LEFT: 200_000, Side.RIGHT: 230_000}
    assert store.warnings == ()
    assert last_wiring(tmp_path) == Wiring.of("gpiod", Config())


async def test_the_disk_holds_a_bounded_number_of_duels(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "REPORTS_KEPT", 10)
    monkeypatch.setattr(storage, "TRACES_KEPT", 3)

    await store_with(tmp_path, *map(str, range(50)))

    assert ids(await store_with(tmp_path)) == [str(number) for number in range(40, 50)]
    assert sorted(path.stem for path in (tmp_path / "traces").iterdir()) == ["47", "48", "49"]
    assert (tmp_path / "duels.jsonl").read_text().count("\n") <= 41


async def test_a_power_cut_loses_nothing_that_was_acknowledged(tmp_path, monkeypatch):
    """Only what was synced survives: a file's bytes by its own sync, its name by its folder's."""
    monkeypatch.setattr(storage, "REPORTS_KEPT", 3)
    live, contents, names = tmp_path / "live", {}, {}

    def sync(descriptor):
        inode = os.fstat(descriptor).st_ino
        for path in (live, *live.rglob("*")):
            if path.stat().st_ino == inode and path.is_file():
                contents[inode] = path.read_bytes()
            elif path.stat().st_ino == inode:
                names.update({p.name: p.stat().st_ino for p in path.iterdir()})

    def after_a_cut(duel_id):
        (tmp_path / "duels.jsonl").write_bytes(contents[names["duels.jsonl"]])
        return DiskRecord(tmp_path).report(duel_id).reason

    monkeypatch.setattr(os, "fsync", sync)
    store = DiskRecord(live)
    for duel_id in map(str, range(12)):
        store.note(report(duel_id, "interrupted"))
        await store.saved()
        assert after_a_cut(duel_id) == "interrupted"
        await store.finish(report(duel_id), "rows")
        assert after_a_cut(duel_id) == "cancelled"
        assert contents[names[f"{duel_id}.csv"]] == b"rows"
    await store.close()


@pytest.mark.parametrize("filler", [b"", b"\0" * 100])
async def test_a_torn_last_line_is_no_damage(tmp_path, filler):
    await store_with(tmp_path, "a", "b")
    journal = tmp_path / "duels.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20] + filler)
    # A trace is saved only once its report has been synced.
    (tmp_path / "traces/b.csv").unlink()

    assert (await store_with(tmp_path, "c")).warnings == ()

    store = await store_with(tmp_path)
    assert (ids(store), store.report("b").reason) == (["a", "b", "c"], "interrupted")


async def test_each_damaged_file_is_kept_aside_and_the_rest_is_saved(tmp_path):
    for number in (1, 2):
        await store_with(tmp_path, "a", "b")
        journal = tmp_path / "duels.jsonl"
        damaged = journal.read_bytes().replace(b'"id":"a"', b"\xff\0" * number)
        journal.write_bytes(damaged)

        store = await store_with(tmp_path)

        assert ids(store) == ["b"]
        assert f"duels.damaged-{number}.jsonl" in store.warnings[0].text
        assert (tmp_path / f"duels.damaged-{number}.jsonl").read_bytes() == damaged


@pytest.mark.parametrize("duels", ["a", "abcdef"])
@pytest.mark.parametrize("share", [0, 0.5, None])
async def test_a_file_that_was_emptied_halved_or_deleted_warns_once(tmp_path, duels, share):
    await store_with(tmp_path, *duels)
    journal = tmp_path / "duels.jsonl"
    if share is None:
        journal.unlink()
    else:
        os.truncate(journal, int(journal.stat().st_size * share))

    assert [each.code for each in (await store_with(tmp_path)).warnings] == [Code.RECORD_DAMAGED]
    assert (await store_with(tmp_path)).warnings == ()
    assert len(list((tmp_path / "traces").iterdir())) == len(duels)


async def test_a_file_that_is_emptied_under_the_daemon_warns_and_is_written_anew(tmp_path):
    store = DiskRecord(tmp_path)
    await store.finish(report("a"), "rows")
    os.truncate(tmp_path / "duels.jsonl", 0)

    await store.finish(report("b"), "rows")
    await store.close()

    assert (store.warnings[0].code, ids(DiskRecord(tmp_path))) == (Code.RECORD_DAMAGED, ["a", "b"])


async def test_a_newer_releases_file_is_not_touched(tmp_path):
    (tmp_path / "duels.jsonl").write_text('{"version":2}\n')

    store = await store_with(tmp_path, "a")

    assert "newer release" in store.report("a").flags[0]
    assert (tmp_path / "duels.jsonl").read_text() == '{"version":2}\n'


async def test_a_second_daemon_does_not_write_in_the_same_folder(tmp_path):
    first = DiskRecord(tmp_path)
    await first.saved()

    assert "another daemon" in (await store_with(tmp_path, "a")).warnings[0].text
    await first.close()


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS, errno.EIO])
async def test_a_failing_disk_is_named_and_what_it_missed_is_saved_later(
    tmp_path, monkeypatch, code
):
    def fail(descriptor):
        raise OSError(code, os.strerror(code))

    store = DiskRecord(tmp_path)
    await store.saved()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        for duel_id in "ab":
            unsaved = await store.finish(report(duel_id), "rows")
    assert (os.strerror(code) in unsaved.flags[0], unsaved.trace) == (True, None)
    assert (store.warnings, await store.trace("b")) == (unsaved.notices, "rows")

    await store.finish(report("c"), "rows")
    await store.close()

    assert (store.warnings, ids(DiskRecord(tmp_path))) == ((), ["a", "b", "c"])


def test_what_a_full_disk_refused_is_saved_when_room_comes_back_with_no_further_duel(
    tmp_path, monkeypatch
):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with OpenUnit(folder=tmp_path) as unit:
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            assert unit.duel(DuelRequest(id="a", ghost_us={Side.LEFT: 1})).flags
            assert len(unit.set(launcher=False).warnings) == 1
            unit.advance(20_000)
            assert len(unit.status().warnings) == 1
        unit.advance(6000)

        saved = DiskRecord(tmp_path)
        assert (saved.report("a").winner, saved.report("a").flags) == (Side.LEFT, ())
        assert ",left,1" in Path(saved.report("a").trace).read_text()
        assert (saved.switches.launcher, unit.status().warnings) == (False, ())


async def test_a_rewrite_in_mid_duel_keeps_the_report_that_stands_after_a_kill(tmp_path):
    record = DiskRecord(tmp_path)
    await record.finish(report("earlier"))
    record.note(report("a", "interrupted"))
    await record.flag("earlier", Notice(Code.LOST_EDGES, "Edges were lost."))
    (tmp_path / "duels.jsonl").unlink()

    await record.saved()

    assert DiskRecord(tmp_path).report("a").reason == "interrupted"
    await record.close()


async def test_the_record_is_read_back_a_page_at_a_time(tmp_path):
    record = await store_with(tmp_path, *"abcde")

    assert [kept.id for kept in record.recent(2, before="d")] == ["c", "b"]
    assert record.recent(2, before="a") == record.recent(2, before="unknown") == []


async def test_a_stalled_disk_delays_no_answer_and_catches_up(tmp_path, monkeypatch):
    store = DiskRecord(tmp_path)
    await store.saved()
    moving, caught_up = threading.Event(), asyncio.Event()
    monkeypatch.setattr(os, "fsync", lambda descriptor: moving.wait())
    monkeypatch.setattr(storage, "_DISK_WAIT_S", 0.01)
    try:
        assert "does not answer" in (await store.finish(report("a"), "rows")).flags[0]
        assert (ids(store), len(store.warnings)) == (["a"], 1)
    finally:
        store.on_warning = caught_up.set
        moving.set()

    await caught_up.wait()
    assert (store.warnings, ids(DiskRecord(tmp_path))) == ((), ["a"])
    await store.close()


def test_the_daemon_duels_on_a_disk_that_takes_no_more(folder):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))"
    with Daemon(folder, prelude=full) as daemon:
        reports = [daemon.fight(str(number)) for number in range(12)]

        assert {report["winner"] for report in reports} == {"left"}
        assert "cannot save" in reports[-1]["flags"][0]
        assert "cannot save" in daemon.call("status")["warnings"][0]
        assert daemon.fight("11") == reports[-1]


def test_the_daemon_duels_with_no_folder_to_write_in(folder):
    (folder / "state").write_text("not a folder")
    with Daemon(folder) as daemon:
        assert "cannot save" in daemon.call("status")["warnings"][0]
        assert daemon.fight("a")["winner"] == "left"
