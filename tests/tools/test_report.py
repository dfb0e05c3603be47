import json
import os
from pathlib import Path

import pytest

from tests.unit.process import cli
from unit import DuelRequest, Side
from unit.mock import mock_daemon
from unit.tools.report import report_text

SECRET = "hunter2hunter2"
SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture
def report(machine, tmp_path):
    def run(config_text='backend = "mock"'):
        config = machine.write("unit.toml", config_text)
        arguments = ["--config", config, "--state-dir", machine.root / "state"]
        result = cli("report", str(tmp_path / "report.txt"), *arguments)
        assert result.exit_code == 0, result.output
        return (tmp_path / "report.txt").read_text()

    return run


def sections(text):
    return dict(part.split("\n", 1) for part in text.split("\n==== ")[1:])


def judged(path):
    lines = cli("judge", str(path), "--json").stdout.splitlines()
    return {each["id"]: (each["winner"], each["margin_us"]) for each in map(json.loads, lines)}


def test_it_holds_versions_config_doctor_log_and_the_newest_traces(report, machine):
    machine.command("journalctl", 'echo "Ready \033[31m"')
    for number in range(12):
        os.utime(machine.write(f"state/traces/{number}.csv", f"{number},go,1"), (number, number))

    text = report('backend = "mock"\n[launcher]\nrest_us = 1490')
    found = sections(text)

    assert text.startswith("Showdown Unit report, version 2\n")
    assert "showdown-unit 0." in found["versions"]
    assert "rest_us = 1490" in found["config, without its comments"]
    assert "backend: mock is in use" in found["doctor"]
    assert found["log"] == "Ready ?[31m\n"
    traces = [title for title in found if title.startswith("trace")]
    assert traces == [f"trace {number}.csv" for number in range(11, 1, -1)]


def test_a_broken_config_is_reported_as_it_is(report):
    found = sections(report("[pins\nservo = 12"))

    assert "[pins\n" in found["config, without its comments"]
    assert "Write key = value, each key once" in found["doctor"]


@pytest.mark.parametrize(
    "config",
    [
        f'backend = "mock"  # the wifi is {SECRET}',
        f'join_key = "{SECRET}"',
        f"Password: {SECRET}",
        f'{{"version": 1, "password": "{SECRET}"}}',
    ],
)
def test_it_holds_no_secret(report, machine, monkeypatch, config):
    monkeypatch.setenv("SHOWDOWN_KEY", SECRET)
    key_file = machine.write("state/join.key", SECRET)
    machine.write("state/hotspot.json", SECRET)
    machine.write("state/traces/notes.txt", SECRET).with_name("link.csv").symlink_to(key_file)
    machine.command(
        "journalctl",
        f'case "$*" in *--unit=showdown-unit*) echo "GET /?key={SECRET}";; *) echo {SECRET};; esac',
    )

    text = report(config)

    assert SECRET not in text
    assert "GET /?key=(removed)" in text


def test_it_overwrites_nothing(machine):
    path = machine.write("unit.toml", "# mine")
    result = cli("report", str(path))
    assert (result.exit_code, path.read_text()) == (1, "# mine")


async def test_judge_gives_a_reports_duels_the_verdicts_that_they_had(machine):
    async with mock_daemon(countdown_ms=1) as client:
        duels = [
            await client.duel(DuelRequest(id=name, start=True, ghost_us=ghosts, launch=False))
            for name, ghosts in {
                "first": {Side.LEFT: 9_000, Side.RIGHT: 5_000},
                "second": {Side.LEFT: 5_000, Side.RIGHT: 7_000},
            }.items()
        ]
        text = await report_text(machine.host, None, client.socket_path, None)
    path = machine.write("report.txt", text)

    assert judged(path) == {duel.id: (duel.winner, duel.margin_us) for duel in duels}
    assert '"launches": 0' in sections(path.read_text())["status"]


def test_a_stored_report_of_version_2_is_judged_as_it_was():
    assert judged(SAMPLES / "report-v2.txt") == {
        "first": ("left", 38_000),
        "second": ("left", None),
    }


def test_a_stored_result_of_version_1_reaches_the_report_whole(report, machine):
    stored = (SAMPLES / "result-v1.json").read_text()
    machine.write("state/tools/fairness.json", stored)
    assert json.loads(sections(report())["last fairness"]) == json.loads(stored)


async def test_a_working_mock_daemon_fails_nothing_whatever_auto_would_choose(machine):
    config = machine.write("unit.toml", 'backend = "auto"')
    async with mock_daemon() as client:
        text = await report_text(machine.host, config, client.socket_path, None)
    doctor = sections(text)["doctor"]

    assert "FAIL" not in doctor
    assert " --   backend: mock is in use" in doctor


async def test_it_holds_the_boot_configs_lines_about_pins_and_no_others(machine):
    machine.write("/boot/firmware/config.txt", f"decode_MPG2={SECRET}\ninclude extra.txt\n")
    machine.write("/boot/firmware/extra.txt", "[cm4]\ndtoverlay=pwm # mine\n")
    found = sections(await report_text(machine.host, None, None, None))

    assert found["boot config, the lines about pins"].splitlines() == [
        "config.txt:2: include extra.txt",
        "extra.txt:2: dtoverlay=pwm  (not in force, under [cm4])",
    ]
