"""`showdown serve` and `showdown invite`."""

import asyncio
import contextlib
import fcntl
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import click
import msgspec
import segno

from engine.options import json_option, socket_option, state_dir_option
from engine.paths import default_state_dir
from engine.web._addresses import is_host_name, is_loopback, lan_addresses, local_name, page_address
from engine.web._card import card_svg, join_link, panels_for, read_hotspot
from engine.web._errors import PageError
from engine.web._key import JoinKey

_DEFAULT_PORT = 8080
_EVERY_ADDRESS = ("0.0.0.0", "::")


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets phones in.")
@click.option("--port", type=click.IntRange(0, 65535), default=_DEFAULT_PORT, show_default=True)
@click.option(
    "--allow-host",
    "also_hosts",
    metavar="NAME",
    multiple=True,
    help="Answer to this name too, besides this machine's own. May be repeated.",
)
@socket_option
@state_dir_option
def serve(
    host: str,
    port: int,
    also_hosts: tuple[str, ...],
    socket_path: Path | None,
    state_dir: Path | None,
) -> None:
    """Serve the table page: a scorekeeper for real cards, or phones as hands."""
    # Here, so that `showdown --help` and `invite` do not wait for a web server to load.
    from engine.table import Store
    from engine.web._room import Room
    from engine.web._serve import serve_room
    from engine.web._server import listen

    state_dir = state_dir or default_state_dir()
    key = JoinKey(state_dir).read()
    with _sole_server(state_dir), listen(host, port) as listener, Store(state_dir) as store:
        room = Room(store, socket_path)
        _announce(listener.getsockname()[0], listener.getsockname()[1], key)
        asyncio.run(serve_room(room, state_dir, listener, (*also_hosts, host)))


@click.command()
@click.option("--host", help="The name or address for the code. Default: this machine's own.")
@click.option("--port", type=click.IntRange(1, 65535), default=_DEFAULT_PORT, show_default=True)
@click.option(
    "--card",
    type=click.Path(path_type=Path, dir_okay=False),
    default="showdown-card.svg",
    show_default=True,
    help="Where to write the card to print, as SVG.",
)
@click.option("--no-card", is_flag=True, help="Write no card.")
@click.option("--new-key", is_flag=True, help="Shut out every phone and card with the old key.")
@state_dir_option
@json_option
def invite(
    host: str | None,
    port: int,
    card: Path,
    no_card: bool,
    new_key: bool,
    state_dir: Path | None,
    as_json: bool,
) -> None:
    """Print the table's address and QR code, and write a card to stick on the unit."""
    if not no_card and card.suffix.lower() != ".svg":
        raise PageError(f"The card is an SVG drawing. Name it {card.with_suffix('.svg')}.")
    if host and not is_host_name(host):
        raise PageError(f"--host takes a bare name or address, such as {local_name()}.")
    state_dir = state_dir or default_state_dir()
    join_key, hotspot = JoinKey(state_dir), read_hotspot(state_dir)
    if new_key:
        join_key.renew()
    key = join_key.read()
    # The name outlasts a new address from the router, but some Android phones cannot look it up.
    addresses = [each for each in lan_addresses() if not hotspot or each != hotspot.address]
    hosts = [host] if host else [local_name(), *addresses]
    if not no_card:
        try:
            card.write_text(card_svg(panels_for(hosts, port, key, hotspot), key), "utf-8")
        except OSError as error:
            raise PageError(f"Cannot write {card}: {error.strerror}. Give --card FILE.") from None

    address = page_address(host or next(iter(addresses), local_name()), port)
    link = join_link(address, key)
    if as_json:
        written = None if no_card else str(card)
        found = {"address": address, "key": key, "link": link, "card": written, "hotspot": hotspot}
        click.echo(msgspec.json.encode(found))
        return
    _print_code(link)
    for each in hosts:
        click.echo(f"Open  {join_link(page_address(each, port), key)}")
    if hotspot:
        click.echo(f"With no Wi-Fi, join {hotspot.ssid} (password {hotspot.password}), then")
        click.echo(f"open  {join_link(page_address(hotspot.address, port), key)}")
    if not no_card:
        click.echo(f"Wrote {card}. Open it in a browser and print it at 100%.")


def _announce(host: str, port: int, key: str) -> None:
    shown = next(iter(lan_addresses()), "127.0.0.1") if host in _EVERY_ADDRESS else host
    address = page_address(shown, port)
    if not sys.stdout.isatty():
        # Logs end up in bug reports.
        click.echo(f"The table is at {address}\nFor its key, run: showdown invite")
    elif is_loopback(shown):
        click.echo(f"The table is at {join_link(address, key)}")
        click.echo("Only this machine can reach it. To let phones in, add: --host 0.0.0.0")
    else:
        _print_code(join_link(address, key))
        click.echo(f"The table is at {join_link(address, key)}")


def _print_code(link: str) -> None:
    # Half blocks make a code that fits 24 lines, where the terminal can show them.
    compact = "utf" in (sys.stdout.encoding or "").lower()
    segno.make_qr(link, error="l").terminal(compact=compact, border=2)


@contextlib.contextmanager
def _sole_server(state_dir: Path) -> Iterator[None]:
    """Two servers on one match would both move its bots and both arm the unit."""
    folder = os.open(state_dir, os.O_RDONLY)
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise PageError(
                f"The table for {state_dir} is running already. For its address, run: "
                "showdown invite\nFor a second table, give another --state-dir and --port."
            ) from None
        yield
    finally:
        os.close(folder)
