"""At every boot: installs a new kit from the card, takes up showdown.txt, and leaves a note.

Nobody is watching, so each failure goes into the note with its cure. A step is recorded only once
it is whole, so that the boot after a power cut does it again.
"""

import contextlib
import json
import pwd
import shutil
import socket
import subprocess
import textwrap
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from installer import _hotspot, _kit, _services, _settings
from installer._host import Host, InstallError, say
from installer._layout import CURRENT, KIT, NOTE, PREFIX, PREVIOUS, WORKSHOP_DIR
from installer._steps import REBOOT

_PROGRESS = PREFIX / "card.json"
_CHECKED_COPY = Path("/var/tmp/showdown-kit")
_PASSWORD = WORKSHOP_DIR / "password.json"
_CLOUD_INIT = Path("/run/cloud-init")
_FIRST_LOGIN = 1000
_PATIENCE_S = 60
_UNFINISHED = (
    "The kit was still being installed when the Pi was switched off.\n"
    "Put the card back, switch on, and wait for the lights to sweep."
)


@dataclass
class Progress:
    """What earlier boots did with the card."""

    version: int = 1
    # The last kit that was tried, and why it was refused, if it was.
    kit: str = ""
    refusal: str = ""
    # From the last showdown.txt, which has been wiped since.
    problems: list[str] = field(default_factory=list)

    @classmethod
    def load(cls) -> "Progress":
        try:
            return cls(**json.loads(_PROGRESS.read_bytes()))
        except (OSError, TypeError, ValueError):
            return cls()

    def save(self, host: Host) -> None:
        host.write(_PROGRESS, json.dumps(asdict(self)).encode())


def attend(host: Host, card: Path) -> None:
    progress, reboot, news = Progress.load(), False, []
    try:
        reboot = _take_kit(host, card, progress)
    except (InstallError, OSError) as error:
        news.append(_explain(error))
    if CURRENT.exists():
        try:
            _take_settings(host, card, progress)
        except OSError as error:
            news.append(_explain(error))
        news += [progress.refusal] if progress.refusal else []
        if progress.problems:
            again = f"{_settings.NAME} has been blanked. Type what was refused into it again."
            news.append("\n".join([*progress.problems, again]))
        news += ["The kit is installed. The Pi restarts once."] if reboot else _how_things_stand()
    elif _settings.filled_in(card):
        news.append(f"{_settings.NAME} is kept, passwords and all, until the kit is installed.")
    _leave_note(host, card, news)
    if reboot:
        # Imager's own set-up runs only once, so it must not be cut short.
        _wait_for(lambda: not _CLOUD_INIT.exists() or (_CLOUD_INIT / "result.json").exists(), 300)
        host.run("systemctl", "reboot")


def _take_kit(host: Host, card: Path, progress: Progress) -> bool:
    """True if a reboot is due."""
    kit = _kit.identity(card)
    asked_to_retry = progress.refusal and not (card / NOTE).exists()
    if kit is None or (kit == progress.kit and not asked_to_retry):
        return False
    # Should the power fail from here on, the next boot tries again.
    if progress.kit:
        progress.kit = progress.refusal = ""
        progress.save(host)
    was_installed = CURRENT.exists()
    try:
        _kit.copy_checked(card, _CHECKED_COPY)
        _leave_note(host, card, [_UNFINISHED])
        # The installer undoes an update only if it stops a service that was running before.
        _wait_for(lambda: not _services.down())
        script = _CHECKED_COPY / KIT.name / "install.sh"
        done = _run("sh", script, "--boot-config", "yes", *_as_first_login())
    finally:
        shutil.rmtree(_CHECKED_COPY, ignore_errors=True)
    say(done.stdout + done.stderr)
    if done.returncode:
        cause = textwrap.indent(done.stderr.strip() or "The installer was stopped.", "    ")
        failure = f"The kit could not be installed:\n{cause}\n"
        if not was_installed:
            raise InstallError(
                f"{failure}The Pi tries again at each start. If this note stays, flash a card of "
                "8 GB or more with Raspberry Pi OS Lite (64-bit), and copy the kit onto it."
            )
        if PREVIOUS.exists():
            raise InstallError(f"{failure}Switch the Pi off and on, and it tries again.")
        progress.refusal = f"{failure}Use another kit. To try this one again, delete this note."
    progress.kit = kit
    progress.save(host)
    return not done.returncode and REBOOT in done.stdout


