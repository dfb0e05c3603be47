"""One client's connection: its calls, its limits, and what it holds until it leaves."""

import asyncio
import select
from collections.abc import Awaitable
from typing import Any

from msgspec import UNSET

from unit.daemon import _rpc
from unit.daemon._controller import Controller
from unit.daemon._mock_buttons import MockButtons
from unit.daemon._rpc import OVER_LIMIT, Request, RpcError
from unit.protocol import UnitError, UnitEvent
from unit.support.allowance import Allowance

MAX_OPEN_CALLS = 16
MAX_UNREAD_BYTES = 512 * 1024
REQUESTS_A_SECOND = 1000
REQUEST_BURST = 5000
_HANG_UP_POLL_S = 0.1


class Connection:
    def __init__(
        self,
        controller: Controller,
        buttons: MockButtons,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self._controller = controller
        self._buttons = buttons
        self._reader = reader
        self._writer = writer
        self._calls: set[asyncio.Future[object]] = set()
        self._watching = False
        self._borrowing = False
        self._allowance = Allowance(REQUESTS_A_SECOND, REQUEST_BURST)

    async def serve(self) -> None:
        try:
            while not self._writer.is_closing() and (line := await self._read_line()):
                if line.strip():
                    self._handle(line)
                # Reading from a full buffer never yields, and the pins must have their turn.
                await asyncio.sleep(0)
            # `nc` and `socat` close their sending half, and still wait for the answer.
            while (self._calls or self._watching) and not self._hung_up():
                await asyncio.sleep(_HANG_UP_POLL_S)
        finally:
            for call in self._calls:
                call.cancel()
            self._controller.events.unwatch(self._send_event)
            if self._borrowing:
                self._controller.take_back()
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
                    limit = f"A request may be at most {_rpc.MAX_REQUEST_BYTES} bytes long."
                    self._send(_rpc.error_line(None, RpcError(OVER_LIMIT, limit)))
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
            request = _rpc.parse_request(line)
            self._spend_allowance()
            self._dispatch(request, _rpc.parse_params(request))
        except UnitError as error:
            self._refuse(request, error)

    def _spend_allowance(self) -> None:
        if not self._allowance.take():
            raise RpcError(OVER_LIMIT, f"Over {REQUESTS_A_SECOND} requests a second. Use watch.")

    def _dispatch(self, request: Request, params: Any) -> None:
        controller = self._controller
        if request.method in ("duel", "trace") and len(self._calls) >= MAX_OPEN_CALLS:
            raise RpcError(OVER_LIMIT, f"{MAX_OPEN_CALLS} calls are open. Wait for an answer.")
        match request.method:
            case "status":
                self._answer(request, controller.status())
            case "duel":
                self._answer_later(request, controller.duel(params))
            case "report":
                self._answer(request, controller.store.report(params.id))
            case "recent":
                self._answer(request, controller.store.recent(params.limit))
            case "trace":
                self._answer_later(request, controller.store.trace(params.id))
            case "cancel":
                controller.cancel(params.id)
                self._answer(request, True)
            case "press":
                self._buttons.press(params.button)
                self._answer(request, True)
            case "safe":
                controller.make_safe()
                self._answer(request, True)
            case "watch":
                self._answer(request, True)
                if not self._watching:
                    self._watching = True
                    controller.events.watch(self._send_event)
            case "lend":
                self._answer_later(request, controller.lend())
                self._borrowing = True

    def _answer_later(self, request: Request, result: Awaitable[object]) -> None:
        call = asyncio.ensure_future(result)
        self._calls.add(call)

        def answer(_: object) -> None:
            self._calls.remove(call)
            if not call.cancelled():
                self._answer(request, call.result())

        call.add_done_callback(answer)

    def _answer(self, request: Request, result: object) -> None:
        if request.id is not UNSET:
            self._send(_rpc.result_line(request.id, result))

    def _refuse(self, request: Request, error: UnitError) -> None:
        if request.id is not UNSET:
            self._send(_rpc.error_line(request.id, error))
        elif not _rpc.is_well_formed(request):
            self._send(_rpc.error_line(None, error))

    def _send_event(self, event: UnitEvent) -> None:
        self._send(_rpc.event_line(event))

    def _send(self, line: bytes) -> None:
        transport = self._writer.transport
        if transport.get_write_buffer_size() > MAX_UNREAD_BYTES:
            transport.abort()
        elif not transport.is_closing():
            self._writer.write(line)
