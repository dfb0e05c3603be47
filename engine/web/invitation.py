"""How a phone joins: the key, its QR code, the card for the unit, and `showdown invite`.

The key is short enough to type where there is no camera. segno is imported only where it is
used: it would add a tenth to the start of `serve`.
"""

import os
import secrets
import sys
import textwrap
from collections.abc import Iterator
from html import escape
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import click
import msgspec
from msgspec import Meta, Struct

from engine.messages import Message, say
from engine.paths import TABLE_PORT, state_dir_option
from engine.present.language import ENGLISH, Language, terminal_language
from engine.rules import GameError
from engine.web.addresses import (
    is_host_name,
    is_loopback,
    join_link,
    lan_addresses,
    listens_on_loopback_only,
    local_name,
    page_address,
)
from unit.support.commands import echo_json, json_option
from unit.support.files import read_text, write_atomically

_WRONG_KEY = say("That is not this table's key. If it came from a card or a link, that one is old.")
_KEY_WAS_LOST = say(
    "This table lost its key and has made a new one, so older cards and links no longer work. "
    "The workshop has the new card."
)

# Crockford's base 32, so that a key read off the card survives O for 0 and l for 1.
_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_AS_TYPED = str.maketrans("oil", "011", "- ")


class _StoredKey(Struct, omit_defaults=True):
    version: Literal[1]
    key: Annotated[str, Meta(pattern=r"^[0-9a-z]{4}(-[0-9a-z]{4}){3}\Z")]
    # It was made unasked, in place of one that a power cut or a failing card had wiped.
    replaces_lost: bool = False


def new_key() -> str:
    return "-".join("".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(4))


class JoinKey:
    """The stored key. Its file is read again only once it has changed, as by `invite --new-key`."""

    def __init__(self, state_dir: Path) -> None:
        self._path = state_dir / "join-key.json"
        self._known: tuple[object, _StoredKey] | None = None

    @property
    def refusal(self) -> Message:
        """What to tell a phone whose key was not accepted."""
        return _KEY_WAS_LOST if self._known and self._known[1].replaces_lost else _WRONG_KEY

    def read(self) -> str:
        """The key. It is made on first use, and made anew if the file has been wiped."""
        try:
            return self._stored().key
        except OSError as error:
            raise self._unusable(error) from None
        except ValueError:
            raise GameError(
                say(
                    "{file} holds no join key that this version can read.\n"
                    "Tap New key under Invite card in the workshop, or run: "
                    "showdown invite --new-key",
                    file=str(self._path),
                )
            ) from None

    def renew(self, key: str | None = None) -> None:
        try:
            self._write(_StoredKey(1, key or new_key()), replace=True)
        except OSError as error:
            raise self._unusable(error) from None

    def accepts(self, offered: str) -> bool:
        return secrets.compare_digest(_plain(offered), _plain(self.read()))

    def _stored(self) -> _StoredKey:
        try:
            found = self._path.stat()
        except FileNotFoundError:
            self._write(_StoredKey(1, new_key()), replace=False)
            found = self._path.stat()
        version = (found.st_ino, found.st_size, found.st_ctime_ns)
        if self._known is None or self._known[0] != version:
            content = self._path.read_bytes().decode("utf-8-sig")
            if not content.strip("\0 \r\n"):
                self._write(_StoredKey(1, new_key(), replaces_lost=True), replace=True)
                return self._stored()
            self._known = (version, msgspec.json.decode(content, type=_StoredKey))
        return self._known[1]

    def _write(self, stored: _StoredKey, *, replace: bool) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(
            self._path, msgspec.json.encode(stored) + b"\n", mode=0o640, replace=replace
        )

    def _unusable(self, error: OSError) -> GameError:
        cure = say("Check that the disk has room and can be written, or name another --state-dir.")
        if isinstance(error, PermissionError):
            cure = say(
                "On an installed unit, join the group 'showdown' and log in again, or use sudo. "
                "Elsewhere, name a folder of your own with --state-dir."
            )
        return GameError(
            say(
                "Cannot use the join key in {file}: {cause}.\n{cure}",
                file=str(self._path),
                cause=error.strerror or "",
                cure=cure,
            )
        )


def _plain(key: str) -> bytes:
    return key.lower().translate(_AS_TYPED).encode()


_PRINTABLE = r"^[^\x00-\x1f\x7f-\x9f]*\Z"
_MAX_HOTSPOT_BYTES = 1024
_QUIET_ZONE = 4
# In millimetres. Two panels a row make a card as wide as A6.
_WIDTH, _HEAD, _ROW, _FOOT, _CODE = 105, 22, 62, 16, 44
_COLUMN, _NOTE_LINE = 50, 4
_STAY_CONNECTED = say(
    "If the phone says that this Wi-Fi has no internet, choose to stay connected. "
    "If the page still does not open, turn mobile data off."
)


