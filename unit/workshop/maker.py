"""The person at the unit, as the tools see them."""

from enum import StrEnum
from typing import Protocol

from msgspec import Struct

ENTER = "Enter"


class Topic(StrEnum):
    READY = "ready"
    PRESS_LEFT_PADDLE = "press_left_paddle"
    PRESS_RIGHT_PADDLE = "press_right_paddle"
    PRESS_TIMER_BUTTON = "press_timer_button"
    REST_HANDS = "rest_hands"
    THUMP = "thump"
    NOTHING_ARRIVED = "nothing_arrived"
    WHICH_BLINKS = "which_blinks"
    WHICH_IS_LIT = "which_is_lit"
    SOUND = "sound"
    HANDS_CLEAR = "hands_clear"
    TRAY_LEVEL = "tray_level"
    TRAY_TIPPED = "tray_tipped"
    SAVE = "save"


class Question(Struct, frozen=True):
    topic: Topic
    text: str
    # What each key means.
    answers: dict[str, str]


class Maker(Protocol):
    async def ask(self, question: Question) -> str:
        """One of the question's keys."""
