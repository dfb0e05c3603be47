"""What the rest of the engine needs of the rules, beyond their public API."""

from engine.rules._cards import COLORS, DRAW_TWO, SKIP, WILD_DRAW_FOUR, WILD_SHOWDOWN
from engine.rules._errors import quoted
from engine.rules._house import (
    MAX_PLAYERS,
    MAX_TARGET_SCORE,
    MAX_WILD_SHOWDOWN,
    MIN_PLAYERS,
    check_player_count,
)
from engine.rules._moves import parse_color

__all__ = [
    "COLORS",
    "DRAW_TWO",
    "MAX_PLAYERS",
    "MAX_TARGET_SCORE",
    "MAX_WILD_SHOWDOWN",
    "MIN_PLAYERS",
    "SKIP",
    "WILD_DRAW_FOUR",
    "WILD_SHOWDOWN",
    "check_player_count",
    "parse_color",
    "quoted",
]
