"""One unit's life, from install to uninstall. The tests run in order, as root, in the guest."""

import json
import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import pytest

from tests.rigs.pigpio.pigpiod import Pigpiod
from tests.rigs.systemd import appliance as pi
from tests.rigs.systemd.appliance import BOOT_CONFIG, CONFIG, TABLE, UNIT, as_maker, sh, until

assert Path("/.guest").is_dir(), "These tests install services, so they run only in the guest."

CURRENT = Path("/opt/showdown/current")
UNIT_FILE = Path(f"/etc/systemd/system/{UNIT}.service")
OVERLAY = "dtoverlay=pwm-2chan,pin=12,func=4,pin2=13,func2=4"
HOTSPOT = Path("/var/lib/showdown/hotspot.json")
LONG_COUNTDOWN = "[countdown]\nminimum_ms = 30000\n"


@pytest.fixture(scope="module", autouse=True)
def stock():
    BOOT_CONFIG.parent.mkdir()
    BOOT_CONFIG.write_text(pi.STOCK_BOOT_CONFIG)
    return pi.files(), pi.accounts()


def join_key():
    return json.loads(as_maker("showdown invite --no-card --json"))["key"]


def fight_a_duel():
    """The timer button, go, then the right paddle before the left."""
    command = "runuser -u maker -- showdown-unit duel --json"
    with subprocess.Popen(command.split(), stdout=subprocess.PIPE) as duel:
        try:
            until(lambda: pi.status()["state"] == "armed", "the unit to be armed")
            pi.tap(pi.TIMER)
            until(lambda: pi.lit(pi.COUNTDOWN_LIGHT), "the countdown")
            until(lambda: pi.lit(pi.GO_LIGHT), "go")
            pi.tap(pi.RIGHT)
            threw = pi.pulsing(0)
            pi.tap(pi.LEFT)
            verdict = json.loads(duel.communicate(timeout=60)[0])
        finally:
            duel.terminate()
    assert (verdict["outcome"], verdict["winner"], threw) == ("win", "right", True)


def freeze_mid_countdown():
    """Stop the daemon's process at a moment when the light is on and the buzzer sounds."""
    pid = pi.main_pid(UNIT)
    until(lambda: not pi.outputs_on(), "the ready signal to end")
    pi.tap(pi.TIMER)

    def caught():
        os.kill(pid, signal.SIGSTOP)
        until(lambda: "T (stopped)" in Path(f"/proc/{pid}/status").read_text(), "the stop")
        if pi.lit(pi.COUNTDOWN_LIGHT) and pi.pulsing(1):
            return True
        os.kill(pid, signal.SIGCONT)
        return False

    until(caught, "a beep of the countdown")
    return pid


def until_restarted(pid):
    until(lambda: pi.main_pid(UNIT) not in (0, pid), "a new process")
    until(lambda: pi.show(UNIT, "ActiveState") == "active", "the service")


def test_dry_run_changes_nothing(stock):
    assert "would run useradd" in pi.installer("--dry-run --hotspot --boot-config yes")
    assert (pi.files(), pi.accounts()) == stock
    assert BOOT_CONFIG.read_text() == pi.STOCK_BOOT_CONFIG


def test_first_install_starts_the_services_and_with_nobody_to_ask_leaves_the_boot_config():
    said = pi.installer()

    for name in (UNIT, TABLE, "showdown-poweroff.path"):
        assert pi.show(name, "ActiveState") == "active"
        assert pi.show(name, "UnitFileState") == "enabled"
    assert "Log out and in again" in said
    assert OVERLAY in said
    assert BOOT_CONFIG.read_text() == pi.STOCK_BOOT_CONFIG
    assert Path(f"/proc/{pi.main_pid(UNIT)}").owner() == UNIT


def test_service_judges_a_duel_for_the_maker():
    assert pi.status()["backend"] == "gpiod"
    fight_a_duel()
    assert "right" in as_maker("sh -c 'showdown-unit judge /var/lib/showdown-unit/traces/*.csv'")


def test_a_login_outside_the_group_is_refused():
    assert "showdown" in sh("runuser -u nobody -- showdown-unit status", status=1)


def test_maker_changes_the_config_and_a_reload_takes_it_up():
    pid = pi.main_pid(UNIT)
    as_maker(f"sed -i 's/^backend = .*/backend = \"mock\"/' {CONFIG}")
    sh(f"systemctl reload {UNIT}")
    until(lambda: pi.status()["backend"] == "mock", "the new config")
    as_maker(f"sed -i 's/^backend = .*/backend = \"gpiod\"/' {CONFIG}")
    sh(f"systemctl reload {UNIT}")
    until(lambda: pi.status()["backend"] == "gpiod", "the pins again")
    assert pi.main_pid(UNIT) == pid


def test_makers_tools_work_beside_the_service():
    checks = json.loads(as_maker("showdown-unit doctor --json", status=None))["checks"]
    assert [check for check in checks if not check["ok"]] == []
    as_maker("showdown-unit selftest --auto")
    as_maker("showdown history")


