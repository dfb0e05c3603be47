"""Which match a duel belongs to, when the table could not watch; and whose head start it had."""

import contextlib

import pytest
from msgspec.structs import replace

from engine.table import Player, make_backup, restore_backup
from tests.engine.tables import ANN, BEN, CAT
from tests.engine.virtual import with_a_disk
from tests.web.night import Night, VirtualPhone
from unit import Side


@pytest.fixture
def night():
    with contextlib.closing(Night()) as night:
        yield night


def test_duels_fought_between_matches_land_on_neither(night):
    phone = VirtualPhone(night)
    phone.starts(ANN, BEN)
    phone.does("end")
    night.kill_table()
    for _ in range(3):
        night.duel()
    night.kill_unit()
    night.start_table()

    phone.starts(ANN, BEN)
    night.start_unit()

    assert (phone.duel_ids(), night.shared._runner.unplaced_duels) == ([], 0)


def begin_a_first_match_unseen(night):
    night.duel()
    night.kill_unit()
    VirtualPhone(night).starts(ANN, BEN)
    night.kill_table()


def test_a_first_match_begun_with_the_unit_down_gets_its_duels(night):
    begin_a_first_match_unseen(night)
    night.start_unit()
    fought = [night.duel().id, night.duel().id]

    night.start_table()

    assert VirtualPhone(night).duel_ids() == fought


def test_so_does_a_match_that_is_restored_with_the_server_off(night, tmp_path):
    with with_a_disk(night, tmp_path):
        VirtualPhone(night).starts(ANN, BEN)
        backup = make_backup(tmp_path, None)
        night.kill_table()
        night.duel()
        restore_backup(backup.data, tmp_path, None)
        fought = [night.duel().id, night.duel().id]

        night.start_table()

        assert VirtualPhone(night).duel_ids() == fought


@pytest.mark.parametrize("keep", [True, False])
def test_of_duels_from_a_boot_that_it_never_saw_the_table_asks(night, mocker, keep):
    def boot(name):
        for module in ("unit.daemon.bookings", "engine.table._follower"):
            mocker.patch(f"{module}.boot_id", return_value=name)

    boot("first")
    begin_a_first_match_unseen(night)
    boot("second")
    night.start_unit()
    unsure = [night.duel().id, night.duel().id]
    boot("third")
    sure = night.duel().id
    night.start_table()
    night.restart_table()
    runner = night.shared._runner
    assert (VirtualPhone(night).duel_ids(), runner.unplaced_duels) == ([sure], 2)

    for _ in range(2):
        night.run(runner.place_duels(keep))

    assert (VirtualPhone(night).duel_ids(), runner.unplaced_duels) == ([sure, *unsure * keep], 0)


@pytest.mark.parametrize("server_off", [False, True])
def test_in_a_match_only_its_own_head_starts_count(night, server_off):
    night.run(night.client.set(handicap_us={Side.RIGHT: 350_000}))
    phone = VirtualPhone(night)
    phone.starts(ANN, Player("Bob"))
    if server_off:
        night.kill_table()

    assert night.duel(left=210, right=435).winner is Side.LEFT


def test_the_unit_knows_the_head_starts_of_those_who_are_playing(night):
    def known():
        night.wait()
        return night.unit.status().match_head_starts_us

    phone = VirtualPhone(night)
    phone.starts(ANN, BEN, replace(CAT, handicap_ms=90))
    assert known() == (90_000, 150_000)
    phone.does("sitout", seat=2, out=True)
    night.kill_unit()
    night.start_unit()
    assert known() == (150_000,)
    phone.does("end")
    assert known() is None
