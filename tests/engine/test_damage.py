"""An SD card that spoils the saved matches, with one program or two on them; and backups."""

import asyncio
import contextlib
import sqlite3
from random import Random

import pytest

from engine.records import read_history
from engine.table import (
    Store,
    StoreError,
    Table,
    _database,
    make_backup,
    restore_backup,
)
from engine.table._salvage import read_salvage
from engine.table.entries import Credited, Scored
from tests.engine.tables import dealt, real, report, step

PAGE = 4096
MATCHES = 30


def fill(folder):
    """Enough for every table to have several pages, some rows too long for one among them."""
    with Store(folder) as store:
        store._rows("PRAGMA synchronous = OFF")
        for number in range(MATCHES):
            table = real(store)
            for count in range(3):
                long = "Edges were lost. " * 80 if (number, count) == (7, 1) else ""
                table.record(report(flags=(long,) if long else ()))
                table.enter(Credited(table.view(None).last_entry, 0, 1 + count % 2))
                table.enter(Scored(number % 3, 200 if number < MATCHES - 1 else 9))
        store.put("terminal.quick", "yes")
        return {
            each.id: (each, Table.resume(store, each.id).view(None)) for each in store.summaries()
        }


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    matches = fill(folder)
    return (folder / "matches.db").read_bytes(), matches


def spoil(folder, whole, number, noise=None):
    page = bytes(PAGE) if noise is None else noise.randbytes(PAGE)
    folder.mkdir(exist_ok=True)
    spoilt = whole[: number * PAGE] + page + whole[(number + 1) * PAGE :]
    (folder / "matches.db").write_bytes(spoilt)
    return spoilt


def root_page(folder, table):
    with contextlib.closing(sqlite3.connect(folder / "matches.db")) as connection:
        query = "SELECT rootpage FROM sqlite_master WHERE name = ?"
        return connection.execute(query, (table,)).fetchone()[0] - 1


def page_with(whole, text):
    return whole.index(text) // PAGE


