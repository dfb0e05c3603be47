"""The values that cross the daemon's socket, and the errors."""

import functools
import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

PROTOCOL_VERSION = 1
MAX_HANDICAP_US = 1_000_000
# Nobody reacts faster than this: such a press was a lucky guess.
GUESS_US = 100_000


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

    @functools.cached_property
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


class Code(StrEnum):
    """What a `Notice` says. A comment names its values."""

    # Warnings in a status.
    NO_BODY = "no_body"
    CONFIG_EMPTY = "config_empty"
    CONFIG_REFUSED = "config_refused"
    RECORD_DAMAGED = "record_damaged"
    SWITCH_UNKNOWN = "switch_unknown"
    DUEL_IN_DOUBT = "duel_in_doubt"  # duel, and why: the code of its flag
    # A warning, and a flag.
    CANNOT_SAVE = "cannot_save"
    # Flags on a verdict that stands.
    LOST_EDGES = "lost_edges"
    LATE_EDGE = "late_edge"
    PADDLE_NOISY = "paddle_noisy"
    THREW_LATE = "threw_late"  # ms
    THROW_UNKNOWN = "throw_unknown"
    # Flags that say why a throw was withheld.
    WITHHELD_NO_BODY = "withheld_no_body"
    WITHHELD_SWITCHED_OFF = "withheld_switched_off"
    WITHHELD_UNATTENDED = "withheld_unattended"
    WITHHELD_TOOL_LOST = "withheld_tool_lost"
    WITHHELD_TOO_LATE = "withheld_too_late"
    WITHHELD_CALLED_OFF = "withheld_called_off"


Button = Literal["left", "right", "timer"]
Light = Literal["countdown", "go", "left_arrow", "right_arrow"]
Game = Literal["duel", "best-of-five", "solo", "fake-out"]
GAMES: tuple[Game, ...] = get_args(Game)
Occasion = Literal["round", "match", "best"]
DuelId = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}\Z")]
Handicap = Annotated[int, Meta(ge=0, le=MAX_HANDICAP_US)]
_Reaction = Annotated[int, Meta(ge=-60_000_000, le=60_000_000)]


def new_duel_id() -> str:
    return os.urandom(8).hex()


@functools.cache
def boot_id() -> str:
    """Names this run of the machine, which its uptime counts from. Empty if that is unknown."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text()[:8]
    except OSError:
        return ""


class Notice(Struct, frozen=True):
    """A warning or a flag: a code with values for programs, and a sentence for people."""

    code: Code
    text: str
    values: dict[str, str | int] = {}


class Verdict(Struct, frozen=True, kw_only=True):
    """A reaction is the press's time minus go. Both sides are always keys."""

    outcome: Outcome
    winner: Side | None
    loser: Side | None
    reaction_us: dict[Side, int | None]
    # How far apart the two presses were, after handicaps where those count.
    margin_us: int | None = None
    # A tie, because a bounce hid the moment of a first touch. It has no margin.
    order_unknown: bool = False


class DuelRequest(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One attempt. Asking again with the same id joins that duel or returns its report."""

    id: DuelId
    # Begin without waiting for the timer button.
    start: bool = False
    # A bot's reaction time, in place of that paddle. A negative one is a false start.
    ghost_us: dict[Side, _Reaction] = {}
    handicap_us: dict[Side, Handicap] = {}
    launch: bool = True
    # A countdown of this fixed length, in place of the config's random one.
    countdown_ms: Annotated[int, Meta(ge=100, le=30_000)] | None = None


class Report(Verdict, frozen=True, kw_only=True):
    """A finished duel, or a round of one of the unit's own games."""

    id: str
    # None: the pulse may have gone out, and the unit cannot tell.
    thrown: bool | None = False
    # Why the duel is void: a code for programs, and a sentence for people.
    reason: str | None = None
    detail: str | None = None
    # What casts doubt on a verdict that stands, kept its throw back, or kept it from being saved.
    flags: tuple[str, ...] = ()
    # The flags with their codes, in the same order. An early release stored none.
    notices: tuple[Notice, ...] = ()
    # Started by the timer button alone, with no request.
    free: bool = False
    ghosts: tuple[Side, ...] = ()
    handicap_us: dict[Side, int] = {}
    tie_us: int = 0
    backend: str = ""
    trace: str | None = None
    # The unit's own game that it was a round of.
    game: str = "duel"
    # When it began, by `boot_id` and the monotonic clock: a Pi does not know the date.
    boot: str = ""
    uptime_ms: int = 0


class GameResult(Struct, frozen=True, kw_only=True):
    """How `best-of-five` or `solo` ended."""

    game: str
    score: dict[Side, int]
    # Who won the series, if it was played out.
    winner: Side | None = None
    # The side of the one player, in `solo`.
    player: Side | None = None


class Status(Struct, frozen=True, kw_only=True):
    """What the unit is doing, and how it is set."""

    state: State
    backend: str
    launches: int
    # The duel in hand.
    duel: str | None = None
    # The timer button has been pressed, and the countdown waits for the paddles or the launcher.
    starting: bool = False
    # The other side has pressed, and this side's head start is being waited out.
    waiting_for: Side | None = None
    # That wait will end in a throw, unless it ends in a tie.
    throw_to_come: bool = False
    held: tuple[Side, ...] = ()
    lit: tuple[Light, ...] = ()
    fault: str | None = None
    warnings: tuple[str, ...] = ()
    # The warnings with their codes, in the same order.
    notices: tuple[Notice, ...] = ()
    has_launcher: bool = True
    tie_us: int = 0
    timestamps: str = ""
    # For the unit's own games, and for free duels while no match is open.
    handicap_us: dict[Side, int] = {}
    # The head starts of the open match, smallest first. None with no match.
    match_head_starts_us: tuple[int, ...] | None = None
    # What is in force for the duel in hand, or else for the next press of the timer button.
    duel_handicap_us: dict[Side, int] = {}
    # The file that the daemon reads.
    config: str | None = None
    protocol: int = PROTOCOL_VERSION
    # The launcher's switch.
    launcher: bool = True
    quiet: bool = False
    # What the timer button starts when no duel has been asked for.
    game: str = "duel"
    # The game under way, or "client" while a program holds the panel.
    playing: str | None = None
    # Rounds won in that game.
    score: dict[Side, int] = {}
    # Stays from that game's last round until the next countdown.
    last_game: GameResult | None = None
    # The fastest reaction of any person since this start.
    best_us: int | None = None
    # The last duel, if it was flagged after its report went out.
    doubted: str | None = None
    # Moves whenever a report is stored or flagged, so that a reader knows when to read again.
    record_changes: int = 0


class Stroke(Struct, frozen=True):
    """A button went down or came up, at a time on the backend's own clock."""

    button: Button
    down: bool
    at_us: int


class _TaggedEvent(Struct, frozen=True, tag_field="event"):
    pass


class StatusChanged(_TaggedEvent, frozen=True, tag="status"):
    """The first event of every watch, and then one for each change."""

    status: Status


class Sounded(_TaggedEvent, frozen=True, tag="sound"):
    """The buzzer's pitch; 0 is silence."""

    hz: int


class Thrown(_TaggedEvent, frozen=True, tag="throw"):
    toward: Side


class Finished(_TaggedEvent, frozen=True, tag="report"):
    report: Report


UnitEvent = StatusChanged | Sounded | Thrown | Finished
