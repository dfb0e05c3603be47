"""What the daemon says to systemd, if systemd started it."""

import asyncio
import contextlib
import logging
import os
import socket
from pathlib import Path

_log = logging.getLogger(__name__)


def supervised() -> bool:
    return bool(os.environ.get("NOTIFY_SOCKET"))


def notify(message: str) -> None:
    if not supervised():
        return
    address = os.environ["NOTIFY_SOCKET"]
    if address.startswith("@"):
        address = "\0" + address[1:]
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
        sender.setblocking(False)
        sender.sendto(message.encode(), address)


def feed_watchdog() -> None:
    """From the event loop, so that a loop which hangs stops feeding it."""
    if (limit_us := os.environ.get("WATCHDOG_USEC", "")).isdecimal() and int(limit_us):
        notify("WATCHDOG=1")
        asyncio.get_running_loop().call_later(int(limit_us) / 3e6, feed_watchdog)


def ask_for_power_off() -> bool:
    """The daemon has no right to power off. A path unit that has it watches for this file."""
    request = os.environ.get("SHOWDOWN_POWEROFF_FILE")
    if not request:
        _log.warning("The shutdown gesture works only under the installed service.")
        return False
    try:
        Path(request).touch()
    except OSError as error:
        _log.error("Cannot ask for shutdown at %s: %s", request, error.strerror)
        return False
    _log.info("Shutting down, as the gesture asked.")
    return True
