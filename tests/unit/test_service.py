"""`showdown-unit run` as a process: starts, stops, crashes and restarts."""

import json
import signal
import socket
import stat
import subprocess

import pytest

from tests.unit.process import QUICK, SLOW, Daemon, cli, until

LONG_THROW = QUICK.replace("hold_ms = 0", "hold_ms = 1000")


def test_an_id_and_its_trace_survive_a_kill(daemon):
    report = daemon.fight("a")
    daemon.kill()
    daemon.start()

    assert (daemon.fight("a"), report["backend"]) == (report, "mock")
    assert daemon.call("status")["launches"] == 0
    assert json.loads(cli("judge", report["trace"], "--json").stdout).items() <= report.items()
    assert "time_us,signal,level" in daemon.call("trace", id="a")


def test_a_kill_mid_launch_throws_no_second_card(folder):
    with Daemon(folder, LONG_THROW) as daemon:
        with daemon.connect() as wire:
            wire.ask("duel", id="a", start=True, ghost_us={"left": 1000})
            until(lambda: daemon.call("status")["state"] == "result" or daemon.call("recent"))
            daemon.kill()
        daemon.start()

        report = daemon.fight("a")

        assert report["reason"] == "interrupted" or report["reaction_us"]["left"] == 1000
        assert daemon.call("status")["launches"] == 0


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_duel_cut_short_is_void_for_good(folder, how):
    with Daemon(folder, SLOW) as daemon, daemon.connect() as wire:
        wire.ask("duel", id="a", start=True)
        daemon.wait_for("countdown")
        daemon.process.send_signal(how)
        if how != signal.SIGKILL:
            assert wire.read()["result"]["reason"] == "interrupted"
            assert (daemon.process.wait(), daemon.socket.exists()) == (0, False)
        daemon.kill()
        daemon.start()

        assert daemon.fight("a")["reason"] == "interrupted"


def test_a_second_daemon_on_the_socket_is_refused(daemon):
    second = subprocess.run(daemon.command, capture_output=True, text=True)

    assert (second.returncode, "already running" in second.stderr) == (1, True)
    assert daemon.fight("a")["flags"] == []
    assert stat.S_IMODE(daemon.socket.stat().st_mode) == 0o660


def test_a_file_in_the_sockets_place_is_left_alone(folder):
    (folder / "notes").write_text("mine")

    result = cli("run", "--backend", "mock", "--socket", folder / "notes")

    assert (result.exit_code, "not a socket" in result.stderr) == (1, True)
    assert (folder / "notes").read_text() == "mine"


def test_a_damaged_config_stops_the_start_and_is_not_touched(folder):
    daemon = Daemon(folder, "[pins\x01")
    daemon.spawn()

    assert daemon.process.wait() == 1
    assert "unit.toml: not valid TOML" in daemon.log
    assert (daemon.config.read_text(), daemon.socket.exists()) == ("[pins\x01", False)


def test_an_empty_config_is_named_in_the_status(folder):
    with Daemon(folder, "") as daemon:
        assert "is empty" in cli("status", "--socket", daemon.socket).stdout

        daemon.config.write_text(QUICK)
        daemon.call("reload")

        until(lambda: not daemon.call("status")["warnings"])


def test_the_switches_outlast_a_kill_and_the_game_does_not(daemon):
    for words in ("launcher off", "quiet ON", "game solo", "handicap right 450"):
        assert cli("set", *words.split(), "--socket", daemon.socket).exit_code == 0
    assert daemon.call("status")["handicap_us"] == {"right": 450_000}
    until(lambda: not daemon.call("status")["warnings"])
    daemon.kill()
    daemon.start()

    status = daemon.call("status")
    assert (status["launcher"], status["quiet"], status["game"]) == (False, True, "duel")
    assert not daemon.fight("a")["thrown"]
    assert "Launcher: off" in cli("status", "--socket", daemon.socket).stdout


def test_a_reload_takes_a_good_config_and_survives_a_bad_one(daemon):
    daemon.config.write_text(QUICK + "[referee]\ntie_us = 7\n")
    daemon.process.send_signal(signal.SIGHUP)
    until(lambda: daemon.call("status")["tie_us"] == 7)

    daemon.config.write_text("[referee]\ntie_us = -1\n")
    daemon.process.send_signal(signal.SIGHUP)

    assert "referee.tie_us" in until(lambda: daemon.call("status")["warnings"])[0]
    assert daemon.fight("a")["tie_us"] == 7


