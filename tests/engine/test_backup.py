"""`showdown backup` and `showdown restore`."""

import contextlib
import io
import itertools
import json
import os
import resource
import sqlite3
import subprocess
import sys
import threading
import time
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from engine._cli import main
from engine.table import MAX_BACKUP_BYTES, Store, Table, kept_backups
from engine.table.entries import Scored
from engine.web.invitation import JoinKey
from tests.engine.tables import dealt, real, step
from tests.engine.test_store import left_by_a_pulled_plug
from tests.web.served import give_password
from unit.config.load import load_config
from unit.support import paths

SAMPLE = Path(__file__).with_name("samples") / "backup-v1.zip"
QUIET = "[buzzer]\nquiet = true\n"
CONFIG = "[launcher]\nrest_us = 1480  # by eye\n"


class Home:
    """One unit's files."""

    def __init__(self, folder, config, matches):
        self.folder = folder
        self.state_dir = folder / "table"
        self.config = folder / "unit.toml"
        with Store(self.state_dir) as store:
            for _ in range(matches):
                real(store)
        self.config.write_text(config)

    def run(self, *arguments):
        places = ["--state-dir", self.state_dir, "--config", self.config]
        result = CliRunner().invoke(main, [str(each) for each in (*arguments, *places)])
        assert isinstance(result.exception, SystemExit | None), result.exception
        return result

    def matches(self):
        with Store(self.state_dir, read_only=True) as store:
            return list(store.summaries())

    def files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}


@pytest.fixture
def old(tmp_path):
    return Home(tmp_path / "old", CONFIG, matches=3)


@pytest.fixture
def new(tmp_path):
    return Home(tmp_path / "new", QUIET, matches=1)


def repacked(changes=(), prefix=""):
    """The sample, with files replaced, added or (as None) left out."""
    with zipfile.ZipFile(SAMPLE) as sample:
        files = {prefix + name: sample.read(name) for name in sample.namelist()} | dict(changes)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as zip_:
        for name, data in files.items():
            if data is not None:
                zip_.writestr(name, data)
    return packed.getvalue()


def test_a_backup_moves_matches_and_config_and_what_it_replaces_is_kept(old, new, tmp_path):
    assert old.run("backup", tmp_path / "b.zip").exit_code == 0
    said = new.run("restore", tmp_path / "b.zip").stdout

    assert (new.matches(), new.config.read_text()) == (old.matches(), CONFIG)
    assert "Restored 3 matches" in said
    assert new.run("restore", new.state_dir / "backup-1.zip").exit_code == 0
    assert (len(new.matches()), load_config(new.config).buzzer.quiet) == (1, True)


def test_what_a_restore_replaces_during_play_outlasts_more_restores(new):
    with Store(new.state_dir) as store:
        real(store).enter(Scored(1, 120))
        before = new.matches()
        for _ in range(2):
            new.run("restore", SAMPLE)

        kept = kept_backups(new.state_dir)
        new.run("restore", kept[-1].path)

    assert [(each.number, each.matches) for each in kept] == [(2, 2), (1, 2)]
    assert new.matches() == before


def test_what_an_early_release_kept_of_a_restore_can_be_restored_with_its_log(new, tmp_path):
    left_by_a_pulled_plug(tmp_path, "wal")
    for file in tmp_path.glob("matches.db*"):
        file.rename(file.with_name(file.name.replace(".db", ".db.replaced-1")))

    assert new.run("restore", tmp_path / "matches.db.replaced-1").exit_code == 0
    assert (len(new.matches()), new.config.read_text()) == (2, QUIET)


def test_a_damaged_file_and_a_broken_config_can_be_restored_over_and_are_kept(new):
    database = new.state_dir / "matches.db"
    database.write_bytes(database.read_bytes()[:-4096] + b"\xaa" * 4096)
    new.config.write_text("[launcher")

    assert new.run("restore", SAMPLE).exit_code == 0

    assert (len(new.matches()), kept_backups(new.state_dir)[0].matches) == (2, 1)
    with zipfile.ZipFile(new.state_dir / "backup-1.zip") as kept:
        assert kept.read("unit-unusable.toml") == b"[launcher"


