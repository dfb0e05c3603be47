"""All that a round shows of itself. No seat sees another's cards until it is over."""

from enum import StrEnum

from msgspec import Struct

from engine.rules._cards import Card, Color


class Phase(StrEnum):
    TURN = "turn"
    # The seat on turn holds a playable card that it has just drawn.
    DRAWN = "drawn"
    SHOWDOWN = "showdown"
    OVER = "over"


class Showdown(Struct, frozen=True, gc=False):
    player: int
    opponent: int
    cards: int


class EventKind(StrEnum):
    PLAYED = "played"  # card, and color if it is a wild
    DREW = "drew"  # count
    PENALTY = "penalty"  # count
    SKIPPED = "skipped"
    REVERSED = "reversed"
    UNO = "uno"
    CAUGHT = "caught"  # by other; count
    CHALLENGE_WON = "challenge_won"  # against other, who draws count
    CHALLENGE_LOST = "challenge_lost"  # against other; count
    SHOWDOWN = "showdown"  # against other, for count
    SHOWDOWN_WON = "showdown_won"  # against other, who takes count
    RESHUFFLED = "reshuffled"
    ROUND_WON = "round_won"  # count is the points


class Event(Struct, frozen=True, gc=False):
    """Something that the whole table sees."""

    kind: EventKind
    seat: int
    count: int = 0
    other: int | None = None
    card: Card | None = None
    color: Color | None = None


class RoundView(Struct, frozen=True, gc=False):
    """The round as one seat sees it, or, with `seat` None, as an onlooker does."""

    seat: int | None
    hand: tuple[Card, ...]
    playable: tuple[Card, ...]
    drawn: Card | None
    sizes: tuple[int, ...]
    top: Card
    color: Color
    direction: int
    turn: int
    phase: Phase
    # What the seat on turn must draw, unless it stacks or challenges.
    penalty: int
    can_draw: bool
    can_pass: bool
    can_challenge: bool
    # Who holds one card and has not called UNO.
    exposed: int | None
    showdown: Showdown | None
    draw_pile: int
    winner: int | None
    points: int | None
    # The seats that have no hand in this round.
    out: tuple[int, ...] = ()
    # Every seat's cards, once the round is over.
    hands_left: tuple[tuple[Card, ...], ...] = ()
