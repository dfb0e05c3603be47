"""Rounds follow by themselves until one side has three. Then the cards fly, once."""

from unit.daemon.activities.round import Round
from unit.daemon.activities.stage import Stage
from unit.daemon.panel import signals
from unit.protocol import Outcome, Side

_WINS_NEEDED = 3


class _SeriesRound(Round):
    def throws_at(self, loser: Side) -> bool:
        return self.stage.score[loser.other] == _WINS_NEEDED - 1


async def play(stage: Stage) -> None:
    stage.score = dict.fromkeys(Side, 0)
    while not stage.over:
        report = await _SeriesRound(stage, stage.next_round()).fight()
        if report.outcome in (Outcome.NO_PRESS, Outcome.VOID):
            return
        if report.winner:
            stage.credit(report.winner)
        await stage.wait(signals.RESULT_S)
        await stage.play(signals.score(stage.score))
        if report.loser and _WINS_NEEDED in stage.score.values():
            if not report.thrown:
                await stage.play(signals.arrow_at(report.loser))
            return
