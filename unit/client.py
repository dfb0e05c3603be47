"""A typed client for the daemon's socket."""

import asyncio
import contextlib
import os
from collections.abc import AsyncGenerator, AsyncIterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct

from unit.protocol import (
    BusyError,
    Button,
    DuelRequest,
    FaultError,
    Report,
    Status,
    UnitError,
    UnitEvent,
    UnreachableError,
)
from unit.support import paths

_ANSWER_S = 10.0
_MAX_LINE_BYTES = 4 * 1024 * 1024
_ERRORS = {error.code: error for error in (BusyError, FaultError)}
_T = TypeVar("_T")


class _SilentError(UnreachableError):
    """The daemon is there, and so still holds its pins."""


class _Error(Struct):
    code: int
    message: str


class _Message(Struct):
    result: Raw = Raw(b"null")
    params: Raw = Raw(b"null")
    error: _Error | None = None


class Client:
    """Each call makes its own connection, so a client outlives a restart of the daemon."""

    def __init__(self, socket_path: str | os.PathLike[str] | None = None) -> None:
        self.socket_path = paths.default_socket() if socket_path is None else Path(socket_path)

    async def status(self) -> Status:
        return await self._call("status", {}, Status)

    async def duel(self, request: DuelRequest) -> Report:
        """Wait for this duel's report. Cancelling the wait disarms a duel that has not begun."""
        async with self._ask("duel", request) as reader:
            while True:
                with contextlib.suppress(_SilentError):
                    return self._decode((await self._read(reader, _ANSWER_S)).result, Report)
                # The timer button may be a long time coming, but a live daemon still answers.
                await self.status()

    async def cancel(self, duel_id: str) -> None:
        """Make the duel void, unless it has its verdict."""
        await self._call("cancel", {"id": duel_id}, bool)

    async def press(self, button: Button) -> None:
        """Press and release a button of the mock backend."""
        await self._call("press", {"button": button}, bool)

    async def report(self, duel_id: str) -> Report | None:
        report: Report | None = await self._call("report", {"id": duel_id}, Report | None)
        return report

    async def recent(self, limit: int = 20) -> list[Report]:
        """The latest reports, newest first."""
        return await self._call("recent", {"limit": limit}, list[Report])

    async def trace(self, duel_id: str) -> str | None:
        """The duel's trace as CSV, while the unit still has it."""
        trace: str | None = await self._call("trace", {"id": duel_id}, str | None)
        return trace

    async def safe(self) -> None:
        """Void any duel, and turn every output off."""
        await self._call("safe", {}, bool)

    async def watch(self) -> AsyncGenerator[UnitEvent, None]:
        """The status, and then all that happens. Ends only in `UnreachableError`."""
        async with self._ask("watch", {}) as reader:
            await self._read(reader, _ANSWER_S)
            while True:
                yield self._decode((await self._read(reader, None)).params, UnitEvent)

    @contextlib.asynccontextmanager
    async def _lend(self) -> AsyncIterator[None]:
        """Have the daemon free its pins for the block, and then read its config anew."""
        try:
            async with self._ask("lend", {}) as reader:
                await self._read(reader, _ANSWER_S)
                yield
        finally:
            # One round trip, so that the daemon has seen the loan end before the next call.
            with contextlib.suppress(UnitError):
                await self.status()

    async def _call(self, method: str, params: object, result: type[_T] | Any) -> _T:
        async with self._ask(method, params) as reader:
            return self._decode((await self._read(reader, _ANSWER_S)).result, result)

    @contextlib.asynccontextmanager
    async def _ask(self, method: str, params: object) -> AsyncIterator[asyncio.StreamReader]:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        try:
            line = msgspec.json.encode(request) + b"\n"
        except UnicodeError:
            raise UnitError("The request holds text that is not valid Unicode.") from None
        try:
            reader, writer = await asyncio.open_unix_connection(
                self.socket_path, limit=_MAX_LINE_BYTES
            )
        except OSError as error:
            raise UnreachableError(self._why_unreachable(error)) from None
        try:
            writer.write(line)
            yield reader
        finally:
            writer.close()

    async def _read(self, reader: asyncio.StreamReader, seconds: float | None) -> _Message:
        try:
            async with asyncio.timeout(seconds):
                line = await reader.readline()
        except TimeoutError:
            raise _SilentError(
                f"The unit at {self.socket_path} does not answer: it may be frozen. Restart it."
            ) from None
        except (OSError, ValueError):
            line = b""
        if not line.endswith(b"\n"):
            raise UnreachableError(
                f"The unit at {self.socket_path} has stopped. Ask again once it is back."
            )
        message: _Message = self._decode(line, _Message)
        if message.error:
            raise _ERRORS.get(message.error.code, UnitError)(message.error.message)
        return message

    def _decode(self, data: bytes | Raw, kind: type[_T] | Any) -> _T:
        try:
            value: _T = msgspec.json.decode(data, type=kind)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise UnreachableError(
                f"What answers at {self.socket_path} is not a showdown unit of this release "
                f"({error}). Check the socket's path, or restart the unit after an upgrade."
            ) from None
        return value

    def _why_unreachable(self, error: OSError) -> str:
        if isinstance(error, PermissionError):
            cure = "Join its group, then log in again: sudo usermod -aG showdown $USER"
        elif self.socket_path == paths.SERVICE_SOCKET:
            cure = "Start it: sudo systemctl start showdown-unit"
        else:
            cure = "Start one with showdown-unit run, or name its socket with --socket."
        return f"No unit answers at {self.socket_path} ({error.strerror or error}). {cure}"


async def find_unit(socket_path: str | os.PathLike[str] | None = None) -> Client | None:
    """The running unit. None only if none was named, none is installed and none left a socket."""
    client = Client(socket_path)
    expected = socket_path is not None or paths.service_installed()
    if not expected and not os.path.lexists(client.socket_path):
        return None
    await client.status()
    return client
