"""Moves, and their notation: `str(move)` and `parse_move` are inverses."""

import re

from msgspec import Struct

from engine.rules._cards import Card, Color, parse_card
from engine.rules._errors import GameError, quoted

_MAX_LENGTH = 200


class Play(Struct, frozen=True, gc=False):
    """A wild needs `color`. A Wild Showdown needs `opponent` and `count` too."""

    seat: int
    card: Card
    color: Color | None = None
    opponent: int | None = None
    count: int | None = None
    uno: bool = False

    def __str__(self) -> str:
        color = f" {self.color}" if self.color else ""
        showdown = "" if self.opponent is None else f" vs {self.opponent} for {self.count}"
        return f"{self.seat} play {self.card}{color}{showdown}{' uno' if self.uno else ''}"


class Draw(Struct, frozen=True, gc=False):
    """Draw one card, or the whole penalty if one is owed."""

    seat: int

    def __str__(self) -> str:
        return f"{self.seat} draw"


class Pass(Struct, frozen=True, gc=False):
    """Keep a playable card that was just drawn."""

    seat: int

    def __str__(self) -> str:
        return f"{self.seat} pass"


class CallUno(Struct, frozen=True, gc=False):
    seat: int

    def __str__(self) -> str:
        return f"{self.seat} uno"


class Catch(Struct, frozen=True, gc=False):
    seat: int
    target: int

    def __str__(self) -> str:
        return f"{self.seat} catch {self.target}"


class Challenge(Struct, frozen=True, gc=False):
    seat: int

    def __str__(self) -> str:
        return f"{self.seat} challenge"


class Wins(Struct, frozen=True, gc=False):
    """Settles the pending showdown."""

    seat: int

    def __str__(self) -> str:
        return f"{self.seat} wins"


Move = Play | Draw | Pass | CallUno | Catch | Challenge | Wins

_BARE: dict[str, type[Draw | Pass | CallUno | Challenge | Wins]] = {
    "draw": Draw,
    "pass": Pass,
    "uno": CallUno,
    "challenge": Challenge,
    "wins": Wins,
}
_MOVE = re.compile(
    r"""(?P<seat>\d{1,3})\ (?:
        (?P<bare>draw|pass|uno|challenge|wins)
        | catch\ (?P<target>\d{1,3})
        | play\ (?P<card>\S+)
            (?:\ (?P<color>(?!uno$)[a-z]+))?
            (?:\ vs\ (?P<opponent>\d{1,3})\ for\ (?P<count>\d{1,3}))?
            (?P<uno>\ uno)?
    )""",
    re.VERBOSE | re.ASCII | re.IGNORECASE,
)


def parse_move(text: str) -> Move:
    found = _MOVE.fullmatch(" ".join(text.split())) if len(text) <= _MAX_LENGTH else None
    if found is None:
        raise GameError(
            f"{quoted(text)} is not a move. After the seat's number comes one of: "
            "play CARD [COLOR] [vs SEAT for COUNT] [uno], draw, pass, uno, catch SEAT, "
            "challenge, wins."
        )
    seat = int(found["seat"])
    if found["bare"]:
        return _BARE[found["bare"].lower()](seat)
    if found["target"]:
        return Catch(seat, int(found["target"]))
    return Play(
        seat,
        parse_card(found["card"]),
        parse_color(found["color"]) if found["color"] else None,
        int(found["opponent"]) if found["opponent"] else None,
        int(found["count"]) if found["count"] else None,
        uno=bool(found["uno"]),
    )


def parse_color(text: str) -> Color:
    try:
        return Color(text.strip().lower())
    except ValueError:
        raise GameError(
            f"{quoted(text)} is not a colour. Name red, yellow, green or blue."
        ) from None
