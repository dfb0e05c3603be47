"""The keyboard during a showdown: which keys are the unit's buttons, and which must do nothing."""

import contextlib

from engine.present import UnitFollower, under_way
from engine.table import Pending, TableView
from unit import Button, Client, Side, State, Status, UnitError

PADDLE_KEYS = {Side.LEFT: "a", Side.RIGHT: "l"}
_BUTTONS: dict[str, Button] = {"space": "timer", "a": "left", "l": "right"}
# A hand that slaps a key often lands beside it.
_BESIDE: dict[str, Button] = {
    **dict.fromkeys(("q", "w", "s", "z"), "left"),
    **dict.fromkeys(("o", "p", "k", "semicolon", "comma", "full_stop"), "right"),
}


def is_at_a_paddle(key: str) -> bool:
    return key in PADDLE_KEYS.values() or key in _BESIDE


def has_duel(status: Status, pending: Pending) -> bool:
    """Whether it is this showdown that the unit has in hand."""
    return pending.duel_id is not None and status.duel == pending.duel_id


class DuelKeys:
    """From the timer button's press to the result, no slip of a hand quits or asks a question."""

    def __init__(self, unit: Client, follower: UnitFollower) -> None:
        self._unit = unit
        self._follower = follower
        # The duel that Space has begun, which counts before the unit has said so.
        self._begun: str | None = None

    @property
    def are_paddles(self) -> bool:
        status = self._follower.status
        return status is not None and status.backend == "mock"

    def duelling(self, view: TableView) -> bool:
        status, pending = self._follower.status, view.showdown
        if status is None or pending is None or not has_duel(status, pending):
            self._begun = None
            return False
        has_people = not all(view.players[seat].bot for seat in pending.seats.values())
        return has_people and (self._begun == status.duel or under_way(status) is not None)

    async def take(self, key: str, view: TableView) -> bool:
        """False if the key is left for the table."""
        status, pending, duelling = self._follower.status, view.showdown, self.duelling(view)
        if self.are_paddles and status and pending and has_duel(status, pending):
            # Only at GO, so that a slip before it is no false start.
            button = _BUTTONS.get(key) or (_BESIDE.get(key) if status.state is State.GO else None)
            if button and (button != "timer" or status.state is State.ARMED):
                # The follower shows a unit that has gone.
                with contextlib.suppress(UnitError):
                    await self._unit.press(button)
                    if button == "timer":
                        self._begun = status.duel
        # A call of UNO, or a catch, cannot wait for the result.
        return (duelling and key not in ("u", "c")) or (pending is not None and key in _BUTTONS)
