"""`watch --keys`: the keyboard as the buttons of a mock unit."""

import asyncio
import os
import sys
import termios
import tty
from collections.abc import Callable, Coroutine

import click

from unit.client import Client
from unit.protocol import Button, UnitError

_BUTTONS: dict[bytes, Button] = {b"a": "left", b"l": "right", b" ": "timer"}


async def with_keys(client: Client, follow: Callable[[], Coroutine[None, None, None]]) -> None:
    if (backend := (await client.status()).backend) != "mock":
        raise UnitError(f"--keys is for the mock backend, and this unit runs on {backend}.")
    if not sys.stdin.isatty():
        raise UnitError("--keys needs a terminal. From a script, use: showdown-unit press")
    typed: asyncio.Queue[bytes] = asyncio.Queue()

    async def press() -> None:
        while key := await typed.get():
            try:
                if key in _BUTTONS:
                    await client.press(_BUTTONS[key])
            except UnitError as error:
                click.echo(str(error), err=True)

    keyboard, loop = sys.stdin.fileno(), asyncio.get_running_loop()
    was = termios.tcgetattr(keyboard)
    tty.setcbreak(keyboard)
    loop.add_reader(keyboard, lambda: typed.put_nowait(os.read(keyboard, 1).lower()))
    click.echo("A is the left paddle, L the right, and space the timer button.", err=True)
    pressing = asyncio.create_task(press())
    try:
        await follow()
    finally:
        pressing.cancel()
        loop.remove_reader(keyboard)
        termios.tcsetattr(keyboard, termios.TCSAFLUSH, was)
