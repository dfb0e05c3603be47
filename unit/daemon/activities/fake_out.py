"""A duel in which a wrong signal sometimes comes first. A press on it is a false start."""

from unit.daemon.activities.round import Round
from unit.daemon.activities.stage import Stage
from unit.daemon.panel import signals
from unit.protocol import Verdict

_CHANCE = 0.4
# Longer than a small child's reaction, so that a press on the wrong signal is never in time.
_WAIT_AFTER_S = (1.2, 2.5)


class _FakeOutRound(Round):
    def result_signal(self, verdict: Verdict, thrown: bool) -> signals.Signal:
        return signals.result_aloud(verdict.outcome, verdict.loser, thrown)


async def play(stage: Stage) -> None:
    duel = _FakeOutRound(stage, stage.next_round())
    if stage.random.random() < _CHANCE:
        # It comes just when go would have, so its timing does not give it away.
        duel.fake_s = duel.countdown_s
        duel.countdown_s += stage.random.uniform(*_WAIT_AFTER_S)
    await duel.fight()
