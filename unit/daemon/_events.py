"""Tells watchers what the unit does."""

import asyncio
from collections.abc import Callable

from unit.protocol import Sounded, Status, StatusChanged, UnitEvent

Watcher = Callable[[UnitEvent], None]
_SLOWLY_S = 0.02


class Events:
    def __init__(self, status: Callable[[], Status], hz: Callable[[], int]) -> None:
        self._status = status
        self._hz = hz
        self._watchers: list[Watcher] = []
        self._told_status: Status | None = None
        self._told_hz = 0
        self._slow_timer: asyncio.TimerHandle | None = None

    def watch(self, watcher: Watcher) -> None:
        self.publish_status()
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
        if not self._watchers:
            return
        if (status := self._status()) != self._told_status:
            self._told_status = status
            self.publish(StatusChanged(status))
        if (hz := self._hz()) != self._told_hz:
            self._told_hz = hz
            self.publish(Sounded(hz))

    def changed(self) -> None:
        """Publish once the pins have had their turn."""
        if self._watchers:
            asyncio.get_running_loop().call_soon(self.publish_status)

    def changed_slowly(self) -> None:
        """For paddles, which may chatter faster than anyone can read."""
        if self._watchers and self._slow_timer is None:
            self._slow_timer = asyncio.get_running_loop().call_later(_SLOWLY_S, self._catch_up)

    def _catch_up(self) -> None:
        self._slow_timer = None
        self.publish_status()
