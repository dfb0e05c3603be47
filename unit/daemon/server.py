"""The daemon's Unix socket, open to its group alone: JSON-RPC 2.0, one message a line."""

import asyncio
import contextlib
import fcntl
import select
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import msgspec
from msgspec import UNSET, Meta, Raw, Struct, UnsetType

from unit.daemon.supervisor import Supervisor
from unit.protocol import (
    BusyError,
    Button,
    DuelId,
    DuelRequest,
    Game,
    Handicap,
    Light,
    Occasion,
    Side,
    Status,
    UnitError,
)
from unit.support.allowance import Allowance
from unit.support.files import quoted

if TYPE_CHECKING:
    from unit.daemon.activities.hold import Hold

_MIN_HZ, _MAX_HZ = 100, 5000

MAX_REQUEST_BYTES = 16 * 1024
MAX_CONTAINERS = 32

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
NO_SUCH_METHOD = -32601
INVALID_PARAMS = -32602
OVER_LIMIT = 4
_EXAMPLE = 'Send one object a line, such as {"jsonrpc": "2.0", "id": 1, "method": "status"}'

CallId = int | float | str | None
MAX_CONNECTIONS = 128
MAX_OPEN_CALLS = 16
MAX_UNREAD_BYTES = 512 * 1024
REQUESTS_A_SECOND = 1000
REQUEST_BURST = 5000
_HANG_UP_POLL_S = 0.1
_MAX_PATH_BYTES = 103
_REFUSAL_LINGER_S = 0.2


class _Params(Struct, forbid_unknown_fields=True):
    pass


class _OneDuel(_Params):
    id: DuelId


class _OneButton(_Params):
    button: Button


class _Recent(_Params):
    limit: Annotated[int, Meta(ge=0, le=200)] = 20
    before: DuelId | None = None


class _Set(_Params):
    launcher: bool | None = None
    quiet: bool | None = None
    game: Game | None = None
    handicap_us: dict[Side, Handicap] | None = None


class _SetMatch(_Params):
    head_starts_us: Annotated[list[Handicap], Meta(max_length=32)] | None


class _Celebrate(_Params):
    occasion: Occasion


class _ShowParams(_Params):
    lights: tuple[Light, ...] = ()
    hz: Annotated[int, Meta(ge=0, le=_MAX_HZ)] = 0

    def __post_init__(self) -> None:
        if 0 < self.hz < _MIN_HZ:
            raise ValueError(f"hz must be 0, or from {_MIN_HZ} to {_MAX_HZ}")


class _Caller:
    """What one connection holds of the unit. A watch, a loan and a hold all end with it."""

    def __init__(self, unit: Supervisor, notify: Callable[[str, object], None]) -> None:
        self.unit = unit
        self.watching = False
        self._notify = notify
        self._tell = partial(notify, "event")
        self._borrowing = False
        self._hold: Hold | None = None

    def leave(self) -> None:
        self.unit.events.unwatch(self._tell)
        if self._borrowing:
            self.unit.take_back(lost=True)
        if self._hold:
            self._hold.end(BusyError("The connection has ended."))

    def watch(self, _: _Params) -> None:
        if not self.watching:
            self.watching = True
            # The answer goes out first.
            asyncio.get_running_loop().call_soon(self.unit.events.watch, self._tell)

    def lend(self, _: _Params) -> asyncio.Future[None]:
        pins_free = self.unit.lend()
        self._borrowing = True
        return pins_free

    def give_back(self, _: _Params) -> None:
        if not self._borrowing:
            raise UnitError("This connection has not borrowed the pins. Call lend first.")
        self._borrowing = False
        self.unit.take_back(lost=False)

    def set(self, wanted: _Set) -> asyncio.Task[Status]:
        """The changes are made before this returns. Only the answer waits for the disk."""
        choices, (backend, config, _) = self.unit.choices, self.unit.profile
        if wanted.quiet and config.pins_for(backend).go_light is None:
            raise UnitError(
                "This unit has no go light, so the buzzer is all that says go, and it cannot be "
                "quiet. Fit a go light first."
            )
        if wanted.launcher is not None:
            choices.switch(launcher=wanted.launcher)
        if wanted.quiet is not None:
            choices.switch(quiet=wanted.quiet)
        if wanted.game is not None:
            choices.set_game(wanted.game)
        if wanted.handicap_us is not None:
            choices.set_handicap(wanted.handicap_us)

        async def status_once_saved() -> Status:
            if wanted.launcher is not None or wanted.quiet is not None:
                await self.unit.record.saved()
            return self.unit.status()

        return asyncio.create_task(status_once_saved())

    def hold(self, _: _Params) -> asyncio.Future[bool]:
        from unit.daemon.activities.hold import Hold

        hold = Hold(
            on_stroke=lambda stroke: self._notify("stroke", stroke),
            on_end=lambda why: self._notify("hold_ended", {"code": why.code, "message": str(why)}),
        )
        self.unit.hold(hold)
        self._hold = hold
        return hold.begun

    def show(self, wanted: _ShowParams) -> asyncio.Future[int]:
        if self._hold is None:
            raise UnitError("This connection does not hold the panel. Call hold first.")
        return self._hold.show(wanted.lights, wanted.hz)


