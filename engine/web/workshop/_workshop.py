"""What the workshop does for any page: findings, settings, the card, backups and lending pins."""

import asyncio
import contextlib
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

from msgspec import Struct, structs

from engine.rules import GameError
from engine.table import Backup, kept_backups, make_backup, restore_backup
from engine.web.invitation import JoinKey, card_hosts, card_svg, read_hotspot, why_unreachable
from unit import Client, Code, UnitError
from unit.config.boot import this_pis_boot_config
from unit.config.edit import (
    default_config_text,
    require_writable,
    reserved_changes,
    save_settings,
    with_settings,
)
from unit.config.header import ARDUINO_PIN_NAMES, HEADER_PIN, Layout, gpio_name
from unit.config.load import (
    UNKNOWN_BODY,
    ConfigError,
    allowed_values,
    check_config_text,
    default_config,
    load_config,
    parse_config,
    read_config,
)
from unit.config.model import (
    BODIES,
    BUTTONS,
    PARTS,
    PULSES,
    Config,
    Finding,
    LauncherConfig,
    Part,
    Pins,
    Setting,
)
from unit.support.files import quoted, unused_name, write_atomically
from unit.tools.doctor import examine
from unit.tools.loan import FoundDaemon, Loan, borrow_pins, config_in_use, find_daemon
from unit.tools.machine import Machine
from unit.tools.maker import Check
from unit.tools.miswired import Mistake
from unit.tools.report import report_text
from unit.tools.wiring import switch_spots, wiring_svg

Changes = Mapping[str, Setting]

_WHOLE_NUMBER = re.compile(r"[+-]?[0-9]{1,12}")
_TITLES = {
    "": "Your unit",
    "launcher": "Launcher",
    "buzzer": "Buzzer",
    "countdown": "Countdown",
    "referee": "Referee",
    "pins": "Pins on a Pi",
    "arduino_pins": "Pins on an Arduino",
    "hardware": "Hardware",
}
_PIN_CHOICES: dict[str, list[tuple[Setting, str]]] = {
    "pins": [(gpio, gpio_name(gpio)) for gpio in sorted(HEADER_PIN)],
    "arduino_pins": [(name, name) for name in ARDUINO_PIN_NAMES.values()],
}
# The page greys these out. It is `reserved_changes` that refuses them.
_SAFE_VALUES = {"launcher.throw_unattended": False, "hardware.pwm": "hardware"}


class FormField(Struct, frozen=True):
    key: str
    kind: Literal["choice", "several", "switch", "text", "number"]
    value: Setting
    about: str = ""
    # Each value, with its label.
    choices: list[tuple[Setting, str]] = []
    locked: bool = False


class FormSection(Struct, frozen=True):
    title: str
    fields: list[FormField]


class SettingsForm(Struct, frozen=True):
    # Empty if the file cannot be loaded. The findings then say why.
    sections: list[FormSection]
    findings: list[Finding]


def read_form(path: Path) -> SettingsForm:
    """The config as a form. It is made from the model, so a new key needs no work here."""
    try:
        text = read_config(path)
        sections, findings = _sections(parse_config(text)), _findings(text)
    except ConfigError as error:
        sections, findings = [], error.findings
    except UnitError as error:
        sections, findings = [], [Finding("", str(error))]
    return SettingsForm(sections, findings)


def check_changes(path: Path, changes: Changes) -> list[Finding]:
    """What `config check` would say after the changes. Any error among them refuses the save."""
    old_text = read_config(path)
    old = parse_config(old_text, str(path))
    text = with_settings(old_text, _as_settings(changes))
    # Only an error that these changes bring refuses them, so that an old one can be mended later.
    # The boot config refuses nothing, since the installer fits it to the pins once they are saved.
    refusals = set(check_config_text(text)) - set(check_config_text(old_text))
    findings = [
        Finding(found.key, found.message, found.error and found in refusals)
        for found in _findings(text)
    ]
    with contextlib.suppress(ConfigError):
        if reserved := list(reserved_changes(old, parse_config(text))):
            findings = [found for found in findings if found.error]
            findings += [Finding(each.key, each.reason) for each in reserved]
    return findings


def save_changes(path: Path, changes: Changes) -> None:
    """They are checked first, and all are saved or none."""
    for found in check_changes(path, changes):
        if found.error:
            raise GameError(f"Nothing was saved. {found.message}")
    save_settings(path, _as_settings(changes))


def _replace_config(path: Path, text: str) -> Path | None:
    """Returns where the old file is kept, if there was one."""
    kept = None
    try:
        if path.exists():
            require_writable(path)
            kept = unused_name(path, "replaced")
            kept.hardlink_to(path.resolve())
        write_atomically(path, text)
    except OSError as error:
        raise GameError(
            f"Cannot write {path}: {error.strerror}. It is as it was. Check that the disk has room."
        ) from None
    return kept