async def test_each_page_spoilt_in_turn_costs_only_what_it_held(sample, tmp_path):
    whole, matches = sample
    noise = Random(4)
    for number in range(len(whole) // PAGE):
        folder = tmp_path / str(number)
        spoilt = spoil(folder, whole, number, noise if number % 2 else None)
        held = whole[number * PAGE : (number + 1) * PAGE]
        headless = {each for each in matches if b'{"id":%d,"started_at"' % each in held}

        assert read_history(folder).match_count >= MATCHES - len(headless) - 1
        assert (folder / "matches.db").read_bytes() == spoilt
        with Store(folder) as store:
            await store.look_for_damage()
            found = store._run(read_salvage)
            summaries = {each.id: each for each in store.summaries()}
            if found is None:
                # The page was free, or was the end of one long row, which SQLite does not check.
                assert len(summaries) >= MATCHES - 1, number
                continue

            assert (folder / "matches.db.damaged-1").read_bytes() == spoilt
            assert store._rows("PRAGMA integrity_check") == [(b"ok",)]
            assert {*found.lost} == matches.keys() - summaries.keys() <= headless, number
            assert len(found.cut) <= 1 + held.count(b'{"is"'), number
            named = found.lost[:12] + found.cut[:12]
            assert all(f"#{each}" in str(store.warnings[0]) for each in named)
            for each, summary in summaries.items():
                if each not in found.cut:
                    assert (summary, Table.resume(store, each).view(None)) == matches[each], number
                elif each != MATCHES:
                    assert summary == matches[each][0], "its record stands without its log"
            assert real(store).id == MATCHES + 1


@pytest.mark.parametrize("table", [None, "matches", "matches_by_origin", "duels", "notes"])
async def test_a_lost_root_page_loses_no_match(sample, tmp_path, table):
    whole, matches = sample
    (tmp_path / "matches.db").write_bytes(whole)
    spoil(tmp_path, whole, root_page(tmp_path, table) if table else 0)

    with Store(tmp_path) as store:
        await store.look_for_damage()

        assert list(store.summaries()) == [summary for summary, _ in matches.values()]
        assert "Matches saved: 30. Lost: none." in str(store.warnings[0])


def test_history_reads_past_damage_and_later_says_what_was_lost(sample, tmp_path):
    whole, _ = sample
    spoil(tmp_path, whole, page_with(whole, b'{"id":9,"started_at"'))

    before = read_history(tmp_path)
    with Store(tmp_path) as store:
        list(store.summaries())
    after = read_history(tmp_path)
    (tmp_path / "matches.db.damaged-1").unlink()

    assert 24 <= before.match_count == after.match_count < MATCHES
    assert "The next game mends them" in before.warnings[0]
    assert "damaged-1" in after.warnings[0]
    assert "#9" in after.warnings[0]
    assert read_history(tmp_path).warnings == ()


def test_a_loss_that_was_mended_is_not_told_again_by_backups_after_a_restore(sample, tmp_path):
    whole, _ = sample
    spoil(tmp_path, whole, page_with(whole, b'{"id":9,"started_at"'))
    damaged = make_backup(tmp_path, None)

    restore_backup(damaged.data, tmp_path, None)

    assert "#9" in damaged.warnings[0]
    assert make_backup(tmp_path, None).warnings == damaged.warnings[1:]


async def test_a_match_in_play_that_loses_rounds_says_where_it_stood(sample, tmp_path):
    whole, _ = sample
    spoil(tmp_path, whole, page_with(whole, b'"winner":2,"points":9}'))

    with Store(tmp_path) as store:
        await store.look_for_damage()

        assert "It stood at Ann 0, Ben 0, Cat 27." in str(store.warnings[1])
        table = Table.resume(store, MATCHES)
        table.enter(Scored(0, 1))


def test_no_program_writes_to_a_file_that_another_has_set_aside(tmp_path):
    with Store(tmp_path) as store:
        old = dealt(store, origin="terminal", seed="OLD")
        for _ in range(150):
            step(old)
        real(store).enter(Scored(0, 1), 0)
    whole = (tmp_path / "matches.db").read_bytes()
    spoil(tmp_path, whole, page_with(whole, b'{"is":"dealt"}'))

    with Store(tmp_path) as server:
        table = Table.resume(server, server.latest("page").id)
        with Store(tmp_path) as terminal, contextlib.suppress(StoreError):
            Table.resume(terminal, old.id)
        for _ in range(3):
            table.enter(Scored(1, 10))
        assert "damaged" in str(terminal.warnings[0]) == str(server.warnings[0])

    with Store(tmp_path) as store:
        assert Table.resume(store, table.id).view(None).scores == (1, 30, 0)


def test_an_empty_file_is_not_taken_for_a_new_one_and_its_side_file_is_kept(tmp_path):
    (tmp_path / "matches.db").touch()
    (tmp_path / "matches.db-wal").write_bytes(b"a log")

    assert read_history(tmp_path).warnings
    with Store(tmp_path) as store:
        assert "was empty" in str(store.warnings[0])
    assert (tmp_path / "matches.db.damaged-1-wal").read_bytes() == b"a log"


def test_with_no_room_to_mend_it_the_damaged_file_is_left_alone(sample, tmp_path):
    spoilt = spoil(tmp_path, sample[0], 0)
    (tmp_path / "matches.db.draft").mkdir()

    with pytest.raises(StoreError, match="has room"):
        Store(tmp_path)
    assert (tmp_path / "matches.db").read_bytes() == spoilt


async def test_a_move_waits_for_a_second_writer_off_the_loop_and_is_not_shown_till_saved(tmp_path):
    with Store(tmp_path) as store, contextlib.closing(sqlite3.connect(store.path)) as other:
        table, heard, begun = real(store), [], asyncio.Event()
        table.on_change = lambda: heard.append(table.revision)
        loop = asyncio.get_running_loop()
        store._connection.set_trace_callback(lambda _: loop.call_soon_threadsafe(begun.set))
        other.execute("BEGIN IMMEDIATE")

        saving = asyncio.create_task(table.call(table.enter, Scored(1, 120)))
        await begun.wait()
        assert (table.view(None).scores, heard) == ((0, 0, 0), [])
        other.rollback()
        await saving

        assert (table.view(None).scores, heard) == ((0, 120, 0), [1])


@pytest.mark.parametrize("long_read", ["check", "backup"])
async def test_no_move_waits_for_the_whole_of_a_long_read(sample, tmp_path, mocker, long_read):
    """With a rollback journal a reader shuts writers out, so it must let go between matches."""
    (tmp_path / "matches.db").write_bytes(sample[0])
    chances, connect = [], _database.connect

    def try_to_write(_):
        with contextlib.suppress(sqlite3.OperationalError):
            writer.executescript("BEGIN EXCLUSIVE; ROLLBACK")
            chances.append(True)

    def watched(path, *how):
        connection = connect(path, *how)
        connection.set_trace_callback(try_to_write if path else None)
        return connection

    mocker.patch.object(_database, "connect", watched)
    writer = sqlite3.connect(tmp_path / "matches.db", timeout=0, check_same_thread=False)
    with contextlib.closing(writer), Store(tmp_path) as store:
        await store.look_for_damage() if long_read == "check" else make_backup(tmp_path, None)

    assert len(chances) >= MATCHES


def test_a_table_left_open_does_not_write_into_a_restored_backup(tmp_path):
    with Store(tmp_path) as store:
        table = real(store)
        backup = make_backup(tmp_path, None)
        table.enter(Scored(1, 120), 0)

        restore_backup(backup.data, tmp_path, None)

        with pytest.raises(StoreError, match="replaced during play"):
            table.enter(Scored(1, 5))
        Table.resume(store, table.id).enter(Scored(0, 7), 0)
        assert store.latest("page").scores == (7, 0, 0)