def test_systemd_hears_ready_the_watchdog_and_stopping(folder):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(folder / "notify"))
        systemd.settimeout(30)
        env = {"NOTIFY_SOCKET": str(folder / "notify"), "WATCHDOG_USEC": "600000"}
        with Daemon(folder, env=env) as daemon:
            assert [systemd.recv(99) for _ in range(3)] == [b"READY=1", *[b"WATCHDOG=1"] * 2]
            daemon.process.terminate()

            assert next(m for m in iter(lambda: systemd.recv(99), 0) if b"DOG" not in m) == (
                b"STOPPING=1"
            )


def test_a_wall_clock_that_jumps_by_decades_changes_nothing(folder):
    jumping = (
        "import itertools, time\n"
        "years = itertools.cycle([4e9, 0.0, 1e9])\n"
        "time.time = lambda: next(years)\n"
        "time.time_ns = lambda: int(next(years) * 1e9)"
    )
    with Daemon(folder, prelude=jumping) as daemon:
        reports = [daemon.fight(name) for name in "abc"]
        daemon.kill()
        daemon.start()

        assert [report["reaction_us"]["left"] for report in reports] == [5000] * 3
        assert daemon.call("recent") == reports[::-1]


def test_the_daemon_imports_nothing_that_it_does_not_run(folder):
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    with Daemon(folder, prelude=listing) as daemon:
        daemon.fight("a")
        daemon.process.terminate()
        daemon.process.wait()

    modules = set(daemon.log.split())
    assert "hw.mock" in modules
    assert not modules & {"engine", "rich", "gpiozero", "gpiod", "serial", "pigpio", "tomlkit"}
    assert not modules & {"ssl", "unit.client"}
    unchosen = ("games", "hold", "gestures")
    assert not modules & {f"unit.daemon.activities.{name}" for name in unchosen}


GPIOZERO = {"backend": "gpiozero", "env": {"GPIOZERO_PIN_FACTORY": "mock"}}


def test_press_works_on_gpiozeros_mock_pins(folder):
    with Daemon(folder, **GPIOZERO) as daemon:
        assert cli("press", "timer", "--socket", daemon.socket).exit_code == 0
        daemon.wait_for("go")
        cli("press", "left", "--socket", daemon.socket)

        (report,) = until(lambda: daemon.call("recent"))

    assert (report["backend"], report["winner"]) == ("gpiozero", "left")


def test_safe_works_with_no_daemon_and_a_broken_config(folder):
    with Daemon(folder, **GPIOZERO) as daemon:
        until((daemon.state / "wiring.json").exists)
    daemon.config.write_text("broken")
    safe = ["safe" if word == "run" else word for word in daemon.command]

    result = subprocess.run(safe, capture_output=True, text=True, env=GPIOZERO["env"])
    assert (result.returncode, "only the pins last driven" in result.stderr) == (0, True)

    (daemon.state / "wiring.json").unlink()
    assert subprocess.run(safe, capture_output=True, env=GPIOZERO["env"]).returncode == 1


def test_a_kill_while_the_loser_is_awaited_keeps_the_verdict(folder):
    long_wait = "from unit.daemon.activities import duel; duel._LOSER_US = 100_000_000"
    with Daemon(folder, prelude=long_wait) as daemon, daemon.connect() as wire:
        wire.ask("duel", id="a", start=True, ghost_us={"left": 1000})
        until((daemon.state / "traces/a.csv").exists)
        daemon.kill()
        daemon.start()

        report = daemon.fight("a")

        assert (report["winner"], report["reaction_us"]["right"]) == ("left", None)
        assert cli("judge", report["trace"]).stdout.startswith("Left wins")


@pytest.mark.parametrize("option", ["--state-dir", "--config"])
@pytest.mark.parametrize("name", ["caf\udce9", "x" * 300 + "/y"])
def test_an_odd_path_is_an_error_or_a_warning(folder, option, name):
    daemon = Daemon(folder)
    daemon.command += [option, folder / name]
    daemon.spawn()
    until(lambda: "Ready" in daemon.log or daemon.process.poll() is not None)
    if "Ready" in daemon.log:
        assert "cannot" in daemon.fight("a")["flags"][-1]
    daemon.kill()

    assert "Traceback" not in daemon.log
