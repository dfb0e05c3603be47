"""A table, from its store to its port."""

import asyncio
import socket
from collections.abc import Collection
from pathlib import Path

from engine.web._app import make_app
from engine.web._room import Room
from engine.web._server import Server


async def serve_room(
    room: Room, state_dir: Path, listener: socket.socket, also_hosts: Collection[str] = ()
) -> None:
    """Until SIGINT or SIGTERM. If the match's own tasks fail, so does the server."""
    app = make_app(room, state_dir, listening_on=listener.getsockname()[0], also_hosts=also_hosts)
    async with asyncio.TaskGroup() as tasks:
        match = tasks.create_task(room.run())
        await Server(app).serve([listener])
        match.cancel()
