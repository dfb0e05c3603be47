"""Presses of the timer button, told from its noise and bounce."""

from hw import Edge

# Edges closer together than this belong to one movement of the button.
QUIET_US = 20_000


class TimerButton:
    def __init__(self, contact_us: int, closed: bool) -> None:
        self._contact_us = contact_us
        self._closed = closed
        self._unread: list[Edge] = []
        self._last_edge_us = -(2**63)
        self._may_press = False
        self._counts_at_us: int | None = None

    @property
    def needs_us(self) -> int | None:
        """How far the edges must be complete for `read` to say more."""
        if self._counts_at_us is None and self._unread:
            return self._unread[0].at_us + self._contact_us
        return self._counts_at_us

    def add(self, edge: Edge) -> None:
        self._unread.append(edge)

    def read(self, complete_us: int) -> bool:
        """Whether the button was pressed since the last call."""
        edges = sorted(self._unread, key=lambda edge: edge.at_us)
        self._unread = [edge for edge in edges if edge.at_us > complete_us]
        pressed = False
        for edge in edges[: len(edges) - len(self._unread)]:
            pressed |= self._counts(edge.at_us)
            if edge.at_us - self._last_edge_us > QUIET_US:
                # Letting go is no press, however it bounces. Closing twice is: a release was lost.
                self._may_press = edge.level or not self._closed
            if not edge.level:
                self._counts_at_us = None
            elif self._may_press and self._counts_at_us is None:
                self._counts_at_us = edge.at_us + self._contact_us
            self._closed, self._last_edge_us = edge.level, edge.at_us
        return self._counts(complete_us) or pressed

    def _counts(self, at_us: int) -> bool:
        if self._counts_at_us is None or at_us < self._counts_at_us:
            return False
        self._counts_at_us, self._may_press = None, False
        return True