class Hotspot(Struct, frozen=True):
    """`hotspot.json`, as the installer writes it."""

    version: Literal[1]
    ssid: Annotated[str, Meta(min_length=1, max_length=32, pattern=_PRINTABLE)]
    password: Annotated[str, Meta(min_length=8, max_length=64, pattern=_PRINTABLE)]
    address: str

    def __post_init__(self) -> None:
        IPv4Address(self.address)


class _CardPanel(NamedTuple):
    title: Message
    code: str
    lines: tuple[str, ...]
    # Printed across the card, under the panels.
    note: Message | None = None


def read_hotspot(state_dir: Path) -> Hotspot | None:
    path = state_dir / "hotspot.json"
    if not os.path.lexists(path):
        return None
    try:
        return msgspec.json.decode(read_text(path, _MAX_HOTSPOT_BYTES), type=Hotspot)
    except msgspec.DecodeError as error:
        raise GameError(
            f"Cannot read {path}: {error}.\n"
            "Set up the hotspot again in showdown.txt or with the installer, or remove the file."
        ) from None


def card_hosts(hotspot: Hotspot | None) -> list[str]:
    """The name outlasts a new address from the router, but some Android phones cannot find it."""
    addresses = [each for each in lan_addresses() if not hotspot or each != hotspot.address]
    return [local_name(), *addresses]


def why_unreachable(port: int) -> Message | None:
    """A warning to give with the card, if its codes would lead nowhere."""
    if not listens_on_loopback_only(port):
        return None
    return say(
        "Phones cannot open these links yet: the table listens on this machine alone. "
        "Start it again with: showdown serve --host 0.0.0.0"
    )


def _panels_for(hosts: list[str], port: int, key: str, hotspot: Hotspot | None) -> list[_CardPanel]:
    def opening(title: Message, host: str) -> _CardPanel:
        address = page_address(host, port)
        return _CardPanel(title, join_link(address, key), (address,))

    titles = (say("Scan to play"), say("No luck? Try this one"))
    panels = [opening(title, host) for title, host in zip(titles, hosts, strict=False)]
    if hotspot:
        from segno.helpers import make_wifi_data

        wifi = make_wifi_data(hotspot.ssid, hotspot.password, security="WPA")
        panels += [
            _CardPanel(
                say("No Wi-Fi? 1. Join ours"),
                wifi,
                (hotspot.ssid, hotspot.password),
                _STAY_CONNECTED,
            ),
            opening(say("2. Then scan to play"), hotspot.address),
        ]
    return panels


def qr_drawing(text: str) -> tuple[int, str]:
    """A code's width in modules, with its quiet zone, and its dark modules as an SVG path."""
    import segno

    # A scanner guesses the character set unless the code declares it.
    declared = not text.isascii()
    code = segno.make_qr(text, error="m", encoding="utf-8" if declared else None, eci=declared)
    rows = list(code.matrix_iter(border=_QUIET_ZONE))
    squares = (
        f"M{x} {y}h1v1h-1z" for y, row in enumerate(rows) for x, dark in enumerate(row) if dark
    )
    return len(rows), "".join(squares)


def card_svg(
    hosts: list[str], port: int, key: str, hotspot: Hotspot | None, word: Language = ENGLISH
) -> str:
    panels = _panels_for(hosts, port, key, hotspot)
    # Filled from the end, so that the hotspot's two steps share a row.
    rows = [panels[max(0, end - 2) : end] for end in range(len(panels), 0, -2)][::-1]
    notes = [line for each in panels if each.note for line in textwrap.wrap(word(each.note), 64)]
    notes_top = _HEAD + _ROW * len(rows)
    height = notes_top + _NOTE_LINE * len(notes) + _FOOT
    by_hand = word(say("No camera? Type the address, then this key:"))
    middle = _WIDTH / 2
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}mm" height="{height}mm" '
        f'viewBox="0 0 {_WIDTH} {height}" font-family="sans-serif" text-anchor="middle">',
        f'<rect x=".5" y=".5" width="{_WIDTH - 1}" height="{height - 1}" rx="5" fill="#fff" '
        'stroke="#1b1440"/>',
        '<path transform="translate(14 4.5) scale(.5)" d="M14 1 4 14h6l-2 9L20 9h-7z" '
        'fill="#ffc933" stroke="#1b1440" stroke-width="1.5" stroke-linejoin="round"/>',
        _text(middle + 5, 14, 9, "SHOWDOWN", bold=True),
    ]
    for number, row in enumerate(rows):
        for place, panel in enumerate(row):
            centre = middle + (place - (len(row) - 1) / 2) * _COLUMN
            parts += _panel(word, panel, centre, _HEAD + _ROW * number)
    parts += [
        *(_text(middle, notes_top + 2 + _NOTE_LINE * n, 2.6, line) for n, line in enumerate(notes)),
        _text(middle, height - 11, min(3, 160 / len(by_hand)), by_hand),
        _text(middle, height - 5, 5, key, bold=True),
        "</svg>\n",
    ]
    return "\n".join(parts)


