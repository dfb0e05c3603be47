"""The server's end of either page's socket. The other end is `page/connection.js`.

A page says hello with its secret, and then sends numbered commands. It is sent an answer to each,
a whole snapshot at every change, and a beat every second.
"""

import asyncio
import contextlib
import functools
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from typing import Annotated, Any, ClassVar, TypeVar

import msgspec
from msgspec import Meta, Struct
from starlette.websockets import WebSocket, WebSocketDisconnect

from engine.messages import Message, message_of, say
from engine.rules import GameError
from unit import UnitError
from unit.support.allowance import Allowance

MAX_MESSAGE_BYTES = 8_192
MESSAGES_A_SECOND, MESSAGE_BURST = 20, 100
HELLO_S = 5.0
BEAT_S = 1.0
# A page that takes nothing for this long is asleep or gone. It comes back by itself.
DEAF_S = 10.0

# A browser answers pings while its phone sleeps, so a page that must be awake sends this.
_HERE = "here"
_POLICY_VIOLATION = 1008
_FAILED = Message("That failed. The server's log says why.")
_T = TypeVar("_T")
_signature = functools.lru_cache(inspect.signature)

Number = Annotated[int, Meta(ge=0, le=2**53)]
# What carries out each command, by the name in its `do`. A handler's parameters are the command's
# fields, checked against their annotations; `command` is all of it. The result is the answer.
Handlers = Mapping[str, Callable[..., Awaitable[object]]]
# Words a refusal for the page.
_Explain = Callable[[Exception], Message]


class ToPage(Struct, frozen=True, tag_field="is", tag=str.lower):
    """Anything that a page is sent. `is` holds its class's name, in small letters."""


class Answer(ToPage, frozen=True):
    id: int
    value: object = None
    # Why the command was refused, if it was.
    message: Message | None = None


class Beat(ToPage, frozen=True):
    pass


class Goodbye(ToPage, frozen=True):
    message: Message
    # The hello's secret opens nothing, so the page must not try it again.
    denied: bool


class DeniedError(GameError):
    """The page's key or login is wrong, or holds no longer."""


class Outbox:
    """What waits to go to one page. Setting `due` has its snapshot looked at again."""

    def __init__(self) -> None:
        self.messages: list[ToPage] = []
        self.due = asyncio.Event()

    def post(self, message: ToPage) -> None:
        self.messages.append(message)
        self.due.set()