class Method(NamedTuple):
    params: type[Struct]
    # Returns the result. One that has none is answered with `true`, unless it may be null.
    run: Callable[[_Caller, Any], Any]
    # The result is to be awaited.
    waits: bool = False
    may_be_null: bool = False


METHODS = {
    "status": Method(_Params, lambda c, _: c.unit.status()),
    "duel": Method(DuelRequest, lambda c, request: c.unit.duel(request), waits=True),
    "cancel": Method(_OneDuel, lambda c, p: c.unit.scheduler.cancel(p.id)),
    "report": Method(_OneDuel, lambda c, p: c.unit.record.report(p.id), may_be_null=True),
    "trace": Method(_OneDuel, lambda c, p: c.unit.record.trace(p.id), waits=True, may_be_null=True),
    "recent": Method(_Recent, lambda c, p: c.unit.record.recent(p.limit, p.before)),
    "watch": Method(_Params, _Caller.watch),
    "press": Method(_OneButton, lambda c, p: c.unit.press(p.button)),
    "safe": Method(_Params, lambda c, _: c.unit.make_safe()),
    "set": Method(_Set, _Caller.set, waits=True),
    "set_match": Method(_SetMatch, lambda c, p: c.unit.choices.set_match(p.head_starts_us)),
    "celebrate": Method(_Celebrate, lambda c, p: c.unit.scheduler.celebrate(p.occasion)),
    "hold": Method(_Params, _Caller.hold, waits=True),
    "show": Method(_ShowParams, _Caller.show, waits=True),
    "lend": Method(_Params, _Caller.lend, waits=True),
    "give_back": Method(_Params, _Caller.give_back),
    "reload": Method(_Params, lambda c, _: c.unit.reload()),
}


class RpcError(UnitError):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Request(Struct):
    """Loose, so that an error can still carry the request's id."""

    jsonrpc: Any = None
    method: Any = None
    params: Raw = Raw(b"null")
    id: CallId | UnsetType = UNSET


def parse_request(line: bytes) -> Request:
    if line.count(b"[") + line.count(b"{") > MAX_CONTAINERS:
        cause = f"A request may hold at most {MAX_CONTAINERS} arrays and objects."
        raise RpcError(INVALID_REQUEST, f"{cause} {_EXAMPLE}")
    try:
        return msgspec.json.decode(line.removeprefix(b"\xef\xbb\xbf"), type=Request)
    except msgspec.ValidationError as error:
        raise RpcError(INVALID_REQUEST, f"Not a request: {error}. {_EXAMPLE}") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise RpcError(PARSE_ERROR, f"Not JSON: {error}. {_EXAMPLE}") from None


def is_well_formed(request: Request) -> bool:
    return request.jsonrpc == "2.0" and isinstance(request.method, str)


