"""What the unit tells those who watch it."""

import asyncio
from collections.abc import Callable

from msgspec import structs

from unit.daemon.waiting import reached
from unit.protocol import Sounded, Status, StatusChanged, UnitEvent

Watcher = Callable[[UnitEvent], None]
# Paddles and lights can change faster than anyone can read. Their changes wait this long.
_FLICKER_S = 0.025


class Events:
    """Publishes the status and the buzzer's pitch when they have changed, and not otherwise."""

    def __init__(self, status: Callable[[], Status], hz: Callable[[], int]) -> None:
        self._status = status
        self._hz = hz
        self._watchers: list[Watcher] = []
        self._told_status: Status | None = None
        self._told_hz = 0
        self._flicker_at = 0.0
        self._catching_up: asyncio.TimerHandle | None = None
        self._due = False

    def watch(self, watcher: Watcher) -> None:
        if self._watchers and self._told_status is not None:
            self.publish_status()
        else:
            self._told_status, self._told_hz = self._status(), self._hz()
        self._watchers.append(watcher)
        watcher(StatusChanged(self._told_status))

    def unwatch(self, watcher: Watcher) -> None:
        if watcher in self._watchers:
            self._watchers.remove(watcher)

    def publish(self, event: UnitEvent) -> None:
        for watcher in tuple(self._watchers):
            watcher(event)

    def publish_status(self) -> None:
        self._due = False
        told = self._told_status
        if not self._watchers or told is None:
            return
        if (status := self._status()) != told:
            loop = asyncio.get_running_loop()
            flicker = structs.replace(status, held=told.held, lit=told.lit) == told
            if not flicker or reached(self._flicker_at):
                self._told_status, self._flicker_at = status, loop.time() + _FLICKER_S
                self.publish(StatusChanged(status))
            elif self._catching_up is None:
                self._catching_up = loop.call_at(self._flicker_at, self._catch_up)
        if (hz := self._hz()) != self._told_hz:
            self._told_hz = hz
            self.publish(Sounded(hz))

    def changed(self) -> None:
        """Publish once the pins have had their turn."""
        if self._watchers and not self._due:
            self._due = True
            asyncio.get_running_loop().call_soon(self.publish_status)

    def _catch_up(self) -> None:
        self._catching_up = None
        self.publish_status()