def _panel(word: Language, panel: _CardPanel, centre: float, top: float) -> list[str]:
    modules, path = qr_drawing(panel.code)
    title = word(panel.title)
    place = f"translate({centre - _CODE / 2} {top + 4}) scale({_CODE / modules:.4f})"
    return [
        _text(centre, top + 3, min(3.6, 80 / len(title)), title, bold=True),
        f'<path transform="{place}" d="{path}" shape-rendering="crispEdges"/>',
        *(
            _text(centre, top + _CODE + 7 + 4 * number, min(3, 76 / len(line)), line)
            for number, line in enumerate(panel.lines)
        ),
    ]


def _text(x: float, y: float, size: float, words: str, *, bold: bool = False) -> str:
    weight = ' font-weight="bold"' if bold else ""
    return f'<text x="{x}" y="{y}" font-size="{size:.2f}"{weight}>{escape(words)}</text>'


def print_code(link: str) -> None:
    import segno

    # Half blocks make a code that fits 24 lines, where the terminal can show them.
    compact = "utf" in (sys.stdout.encoding or "").lower()
    segno.make_qr(link, error="l").terminal(compact=compact, border=2)


@click.command()
@click.option("--host", help="The name or address for the code. Default: this machine's own.")
@click.option("--port", type=click.IntRange(1, 65535), default=TABLE_PORT, show_default=True)
@click.option(
    "--card",
    type=click.Path(path_type=Path, dir_okay=False),
    default="showdown-card.svg",
    show_default=True,
    help="Where to write the card to print, as SVG.",
)
@click.option("--no-card", is_flag=True, help="Write no card.")
@click.option(
    "--new-key", "renew", is_flag=True, help="Shut out every phone and card with the old key."
)
@click.option("--lang", metavar="CODE", help="The card's language, such as ms. Default: from LANG.")
@state_dir_option
@json_option
def invite(
    host: str | None,
    port: int,
    card: Path,
    no_card: bool,
    renew: bool,
    lang: str | None,
    state_dir: Path,
    as_json: bool,
) -> None:
    """Print the table's address and QR code, and write a card to stick on the unit."""
    if not no_card and card.suffix.lower() != ".svg":
        raise GameError(f"The card is an SVG drawing. Name it {card.with_suffix('.svg')}.")
    if host and not is_host_name(host):
        raise GameError(f"--host takes a bare name or address, such as {local_name()}.")
    word = terminal_language(lang)
    join_key, hotspot = JoinKey(state_dir), read_hotspot(state_dir)
    hosts = [host] if host else card_hosts(hotspot)
    key = new_key() if renew else join_key.read()
    drawing = card_svg(hosts, port, key, hotspot, word)
    # The key changes only if its card can be written, and the card only once its key is stored.
    if not (no_card or os.access(card.resolve().parent, os.W_OK)):
        raise GameError(f"Cannot write {card}: its folder is missing or shut. Give --card FILE.")
    if renew:
        join_key.renew(key)
    if not no_card:
        try:
            write_atomically(card, drawing)
        except OSError as error:
            raise GameError(
                f"Cannot write {card}: {error.strerror}. Give --card FILE, with no --new-key."
            ) from None

    address = page_address(hosts[1] if len(hosts) > 1 else hosts[0], port)
    link = join_link(address, key)
    if as_json:
        written = None if no_card else str(card)
        found = {"address": address, "key": key, "link": link, "card": written, "hotspot": hotspot}
        echo_json(found)
    else:
        print_code(link)
        for line in _ways_in(hosts, port, key, hotspot):
            click.echo(word(line))
        if not no_card:
            wrote = say("Wrote {file}. Open it in a browser and print it at 100%.", file=str(card))
            click.echo(word(wrote))
    if not is_loopback(hosts[0]) and (warning := why_unreachable(port)):
        click.echo(word(warning), err=True)


def _ways_in(hosts: list[str], port: int, key: str, hotspot: Hotspot | None) -> Iterator[Message]:
    for host in hosts:
        yield say("Open  {link}", link=join_link(page_address(host, port), key))
    if hotspot:
        yield say(
            "With no Wi-Fi, join {network} (password {password}), then\nopen  {link}",
            network=hotspot.ssid,
            password=hotspot.password,
            link=join_link(page_address(hotspot.address, port), key),
        )
        yield _STAY_CONNECTED
