"""Keeps up with a unit for every screen that shows it."""

import asyncio
from collections.abc import Callable

from engine.messages import Message
from engine.present._unit import unit_notice, unit_trouble
from unit import (
    Client,
    Finished,
    Report,
    Side,
    Sounded,
    State,
    Status,
    StatusChanged,
    Thrown,
    UnitError,
    UnitEvent,
    UnreachableError,
)

# A frozen daemon keeps its socket open and says nothing, just as an idle one does. So it is asked.
_ASK_EVERY_S = 2.0
_ANSWER_WITHIN_S = 4.0
Subscriber = Callable[[UnitEvent | None], None]


class UnitFollower:
    """The unit as it is now, through restarts and freezes, for as long as `run` runs."""

    def __init__(self, client: Client, retry_s: float = 0.5) -> None:
        # None while the unit does not answer.
        self.status: Status | None = None
        self.last: Report | None = None
        # Which way the launcher went in the duel being shown.
        self.thrown: Side | None = None
        # The buzzer's pitch; 0 is silence.
        self.hz = 0
        self._client = client
        self._retry_s = retry_s
        self._error: UnitError | None = None
        self._subscribers: list[Subscriber] = []

    @property
    def problem(self) -> str | None:
        """Why the unit cannot fight, in the maker's words, with the cure."""
        if self.status is not None:
            return self.status.fault
        return None if self._error is None else str(self._error)

    @property
    def problem_message(self) -> Message | None:
        """The same in players' words."""
        if self.status is not None:
            return unit_notice(self.status)
        return None if self._error is None else unit_trouble(self._error)

    def subscribe(self, callback: Subscriber) -> Callable[[], None]:
        """Call back with each event once it has been applied, and with None on losing the unit."""
        self._subscribers.append(callback)
        return lambda: self._subscribers.remove(callback)

    async def run(self) -> None:
        """Until cancelled."""
        while True:
            try:
                await self._follow()
            except UnitError as error:
                self._lose(error)
            await asyncio.sleep(self._retry_s)

    async def _follow(self) -> None:
        """Not a TaskGroup: before Python 3.13, one whose task fails can swallow a cancellation."""
        tasks = [asyncio.create_task(self._watch()), asyncio.create_task(self._check_pulse())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        done.pop().result()

    async def _watch(self) -> None:
        async for event in self._client.watch():
            match event:
                case StatusChanged(status=status):
                    if status.state is State.COUNTDOWN or self._is_another_duel(status):
                        self.thrown = None
                    await self._learn_of_doubt(status)
                    self.status, self._error = status, None
                case Thrown():
                    self.thrown = event.toward
                case Sounded():
                    self.hz = event.hz
                case Finished():
                    self.last = event.report
            self._tell(event)

    async def _learn_of_doubt(self, status: Status) -> None:
        """A report is sent only once, so a flag that is added later must be fetched."""
        is_news = self.status is None or self.status.doubted != status.doubted
        if is_news and self.last is not None and self.last.id == status.doubted:
            self.last = await self._client.report(self.last.id) or self.last

    def _is_another_duel(self, status: Status) -> bool:
        return status.duel is not None and (self.status is None or self.status.duel != status.duel)

    async def _check_pulse(self) -> None:
        while True:
            await asyncio.sleep(_ASK_EVERY_S)
            try:
                async with asyncio.timeout(_ANSWER_WITHIN_S):
                    await self._client.status()
            except TimeoutError:
                raise UnreachableError(
                    f"The unit at {self._client.socket_path} does not answer: it may be frozen. "
                    "Restart it."
                ) from None

    def _lose(self, error: UnitError) -> None:
        is_news = self.status is not None or str(error) != self.problem
        self.status, self.hz, self._error = None, 0, error
        if is_news:
            self._tell(None)

    def _tell(self, event: UnitEvent | None) -> None:
        for callback in list(self._subscribers):
            callback(event)
