"""The systemd units and udev rules."""

import contextlib
from pathlib import Path

from installer._host import Host, InstallError, output, succeeds
from installer._layout import KIT, RUNTIME_DIR, TABLE, UNIT

_UNIT_DIR = Path("/etc/systemd/system")
_RULES = Path("/etc/udev/rules.d/99-showdown.rules")
DAEMON = f"{UNIT}.service"
PAGE = f"{TABLE}.service"
_STARTED = (DAEMON, PAGE, "showdown-poweroff.path")
_UNITS = (*_STARTED, "showdown-poweroff.service")


def running() -> set[str]:
    return {name for name in _STARTED if succeeds("systemctl", "is-active", name)}


def set_up(host: Host, kit: Path) -> list[str]:
    """Returns the units to start: one that the maker has turned off stays off."""
    new = [name for name in _STARTED if not (_UNIT_DIR / name).exists()]
    source = KIT if host.dry_run else kit
    for name in _UNITS:
        host.write(_UNIT_DIR / name, (source / name).read_bytes())
    if new:
        host.run("systemctl", "enable", "--no-reload", *new)
    host.run("systemctl", "daemon-reload")
    host.write(_RULES, (source / _RULES.name).read_bytes())
    host.run("udevadm", "control", "--reload")
    subsystems = [f"--subsystem-match={name}" for name in ("gpio", "*gpiomem*", "pwm")]
    host.run("udevadm", "trigger", "--settle", *subsystems)
    wanted = {*new, *running()}
    return [n for n in _STARTED if n in wanted or succeeds("systemctl", "is-enabled", n)]


def restart(host: Host, names: list[str]) -> dict[str, str]:
    """Returns those that did not become ready, each with its last words."""
    failures = {}
    for name in names:
        cursor = _journal_cursor()
        try:
            host.run("systemctl", "restart", name)
        except InstallError:
            failures[name] = _log_since(cursor, name)
    return failures


def _journal_cursor() -> list[str]:
    with contextlib.suppress(InstallError):
        newest = output("journalctl", "--lines=0", "--show-cursor")
        return [f"--after-cursor={newest.rpartition('cursor: ')[2]}"]
    return []


def _log_since(cursor: list[str], name: str) -> str:
    lines: list[str] = []
    with contextlib.suppress(InstallError):
        output("journalctl", "--sync")
        identifier = name.partition(".")[0]
        lines = output("journalctl", "-q", "-o", "cat", "-t", identifier, *cursor).splitlines()
    # Each try, and the clean-up after it, says the same again.
    told = [*list(dict.fromkeys(lines))[-12:], f"The full log: journalctl -u {name}"]
    return "\n".join(f"  {line}" for line in told)


def page_port() -> str:
    with contextlib.suppress(InstallError):
        for setting in output("systemctl", "show", "-P", "Environment", PAGE).split():
            if setting.startswith("PORT="):
                return setting.removeprefix("PORT=")
    return "8080"


def remove(host: Host) -> None:
    if installed := [name for name in _UNITS if (_UNIT_DIR / name).exists()]:
        # While the program is still there to make the outputs safe.
        host.run("systemctl", "disable", "--now", "--no-reload", *installed)
        for name in installed:
            host.remove(_UNIT_DIR / name)
        host.run("systemctl", "daemon-reload")
        for name in installed:
            # Refused for a unit that had not failed.
            with contextlib.suppress(InstallError):
                host.run("systemctl", "reset-failed", name)
    host.remove(RUNTIME_DIR)
    if _RULES.exists():
        host.remove(_RULES)
        host.run("udevadm", "control", "--reload")


def drop_ins() -> list[Path]:
    return [folder for name in _UNITS if (folder := _UNIT_DIR / f"{name}.d").exists()]
