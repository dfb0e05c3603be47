"""Cards, how they are written, and what they score."""

from collections.abc import Iterable, Iterator
from enum import StrEnum

from msgspec import Struct

from engine.messages import say
from engine.rules._errors import GameError, quoted

MAX_SYMBOL = 9
NUMBERS = tuple("0123456789")
DRAW_TWO, SKIP, REVERSE = ACTIONS = ("+2", "skip", "rev")
WILD, WILD_DRAW_FOUR, WILD_SHOWDOWN = WILDS = ("W", "W+4", "WS")


class Color(StrEnum):
    RED = "red"
    YELLOW = "yellow"
    GREEN = "green"
    BLUE = "blue"


COLORS = tuple(Color)


class Card(Struct, frozen=True, gc=False, cache_hash=True):
    """Get one from `parse_card`. A wild has no colour, even once played."""

    text: str
    color: Color | None
    face: str
    # The cards at stake in its showdown; 0 on a card with no symbol.
    symbol: int
    points: int

    def __str__(self) -> str:
        return self.text


def _every_card() -> Iterator[Card]:
    for color in COLORS:
        letter = color[0].upper()
        for face in NUMBERS:
            yield Card(letter + face, color, face, 0, int(face))
            for symbol in range(1, MAX_SYMBOL + 1):
                yield Card(f"{letter}{face}*{symbol}", color, face, symbol, int(face))
        for face in ACTIONS:
            yield Card(letter + face, color, face, 0, 20)
    for face in WILDS:
        yield Card(face, None, face, 0, 40 if face == WILD_SHOWDOWN else 50)


_BY_NAME = {card.text.lower(): card for card in _every_card()}
# A sort key: by colour, then by face, with the wilds last.
hand_order = {card: place for place, card in enumerate(_BY_NAME.values())}.__getitem__


def parse_card(text: str) -> Card:
    card = _BY_NAME.get(text.strip().lower())
    if card is None:
        raise GameError(
            say(
                "{text} is not a card. Cards are written R5, G+2, Bskip, Yrev, W, W+4 and WS; "
                "R5*2 is a number card with a showdown symbol for 1 to {most} cards.",
                text=quoted(text),
                most=MAX_SYMBOL,
            )
        )
    return card


def points(cards: Iterable[Card]) -> int:
    return sum(card.points for card in cards)


def without_symbol(card: Card) -> Card:
    return parse_card(card.text.partition("*")[0])


def copies(card: Card) -> int:
    if card.color is None:
        return 4
    return 1 if card.face == "0" else 2


def plain_deck() -> list[Card]:
    return [card for card in _BY_NAME.values() if not card.symbol for _ in range(copies(card))]
