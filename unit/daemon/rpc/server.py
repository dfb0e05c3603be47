"""The daemon's Unix socket: held by one daemon, and open to its group alone."""

import asyncio
import contextlib
import fcntl
import socket
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

from unit.daemon.rpc import messages
from unit.daemon.rpc._connection import Connection
from unit.daemon.rpc.mock_buttons import MockButtons
from unit.daemon.supervisor import Supervisor
from unit.protocol import UnitError

MAX_CONNECTIONS = 128
_MAX_PATH_BYTES = 103
_REFUSAL_LINGER_S = 0.2


@contextlib.contextmanager
def claim_socket(path: Path) -> Iterator[socket.socket]:
    """Bind the socket. Done before any pin is touched, so a second daemon moves nothing."""
    if len(bytes(path)) > _MAX_PATH_BYTES:
        raise UnitError(
            f"{path}: a socket's path may be at most {_MAX_PATH_BYTES} bytes. Name a shorter one."
        )
    with contextlib.ExitStack() as held:
        try:
            if path.exists() and not path.is_socket():
                raise UnitError(f"{path} exists and is not a socket. Name another with --socket.")
            path.parent.mkdir(parents=True, exist_ok=True)
            lock = held.enter_context(path.with_name(f"{path.name}.lock").open("a"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.unlink(missing_ok=True)
            listener = held.enter_context(socket.socket(socket.AF_UNIX))
            listener.bind(str(path))
            held.callback(path.unlink, missing_ok=True)
            path.chmod(0o660)
        except BlockingIOError:
            raise UnitError(
                f"Another daemon is already running on {path}. Use that one, or stop it first."
            ) from None
        except OSError as error:
            raise UnitError(
                f"{path}: cannot listen there ({error.strerror}). Name another with --socket."
            ) from None
        yield listener


class Connections:
    """Everyone who is connected to one supervisor."""

    def __init__(self, supervisor: Supervisor) -> None:
        self.buttons = MockButtons(supervisor)
        self._supervisor = supervisor
        self._tasks: set[asyncio.Task[None]] = set()

    def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._tasks) >= MAX_CONNECTIONS:
            full = f"The unit has {MAX_CONNECTIONS} connections, its limit. Close some."
            writer.write(messages.error_line(None, messages.RpcError(messages.OVER_LIMIT, full)))
            # Closed at once, the client's own write would fail before it read why.
            asyncio.get_running_loop().call_later(_REFUSAL_LINGER_S, writer.close)
            return
        connection = Connection(self._supervisor, self.buttons, reader, writer)
        task = asyncio.create_task(connection.serve())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def accept_pair(self) -> socket.socket:
        """A client's end of a new connection, with no file to find it by."""
        ours, theirs = socket.socketpair()
        self.accept(
            *await asyncio.open_unix_connection(sock=ours, limit=messages.MAX_REQUEST_BYTES)
        )
        return theirs

    async def close(self) -> None:
        # A duel that the stop made void needs a few turns of the loop to send its report.
        for _ in range(3):
            await asyncio.sleep(0)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


@contextlib.asynccontextmanager
async def serve(supervisor: Supervisor, listener: socket.socket) -> AsyncIterator[None]:
    connections = Connections(supervisor)
    server = await asyncio.start_unix_server(
        connections.accept,
        sock=listener,
        limit=messages.MAX_REQUEST_BYTES,
        backlog=4 * MAX_CONNECTIONS,
    )
    try:
        yield
    finally:
        server.close()
        await connections.close()
