"""What the table sends to a page."""

from typing import Literal

from msgspec import Struct

from engine.table import TableView
from unit import Report, Side, Status

Presence = Literal["bot", "open", "here", "away"]


class Message(Struct, frozen=True, tag_field="is", tag=str.lower):
    pass


class Invitation(Struct, frozen=True):
    address: str
    modules: int
    path: str


class Welcome(Message, frozen=True):
    """What does not change while a page is connected."""

    house_rules: dict[str, tuple[str, str]]
    default_rules: dict[str, object]
    card_points: dict[str, int]
    limits: dict[str, int]
    # None if no other device can reach the table.
    invitation: Invitation | None


class UnitView(Struct, frozen=True):
    # None while no unit answers.
    status: Status | None
    problem: str | None
    may_simulate: bool
    last: Report | None
    thrown: Side | None


class You(Struct, frozen=True):
    seat: int | None = None
    host: bool = False
    asks_for: int | None = None
    may_take_host: bool = False
    # For long enough that a player may take over.
    host_away: bool = False


class Ask(Struct, frozen=True):
    page: int
    seat: int


class Snapshot(Message, frozen=True):
    """Everything that one page shows. There are no partial updates to miss."""

    unit: UnitView
    warnings: tuple[str, ...]
    match: TableView | None = None
    you: You = You()
    presence: tuple[Presence, ...] = ()
    asks: tuple[Ask, ...] = ()


class Token(Message, frozen=True):
    power: Literal["seat", "host"]
    token: str


class Notice(Message, frozen=True):
    text: str


class Answer(Message, frozen=True):
    id: int
    error: str | None = None


class Beat(Message, frozen=True):
    pass


class Goodbye(Message, frozen=True):
    reason: str
    wrong_key: bool = False
