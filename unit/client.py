"""A typed client for the daemon's socket."""

import asyncio
import contextlib
import itertools
import os
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct

from unit.protocol import (
    BusyError,
    Button,
    DuelRequest,
    FaultError,
    Game,
    Holder,
    Light,
    Report,
    Side,
    Status,
    Stroke,
    UnitError,
    UnitEvent,
    UnreachableError,
)
from unit.support import paths

_ANSWER_S = 10.0
_MAX_LINE_BYTES = 4 * 1024 * 1024
_ERRORS = {error.code: error for error in (BusyError, FaultError)}
_STROKES_KEPT = 4096
_T = TypeVar("_T")


class SilentError(UnreachableError):
    """The daemon is there, and so still holds its pins."""


class _Error(Struct):
    code: int
    message: str

    def as_exception(self) -> UnitError:
        return _ERRORS.get(self.code, UnitError)(self.message)


class _Message(Struct):
    id: int | None = None
    method: str | None = None
    result: Raw = Raw(b"null")
    params: Raw = Raw(b"null")
    error: _Error | None = None


class Client:
    """Talks to one daemon. Each call makes its own connection, so a client outlives a restart."""

    def __init__(self, socket_path: str | os.PathLike[str] | None = None) -> None:
        self.socket_path = paths.default_socket() if socket_path is None else Path(socket_path)

    async def status(self) -> Status:
        return await self._call("status", {}, Status)

    async def duel(self, request: DuelRequest) -> Report:
        """Wait for this duel's report. Cancelling the wait disarms a duel that has not begun."""
        params = (
            _given(**msgspec.structs.asdict(request)) if isinstance(request, Struct) else request
        )
        async with self._ask("duel", params) as reader:
            while True:
                with contextlib.suppress(SilentError):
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

    async def recent(self, limit: int = 20, before: str | None = None) -> list[Report]:
        """The latest reports, or those before an id, newest first."""
        return await self._call("recent", _given(limit=limit, before=before), list[Report])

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

    async def set(
        self,
        *,
        launcher: bool | None = None,
        quiet: bool | None = None,
        game: Game | None = None,
        handicap_us: Mapping[Side, int] | None = None,
    ) -> Status:
        """Change the settings that are given, and return the status that follows."""
        params = _given(launcher=launcher, quiet=quiet, game=game, handicap_us=handicap_us)
        return await self._call("set", params, Status)

    async def keep_launcher(self, on: bool, holder: Holder) -> None:
        """Set a match's switch, and stand by it until cancelled. Ends only in an error."""
        async with self._ask("allow", {"holder": holder, "launcher": on}) as reader:
            while True:
                await self._read(reader, None)

    async def reload(self) -> None:
        """Have the daemon read its config anew, once it is not playing."""
        await self._call("reload", {}, bool)

    @contextlib.asynccontextmanager
    async def hold(self) -> AsyncIterator["HeldPanel"]:
        """Take the buttons, lights and buzzer for the block. Every output then goes off."""
        async with self._lasting(), self._connect() as (reader, writer):
            panel = HeldPanel(self, reader, writer)
            listening = asyncio.create_task(panel._listen())
            try:
                await panel._call("hold", {})
                yield panel
            finally:
                listening.cancel()

    @contextlib.asynccontextmanager
    async def lend(self) -> AsyncIterator[None]:
        """Have the daemon free its pins for the block, and then read its config anew."""
        async with self._lasting(), self._ask("lend", {}) as reader:
            await self._read(reader, _ANSWER_S)
            yield

    @contextlib.asynccontextmanager
    async def _lasting(self) -> AsyncIterator[None]:
        """Goes around a hold or a loan, which lasts until its connection closes."""
        try:
            yield
        finally:
            # One round trip, so that the daemon has seen it end before the next call.
            with contextlib.suppress(UnitError):
                await self.status()

    async def _call(self, method: str, params: object, result: type[_T] | Any) -> _T:
        async with self._ask(method, params) as reader:
            return self._decode((await self._read(reader, _ANSWER_S)).result, result)

    @contextlib.asynccontextmanager
    async def _ask(self, method: str, params: object) -> AsyncIterator[asyncio.StreamReader]:
        line = _request_line(1, method, params)
        async with self._connect() as (reader, writer):
            writer.write(line)
            yield reader

    @contextlib.asynccontextmanager
    async def _connect(self) -> AsyncIterator[tuple[asyncio.StreamReader, asyncio.StreamWriter]]:
        try:
            reader, writer = await asyncio.open_unix_connection(
                **await self._address(), limit=_MAX_LINE_BYTES
            )
        except OSError as error:
            raise UnreachableError(self._why_unreachable(error)) from None
        try:
            yield reader, writer
        finally:
            writer.close()

    async def _address(self) -> dict[str, Any]:
        return {"path": self.socket_path}

    async def _read(self, reader: asyncio.StreamReader, seconds: float | None) -> _Message:
        message = await self._receive(reader, seconds)
        if message.error:
            raise message.error.as_exception()
        return message

    def _silence(self) -> SilentError:
        return SilentError(
            f"The unit at {self.socket_path} does not answer: it may be frozen. Restart it."
        )

    async def _receive(self, reader: asyncio.StreamReader, seconds: float | None) -> _Message:
        try:
            async with asyncio.timeout(seconds):
                line = await reader.readline()
        except TimeoutError:
            raise self._silence() from None
        except (OSError, ValueError):
            line = b""
        if not line.endswith(b"\n"):
            raise UnreachableError(
                f"The unit at {self.socket_path} has stopped. Ask again once it is back."
            )
        message: _Message = self._decode(line, _Message)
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


