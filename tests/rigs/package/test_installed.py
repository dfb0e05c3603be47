"""The package as its users get it: installed outside the checkout. Needs the package index."""

import json
import os
import pty
import subprocess
import sys

import pytest

from tests.rigs.guest.machine import CHECKOUT, PYTHON, run_in_guest

RELEASED = "af51e69"
REPLAY = """
import json

def test_replay(showdown_unit):
    reports = showdown_unit.replay("report.txt")
    with open("verdicts.json") as verdicts:
        assert json.load(verdicts) == {
            id: [each.winner, each.order_unknown, each.reaction_us] for id, each in reports.items()
        }
"""
pytestmark = pytest.mark.timeout(600)


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module", params=["wheel", "git"])
def home(request, tmp_path_factory):
    """A folder with an environment in it. The git URL installs what is committed."""
    folder = tmp_path_factory.mktemp(request.param)
    source = f"git+{CHECKOUT.as_uri()}"
    if request.param == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, CHECKOUT)
        (source,) = folder.glob("*.whl")
    run(sys.executable, "-m", "venv", folder)
    wanted = (source, "pytest", "pytest-mock")
    run(folder / "bin/pip", "install", "-c", CHECKOUT / "requirements.lock", *wanted)
    return folder


@pytest.fixture(scope="module")
def from_the_kernels_pins():
    result = run_in_guest(f"{PYTHON} -m tests.rigs.package.write_report")
    assert result.status == 0, result.output
    return result.files


def test_a_report_is_judged_and_replayed_to_the_verdicts_that_the_unit_gave(
    home, from_the_kernels_pins, tmp_path
):
    for name, content in {**from_the_kernels_pins, "test_replay.py": REPLAY.encode()}.items():
        (tmp_path / name).write_bytes(content)
    given = json.loads(from_the_kernels_pins["verdicts.json"])

    lines = run(home / "bin/showdown-unit", "judge", "report.txt", "--json", cwd=tmp_path)

    judged = map(json.loads, lines.splitlines())
    assert [v[:2] for v in given.values()] == [["right", False], [None, True], ["left", False]]
    assert {v["id"]: [v["winner"], v["order_unknown"], v["reaction_us"]] for v in judged} == given
    assert "1 passed" in run(home / "bin/pytest", "-q", cwd=tmp_path)


def test_simulate_runs(home):
    options = ("--players", "3", "--matches", "1", "--seed", "1", "--json")

    figures = json.loads(run(home / "bin/showdown", "simulate", *options, cwd=home))

    assert sum(figures["wins"]) == 1
    assert figures["launches"] == figures["showdowns"] > 0


def test_play_deals_a_hand_on_a_simulated_unit(home):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm-256color", "COLUMNS": "100", "LINES": "35"}
    command = [home / "bin/showdown", "play", "--state-dir", home / "state"]
    game = subprocess.Popen(
        command, stdin=theirs, stdout=theirs, stderr=theirs, cwd=home, env=environment
    )
    os.close(theirs)

    def wait_for(text):
        screen = b""
        while text not in screen.lower():
            screen += os.read(ours, 65536)

    try:
        wait_for(b"start")
        os.write(ours, b"\r")
        wait_for(b"simulated")
        assert game.poll() is None
    finally:
        game.kill()
        game.wait()
        os.close(ours)


@pytest.mark.parametrize("commit", ["HEAD", RELEASED])
def test_the_examples_of_today_and_of_the_last_release_pass(home, commit, tmp_path):
    run("git", "archive", "--output", tmp_path / "examples.tar", commit, "examples", cwd=CHECKOUT)
    run("tar", "-xf", "examples.tar", cwd=tmp_path)

    assert "skipped" not in run(home / "bin/pytest", "-q", "examples", cwd=tmp_path)


def test_an_example_game_is_played_on_the_installed_daemon(home):
    socket = home / "unit.sock"
    daemon = [home / "bin/showdown-unit", "run", "--backend=mock", f"--socket={socket}"]
    game = [home / "bin/python", CHECKOUT / "examples/tug_of_war.py", socket]
    with subprocess.Popen(daemon, stderr=subprocess.PIPE, cwd=home, text=True) as running:
        try:
            assert any("Ready" in line for line in running.stderr)
            with subprocess.Popen(game, stdout=subprocess.PIPE, cwd=home, text=True) as playing:
                while playing.poll() is None:
                    run(home / "bin/showdown-unit", "press", "right", f"--socket={socket}")

                assert playing.stdout.read() == "right wins\n"
        finally:
            running.terminate()


def test_every_file_of_the_packages_is_shipped(home):
    (site,) = home.glob("lib/python*/site-packages")
    committed = run(
        "git", "ls-tree", "-r", "--name-only", "HEAD", "hw", "unit", "engine", cwd=CHECKOUT
    )

    assert [name for name in committed.splitlines() if not (site / name).exists()] == []
