"""The systemd units and udev rules. Each release brings its own, in its copy of this folder."""

import contextlib
import errno
import re
import socket
from collections.abc import Iterable
from pathlib import Path

from installer._host import Host, InstallError, output, say
from installer._layout import KIT, RELEASES, RUNTIME_DIR, TABLE, UNIT, UNIT_DIR

_RULES = Path("/etc/udev/rules.d/99-showdown.rules")
DAEMON = f"{UNIT}.service"
PAGE = f"{TABLE}.service"
# This one may be what is running the installer, so it is enabled, but never started or stopped.
_CARD = "showdown-card.service"
_PORT_80 = "showdown-redirect.socket"
_KINDS = (".service", ".socket", ".path", ".timer")


def _units(folder: Path) -> dict[str, str | None]:
    """The folder's units, the daemon first, each with the target that starts it, if one does."""
    files = [path for path in folder.glob("showdown-*") if path.suffix in _KINDS]
    units = {}
    for path in sorted(files, key=lambda path: (path.name != DAEMON, path.name)):
        target = re.search(r"^WantedBy=(\S+)", path.read_text(), re.MULTILINE)
        units[path.name] = target[1] if target else None
    return units


def _installed() -> list[str]:
    ours = {name for folder in (KIT, *RELEASES.glob("*/systemd")) for name in _units(folder)}
    return sorted(name for name in ours if (UNIT_DIR / name).exists())


def _ask(question: str, names: Iterable[str], yes: str) -> set[str]:
    if not (names := list(names)):
        return set()
    with contextlib.suppress(InstallError):
        answers = output("systemctl", "show", f"--property=Id,{question}", *names).split("\n\n")
        pairs = zip(names, answers, strict=False)
        return {name for name, answer in pairs if f"{question}={yes}" in answer.splitlines()}
    return set()


def running() -> set[str]:
    return _ask("ActiveState", _installed(), "active")


def down() -> list[str]:
    """Those of the daemon and the page that should be running, and are not."""
    return sorted(_ask("UnitFileState", (DAEMON, PAGE), "enabled") - running())


def set_up(host: Host, folder: Path) -> list[str]:
    """Returns the units to start: one that the maker has turned off stays off."""
    source = KIT if host.dry_run else folder
    units, installed = _units(source), _installed()
    _take_out(host, [name for name in installed if name not in units])
    # A service that has a socket is only stopped: the next caller starts it from the new release.
    sockets = [name for name in units if name.endswith(".socket")]
    services = (name.replace(".socket", ".service") for name in sockets)
    if on_demand := [name for name in services if name in installed]:
        host.run("systemctl", "stop", *on_demand)
    new = set()
    for name, target in units.items():
        if target and name not in installed and (name != _PORT_80 or _port_80_is_free()):
            # Enabled first: after a power cut, a unit with no link would pass for one turned off.
            host.link(UNIT_DIR / f"{target}.wants" / name, UNIT_DIR / name)
            new.add(name)
        host.write(UNIT_DIR / name, (source / name).read_bytes())
    host.run("systemctl", "daemon-reload")
    host.write(_RULES, (source / _RULES.name).read_bytes())
    host.run("udevadm", "control", "--reload")
    subsystems = [f"--subsystem-match={name}" for name in ("gpio", "*gpiomem*", "pwm")]
    host.run("udevadm", "trigger", "--settle", *subsystems)
    wanted = new | running() | _ask("UnitFileState", units, "enabled")
    return [name for name, target in units.items() if target and name in wanted - {_CARD}]


def _port_80_is_free() -> bool:
    try:
        socket.create_server(("", 80)).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            say(f"Another program has port 80, so {_PORT_80} is left off.")
            return False
    return True


def restart(host: Host, names: list[str]) -> dict[str, str]:
    """Returns those that did not become ready, each with its last words."""
    failures = {}
    for name in names:
        since = _journal_cursor()
        try:
            host.run("systemctl", "restart", name)
        except InstallError:
            failures[name] = last_words(name, since)
    return failures


def _journal_cursor() -> str:
    with contextlib.suppress(InstallError):
        newest = output("journalctl", "--lines=0", "--show-cursor")
        return f"--after-cursor={newest.rpartition('cursor: ')[2]}"
    return "--boot"


def last_words(name: str, since: str = "--boot") -> str:
    lines: list[str] = []
    with contextlib.suppress(InstallError):
        output("journalctl", "--sync")
        identifier = name.partition(".")[0]
        lines = output("journalctl", "-q", "-o", "cat", "-t", identifier, since).splitlines()
    # Each try, and the clean-up after it, says the same again.
    told = [*list(dict.fromkeys(lines))[-12:], f"The full log: journalctl -u {name}"]
    return "\n".join(f"  {line}" for line in told)


def _take_out(host: Host, names: list[str]) -> None:
    if not names:
        return
    if stopping := [name for name in names if name != _CARD]:
        host.run("systemctl", "stop", *stopping)
    host.run("systemctl", "disable", "--no-reload", *names)
    for name in names:
        host.remove(UNIT_DIR / name)
    host.run("systemctl", "daemon-reload")
    # Refused for the units that had not failed.
    with contextlib.suppress(InstallError):
        host.run("systemctl", "reset-failed", *names)


def remove(host: Host) -> None:
    """Must run while the program is still there to make the outputs safe."""
    _take_out(host, _installed())
    host.remove(RUNTIME_DIR)
    if _RULES.exists():
        host.remove(_RULES)
        host.run("udevadm", "control", "--reload")


def drop_ins() -> list[Path]:
    return sorted(UNIT_DIR.glob("showdown-*.d"))
