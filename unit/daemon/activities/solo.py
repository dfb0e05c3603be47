"""One player meets ever faster ghosts, until one of them wins. Nothing is thrown."""

from msgspec import structs

from unit.daemon.activities.round import Round
from unit.daemon.activities.stage import Stage
from unit.daemon.desk import Void
from unit.daemon.panel import signals
from unit.daemon.waiting import Deadline
from unit.protocol import Outcome, Report, Side, Verdict

# A five-year-old can beat the first, and few adults the eighth.
_FIRST_GHOST_US = 800_000
_FASTER_BY = 0.82


class _GhostRound(Round):
    """The first paddle to be pressed is the player's, and the ghost then takes the other."""

    def __init__(self, stage: Stage, player: Side, ghost_us: int) -> None:
        super().__init__(stage, stage.next_round(launch=False))
        self.player = player
        self._ghost_us = ghost_us

    def result_signal(self, verdict: Verdict, thrown: bool) -> signals.Signal:
        if verdict.outcome is Outcome.WIN and verdict.loser is self.player:
            return signals.beaten_by_ghost(self.player)
        return super().result_signal(verdict, thrown)

    async def verdict(self, deadline: Deadline) -> Verdict | Void:
        first = await super().verdict(deadline)
        if not isinstance(first, Void):
            pressed = first.winner if first.outcome is Outcome.WIN else first.loser
            self.player = pressed or self.player
        request = self.ticket.request
        self.ticket.request = structs.replace(
            request,
            ghost_us={self.player.other: self._ghost_us},
            handicap_us={
                side: us for side, us in request.handicap_us.items() if side is self.player
            },
        )
        self.recorder.seat_ghost(self.player.other, self._ghost_us)
        return first if isinstance(first, Void) else await super().verdict(deadline)


async def play(stage: Stage) -> None:
    player, ghost_us = Side.LEFT, _FIRST_GHOST_US
    while not stage.over:
        best_us = stage.desk.best_us
        duel = _GhostRound(stage, player, ghost_us)
        report, player = await duel.fight(), duel.player
        if not _goes_on(report, player) and stage.desk.best_us == best_us:
            return
        if report.winner is player:
            stage.credit(player)
            ghost_us = int(ghost_us * _FASTER_BY)
        await stage.wait(signals.RESULT_S)
        await stage.play(signals.PAUSE if stage.desk.best_us == best_us else signals.FANFARE)
        if not _goes_on(report, player):
            await stage.play(signals.arrow_at(player))
            return


def _goes_on(report: Report, player: Side) -> bool:
    return report.winner is player or report.outcome is Outcome.TIE