def die_at_step(number):
    """As a kill would, before that line of those which put files in place."""
    steps = itertools.count()

    def trace(frame, event, _):
        code = frame.f_code
        if code.co_name not in ("restore_backup", "put_in_place", "write_atomically", "_clear_up"):
            return None
        if event == "line" and next(steps) == number:
            os._exit(9)
        return trace

    sys.settrace(trace)


def test_a_restore_that_is_killed_at_any_step_happens_whole_or_not_at_all(tmp_path):
    outcomes = set()
    for step_number in itertools.count(0, 3):
        home = Home(tmp_path / str(step_number), QUIET, matches=1)
        if (child := os.fork()) == 0:
            die_at_step(step_number)
            os._exit(home.run("restore", SAMPLE).exit_code)
        was_killed = os.waitpid(child, 0)[1]

        outcomes.add(outcome := (len(home.matches()), home.config.read_text()))
        kept = [each.matches for each in kept_backups(home.state_dir)]
        assert kept == [1] or (kept, outcome) == ([], (1, QUIET))
        names = {path.name for path in home.files()}
        assert names - {"backup-1.zip"} == {"table", "unit.toml", "matches.db", "matches.lock"}
        if not was_killed:
            break

    assert outcomes == {(1, QUIET), (2, CONFIG)}


@pytest.mark.parametrize("loss", ["matches emptied", "config broken"])
def test_a_backup_never_replaces_one_that_holds_more(old, tmp_path, loss):
    old.run("backup", tmp_path / "b.zip")
    good = (tmp_path / "b.zip").read_bytes()
    (old.config if loss == "config broken" else old.state_dir / "matches.db").write_bytes(b"")

    result = old.run("backup", tmp_path / "b.zip")

    assert (result.exit_code, "showdown restore" in result.stderr) == (1, True)
    assert (tmp_path / "b.zip").read_bytes() == good


@pytest.mark.parametrize("now", [0, 5e9])
def test_a_wrong_date_fails_no_backup_and_no_restore(old, new, tmp_path, mocker, now):
    mocker.patch("time.time", return_value=now)
    mocker.patch("time.localtime", return_value=time.gmtime(now))

    assert old.run("backup", tmp_path / "b.zip").exit_code == 0
    assert new.run("restore", tmp_path / "b.zip").exit_code == 0


def test_no_secret_is_in_it(old, tmp_path):
    give_password(old.state_dir)
    key = JoinKey(old.state_dir).read()
    (old.state_dir / "hotspot.json").write_text('{"password": "hotspot secret"}')
    with Store(old.state_dir) as store:
        store.put("page.tokens", "seat secret")

    old.run("backup", tmp_path / "b.zip")

    with zipfile.ZipFile(tmp_path / "b.zip") as zip_:
        everything = b"".join(map(zip_.read, zip_.namelist()))
    assert b"Ann" in everything
    assert not any(secret in everything for secret in (key.encode(), b" secret", b"scrypt"))


def test_a_backup_is_whole_while_a_game_runs(old, new, tmp_path):
    playing, done = threading.Event(), threading.Event()

    def play():
        with Store(old.state_dir) as store:
            table = dealt(store, target_score=10_000)
            while not done.is_set():
                step(table)
                playing.set()

    game = threading.Thread(target=play)
    game.start()
    try:
        assert playing.wait(60)
        assert old.run("backup", tmp_path / "b.zip").exit_code == 0
    finally:
        done.set()
        game.join()

    new.run("restore", tmp_path / "b.zip")
    with Store(old.state_dir) as played, Store(new.state_dir) as restored:
        entries = restored.load(4).entries
        assert entries == played.load(4).entries[: len(entries)] != []
        step(Table.resume(restored, 4))


