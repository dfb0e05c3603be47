"""The latest lines of a match's log, in words that the whole table may hear."""

from collections import deque
from collections.abc import Callable

from engine.messages import Message, say
from engine.table._entries import SeatChange
from engine.table._model import SHOWN, Line

Wording = Message | Callable[[], Message]


class Story:
    """The log. Lines are worded only when read, since a match that resumes shows few of them."""

    def __init__(self) -> None:
        self._lines: deque[Line] = deque(maxlen=SHOWN)
        self._unread: deque[tuple[int, str, int | None, Wording]] = deque(maxlen=SHOWN)

    def tell(self, entry: int, kind: str, seat: int | None, wording: Wording) -> None:
        self._unread.append((entry, kind, seat, wording))

    def lines(self) -> tuple[Line, ...]:
        for entry, kind, seat, wording in self._unread:
            message = wording if isinstance(wording, Message) else wording()
            self._lines.append(Line(entry, kind, seat, str(message), message))
        self._unread.clear()
        return tuple(self._lines)


def seat_change(change: SeatChange, name: str | None) -> Message:
    if name is None:
        return say("A phone with no seat is now the host.")
    lines = {
        "taken": say("A phone takes {name}'s seat.", name=name),
        "left": say("A phone gives up {name}'s seat.", name=name),
        "moved": say("{name}'s seat moves to another phone.", name=name),
        "host": say("{name} is now the host.", name=name),
    }
    return lines[change]
