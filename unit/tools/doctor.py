"""Everything that can be checked without moving or claiming anything."""

import os
import re
import shutil
import struct
from collections.abc import Iterator
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path

from msgspec import Struct, structs

from hw import REAL_BACKEND_NAMES, HardwareError, Presence, probe_backend
from hw.backends.board import busy_lines, chip_presence, held_by_unit, pi_model, read_or_empty
from hw.backends.local.gpiozero import uses_kernel_pins
from hw.backends.local.kernel_pwm import pwm_presence
from hw.backends.pigpio.address import address_is_set, configured_address
from unit.config.boot import review_boot, this_pis_boot_config
from unit.config.header import Layout, free_pins
from unit.config.load import config_warnings, load_config, review_body, review_wiring
from unit.config.model import Config, label
from unit.protocol import Code, State, UnitError
from unit.support.paths import SERVICE_FILE, default_socket, default_state_dir
from unit.tools.loan import FoundDaemon, backend_in_use, config_in_use, find_daemon
from unit.tools.machine import Machine, check_power, output_of
from unit.tools.maker import Check, failed, noted, passed

# What the kernel's drivers call the lines that they hold, and how to make them let go.
_DRIVERS = {
    "spi": "sudo raspi-config nonint do_spi 1",
    "onewire": "sudo raspi-config nonint do_onewire 1",
}
_LEAST_FREE_BYTES = 20 * 2**20
# The service behind the workshop's socket runs only while its page is open.
_PAGES = {"table service": "showdown-table", "workshop service": "showdown-workshop.socket"}
_DEVICE_GROUPS = {"gpiod": "gpio", "gpiozero": "gpio", "rpigpio": "gpio", "serial": "dialout"}
_EXPOSURE = "pigpiod exposure"
# In the kernel's socket table, 0A is the state of one that listens.
_LISTENER = re.compile(r"^ *\d+: (\w+):(\w+) \S+ 0A ", re.MULTILINE)
_DEFAULT_PORT = 8888
_LISTEN_LOCALLY = (
    "Make it listen on this Pi alone. Run sudo systemctl edit pigpiod, enter these lines, and "
    "then run sudo systemctl restart pigpiod:\n  [Service]\n  ExecStart=\n  ExecStart={} -l"
)


class Examination(Struct, frozen=True):
    checks: list[Check]
    config_path: Path | None
    daemon: FoundDaemon | None


async def examine(
    machine: Machine,
    config_path: Path | None = None,
    backend_name: str | None = None,
    socket_path: Path | None = None,
    state_dir: Path | None = None,
) -> Examination:
    daemon, daemon_checks = await _check_daemon(socket_path)
    path = config_in_use(config_path, daemon)
    state_dir = state_dir or default_state_dir()
    try:
        config = load_config(path)
        config_check = passed("config", f"{path or 'No file: the defaults'}.")
        if warnings := config_warnings(path):
            config_check = noted("config", " ".join(warnings))
    except UnitError as error:
        config = Config()
        fix = "Correct it as the message says. The checks below assume the defaults."
        config_check = failed("config", str(error), fix)

    survey = _survey_backends(config)
    backend: str | None = backend_name or backend_in_use(config, path, daemon)
    if backend == "auto":
        backend = next((name for name, presence in survey.items() if presence.present), None)
    layout = Layout(structs.replace(config, backend=backend or "auto"), backend or "auto")
    model = pi_model(machine.root)
    checks = [
        config_check,
        *_review(layout),
        passed("Pi model", f"{model}.") if model else noted("Pi model", "This is not a Pi."),
        _check_groups(machine, backend or "gpiod"),
        *_check_backends(backend, survey),
        *_check_boot_config(machine, layout),
        *_check_pins(machine, layout),
        check_power(machine, state_dir),
        _check_exposure(machine, backend == "pigpio"),
        _check_storage(state_dir, daemon is not None),
        *_check_services(machine),
        *daemon_checks,
    ]
    return Examination(checks, path, daemon)


def _review(layout: Layout) -> Iterator[Check]:
    for finding in review_body(layout.config):
        yield Check("body", "note", finding.message, diagnosis="no_body")
    for finding in review_wiring(layout.config):
        if finding.error:
            yield failed("wiring", "The config asks for what the board cannot do.", finding.message)
        else:
            yield noted("wiring", finding.message)


async def _check_daemon(socket_path: Path | None) -> tuple[FoundDaemon | None, list[Check]]:
    try:
        daemon = await find_daemon(socket_path)
    except UnitError as error:
        fix = "Mend your groups, if they failed above. Or run: sudo systemctl restart showdown-unit"
        return None, [failed("daemon", str(error), fix)]
    if daemon is None:
        return None, [noted("daemon", f"None answers at {socket_path or default_socket()}.")]
    status = daemon.status
    if status.state is State.FAULT:
        fix = "Mend the cause that it names. The daemon then recovers by itself."
        check = failed("daemon", f"It has a fault: {status.fault}", fix)
    else:
        check = passed("daemon", f"It answers: {status.state}, on {status.backend}.")
    # Doctor finds these in the config itself.
    known = (Code.NO_BODY, Code.CONFIG_EMPTY)
    others = (notice for notice in status.notices if notice.code not in known)
    return daemon, [check, *(noted("daemon", notice.text) for notice in others)]


