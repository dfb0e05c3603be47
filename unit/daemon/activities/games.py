"""The unit's own games, each made of duels."""

from msgspec import structs

from unit.daemon import signals
from unit.daemon.activities import Context
from unit.daemon.activities.duel import DuelRound
from unit.daemon.bookings import Void
from unit.daemon.waiting import Deadline
from unit.protocol import Outcome, Side, Verdict

_WINS_NEEDED = 3
# A five-year-old can beat the first, and few adults the eighth.
_FIRST_GHOST_US = 800_000
_FASTER_BY = 0.82
_FAKE_CHANCE = 0.4
# Longer than a small child's reaction, so that a press on the wrong signal is never in time.
_WAIT_AFTER_FAKE_S = (1.2, 2.5)


class _SeriesRound(DuelRound):
    def throws_at(self, loser: Side) -> bool:
        return self.context.score[loser.other] == _WINS_NEEDED - 1


async def best_of_five(context: Context) -> None:
    """Rounds follow by themselves until one side has three. Then the cards fly, once."""
    context.score = dict.fromkeys(Side, 0)
    while not context.over:
        report = await _SeriesRound(context, context.next_round()).fight()
        if report.outcome in (Outcome.NO_PRESS, Outcome.VOID):
            context.conclude()
            return
        if report.winner:
            context.credit(report.winner)
        if _WINS_NEEDED in context.score.values():
            context.conclude(winner=report.winner)
        await context.wait(signals.RESULT_S)
        await context.play(signals.score(context.score))
        if report.loser and _WINS_NEEDED in context.score.values():
            if not report.thrown:
                await context.play(signals.arrow_at(report.loser))
            return


class _GhostRound(DuelRound):
    """The first paddle to be pressed is the player's, and the ghost then takes the other."""

    def __init__(self, context: Context, player: Side, ghost_us: int) -> None:
        super().__init__(context, context.next_round(launch=False))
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
        request = self.booking.request
        self.booking.request = structs.replace(
            request,
            ghost_us={self.player.other: self._ghost_us},
            handicap_us={
                side: us for side, us in request.handicap_us.items() if side is self.player
            },
        )
        self.recorder.seat_ghost(self.player.other, self._ghost_us)
        return first if isinstance(first, Void) else await super().verdict(deadline)


async def solo(context: Context) -> None:
    """One player meets ever faster ghosts, until one of them wins. Nothing is thrown."""
    player, ghost_us = Side.LEFT, _FIRST_GHOST_US
    while not context.over:
        best_us = context.bookings.best_us
        duel = _GhostRound(context, player, ghost_us)
        report, player = await duel.fight(), duel.player
        ended = report.winner is not player and report.outcome is not Outcome.TIE
        new_best = context.bookings.best_us != best_us
        if report.winner is player:
            context.credit(player)
            ghost_us = int(ghost_us * _FASTER_BY)
        elif ended:
            context.conclude(player=player)
            if not new_best:
                return
        await context.wait(signals.RESULT_S)
        await context.play(signals.FANFARE if new_best else signals.PAUSE)
        if ended:
            await context.play(signals.arrow_at(player))
            return


class _FakeOutRound(DuelRound):
    def result_signal(self, verdict: Verdict, thrown: bool) -> signals.Signal:
        return signals.result_aloud(verdict.outcome, verdict.loser, thrown)


async def fake_out(context: Context) -> None:
    """A duel in which a wrong signal sometimes comes first. A press on it is a false start."""
    duel = _FakeOutRound(context, context.next_round())
    if context.random.random() < _FAKE_CHANCE:
        # It comes just when go would have, so its timing does not give it away.
        duel.fake_s = duel.countdown_s
        duel.countdown_s += context.random.uniform(*_WAIT_AFTER_FAKE_S)
    await duel.fight()


PLAY = {"best-of-five": best_of_five, "solo": solo, "fake-out": fake_out}
