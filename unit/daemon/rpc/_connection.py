"""One client's connection: its calls, its limits, and what it holds until it leaves."""

import asyncio
import select
from collections.abc import Awaitable
from typing import TYPE_CHECKING, Any

from msgspec import UNSET

from unit.daemon.rpc import messages
from unit.daemon.rpc.messages import OVER_LIMIT, Request, RpcError
from unit.daemon.rpc.mock_buttons import MockButtons
from unit.daemon.supervisor import Supervisor
from unit.protocol import BusyError, Status, UnitError, UnitEvent
from unit.support.allowance import Allowance

if TYPE_CHECKING:
    from unit.daemon.activities.hold import Hold

MAX_OPEN_CALLS = 16
MAX_UNREAD_BYTES = 512 * 1024
REQUESTS_A_SECOND = 1000
REQUEST_BURST = 5000
_HANG_UP_POLL_S = 0.1
_ANSWERED_LATER = ("duel", "trace", "set", "allow", "show")


class Connection:
    """Reads one client's requests, and answers them.

    A watch, a loan, a hold, a terminal's switch and a duel not yet begun all end with it.
    """

    def __init__(
        self,
        supervisor: Supervisor,
        buttons: MockButtons,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self._supervisor = supervisor
        self._buttons = buttons
        self._reader = reader
        self._writer = writer
        self._calls: set[asyncio.Future[object]] = set()
        self._watching = False
        self._borrowing = False
        self._hold: Hold | None = None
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
            while (self._calls or self._watching) and not self._hung_up():
                await asyncio.sleep(_HANG_UP_POLL_S)
        finally:
            for call in self._calls:
                call.cancel()
            self._supervisor.events.unwatch(self._send_event)
            if self._borrowing:
                self._supervisor.take_back()
            if self._hold:
                self._hold.end(BusyError("The connection has ended."))
            self._supervisor.choices.match_left(self)
            self._writer.close()
        await self._supervisor.choices.save()

    async def _read_line(self) -> bytes:
        refused = False
        while True:
            try:
                line = await self._reader.readuntil(b"\n")
            except asyncio.IncompleteReadError as end:
                return b"" if refused else end.partial
            except asyncio.LimitOverrunError as overrun:
                if not refused:
                    limit = f"A request may be at most {messages.MAX_REQUEST_BYTES} bytes long."
                    self._send(messages.error_line(None, RpcError(OVER_LIMIT, limit)))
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
            request = messages.parse_request(line)
            self._spend_allowance()
            self._dispatch(request, messages.parse_params(request))
        except UnitError as error:
            self._refuse(request, error)

    def _spend_allowance(self) -> None:
        if not self._allowance.take():
            raise RpcError(OVER_LIMIT, f"Over {REQUESTS_A_SECOND} requests a second. Use watch.")

    def _dispatch(self, request: Request, params: Any) -> None:
        supervisor = self._supervisor
        if request.method in _ANSWERED_LATER and len(self._calls) >= MAX_OPEN_CALLS:
            raise RpcError(OVER_LIMIT, f"{MAX_OPEN_CALLS} calls are open. Wait for an answer.")
        match request.method:
            case "status":
                self._answer(request, supervisor.status())
            case "duel":
                self._answer_later(request, supervisor.duel(params))
            case "report":
                self._answer(request, supervisor.record.report(params.id))
            case "recent":
                self._answer(request, supervisor.record.recent(params.limit, params.before))
            case "trace":
                self._answer_later(request, supervisor.record.trace(params.id))
            case "cancel":
                supervisor.cancel(params.id)
                self._answer(request, True)
            case "press":
                self._buttons.press(params.button)
                self._answer(request, True)
            case "safe":
                supervisor.make_safe()
                self._answer(request, True)
            case "watch":
                self._answer(request, True)
                if not self._watching:
                    self._watching = True
                    supervisor.events.watch(self._send_event)
            case "lend":
                self._answer_later(request, supervisor.lend())
                self._borrowing = True
            case "reload":
                supervisor.reload()
                self._answer(request, True)
            case "set":
                self._set(params)
                self._answer_later(request, self._status_once_saved())
            case "allow":
                supervisor.choices.match_says(self, params.holder, params.launcher)
                self._answer_later(request, self._status_once_saved())
            case "hold":
                self._answer_later(request, self._take_hold().begun)
            case "show":
                if self._hold is None:
                    raise UnitError("This connection does not hold the panel. Call hold first.")
                self._answer_later(request, self._hold.show(params.lights, params.hz))

    def _set(self, wanted: messages.Set) -> None:
        choices, (backend, config, _) = self._supervisor.choices, self._supervisor.profile
        if wanted.quiet and config.pins_for(backend).go_light is None:
            raise UnitError(
                "This unit has no go light, so the buzzer is all that says go, and it cannot be "
                "quiet. Fit a go light first."
            )
        if wanted.launcher is not None:
            choices.set_launcher(wanted.launcher)
        if wanted.quiet is not None:
            choices.set_quiet(wanted.quiet)
        if wanted.game is not None:
            choices.set_game(wanted.game)
        if wanted.handicap_us is not None:
            choices.set_handicap(wanted.handicap_us)

    async def _status_once_saved(self) -> Status:
        await asyncio.shield(self._supervisor.choices.save())
        return self._supervisor.status()

    def _take_hold(self) -> "Hold":
        from unit.daemon.activities.hold import Hold

        def tell(method: str, params: object) -> None:
            self._send(messages.notification_line(method, params))

        hold = Hold(
            on_stroke=lambda stroke: tell("stroke", stroke),
            on_end=lambda why: tell("hold_ended", {"code": why.code, "message": str(why)}),
        )
        self._supervisor.hold(hold)
        self._hold = hold
        return hold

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
            self._send(messages.result_line(request.id, result))

    def _refuse(self, request: Request, error: UnitError) -> None:
        if request.id is not UNSET:
            self._send(messages.error_line(request.id, error))
        elif not messages.is_well_formed(request):
            self._send(messages.error_line(None, error))

    def _send_event(self, event: UnitEvent) -> None:
        self._send(messages.notification_line("event", event))

    def _send(self, line: bytes) -> None:
        transport = self._writer.transport
        if transport.get_write_buffer_size() > MAX_UNREAD_BYTES:
            transport.abort()
        elif not transport.is_closing():
            self._writer.write(line)