def _survey_backends(config: Config) -> dict[str, Presence]:
    doubt = "it is on another host, which doctor does not call, so it cannot tell if that answers"
    return {
        name: Presence(True, doubt, certain=False)
        if name == "pigpio" and _pigpiod_is_elsewhere()
        else probe_backend(name, config.options())
        for name in REAL_BACKEND_NAMES
    }


def _check_backends(backend: str | None, survey: dict[str, Presence]) -> Iterator[Check]:
    for name, presence in survey.items():
        title = "serial port" if name == "serial" else f"backend {name}"
        if name == backend:
            yield _from_presence(title, presence, "In use: " if presence.present else "")
        elif presence.present:
            yield _from_presence(title, presence, "Available, not in use: ")
        elif backend is None:
            yield noted(title, f"Not available: {presence.detail}.", presence.fix)
        else:
            yield noted(title, f"Not available, and not needed: {presence.detail}.")
    if backend is None:
        fix = 'Follow one of the hints above. To try it with no hardware, set backend = "mock".'
        yield failed("backend", "None of them can start here.", fix)
    elif backend == "mock":
        yield noted("backend", "mock is in use: the unit is simulated, and drives no pin.")


def _check_boot_config(machine: Machine, layout: Layout) -> Iterator[Check]:
    """What the next boot will do. `_check_pins` looks at what the last one did."""
    local_pigpiod = layout.backend == "pigpio" and not _pigpiod_is_elsewhere()
    if not (_goes_through_kernel(layout) or local_pigpiod or layout.backend == "auto"):
        return
    boot = this_pis_boot_config(machine.root)
    if boot is None:
        if pi_model(machine.root):
            yield noted("boot config", "There is no config.txt in /boot, so doctor cannot tell.")
        return
    findings = review_boot(layout.config, boot)
    if not findings:
        yield passed("boot config", f"{boot.path} suits the unit's wiring.")
    for finding in findings:
        if finding.error:
            yield failed("boot config", finding.message, "Edit it with sudo, and then reboot.")
        else:
            yield noted("boot config", finding.message)


def _goes_through_kernel(layout: Layout) -> bool:
    backend = layout.backend
    return backend in ("gpiod", "rpigpio") or (backend == "gpiozero" and uses_kernel_pins())


def _check_pins(machine: Machine, layout: Layout) -> Iterator[Check]:
    if not _goes_through_kernel(layout):
        return
    config = layout.config
    options, pwm_pins = config.options(), config.kernel_pwm_pins
    chip = chip_presence(options, machine.root)
    yield _from_presence("GPIO access", chip)
    if pwm_pins:
        yield _from_presence("PWM overlay", pwm_presence(pwm_pins, root=machine.root))
    else:
        yield passed("PWM overlay", "No part uses it.")
    if not chip.present:
        return
    parts = {pin: part for part, pin in layout.pins.items() if pin not in pwm_pins}
    busy = busy_lines(options, parts, machine.root)
    foreign = [pin for pin in busy if not held_by_unit(options, [pin], machine.root)]
    if not foreign:
        yield passed("busy lines", "The unit holds its own." if busy else "Every pin is free.")
    for pin in foreign:
        release = next((how for name, how in _DRIVERS.items() if busy[pin].startswith(name)), None)
        cure = f"Run {release}, and reboot" if release else "Stop that program"
        yield failed(
            "busy lines",
            f"{layout.pin_name(pin)}, the {label(parts[pin])}'s pin, is held by {busy[pin]!r}.",
            f"{cure}. Or move the wire, and pins.{parts[pin]}, to one of "
            f"{free_pins(config, parts[pin])}.",
        )


def _from_presence(name: str, presence: Presence, lead: str = "") -> Check:
    detail = f"{lead}{presence.detail}."
    if presence.present:
        return passed(name, detail) if presence.certain else noted(name, detail)
    return failed(name, detail, presence.fix or "Choose another backend in the config.")


def _has_service(machine: Machine) -> bool:
    return machine.path(SERVICE_FILE).exists()


def _check_groups(machine: Machine, backend: str) -> Check:
    user = machine.user
    wanted = {_DEVICE_GROUPS.get(backend), "showdown" if _has_service(machine) else None}
    missing = sorted(group for group in user.groups if group in wanted and not user.groups[group])
    if user.name == "root" or not missing:
        return passed("groups", f"{user.name} lacks none.")
    detail = f"This login is not in {' and '.join(missing)}. A new group counts from the next one."
    fix = f"Run this, then log in again:\n  sudo usermod -aG {','.join(missing)} {user.name}"
    return failed("groups", detail, fix)


