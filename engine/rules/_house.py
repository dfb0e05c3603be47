"""What a table may choose: house rules, and which cards of its deck carry a symbol."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from engine.lists import list_items
from engine.messages import mark, say
from engine.rules._cards import COLORS, Card, copies, parse_card, plain_deck, without_symbol
from engine.rules._errors import GameError, quoted

MIN_PLAYERS, MAX_PLAYERS = 2, 10
MAX_TARGET_SCORE = 10_000
MAX_WILD_SHOWDOWN = 20
_MAX_SYMBOLS_TEXT = 1000

HOUSE_RULES = {
    "stacking": (
        mark("Stacking"),
        mark("Pass a Draw Two on with a Draw Two, or a Wild Draw Four with another."),
    ),
    "draw_four_challenge": (
        mark("Challenge a Draw Four"),
        mark("If its player held the colour, they draw 4. If not, you draw 6."),
    ),
    "two_player_reverse_skips": (
        mark("Reverse skips"),
        mark("With two players, Reverse acts as Skip."),
    ),
    "first_card_acts": (
        mark("First card acts"),
        mark("A Skip, Reverse or Draw Two turned up first takes effect."),
    ),
    "last_card_showdown": (mark("Last-card showdown"), mark("Every last card starts a showdown.")),
    "lowest_score_wins": (mark("Lowest score wins"), mark("Each scores their own leftover cards.")),
}


def parse_symbols(text: str) -> tuple[str, ...]:
    """Symbol cards as typed: `R5*2` is one card, and `5*2` is one in each colour. Or `none`."""
    if len(text) > _MAX_SYMBOLS_TEXT:
        raise GameError(
            say("The symbol cards may take {most} characters at most.", most=_MAX_SYMBOLS_TEXT)
        )
    if text.strip().lower() == "none":
        return ()
    names: list[str] = []
    for word in " ".join(list_items(text)).split():
        in_each_color = re.fullmatch(r"[0-9]\*[1-9]", word)
        names += [color[0] + word for color in COLORS] if in_each_color else [word]
    return tuple(card.text for card in _symbol_cards(names))


def _symbol_cards(names: Sequence[str]) -> list[Card]:
    cards = []
    taken = Counter[Card]()
    for name in names:
        card = parse_card(name)
        if not card.symbol:
            raise GameError(
                say(
                    "{card} has no showdown symbol. Write a number card and its count: R5*2.",
                    card=quoted(name),
                )
            )
        plain = without_symbol(card)
        taken[plain] += 1
        if taken[plain] > copies(plain):
            raise GameError(
                say(
                    "The deck has only {copies} of {card}: too many symbols.",
                    copies=copies(plain),
                    card=plain.text,
                )
            )
        cards.append(card)
    return cards


class Rules(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The rules that one table plays by. The defaults are the printed game."""

    stacking: bool = False
    draw_four_challenge: bool = False
    two_player_reverse_skips: bool = False
    first_card_acts: bool = False
    last_card_showdown: bool = False
    lowest_score_wins: bool = False
    target_score: int = 500
    wild_showdown_max: int = 3
    symbols: tuple[str, ...] = parse_symbols("1*1 3*1 5*2 7*2 9*3")

    def __post_init__(self) -> None:
        for name, value, most in (
            ("target_score", self.target_score, MAX_TARGET_SCORE),
            ("wild_showdown_max", self.wild_showdown_max, MAX_WILD_SHOWDOWN),
        ):
            if not 1 <= value <= most:
                raise GameError(
                    say(
                        "{setting} is {value}, but must be from 1 to {most}.",
                        setting=name,
                        value=quoted(value),
                        most=most,
                    )
                )
        _deck(self.symbols)

    def deck(self) -> tuple[Card, ...]:
        return _deck(self.symbols)

    def round_scores(self, winner: int, leftovers: Sequence[int]) -> tuple[int, ...]:
        """What each seat adds to its score, given the points left in each hand."""
        if self.lowest_score_wins:
            return tuple(leftovers)
        return tuple(sum(leftovers) if seat == winner else 0 for seat in range(len(leftovers)))

    def match_winner(self, scores: Sequence[int]) -> int | None:
        """None while the match goes on, as it does when the best score is shared."""
        if max(scores) < self.target_score:
            return None
        best = min(scores) if self.lowest_score_wins else max(scores)
        return scores.index(best) if scores.count(best) == 1 else None


@lru_cache(maxsize=16)
def _deck(symbols: tuple[str, ...]) -> tuple[Card, ...]:
    deck = plain_deck()
    for card in _symbol_cards(symbols):
        deck[deck.index(without_symbol(card))] = card
    return tuple(deck)


def check_player_count(count: int) -> None:
    if not MIN_PLAYERS <= count <= MAX_PLAYERS:
        raise GameError(
            say(
                "The game is for {least} to {most} players, not {players}.",
                least=MIN_PLAYERS,
                most=MAX_PLAYERS,
                players=count,
            )
        )
