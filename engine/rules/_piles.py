"""The two piles, and shuffles that a seed repeats."""

import random
from collections.abc import Iterable

from engine.rules._cards import Card


class Piles:
    """The draw pile and the discards, each with its top card last."""

    def __init__(self, draw: Iterable[Card], discard: Iterable[Card], seed: int | str) -> None:
        self.draw = list(draw)
        self.discard = list(discard)
        self._random = random.Random(seed).random

    def shuffle(self) -> None:
        # A saved match is dealt again from its seed. Python promises that random() gives the
        # same numbers in every release, and makes no such promise for shuffle().
        self.draw.sort(key=lambda _: self._random())

    def refill_for(self, count: int) -> bool:
        """Shuffle the discards in under the draw pile if it is short. True if that happened."""
        if len(self.draw) >= count or len(self.discard) < 2:
            return False
        remainder = self.draw
        self.draw, self.discard = self.discard[:-1], self.discard[-1:]
        self.shuffle()
        self.draw += remainder
        return True

    def take(self, count: int) -> list[Card]:
        taken = self.draw[: -count - 1 : -1]
        del self.draw[len(self.draw) - len(taken) :]
        return taken

    def turn_up(self) -> None:
        while self.draw[-1].color is None:
            self.shuffle()
        self.discard.append(self.draw.pop())