def _findings(text: str) -> list[Finding]:
    return check_config_text(text, this_pis_boot_config())


def _as_settings(changes: Changes) -> dict[str, Setting]:
    """A form's fields are text. What is no number stays text, for the config's own message."""
    keys = {field.key for section in _sections(Config()) for field in section.fields}
    settings = {}
    for key, value in changes.items():
        if key not in keys:
            raise GameError(f"{quoted(key)} is not a setting. Reload the page.")
        if isinstance(value, str):
            value = unicodedata.normalize("NFKC", value).strip()
            value = int(value) if _WHOLE_NUMBER.fullmatch(value) else value
        settings[key] = value
    return settings


def _sections(config: Config) -> list[FormSection]:
    sections: dict[str, list[FormField]] = {name: [] for name in _TITLES}
    travel = default_config(config.body).launcher
    for field in structs.fields(config):
        value = getattr(config, field.name)
        if isinstance(value, Pins):
            sections[field.name] = list(_pin_fields(field.name, value))
        elif isinstance(value, Struct):
            sections[field.name] = [
                _field(f"{field.name}.{each.name}", each.type, getattr(value, each.name), travel)
                for each in structs.fields(value)
            ]
        else:
            sections[""].append(_field(field.name, field.type, value, travel))
    sections[""].sort(key=lambda field: field.key != "body")
    return [FormSection(_TITLES.get(name, name), fields) for name, fields in sections.items()]


def _field(key: str, annotated: Any, value: Any, travel: LauncherConfig) -> FormField:
    kind, meta = get_args(annotated)
    about, locked = meta.description, _SAFE_VALUES.get(key) == value
    if key == "body":
        summary = f"{value}: {BODIES[value].summary}" if value else "not chosen yet"
        value = value or UNKNOWN_BODY
        return FormField(key, "choice", value, about, [(value, summary)], locked=True)
    if kind is bool:
        return FormField(key, "switch", value, about, locked=locked)
    if get_origin(kind) is Literal:
        return FormField(key, "choice", value, about, [(c, c) for c in get_args(kind)], locked)
    if get_origin(kind) is tuple:
        choices = get_args(get_args(kind)[0])
        return FormField(key, "several", list(value), about, [(c, c) for c in choices])
    if key.removeprefix("launcher.") in PULSES:
        about = f"{about} (from {travel.min_us} to {travel.max_us})"
    elif kind is not str:
        about = f"{about} ({allowed_values(annotated)})"
    return FormField(key, "number" if kind is int else "text", value, about)


def _pin_fields(section: str, pins: Pins) -> Iterator[FormField]:
    for part in PARTS:
        pin = getattr(pins, part)
        value = "none" if pin is None else pin if section == "pins" else ARDUINO_PIN_NAMES[pin]
        unfitted: list[tuple[Setting, str]] = [] if part in BUTTONS else [("none", "not fitted")]
        yield FormField(
            f"{section}.{part}", "choice", value, choices=_PIN_CHOICES[section] + unfitted
        )


_T = TypeVar("_T")


class Overview(Struct, frozen=True):
    simulated: bool = False
    # The launcher keeps still until the maker says what it is built in.
    needs_body: bool = False
    # By the config, or by a gesture at the unit.
    muted: bool = False
    # Whether a simulated unit has been given each.
    mistakes: dict[Mistake, bool] = {}


class CardOffer(Struct, frozen=True):
    key: str
    port: int
    warning: str | None
    can_be_drawn: bool