def test_page_answers_and_keeps_its_key_across_a_restart():
    key, pid = join_key(), pi.main_pid(TABLE)
    sh(f"systemctl restart {TABLE}")

    assert pi.main_pid(TABLE) != pid
    assert pi.fetch("/") == 200
    assert pi.fetch("/records.json", key) == 200
    assert pi.fetch("/records.json", "not-the-key") == 401
    assert key not in pi.journal(TABLE)


@pytest.mark.parametrize("service", [UNIT, TABLE])
def test_security_rating(service):
    rating = sh(f"systemd-analyze security {service} | tail -n 1")
    assert float(re.search(r": (\d+\.\d)", rating)[1]) <= 2.5


@pytest.mark.parametrize("fate", ["killed", "frozen"])
def test_mid_countdown_it_goes_safe_and_comes_back(fate):
    with pi.config(LONG_COUNTDOWN):
        sh(f"systemctl restart {UNIT}")
        pid = freeze_mid_countdown()
        if fate == "killed":
            os.kill(pid, signal.SIGKILL)
        # Before the restart, which would also turn them off.
        until(lambda: pi.show(UNIT, "SubState") == "auto-restart", "the clean-up")
        assert pi.outputs_on() == []
        assert pi.show(UNIT, "Result") == {"killed": "signal", "frozen": "watchdog"}[fate]
        until_restarted(pid)
        assert pi.status()["state"] == "idle"
        until(lambda: not pi.outputs_on(), "the ready signal to end")


def test_without_the_clean_up_a_kill_leaves_outputs_on():
    """Shows that the guest is like a Pi in this, and so that the tests around it can fail."""
    with pi.config(LONG_COUNTDOWN), pi.drop_in("ExecStopPost=\nRestart=no"):
        sh(f"systemctl restart {UNIT}")
        os.kill(freeze_mid_countdown(), signal.SIGKILL)
        until(lambda: pi.show(UNIT, "ActiveState") == "failed", "the end")
        assert pi.outputs_on() == [f"GPIO {pi.COUNTDOWN_LIGHT}", "PWM 1"]
    as_maker("showdown-unit safe")
    assert pi.outputs_on() == []


def test_broken_config_still_ends_safe_and_a_repair_is_enough():
    with pi.config(LONG_COUNTDOWN):
        sh(f"systemctl restart {UNIT}")
        pid = freeze_mid_countdown()
        CONFIG.write_text("[pins\n")
        os.kill(pid, signal.SIGKILL)
        until(lambda: pi.show(UNIT, "Result") == "exit-code", "a start that fails")
        assert pi.outputs_on() == []
        assert "not valid TOML" in pi.journal(UNIT)
    until_restarted(pid)


def test_maker_can_run_the_daemon_by_hand_and_hand_back():
    sh(f"systemctl stop {UNIT}")
    assert pi.outputs_on() == []
    command = "setpriv --reuid maker --regid maker --init-groups showdown-unit run"
    with subprocess.Popen(command.split(), stderr=subprocess.PIPE, text=True) as daemon:
        try:
            assert any("Ready" in line for line in daemon.stderr)
            fight_a_duel()
        finally:
            daemon.terminate()
    sh(f"systemctl start {UNIT}")
    fight_a_duel()
    assert "cannot" not in pi.journal(UNIT).rpartition("Starting")[2].lower()


@pytest.mark.parametrize("backend", ["gpiozero", "rpigpio"])
def test_lgpio_backends_work_in_the_sandbox(backend):
    # rpi-lgpio looks for the board in the device tree, which the guest lacks.
    with pi.config(f'backend = "{backend}"\n'), pi.drop_in("Environment=RPI_LGPIO_REVISION=c03114"):
        sh(f"systemctl restart {UNIT}")
        assert pi.status()["backend"] == backend
        fight_a_duel()


def test_sandbox_reaches_pigpiod_on_loopback():
    pigpiod = Pigpiod(port=8888)
    try:
        with pi.config('backend = "pigpio"\n'):
            sh(f"systemctl restart {UNIT}")
            status = pi.status()
            sh(f"systemctl stop {UNIT}")
    finally:
        pigpiod.die()
    assert (status["backend"], status["state"]) == ("pigpio", "idle")


def test_sandbox_lets_serial_ports_through_and_no_other_device():
    """No Arduino is plugged in, so "no such device" is its driver's own answer."""
    nodes = {"acm": (166, 0), "usb": (188, 0), "uart": (4, 64), "other": (1, 11)}
    for name, (major, minor) in nodes.items():
        sh(f"mknod -m 660 /dev/try-{name} c {major} {minor} && chgrp dialout /dev/try-{name}")
    tries = "".join(f"ExecStartPre=-/bin/dd if=/dev/try-{name} count=0\n" for name in nodes)
    with pi.drop_in(tries):
        sh(f"systemctl restart {UNIT}")
    assert dict(re.findall(r"open '/dev/try-(\w+)': (.*)", pi.journal(UNIT))) == {
        "acm": "No such device",
        "usb": "No such device",
        "other": "Operation not permitted",
    }


