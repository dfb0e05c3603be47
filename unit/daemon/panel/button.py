"""Presses and releases of one button, told from its noise and bounce."""

from collections import deque

from hw import Edge
from unit.protocol import Button, Stroke
from unit.referee import Settings, first_touch_us

# Edges closer together than this belong to one movement of the button.
QUIET_US = 20_000
_BOUNCES_KEPT = 256


class Debouncer:
    """Turns one button's edges into strokes.

    A press counts, and is timed, as the referee would have it. A release must last `QUIET_US`.
    """

    def __init__(self, button: Button, settings: Settings, closed: bool) -> None:
        self._button: Button = button
        self._settings = settings
        self._closed = self.down = closed
        self._since_us = -(2**62)
        self._unread: list[Edge] = []
        self._earlier_us: deque[int] = deque(maxlen=_BOUNCES_KEPT)
        self._touch_us = 0

    @property
    def needs_us(self) -> int | None:
        """How far the edges must be complete for `read` to say more."""
        if self._unread:
            return self._unread[0].at_us + self._settings.contact_us
        return self._counts_at_us

    def add(self, edge: Edge) -> None:
        self._unread.append(edge)

    def read(self, complete_us: int) -> list[Stroke]:
        """The strokes since the last call."""
        edges = sorted(self._unread, key=lambda edge: edge.at_us)
        self._unread = [edge for edge in edges if edge.at_us > complete_us]
        strokes: list[Stroke] = []
        for edge in edges[: len(edges) - len(self._unread)]:
            strokes += self._count(edge.at_us)
            paused = not self._earlier_us or edge.at_us - self._earlier_us[-1] > QUIET_US
            if edge.level and self._closed and self.down and paused:
                # It closed twice, so a release was lost.
                self._closed = self.down = False
                strokes.append(Stroke(self._button, False, edge.at_us))
            if edge.level != self._closed:
                self._closed, self._since_us = edge.level, edge.at_us
                self._touch_us = first_touch_us(self._earlier_us, edge.at_us, self._settings)
            self._earlier_us.append(edge.at_us)
        return strokes + self._count(complete_us)

    @property
    def _counts_at_us(self) -> int | None:
        if self._closed == self.down:
            return None
        return self._since_us + (self._settings.contact_us if self._closed else QUIET_US + 1)

    def _count(self, now_us: int) -> list[Stroke]:
        counts_at_us = self._counts_at_us
        if counts_at_us is None or now_us < counts_at_us:
            return []
        self.down = self._closed
        return [Stroke(self._button, self.down, self._touch_us)]