class Workshop:
    """Answers a page's requests. Slow work runs in a thread, so that it never holds up a servo."""

    def __init__(self, client: Client, state_dir: Path, table_port: int) -> None:
        self.client = client
        self._state_dir = state_dir
        self._table_port = table_port
        self._key = JoinKey(state_dir)
        self._turn = asyncio.Lock()
        self._mistakes: list[Mistake] = []
        # A miswired unit keeps its wires when the config changes, so that a setting can cure it.
        self._built_to: Config | None = None

    async def overview(self) -> Overview:
        daemon = await self._daemon()
        if daemon is None:
            return Overview()
        return Overview(
            simulated=daemon.status.backend == "mock",
            needs_body=any(notice.code is Code.NO_BODY for notice in daemon.status.notices),
            muted=daemon.status.quiet,
            mistakes={mistake: mistake in self._mistakes for mistake in Mistake},
        )

    async def miswire(self, mistakes: list[Mistake]) -> None:
        layout = await self._layout()
        if layout.backend != "mock":
            raise GameError("This unit is real. Only a simulated one can be miswired from here.")
        self._mistakes = mistakes
        self._built_to = (self._built_to or layout.config) if mistakes else None

    async def borrow(self) -> AbstractAsyncContextManager[Loan]:
        mistakes = self._mistakes if (await self.overview()).simulated else ()
        socket_path = self.client.socket_path
        return borrow_pins(None, None, socket_path, mistakes, self._built_to, remote=True)

    async def unmute(self) -> None:
        await self.client.set(quiet=False)

    async def doctor(self) -> list[Check]:
        path = self.client.socket_path
        return await self._aside(lambda: asyncio.run(examine(Machine(), socket_path=path)).checks)

    async def report(self) -> bytes:
        path = self.client.socket_path
        text = await self._aside(lambda: asyncio.run(report_text(Machine(), None, path, None)))
        return text.encode()

    async def wiring(self) -> dict[Part, tuple[str, tuple[float, float]]]:
        """Each switch's pin, and its spot in fractions of the drawing's width and height."""
        layout = await self._layout()
        return {part: (layout.place(part), at) for part, at in switch_spots(layout).items()}

    async def wiring_drawing(self) -> bytes:
        return wiring_svg(await self._layout()).encode()

    async def form(self) -> SettingsForm:
        path = await self._editable_config()
        return await self._aside(lambda: read_form(path))

    async def check(self, changes: dict[str, Setting]) -> list[Finding]:
        path = await self._editable_config()
        return await self._aside(lambda: check_changes(path, changes))

    async def save(self, changes: dict[str, Setting]) -> str:
        path = await self._editable_config()
        await self._aside(lambda: save_changes(path, changes))
        return f"Saved. {await self._take_up_config()}"

    async def reset(self) -> str:
        path = await self._editable_config()
        kept = await self._aside(lambda: _replace_config(path, default_config_text()))
        old = f" The old file is kept as {kept}." if kept else ""
        return f"The settings are new.{old} {await self._take_up_config()}"

    async def invite(self, new_key: bool = False) -> CardOffer:
        if new_key:
            await self._aside(self._key.renew)
        key, port = await self._aside(self._key.read), self._table_port
        try:
            await self._aside(lambda: read_hotspot(self._state_dir))
        except (GameError, UnitError) as error:
            return CardOffer(key, port, str(error), can_be_drawn=False)
        warning = why_unreachable(port)
        return CardOffer(key, port, str(warning) if warning else None, can_be_drawn=True)

    async def card(self) -> bytes:
        def draw() -> str:
            key, hotspot = self._key.read(), read_hotspot(self._state_dir)
            return card_svg(card_hosts(hotspot), self._table_port, key, hotspot)

        return (await self._aside(draw)).encode()

    async def backup(self) -> Backup:
        config_path = await self._config_path()
        return await self._aside(lambda: make_backup(self._state_dir, config_path))

    async def kept(self) -> list[tuple[int, int | None]]:
        """What restores have replaced, newest first: each number, with its count of matches."""
        found = await self._aside(lambda: kept_backups(self._state_dir))
        return [(each.number, each.matches) for each in found]

    async def kept_backup(self, number: int) -> bytes:
        for each in await self._aside(lambda: kept_backups(self._state_dir)):
            if each.number == number:
                return await self._aside(each.path.read_bytes)
        raise GameError(f"There is no kept backup {number}. Open this screen again.")

    async def restore(self, data: bytes, config: bool) -> list[str]:
        config_path = await self._config_path() if config else None
        said = await self._aside(lambda: restore_backup(data, self._state_dir, config_path))
        await self._take_up_config()
        return said

    async def _daemon(self) -> FoundDaemon | None:
        """A daemon that is down or frozen must not keep a phone from its settings."""
        with contextlib.suppress(UnitError):
            return await find_daemon(self.client.socket_path)
        return None

    async def _config_path(self) -> Path | None:
        return config_in_use(None, await self._daemon())

    async def _editable_config(self) -> Path:
        if (path := await self._config_path()) is None:
            raise GameError(
                "The unit runs without a config file. Make one with showdown-unit config init "
                "FILE, and start the unit with --config FILE."
            )
        return path

    async def _layout(self) -> Layout:
        daemon = await self._daemon()
        config = load_config(config_in_use(None, daemon))
        return Layout(config, daemon.status.backend if daemon else config.backend)

    async def _take_up_config(self) -> str:
        """Returns what to tell the maker."""
        try:
            await self.client.reload()
        except UnitError:
            return "The unit is not running. It takes this up when it starts."
        return "The unit takes this up as soon as no duel is being fought."

    async def _aside(self, work: Callable[[], _T]) -> _T:
        async with self._turn:
            return await asyncio.to_thread(work)
