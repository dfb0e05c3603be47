"""An install and an uninstall, in order."""

import contextlib
import signal
import socket
from pathlib import Path

from installer import _accounts, _boot_config, _hotspot, _kit, _release, _services
from installer._host import Host, InstallError, output, say
from installer._layout import CARD, COMMANDS, CONFIG, CURRENT, HOMES, PREFIX, PREVIOUS, RELEASES
from installer.redirect import page_port, workshop_port

# The boot that installs from the card watches for these words.
REBOOT = "Reboot now"
_DEFAULT_PWM_PINS = (12, 13)
# Run by the installed program, which alone knows how to read a config.
_PRINT_PWM_PINS = """
import pathlib, sys
from unit.config.load import load_config
config = load_config(pathlib.Path(sys.argv[1]))
if config.hardware.pwm == "hardware" and config.backend not in ("serial", "pigpio", "mock"):
    print(*config.plan(config.backend).pwm_pins)
"""


def install(
    host: Host, *, login: str | None, wheels: Path | None, boot_config: str, hotspot: str | bool
) -> None:
    """`hotspot` is a name ("" for the usual one), False to remove it, or True to leave it be."""
    if PREVIOUS.exists():
        say("The last upgrade was cut short. Going back to the release before it")
        _go_back(host, PREVIOUS.resolve())
    previous, release = _release.current(), _release.next_folder()
    _build(host, release, wheels)

    say("Setting up users, config and data folders")
    joined_groups = _accounts.create(host, login)
    if not CONFIG.exists():
        host.run("mkdir", "-p", CONFIG.parent)
        host.run(release / "bin/showdown-unit", "config", "init", CONFIG)
    _accounts.share_data(host, login)

    say("Starting the services")
    failures = _switch(host, release, previous)
    _release.remove_all_but(host, release)

    if isinstance(hotspot, str):
        _hotspot.set_up(host, hotspot)
    elif not hotspot:
        _hotspot.remove(host)
    pins = _pwm_pins()
    reboot = pins is not None and _boot_config.set_up(host, pins, boot_config)
    if not host.dry_run:
        _conclude(failures, reboot, login, joined_groups)


def _build(host: Host, release: Path, wheels: Path | None) -> None:
    try:
        _release.build(host, release, wheels)
        # The running daemon has its config in memory. A restart would be the end of it.
        if CONFIG.exists() and _services.DAEMON in _services.running():
            host.run(release / "bin/showdown-unit", "config", "check", CONFIG)
    except BaseException as error:
        host.remove(release)
        with contextlib.suppress(OSError):
            if not host.dry_run:
                RELEASES.rmdir()
                PREFIX.rmdir()
        error.add_note("Nothing was changed.")
        raise


def _switch(host: Host, release: Path, previous: Path | None) -> dict[str, str]:
    """Start the new release, and go back if that stops a service that was running.

    Returns the other services that did not start, which may just lack their wiring.
    """
    ran = _services.running()
    if previous:
        host.link(PREVIOUS, previous)
    try:
        failures = _start(host, release)
        if broken := sorted(ran.intersection(failures)):
            raise InstallError(f"The new {broken[0]} did not start:\n{failures[broken[0]]}")
    except BaseException as error:
        if previous:
            for impatience in (signal.SIGINT, signal.SIGHUP, signal.SIGTERM):
                signal.signal(impatience, signal.SIG_IGN)
            say("Going back to the previous release")
            down = ", ".join(sorted(ran.intersection(_go_back(host, previous))))
            state = f"but its {down} does not start either" if down else "and runs as before"
            error.add_note(f"The previous release is back, {state}.")
        raise
    host.remove(PREVIOUS)
    return failures


def _go_back(host: Host, previous: Path) -> dict[str, str]:
    failures = _start(host, previous)
    host.remove(PREVIOUS)
    _release.remove_all_but(host, previous)
    return failures


def _start(host: Host, release: Path) -> dict[str, str]:
    _release.select(host, release)
    return _services.restart(host, _services.set_up(host, release / "systemd"))


def _pwm_pins() -> tuple[int, ...] | None:
    """None if the config cannot be read."""
    if not CONFIG.exists():
        return _DEFAULT_PWM_PINS
    try:
        printed = output(CURRENT / "bin/python", "-I", "-c", _PRINT_PWM_PINS, CONFIG)
    except InstallError:
        return None
    return tuple(map(int, printed.split()))


def _conclude(failures: dict[str, str], reboot: bool, login: str | None, joined: bool) -> None:
    say("\nShowdown Unit is installed.")
    for name, last_words in failures.items():
        if not (reboot and name == _services.DAEMON):
            say(f"{name} has not started, and keeps trying:\n{last_words}")
    say(f"  Config:             {CONFIG}")
    say("  Check the wiring:   showdown-unit doctor, then showdown-unit selftest")
    address = f"http://{socket.gethostname()}.local"
    say(f"  The table page:     {address}:{page_port()}")
    say("  Its QR code:        showdown invite")
    say(f"  The workshop:       {address}:{workshop_port()}")
    say("  Its password:       sudo showdown workshop-password")
    if not login:
        say("To use these commands without sudo, run this again with --user LOGIN.")
    if reboot:
        say(f"{REBOOT}, to turn on the new boot config: sudo reboot")
    elif joined:
        say(f"No reboot is needed. Log out and in again, so that {login} may use the unit.")
    else:
        say("No reboot is needed.")


def uninstall(host: Host, *, login: str | None, boot_config: str) -> None:
    say("Removing Showdown Unit")
    _services.remove(host)
    reboot = _boot_config.remove(host, boot_config)
    _hotspot.remove(host)
    _accounts.remove(host, login)
    for command in COMMANDS:
        if command.is_symlink() and command.readlink().is_relative_to(PREFIX):
            host.remove(command)
    host.remove(PREFIX)
    _kit.remove(host, CARD)
    yours = (CONFIG.parent, *HOMES.values(), *_services.drop_ins())
    if kept := [str(folder) for folder in yours if folder.exists()]:
        say(f"Your config and data stay, for you to keep or delete: {' '.join(kept)}")
    if reboot:
        say("The audio jack works again after a reboot.")