class PageSocket:
    """One connection of a page. Get it from `accepted`."""

    # The latest snapshot sent to any page, since the next page is often sent the same.
    _encoded: ClassVar[tuple[ToPage | None, str]] = None, ""

    def __init__(self, websocket: WebSocket, explain: _Explain) -> None:
        self.outbox = Outbox()
        self._explain = explain
        self._websocket = websocket
        self._answering: set[asyncio.Task[None]] = set()

    @classmethod
    @contextlib.asynccontextmanager
    async def accepted(cls, websocket: WebSocket, explain: _Explain) -> AsyncIterator["PageSocket"]:
        """The block ends quietly if the page goes, and with a goodbye on a `GameError`."""
        socket = cls(websocket, explain)
        try:
            await websocket.accept()
            try:
                yield socket
            except* GameError as errors:
                error = errors.exceptions[0]
                async with asyncio.timeout(DEAF_S):
                    await socket._send(Goodbye(explain(error), isinstance(error, DeniedError)))
                await websocket.close(_POLICY_VIOLATION)
        except* (WebSocketDisconnect, TimeoutError):
            pass
        # A command is never left half done because its phone has gone.
        if socket._answering:
            await asyncio.wait(socket._answering)

    async def hello(self, kind: type[_T]) -> _T:
        hello: _T = checked(_read(await self._receive(HELLO_S)), kind)
        return hello

    async def serve(
        self,
        handlers: Handlers,
        snapshot: Callable[[], ToPage],
        admit: Callable[[bool], None],
        silence_s: float | None = None,
    ) -> None:
        """Until the page goes, is sent away, or has said nothing for `silence_s`.

        `admit` may raise before anything is sent, and, given True, before each command.
        """
        allowance = Allowance(MESSAGES_A_SECOND, MESSAGE_BURST)

        async def answer(text: str | None) -> None:
            number = 0
            try:
                command = _read(text)
                number = checked(command.get("id"), Number)
                self.outbox.post(Answer(number, await carry_out(handlers, command)))
            except (GameError, UnitError) as error:
                self.outbox.post(Answer(number, message=self._explain(error)))
            except Exception:
                self.outbox.post(Answer(number, message=_FAILED))
                raise

        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._tell(snapshot, admit))
            tasks.create_task(self._beat())
            while True:
                text = await self._receive(silence_s)
                if not allowance.take():
                    raise GameError(
                        say("More than {most} taps a second. Slow down.", most=MESSAGES_A_SECOND)
                    )
                if text != _HERE:
                    admit(True)
                    # In a task, so that a paddle or a Stop never waits behind a slow command.
                    task = asyncio.create_task(answer(text))
                    self._answering.add(task)
                    task.add_done_callback(self._answering.discard)

    async def _tell(self, snapshot: Callable[[], ToPage], admit: Callable[[bool], None]) -> None:
        outbox, shown = self.outbox, None
        while True:
            admit(False)
            outbox.due.clear()
            posted, outbox.messages = outbox.messages, []
            latest = snapshot()
            news = [] if latest is shown or latest == shown else [latest]
            shown = latest
            # Tokens before the snapshot that rests on them; answers after the one that they led to.
            for message in sorted([*posted, *news], key=lambda each: isinstance(each, Answer)):
                await self._send(message, shared=message is latest)
            await outbox.due.wait()

    async def _beat(self) -> None:
        """It also has the snapshot and the page's secret looked at, both of which age."""
        while True:
            await asyncio.sleep(BEAT_S)
            self.outbox.post(Beat())
            if self.outbox.messages.count(Beat()) * BEAT_S > DEAF_S:
                raise TimeoutError

    async def _receive(self, patience_s: float | None) -> str | None:
        async with asyncio.timeout(patience_s):
            message = await self._websocket.receive()
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect(message["code"])
        text: str | None = message.get("text")
        return text

    async def _send(self, message: ToPage, *, shared: bool = False) -> None:
        known, text = PageSocket._encoded
        if message is not known:
            text = msgspec.json.encode(message).decode()
        if shared:
            PageSocket._encoded = message, text
        try:
            await self._websocket.send_text(text)
        except RuntimeError:  # uvicorn has closed it: a ping went unanswered, or a frame was bad.
            raise WebSocketDisconnect from None


async def carry_out(handlers: Handlers, command: Mapping[str, object]) -> object:
    handler = handlers.get(str(command.get("do")))
    if handler is None:
        raise _unreadable(f"there is no command {command.get('do')!r:.40}")
    arguments: dict[str, object] = {}
    for name, parameter in _signature(handler).parameters.items():
        if name == "command":
            arguments[name] = command
        elif name in command or parameter.default is parameter.empty:
            arguments[name] = checked(command.get(name), parameter.annotation, f"{name}: ")
    return await handler(**arguments)


def _read(text: str | None) -> dict[str, object]:
    if text is None:
        raise GameError("The server takes JSON text, not binary messages.")
    if len(text.encode()) > MAX_MESSAGE_BYTES:
        raise GameError(f"The message is longer than {MAX_MESSAGE_BYTES} bytes.")
    try:
        return msgspec.json.decode(text, type=dict[str, object])
    except (msgspec.DecodeError, RecursionError) as error:
        raise _unreadable(str(error)) from None


def checked(value: object, kind: Any, place: str = "") -> Any:
    with reading(place):
        return msgspec.convert(value, kind)


@contextlib.contextmanager
def reading(place: str = "") -> Iterator[None]:
    """Refuses a command whose fields are of the wrong kind."""
    try:
        yield
    except msgspec.ValidationError as error:
        if isinstance(error.__cause__, ValueError):  # A value's own check, in words for people.
            raise GameError(message_of(error.__cause__)) from None
        raise _unreadable(f"{place}{error}") from None


def _unreadable(cause: str) -> GameError:
    return GameError(f"The server cannot read that ({cause}). Reload the page.")