def test_a_config_that_cannot_be_read_is_left_out_and_named(old, tmp_path):
    old.config.write_text("[launcher")
    result = old.run("backup", tmp_path / "b.zip")
    assert (result.exit_code, "holds no config" in result.stdout) == (0, True)


def test_a_backup_of_damaged_matches_names_those_that_it_lacks(old, tmp_path):
    with contextlib.closing(sqlite3.connect(old.state_dir / "matches.db")) as database, database:
        database.execute("UPDATE matches SET setup = 'noise' WHERE id = 2")

    said = old.run("backup", tmp_path / "b.zip").stdout

    assert "It holds 2 matches" in said
    assert "Lost: #2." in said


def test_a_laptops_backup_does_not_turn_a_real_unit_into_a_mock(old, new, tmp_path):
    old.config.write_text(f'backend = "mock"\n{CONFIG}')
    new.config.write_text('backend = "gpiod"\n')
    old.run("backup", tmp_path / "b.zip")

    assert "keeps its own" in new.run("restore", tmp_path / "b.zip").stdout
    restored = load_config(new.config)
    assert (restored.backend, restored.launcher.rest_us) == ("gpiod", 1480)


def test_a_backup_replaces_only_a_backup(old, tmp_path):
    assert [old.run("backup", tmp_path / "b.zip").exit_code for _ in range(2)] == [0, 0]
    assert "is not a backup" in old.run("backup", old.config).stderr
    assert old.config.read_text() == CONFIG


@pytest.mark.parametrize(
    "data",
    [
        SAMPLE.read_bytes(),
        repacked({"__MACOSX/b/._matches.db": b"", "b/.DS_Store": b"", "b/": b""}, prefix="b/"),
        repacked({"unit.toml": CONFIG.replace("\n", "\r\n").encode("utf-16")}),
    ],
    ids=["as made", "packed again on a Mac", "with a config from Notepad"],
)
def test_the_first_format_restores(new, tmp_path, data):
    (tmp_path / "b.zip").write_bytes(data)
    assert new.run("restore", tmp_path / "b.zip").exit_code == 0
    assert (len(new.matches()), new.config.read_text()) == (2, CONFIG)


def flipped(at):
    data = bytearray(SAMPLE.read_bytes())
    data[at] ^= 1
    return bytes(data)


def with_sql(script):
    with zipfile.ZipFile(SAMPLE) as sample, contextlib.closing(sqlite3.connect(":memory:")) as db:
        db.deserialize(sample.read("matches.db"))
        db.executescript(script)
        return repacked({"matches.db": db.serialize()})