def _check_storage(state_dir: Path, daemon_answers: bool) -> Check:
    # Unlike Path.exists, this takes a folder that may not be searched as absent.
    folder = next(p for p in (state_dir, *state_dir.absolute().parents) if os.access(p, os.F_OK))
    if not folder.is_dir():
        return failed("storage", f"{folder} is not a folder.", "Name a folder with --state-dir.")
    free = shutil.disk_usage(folder).free
    if free < _LEAST_FREE_BYTES:
        fix = "Make room:\n  sudo apt clean; sudo journalctl --vacuum-size=20M"
        return failed("storage", f"Only {free // 2**20} MiB is free for {state_dir}.", fix)
    room = f"{free // 2**20} MiB is free for {state_dir}."
    if os.access(folder, os.W_OK | os.X_OK):
        return passed("storage", room)
    if daemon_answers:
        # A sandbox, such as the workshop page's, sees the folder otherwise than the daemon does.
        doubt = (
            "It cannot be written from here. If the daemon cannot save either, it says so below."
        )
        return noted("storage", f"{room} {doubt}")
    if os.statvfs(folder).f_flag & os.ST_RDONLY:
        detail = f"{folder} is on a read-only disk, so no duel is saved."
        return failed("storage", detail, "Reboot. If it stays so, replace the SD card.")
    fix = "Mend your groups first, if they failed above. Or name another with --state-dir."
    return failed("storage", f"You may not write to {folder}.", fix)


def _check_services(machine: Machine) -> Iterator[Check]:
    if not _has_service(machine):
        fix = "To start the unit at boot, in a checkout: sudo systemd/install.sh"
        yield noted("service", "It is not installed.", fix)
        return
    yield _check_service("service", "showdown-unit")
    for name, unit in _PAGES.items():
        # The unit duels without its pages, so one that was turned off on purpose is no fault.
        page = _check_service(name, unit)
        yield noted(name, page.detail, page.fix) if page.diagnosis == "turned_off" else page


def _check_service(name: str, unit: str) -> Check:
    shown = output_of("systemctl", "show", unit, "-p", "ActiveState,SubState,UnitFileState")
    if shown is None:
        return failed(name, "systemctl does not answer.", "Reboot: sudo reboot")
    state = dict(line.partition("=")[::2] for line in shown.splitlines())
    active, enabled = state.get("ActiveState"), state.get("UnitFileState") == "enabled"
    if active == "failed" or state.get("SubState") == "auto-restart":
        fix = f"Mend what failed above. Its own reason is in: journalctl -u {unit} -n 20"
        return failed(name, f"{unit} keeps failing to start.", fix)
    if active == "activating":
        return failed(name, f"{unit} is still starting.", "Wait a few seconds, and ask again.")
    enable = f"Run: sudo systemctl enable --now {unit}"
    if not enabled and active == "active":
        return failed(name, f"{unit} is running, but will not start at boot.", enable)
    if not enabled:
        return Check(name, "fail", f"{unit} is turned off.", enable, "turned_off")
    if active != "active":
        return failed(name, f"{unit} is stopped.", f"Run: sudo systemctl start {unit}")
    return passed(name, f"{unit} is running, and starts at boot.")


def _pigpiod_is_elsewhere() -> bool:
    try:
        name = configured_address().host
        return name.lower() != "localhost" and not ip_address(name).is_loopback
    except HardwareError:
        return False
    except ValueError:
        return True


def _check_exposure(machine: Machine, in_use: bool) -> Check:
    command_line = _command_line(machine)
    if command_line is None and not in_use and not address_is_set():
        # Other programs like port 8888 too.
        return passed(_EXPOSURE, "No pigpiod is running.")
    if not (table := machine.read("/proc/net/tcp") + machine.read("/proc/net/tcp6")):
        return noted(_EXPOSURE, "This system has no socket table to read.")
    options = " ".join(command_line or ())
    ports = {int(port) for port in re.findall(r" -p ?([0-9]{1,5})", options)} or {_DEFAULT_PORT}
    try:
        ports = (ports if command_line else set()) | {configured_address().port}
    except HardwareError as error:
        return noted(_EXPOSURE, str(error))
    for digits, port_digits in _LISTENER.findall(table):
        address, port = _parse_address(digits), int(port_digits, 16)
        if address.is_loopback or port not in ports:
            continue
        where = "every address" if address.is_unspecified else str(address)
        if " -n" in options:
            return noted(_EXPOSURE, f"It listens on {where}, for the hosts that -n names.")
        return failed(
            _EXPOSURE,
            f"It listens on {where}, port {port}, with no password: anyone on the network can "
            "move the servo.",
            _LISTEN_LOCALLY.format(command_line[0] if command_line else "/usr/bin/pigpiod"),
        )
    return passed(_EXPOSURE, "No pigpiod on this machine is open to the network.")


def _command_line(machine: Machine) -> list[str] | None:
    for process in machine.path("/proc").glob("[0-9]*"):
        if read_or_empty(process / "comm").strip() == "pigpiod":
            words = read_or_empty(process / "cmdline").strip("\0").split("\0")
            return words if words[0].startswith("/") else ["/usr/bin/pigpiod", *words[1:]]
    return None


def _parse_address(digits: str) -> IPv4Address | IPv6Address:
    # The table prints each 32 bits as a number in the machine's own byte order.
    words = [int(digits[start : start + 8], 16) for start in range(0, len(digits), 8)]
    address = ip_address(struct.pack(f"={len(words)}I", *words))
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address
