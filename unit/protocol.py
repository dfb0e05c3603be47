"""The values that cross the daemon's socket, and the errors."""

import os
from enum import StrEnum
from typing import Annotated, Literal

from msgspec import Meta, Struct

PROTOCOL_VERSION = 1
MAX_HANDICAP_US = 1_000_000


class UnitError(Exception):
    """The root of the unit's errors. The message names the cause and the cure."""

    # As sent in a JSON-RPC error.
    code = 1


class UnreachableError(UnitError):
    """No daemon answers, or the connection to it broke."""


class BusyError(UnitError):
    """Another duel, or a maintenance tool, has the unit."""

    code = 2


class FaultError(UnitError):
    """The unit's hardware is not working. No duel was begun, and the id is still unused."""

    code = 3


class Side(StrEnum):
    LEFT = "left"
    RIGHT = "right"

    @property
    def other(self) -> "Side":
        return Side.RIGHT if self is Side.LEFT else Side.LEFT


class Outcome(StrEnum):
    WIN = "win"
    FALSE_START = "false_start"
    TIE = "tie"
    NO_PRESS = "no_press"
    VOID = "void"


class State(StrEnum):
    IDLE = "idle"
    ARMED = "armed"
    COUNTDOWN = "countdown"
    GO = "go"
    RESULT = "result"
    FAULT = "fault"
    MAINTENANCE = "maintenance"


Button = Literal["left", "right", "timer"]
Light = Literal["countdown", "go", "left_arrow", "right_arrow"]
DuelId = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}\Z")]
_Handicap = Annotated[int, Meta(ge=0, le=MAX_HANDICAP_US)]
_Reaction = Annotated[int, Meta(ge=-60_000_000, le=60_000_000)]


def new_duel_id() -> str:
    return os.urandom(8).hex()


class Verdict(Struct, frozen=True, kw_only=True):
    """A reaction is the press's time minus go. Both sides are always keys."""

    outcome: Outcome
    winner: Side | None
    loser: Side | None
    reaction_us: dict[Side, int | None]
    # How far apart the two presses were, after handicaps where those count.
    margin_us: int | None = None


class DuelRequest(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One attempt. Asking again with the same id joins that duel or returns its report."""

    id: DuelId
    # Begin without waiting for the timer button.
    start: bool = False
    # A bot's reaction time, in place of that paddle. A negative one is a false start.
    ghost_us: dict[Side, _Reaction] = {}
    handicap_us: dict[Side, _Handicap] = {}
    launch: bool = True


class Report(Verdict, frozen=True, kw_only=True):
    """A finished duel."""

    id: str
    thrown: bool = False
    # Why the duel is void: a code for programs, and a sentence for people.
    reason: str | None = None
    detail: str | None = None
    # What casts doubt on a verdict that stands, or kept it from being saved.
    flags: tuple[str, ...] = ()
    # Started by the timer button alone, with no request.
    free: bool = False
    ghosts: tuple[Side, ...] = ()
    handicap_us: dict[Side, int] = {}
    tie_us: int = 0
    backend: str = ""
    trace: str | None = None


class Status(Struct, frozen=True, kw_only=True):
    state: State
    backend: str
    launches: int
    # The duel in hand.
    duel: str | None = None
    # The timer button has been pressed, and the countdown waits for the paddles or the launcher.
    starting: bool = False
    held: tuple[Side, ...] = ()
    lit: tuple[Light, ...] = ()
    fault: str | None = None
    warnings: tuple[str, ...] = ()
    has_launcher: bool = True
    tie_us: int = 0
    timestamps: str = ""
    # For free duels, as set by the gesture.
    handicap_us: dict[Side, int] = {}
    # The file that the daemon reads.
    config: str | None = None
    protocol: int = PROTOCOL_VERSION


class _Event(Struct, frozen=True, tag_field="event"):
    pass


class StatusChanged(_Event, frozen=True, tag="status"):
    """The first event of every watch, and then one for each change."""

    status: Status


class Sounded(_Event, frozen=True, tag="sound"):
    """The buzzer's pitch; 0 is silence."""

    hz: int


class Thrown(_Event, frozen=True, tag="throw"):
    toward: Side


class Finished(_Event, frozen=True, tag="report"):
    report: Report


UnitEvent = StatusChanged | Sounded | Thrown | Finished