REFUSED = {
    "empty": (b"", "another kind of file"),
    "another file": (CONFIG.encode(), "another kind of file"),
    "another database": (b"SQLite format 3\0".ljust(8192, b"\0"), "holds no matches"),
    "half": (SAMPLE.read_bytes()[:700], "only part"),
    "one bit wrong": (flipped(SAMPLE.stat().st_size // 2), "only part"),
    "its list misplaced": (flipped(-3), "only part"),
    "another zip": (repacked({"showdown-backup.json": None}), "has no showdown-backup.json"),
    "no matches": (repacked({"matches.db": None}), "has no matches.db"),
    "a path above": (repacked({"../unit.toml": b""}), "outside the folder"),
    "a whole path": (repacked({"/unit.toml": b""}), "outside the folder"),
    "a Windows path": (repacked({"..\\unit.toml": b""}), "outside the folder"),
    "a password": (repacked({"password.json": b"{}"}), "it holds 'password.json'"),
    "many files": (repacked({f"__MACOSX/{n}": b"" for n in range(99)}), "many other files"),
    "a huge config": (repacked({"unit.toml": b"#" * 300_000}), "larger than 256 KiB"),
    "a wrong config": (repacked({"unit.toml": b"[launcher]\nrest_us = 9"}), "from 500 to 2500"),
    "an empty config": (repacked({"unit.toml": b""}), "is empty"),
    "no database": (repacked({"matches.db": b"text"}), "damaged"),
    "a trigger": (with_sql("CREATE TRIGGER t AFTER INSERT ON notes BEGIN SELECT 1; END"), "game's"),
    "a table missing": (with_sql("DROP TABLE duels"), "game's"),
    "later matches": (with_sql("PRAGMA user_version = 99"), "later release"),
    "later": (repacked({"showdown-backup.json": json.dumps({"version": 2})}), "Update the unit"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_no_whole_backup_is_refused_and_nothing_changes(new, tmp_path, name):
    data, words = REFUSED[name]
    (tmp_path / "b.zip").write_bytes(data)
    before = new.files()

    result = new.run("restore", tmp_path / "b.zip")

    assert (result.exit_code, words in result.stderr) == (1, True), result.stderr
    assert new.files() == before


def test_an_oversized_file_is_refused(new, tmp_path):
    with (tmp_path / "b.zip").open("wb") as file:
        file.truncate(MAX_BACKUP_BYTES + 1)
    assert "larger than the limit" in new.run("restore", tmp_path / "b.zip").stderr


def test_an_endless_file_is_refused(new):
    command = [Path(sys.executable).with_name("showdown"), "restore", "/dev/zero", "--no-config"]
    result = subprocess.run(
        [*command, "--state-dir", new.state_dir],
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29)),
    )
    assert (result.returncode, "larger than the limit" in result.stderr) == (1, True)


def test_a_machine_that_has_saved_no_match_can_be_backed_up(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "never used"))

    result = CliRunner().invoke(main, ["backup", str(tmp_path / "b.zip")])

    assert "It holds 0 matches" in result.output


def test_a_mistyped_folder_does_not_put_an_empty_backup_over_a_good_one(old, tmp_path):
    old.run("backup", tmp_path / "b.zip")
    good, old.state_dir = (tmp_path / "b.zip").read_bytes(), tmp_path / "tabel"

    assert "There is no folder" in old.run("backup", tmp_path / "b.zip").stderr
    assert (tmp_path / "b.zip").read_bytes() == good


def test_if_the_matches_cannot_be_put_in_place_the_config_is_put_back(new, mocker):
    before = new.files()
    full = sqlite3.OperationalError("database or disk is full")
    mocker.patch("engine.table._database.copy_over", side_effect=full)

    assert "Nothing was changed" in new.run("restore", SAMPLE).stderr
    (new.state_dir / "backup-1.zip").unlink()
    assert new.files() == before


def test_reserved_settings_are_left_out_and_named(new, tmp_path):
    wide = "[launcher]\nthrow_unattended = true\nmax_us = 2400\nright_us = 2300\nhold_ms = 200"
    (tmp_path / "b.zip").write_bytes(repacked({"unit.toml": wide}))

    said = new.run("restore", tmp_path / "b.zip").stdout

    launcher = load_config(new.config).launcher
    assert (launcher.throw_unattended, launcher.max_us, launcher.right_us) == (False, 2000, 2000)
    assert (launcher.hold_ms, said.count("Not restored")) == (200, 2)


def test_a_trays_backup_does_not_drive_a_fan_into_its_housing(new):
    new.config.write_text('body = "fan"')

    assert "this unit's stay" in new.run("restore", SAMPLE).stdout
    assert (len(new.matches()), load_config(new.config).launcher.max_us) == (2, 1900)


def test_a_restore_into_another_folder_spares_the_installed_config(new, tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "SERVICE_FILE", new.config)
    monkeypatch.setattr(paths, "SERVICE_CONFIG", new.config)
    monkeypatch.setattr(paths, "SERVICE_SOCKET", tmp_path / "none.sock")

    def restore(*options):
        assert CliRunner().invoke(main, ["restore", str(SAMPLE), *options]).exit_code == 0
        return new.config.read_text() == CONFIG

    assert [restore("--state-dir", tmp_path / "x"), restore("--no-config"), restore()] == [0, 0, 1]