def test_second_install_upgrades_from_a_checkout_asks_and_keeps_everything():
    config, key, pid, old = CONFIG.read_bytes(), join_key(), pi.main_pid(UNIT), CURRENT.resolve()
    traces = set(Path("/var/lib/showdown-unit/traces").iterdir())
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    index = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(pi.BUILD / "index"), "SUDO_USER": "maker"}

    said = subprocess.check_output(
        ["systemd/install.sh", "--hotspot", "Café; #1"],
        stdin=terminal,
        env=os.environ | index,
        text=True,
    )

    assert f"Add these lines to {BOOT_CONFIG}? [y/N]" in said
    assert "Reboot now" in said
    assert BOOT_CONFIG.read_text().startswith(pi.STOCK_BOOT_CONFIG)
    assert BOOT_CONFIG.read_text().count(OVERLAY) == 1
    assert (CONFIG.read_bytes(), join_key()) == (config, key)
    assert set(Path("/var/lib/showdown-unit/traces").iterdir()) == traces
    assert list(old.parent.iterdir()) == [CURRENT.resolve()] != [old]
    assert pi.main_pid(UNIT) not in (0, pid)


def test_a_phone_joins_the_hotspot_and_gets_the_page():
    card = json.loads(HOTSPOT.read_text())
    assert card["ssid"] == "Café; #1"
    assert card["password"] in as_maker("showdown invite --no-card")
    network = f'network={{\nssid={card["ssid"].encode().hex()}\npsk="{card["password"]}"\n}}\n'
    Path("/tmp/phone.conf").write_text(network)
    phone = "ip netns exec phone"
    join = f"{phone} wpa_supplicant -i wlan1 -c /tmp/phone.conf"
    with subprocess.Popen(join.split()) as supplicant:
        try:
            lease = sh(f"{phone} busybox udhcpc -i wlan1 -t 60 -T 2 -n -q -f -s /bin/true")
            address = re.search(r"lease of ([\d.]+)", lease)[1]
            sh(f"{phone} ip address add {address}/24 dev wlan1")
            page = sh(f"{phone} busybox wget -qO- http://{card['address']}:8080/")
        finally:
            supplicant.terminate()
    assert "<html" in page


def test_upgrade_is_refused_if_the_new_program_does_not_run():
    pid, release = pi.main_pid(UNIT), CURRENT.resolve()
    folder = pi.altered_wheels("dead", "\nraise SystemExit('this release is dead')\n")

    said = pi.installer(folder=folder, status=1)

    assert "this release is dead" in said
    assert "Nothing was changed" in said
    assert (pi.main_pid(UNIT), list(release.parent.iterdir())) == (pid, [release])


def test_upgrade_is_undone_if_the_new_daemon_does_not_start():
    release, unit_file = CURRENT.resolve(), UNIT_FILE.read_text()
    fault = "\nimport sys\nif 'run' in sys.argv: sys.exit('this daemon is faulty')\n"

    said = pi.installer(folder=pi.altered_wheels("faulty", fault), status=1)

    assert "this daemon is faulty" in said
    assert "The previous release is back, and runs as before" in said
    assert (list(release.parent.iterdir()), UNIT_FILE.read_text()) == ([release], unit_file)
    assert pi.fetch("/") == 200
    fight_a_duel()


def test_shutdown_gesture_powers_off():
    # In place of the real target, so that the guest lives to tell.
    Path("/run/systemd/system/poweroff.target").write_text("[Unit]\nDefaultDependencies=no\n")
    sh("systemctl daemon-reload")
    assert pi.show("poweroff.target", "ActiveState") == "inactive"

    with pi.holding(pi.LEFT, pi.RIGHT, pi.TIMER):
        until(lambda: pi.show("poweroff.target", "ActiveState") == "active", "the power-off")

    assert not Path("/run/showdown-unit/poweroff").exists()


def test_uninstall_leaves_only_the_users_data(stock):
    stock_files, stock_accounts = stock
    data = ("/etc/showdown-unit", "/var/lib/showdown")
    config, kept = CONFIG.read_bytes(), {path for path in pi.files() if path.startswith(data)}

    pi.installer("--uninstall --boot-config yes", folder=CURRENT)

    left = pi.files()
    assert {path for path in left ^ stock_files if not path.startswith(data)} == set()
    assert {path for path in kept - left if not path.endswith(("-wal", "-shm"))} == {str(HOTSPOT)}
    assert {Path(path).owner() for path in left - stock_files} == {"maker"}
    assert CONFIG.read_bytes() == config
    assert pi.accounts() == stock_accounts
    assert BOOT_CONFIG.read_text() == pi.STOCK_BOOT_CONFIG
    assert not Path("/run/showdown-unit").exists()
    assert Path("/dev/gpiochip0").group() == "root"
    assert sh("systemctl list-units --all --no-legend 'showdown*'") == ""
    assert "showdown" not in sh("nmcli connection")
    assert pi.outputs_on() == []
