"""The installer's command line. Only dry runs: the real thing runs in tests/rigs/systemd."""

import configparser
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from installer import _hotspot
from installer._accounts import Receipt
from installer._host import Host, InstallError
from installer._layout import KIT


def dry_run(*options, kit=KIT):
    command = ["sh", kit / "install.sh", "--dry-run", *options]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)


@pytest.fixture
def wheels(tmp_path):
    folder = tmp_path / "my wheels"
    shutil.copytree(KIT, folder / "systemd")
    (folder / "showdown_unit-1-py3-none-any.whl").touch()
    (folder / "requirements.lock").touch()
    return folder


def test_dry_run_lists_the_changes():
    done = dry_run("--user", "nobody")

    assert (done.returncode, done.stderr) == (0, "")
    assert "--only-binary=:all:" in done.stdout
    assert "would run usermod --append --groups showdown,gpio,dialout nobody" in done.stdout
    for unit_file in KIT.glob("showdown-*"):
        assert f"would write /etc/systemd/system/{unit_file.name}" in done.stdout
    assert done.stdout.endswith("nothing was changed.\n")


def test_a_unit_is_enabled_before_it_is_written_so_that_a_power_cut_cannot_leave_it_off():
    said = dry_run().stdout

    link = said.index("link /etc/systemd/system/multi-user.target.wants/showdown-unit.service")
    assert link < said.index("write /etc/systemd/system/showdown-unit.service")
    assert "restart showdown-unit.service" in said
    assert "restart showdown-card" not in said


def test_a_dry_host_touches_nothing(tmp_path):
    host, old = Host(dry_run=True), tmp_path / "old"
    old.write_text("kept")

    host.write(old, b"lost")
    host.link(tmp_path / "link", old)
    host.run("touch", tmp_path / "new")
    host.remove(old)

    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "kept")


def test_a_folder_of_wheels_needs_no_index(wheels):
    assert f"--no-index -f '{wheels}'" in dry_run("--wheels", wheels).stdout


def test_the_installer_in_a_folder_of_wheels_uses_them(wheels):
    assert f"--no-index -f '{wheels}'" in dry_run(kit=wheels / "systemd").stdout


def test_download_covers_both_systems(tmp_path):
    said = dry_run("--download", tmp_path / "new").stdout

    assert "--python-version=3.11" in said
    assert "--python-version=3.13" in said
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        (["--user", "no-such-login"], "--user"),
        (["--wheels", "no-such-folder"], "--download"),
        (["--download", str(KIT)], "Name a new folder"),
        (["--hotspot", "x" * 33], "1 to 32 bytes"),
        (["--hotspot", "two\nlines"], "printable"),
        (["--hotspot", "--uninstall"], "only with an install"),
        (["--from-card"], "no other option"),
        (["--unin"], "unrecognized"),
    ],
)
def test_bad_options_are_refused_before_any_step(options, cure):
    done = dry_run(*options)

    assert done.returncode != 0
    assert cure in done.stderr
    assert "Traceback" not in done.stderr
    assert done.stdout == ""


def test_receipt_of_version_1_opens():
    stored = '{"version": 1, "groups": ["showdown"], "members": {"maker": ["gpio", "showdown"]}}'
    assert Receipt.parse(stored) == Receipt(1, ["showdown"], {"maker": ["gpio", "showdown"]})


@pytest.mark.parametrize("stored", ["", "[]", '{"version": 2}', '{"other": 1}'])
def test_any_other_receipt_is_refused(stored):
    with pytest.raises(InstallError, match="damaged or from a later release"):
        Receipt.parse(stored)


def test_hotspot_keeps_what_is_printed_on_the_card():
    saved = json.dumps({"version": 1, "ssid": "Cabin", "password": "abcd-efgh-jkmn"})

    assert _hotspot.details(saved, "") == ("Cabin", "abcd-efgh-jkmn")
    assert _hotspot.details(saved, "Boat") == ("Boat", "abcd-efgh-jkmn")


@pytest.mark.parametrize(
    "saved", ["", "[]", '{"ssid": 1, "password": 2}', '{"ssid": "a", "password": "two\\nlines"}']
)
def test_hotspot_otherwise_gets_a_password_of_its_own(saved):
    (name, password), (_, another) = _hotspot.details(saved, ""), _hotspot.details(saved, "")

    assert (name, len(password)) == ("Showdown", 14)
    assert password != another


def test_hotspot_yields_to_any_known_network_and_its_name_stays_text():
    profile = configparser.ConfigParser()
    profile.read_string(_hotspot.profile("é;[x]", "abcd-efgh-jkmn"))

    assert profile.getint("connection", "autoconnect-priority") == -999
    assert bytes(map(int, profile["wifi"]["ssid"].split(";")[:-1])).decode() == "é;[x]"


def test_writing_replaces_a_link_and_not_what_it_points_to(tmp_path):
    other, path = tmp_path / "other", Path(tmp_path, "hotspot.json")
    other.write_text("kept")
    path.symlink_to(other)

    Host(dry_run=False).write(path, b"new", 0o600)

    assert (other.read_text(), path.read_text()) == ("kept", "new")
    assert path.stat().st_mode & 0o777 == 0o600