def _as_first_login() -> list[str]:
    with contextlib.suppress(KeyError):
        return ["--user", pwd.getpwuid(_FIRST_LOGIN).pw_name]
    return []


def _take_settings(host: Host, card: Path, progress: Progress) -> None:
    if not (files := _settings.filled_in(card)):
        return
    settings = _settings.read(files)
    for step in (_set_password, _set_country, _set_hotspot):
        try:
            step(host, settings.values)
        except InstallError as error:
            settings.problems.append(str(error))
    if settings.values or settings.problems:
        progress.problems = settings.problems
        progress.save(host)
    # What was set must be on the disk before its only other copy goes.
    host.run("sync")
    _settings.wipe(host, files)


def _set_password(host: Host, values: dict[str, str]) -> None:
    if password := values.get("workshop_password"):
        done = _run(CURRENT / "bin/showdown", "workshop-password", "--stdin", typed=f"{password}\n")
        if done.returncode:
            raise InstallError(f"workshop_password was refused. {done.stderr.strip()}")


def _set_country(host: Host, values: dict[str, str]) -> None:
    if country := values.get("wifi_country"):
        _wait_for(_hotspot.has_adapter)
        try:
            host.run("raspi-config", "nonint", "do_wifi_country", country)
        except InstallError as error:
            raise InstallError(f"wifi_country could not be set. {error}") from None


def _set_hotspot(host: Host, values: dict[str, str]) -> None:
    name, password = values.get("hotspot_name", ""), values.get("hotspot_password", "")
    if not name and not password:
        return
    if not password and not _hotspot.current_name():
        raise InstallError("A new hotspot needs hotspot_password as well as hotspot_name.")
    if not _wait_for(_hotspot.has_adapter):
        raise InstallError("The hotspot was not set up: this Pi has no Wi-Fi. Plug an adapter in.")
    _hotspot.set_up(host, name, password)
    _hotspot.restart_if_up(host)
    if not _hotspot.radio_is_on():
        raise InstallError("The hotspot cannot start until wifi_country is set.")


def _how_things_stand() -> list[str]:
    _wait_for(lambda: not _services.down())
    news = [
        f"{name} has not started, and keeps trying. It says:\n{_services.last_words(name)}"
        for name in _services.down()
    ] or ["The unit is ready."]
    address = f"http://{socket.gethostname()}.local"
    lines = [f"The table: {address}/", f"The workshop: {address}/workshop"]
    if name := _hotspot.current_name():
        lines.append(f'On the hotspot "{name}": http://{_hotspot.ADDRESS}/workshop')
    if not _PASSWORD.exists():
        lines.append(f"The workshop is shut until you type a password into {_settings.NAME}.")
    return [*news, "\n".join(lines)]


def _explain(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{error}\nThe card may be full or worn out. Free some space on it, or use another."
    return str(error)


def _leave_note(host: Host, card: Path, news: list[str]) -> None:
    text = "\n\n".join(["Showdown Unit", *news]) + "\n"
    say(text)
    content, note = text.replace("\n", "\r\n").encode(), card / NOTE
    # The boot partition has no journal, so an ordinary boot does not write to it.
    if not note.exists() or note.read_bytes() != content:
        host.write(note, content)


def _run(*command: str | Path, typed: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, input=typed, capture_output=True, encoding="utf-8", errors="replace", check=False
    )


def _wait_for(condition: Callable[[], bool], seconds: float | None = None) -> bool:
    deadline = time.monotonic() + (seconds or _PATIENCE_S)
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(2)
    return met