def parse_params(request: Request) -> Any:
    if not is_well_formed(request):
        raise RpcError(INVALID_REQUEST, f'A request needs "jsonrpc" and "method". {_EXAMPLE}')
    if request.method not in METHODS:
        known = ", ".join(METHODS)
        raise RpcError(NO_SUCH_METHOD, f"No method {quoted(request.method)}. Use one of: {known}.")
    kind = METHODS[request.method].params
    try:
        params = msgspec.json.decode(request.params)
        return msgspec.convert({} if params in (None, []) else params, kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        takes = ", ".join(kind.__struct_fields__) or "none"
        message = f"Bad params for {request.method}: {str(error)[:200]}. It takes: {takes}."
        raise RpcError(INVALID_PARAMS, message) from None


def message_line(**fields: object) -> bytes:
    return msgspec.json.encode({"jsonrpc": "2.0", **fields}) + b"\n"


def error_line(call_id: CallId, error: UnitError) -> bytes:
    return message_line(id=call_id, error={"code": error.code, "message": str(error)})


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


class _Connection:
    """Reads one client's requests, within its limits, and answers them."""

    def __init__(
        self, supervisor: Supervisor, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._reader = reader
        self._writer = writer
        self._caller = _Caller(supervisor, self._notify)
        self._calls: set[asyncio.Future[object]] = set()
        self._allowance = Allowance(
            REQUESTS_A_SECOND, REQUEST_BURST, asyncio.get_running_loop().time
        )

    async def serve(self) -> None:
        try:
            while not self._writer.is_closing() and (line := await self._read_line()):
                if line.strip():
                    self._handle(line)
                # Reading from a full buffer never yields, and the pins must have their turn.
                await asyncio.sleep(0)
            # `nc` and `socat` close their sending half, and still wait for the answer.
            while (self._calls or self._caller.watching) and not self._hung_up():
                await asyncio.sleep(_HANG_UP_POLL_S)
        finally:
            for call in self._calls:
                call.cancel()
            self._caller.leave()
            self._writer.close()

    async def _read_line(self) -> bytes:
        refused = False
        while True:
            try:
                line = await self._reader.readuntil(b"\n")
            except asyncio.IncompleteReadError as end:
                return b"" if refused else end.partial
            except asyncio.LimitOverrunError as overrun:
                if not refused:
                    limit = f"A request may be at most {MAX_REQUEST_BYTES} bytes long."
                    self._send(error_line(None, RpcError(OVER_LIMIT, limit)))
                refused = True
                await self._reader.readexactly(overrun.consumed)
            except OSError:
                return b""
            else:
                return b"\n" if refused else line

    def _hung_up(self) -> bool:
        if self._writer.is_closing():
            return True
        poll = select.poll()
        poll.register(self._writer.get_extra_info("socket").fileno(), select.POLLHUP)
        return bool(poll.poll(0))

    def _handle(self, line: bytes) -> None:
        request = Request()
        try:
            request = parse_request(line)
            if not self._allowance.take():
                raise RpcError(
                    OVER_LIMIT, f"Over {REQUESTS_A_SECOND} requests a second. Use watch."
                )
            params, method = parse_params(request), METHODS[request.method]
            if method.waits and len(self._calls) >= MAX_OPEN_CALLS:
                raise RpcError(OVER_LIMIT, f"{MAX_OPEN_CALLS} calls are open. Wait for an answer.")
            result = method.run(self._caller, params)
        except UnitError as error:
            self._refuse(request, error)
        else:
            (self._answer_later if method.waits else self._answer)(request, result)

    def _answer_later(self, request: Request, result: Awaitable[object]) -> None:
        call = asyncio.ensure_future(result)
        self._calls.add(call)

        def answer(_: object) -> None:
            self._calls.remove(call)
            if call.cancelled():
                return
            if isinstance(error := call.exception(), UnitError):
                self._refuse(request, error)
            else:
                self._answer(request, call.result())

        call.add_done_callback(answer)

    def _answer(self, request: Request, result: object) -> None:
        if request.id is not UNSET:
            says_true = result is None and not METHODS[request.method].may_be_null
            self._send(message_line(id=request.id, result=says_true or result))

    def _refuse(self, request: Request, error: UnitError) -> None:
        if request.id is not UNSET:
            self._send(error_line(request.id, error))
        elif not is_well_formed(request):
            self._send(error_line(None, error))

    def _notify(self, method: str, params: object) -> None:
        self._send(message_line(method=method, params=params))

    def _send(self, line: bytes) -> None:
        transport = self._writer.transport
        if transport.get_write_buffer_size() > MAX_UNREAD_BYTES:
            transport.abort()
        elif not transport.is_closing():
            self._writer.write(line)


class Connections:
    """Everyone who is connected to one supervisor."""

    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._tasks: set[asyncio.Task[None]] = set()

    def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._tasks) >= MAX_CONNECTIONS:
            full = f"The unit has {MAX_CONNECTIONS} connections, its limit. Close some."
            writer.write(error_line(None, RpcError(OVER_LIMIT, full)))
            # Closed at once, the client's own write would fail before it read why.
            asyncio.get_running_loop().call_later(_REFUSAL_LINGER_S, writer.close)
            return
        connection = _Connection(self._supervisor, reader, writer)
        task = asyncio.create_task(connection.serve())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def accept_pair(self) -> socket.socket:
        """A client's end of a new connection, with no file to find it by."""
        ours, theirs = socket.socketpair()
        self.accept(*await asyncio.open_unix_connection(sock=ours, limit=MAX_REQUEST_BYTES))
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
        limit=MAX_REQUEST_BYTES,
        backlog=4 * MAX_CONNECTIONS,
    )
    try:
        yield
    finally:
        server.close()
        await connections.close()
