"""The log of a match. These are stored: add fields only with defaults, and rename nothing."""

from msgspec import Struct

from engine.table._model import Player
from unit.protocol import Report, Side


class _Entry(Struct, frozen=True, tag_field="is", tag=str.lower):
    pass


class Moved(_Entry, frozen=True):
    move: str


class Dealt(_Entry, frozen=True):
    pass


class Armed(_Entry, frozen=True):
    left: int
    right: int


class Disarmed(_Entry, frozen=True):
    pass


class Asked(_Entry, frozen=True):
    """Stored before the unit hears of the id, so that a restart asks for the same attempt."""

    id: str


class Fought(_Entry, frozen=True):
    """If the report decides the pending showdown, this one entry also charges the stake."""

    report: Report


class Settled(_Entry, frozen=True):
    winner: int


class Entered(_Entry, frozen=True):
    winner: int
    loser: int


class Credited(_Entry, frozen=True):
    duel: int
    left: int
    right: int


class Overruled(_Entry, frozen=True):
    duel: int
    loser: Side


class Scored(_Entry, frozen=True):
    winner: int
    # A total, or the points left in each hand.
    points: int | tuple[int, ...]


class Undone(_Entry, frozen=True):
    entry: int


class PlayerSet(_Entry, frozen=True):
    seat: int
    player: Player


class LauncherSet(_Entry, frozen=True):
    on: bool


class DealerSet(_Entry, frozen=True):
    seat: int


class Abandoned(_Entry, frozen=True):
    pass


Entry = (
    Moved
    | Dealt
    | Armed
    | Disarmed
    | Asked
    | Fought
    | Settled
    | Entered
    | Credited
    | Overruled
    | Scored
    | Undone
    | PlayerSet
    | LauncherSet
    | DealerSet
    | Abandoned
)
