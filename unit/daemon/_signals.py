"""What the lights and the buzzer show. Each signal is frames, and its last frame stays."""

from collections.abc import Iterable
from typing import NamedTuple

from unit.protocol import Light, Outcome, Side

GO_HZ = 2000
_BEEP_HZ = 1000
_LOW_HZ = 250
# Pitches that pigpio's fixed set of frequencies holds too.
_TUNE_HZ = (800, 1000, 1600)
_BEEPS = 3


class Frame(NamedTuple):
    lights: tuple[Light, ...] = ()
    hz: int = 0
    seconds: float = 0.0


Signal = list[Frame]
DARK: Signal = [Frame()]
GO: Signal = [Frame(("go",), GO_HZ, 0.4), Frame(("go",))]
_ARROWS: dict[Side, Light] = {Side.LEFT: "left_arrow", Side.RIGHT: "right_arrow"}
_SWEEP: tuple[Light, ...] = ("left_arrow", "countdown", "go", "right_arrow")
READY: Signal = [*(Frame((light,), 0, 0.15) for light in _SWEEP), *DARK]
FAULT: Signal = [*[Frame((arrow,), 0, 0.2) for arrow in _ARROWS.values()] * 5, *DARK]
POWERING_OFF: Signal = [*(Frame(_SWEEP[:lit], 0, 0.4) for lit in (4, 3, 2, 1)), *DARK]


def countdown(minimum_s: float) -> Signal:
    """The beeps fill only the fixed part, so they say nothing of the random wait after it."""
    beat_s = minimum_s / _BEEPS
    beep_s = min(0.1, beat_s / 2)
    beat = [Frame(("countdown",), _BEEP_HZ, beep_s), Frame(("countdown",), 0, beat_s - beep_s)]
    return beat * _BEEPS


def held(sides: Iterable[Side]) -> Signal:
    """A brief wink, to be told from a loser's arrow. It outlasts the wait for the paddles."""
    arrows = tuple(_ARROWS[side] for side in sides)
    return [Frame(arrows, 0, 0.08), Frame((), 0, 0.42)] * 24 if arrows else DARK


def handicap(side: Side, step: int) -> Signal:
    return _blink((_ARROWS[side],), step + 1, 0.3)


def result(outcome: Outcome, loser: Side | None, thrown: bool) -> Signal:
    if loser is None:
        both = tuple(_ARROWS.values())
        return _blink(both, 3, 0.15) if outcome is Outcome.TIE else DARK
    arrow = (_ARROWS[loser],)
    if outcome is Outcome.FALSE_START:
        return [Frame(arrow, _LOW_HZ, 0.6), Frame(arrow)]
    tune = [Frame(arrow, hz, 0.12) for hz in _TUNE_HZ]
    # With no throw, only the arrow says who takes the cards.
    return [*tune, Frame((), 0, 0.2), *_blink(arrow, 4, 0.2), Frame(() if thrown else arrow)]


def _blink(lights: tuple[Light, ...], times: int, seconds: float) -> Signal:
    return [Frame(lights, 0, seconds), Frame((), 0, seconds)] * times