class HeldPanel:
    """The unit's buttons, lights and buzzer, from `Client.hold`. All stamps are on one clock.

    Once the unit has ended the hold, each call raises the `UnitError` that says why.
    """

    def __init__(
        self, client: Client, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._client = client
        self._reader = reader
        self._writer = writer
        self._ids = itertools.count(1)
        self._answers: dict[int | None, _Message | None] = {}
        self._strokes: deque[Stroke] = deque(maxlen=_STROKES_KEPT)
        self._ended: UnitError | None = None
        self._news = asyncio.Event()

    async def show(self, *lights: Light, hz: int = 0) -> int:
        """Light just these lights, and sound this pitch or none. Returns the change's stamp."""
        answer = await self._call("show", {"lights": lights, "hz": hz})
        return self._client._decode(answer, int)

    async def next_stroke(self) -> Stroke:
        """The next press or release, in the order of their stamps."""
        await self._until(lambda: bool(self._strokes))
        return self._strokes.popleft()

    async def next_press(self, since_us: int | None = None) -> Stroke:
        """The next press. Releases, and presses stamped before `since_us`, are passed over."""
        while True:
            stroke = await self.next_stroke()
            if stroke.down and (since_us is None or stroke.at_us >= since_us):
                return stroke

    async def _call(self, method: str, params: object) -> Raw:
        call_id = next(self._ids)
        self._answers[call_id] = None
        try:
            if self._ended is None:
                self._writer.write(_request_line(call_id, method, params))
            async with asyncio.timeout(_ANSWER_S):
                await self._until(lambda: self._answers[call_id] is not None)
        except TimeoutError:
            raise self._client._silence() from None
        finally:
            answer = self._answers.pop(call_id)
        assert answer is not None
        if answer.error:
            raise answer.error.as_exception()
        return answer.result

    async def _until(self, ready: Callable[[], bool]) -> None:
        while not ready():
            if self._ended:
                raise self._ended
            self._news.clear()
            await self._news.wait()

    async def _listen(self) -> None:
        client = self._client
        try:
            while True:
                message = await client._receive(self._reader, None)
                if message.method == "stroke":
                    self._strokes.append(client._decode(message.params, Stroke))
                elif message.method == "hold_ended":
                    raise client._decode(message.params, _Error).as_exception()
                elif message.id in self._answers:
                    self._answers[message.id] = message
                elif message.id is None and message.error:
                    raise message.error.as_exception()
                self._news.set()
        except UnitError as error:
            self._ended = error
        finally:
            self._ended = self._ended or UnitError("The hold on the panel has ended.")
            self._news.set()


def _given(**params: object) -> dict[str, object]:
    """Leave out the keys that are None, so that an older daemon that lacks them still answers."""
    return {key: value for key, value in params.items() if value is not None}


def _request_line(call_id: int, method: str, params: object) -> bytes:
    request = {"jsonrpc": "2.0", "id": call_id, "method": method, "params": params}
    try:
        return msgspec.json.encode(request) + b"\n"
    except UnicodeError:
        raise UnitError("The request holds text that is not valid Unicode.") from None


async def find_unit(socket_path: str | os.PathLike[str] | None = None) -> Client | None:
    """The running unit. None only if none was named, none is installed and none left a socket."""
    client = Client(socket_path)
    expected = socket_path is not None or paths.service_installed()
    if not expected and not os.path.lexists(client.socket_path):
        return None
    await client.status()
    return client
