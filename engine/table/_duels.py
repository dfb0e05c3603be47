"""A match's duels, as later entries have credited, overruled or undone them."""

from msgspec.structs import replace

from engine.rules import GameError
from engine.table._entries import Credited, Overruled
from engine.table._model import Duel
from unit.protocol import Report, Side


class Duels:
    def __init__(self) -> None:
        self.standing: dict[int, Duel] = {}
        # Of undone duels too, so that the unit's memory does not bring one back.
        self.ids: set[str] = set()
        self._as_fought: dict[int, Duel] = {}
        self._amendments: dict[int, Credited | Overruled] = {}

    def add(
        self,
        entry: int,
        seats: dict[Side, int],
        report: Report | None,
        losing_side: Side | None,
        cards: int | None = None,
    ) -> Duel:
        self._as_fought[entry] = Duel(
            entry=entry,
            seats=seats,
            report=report,
            winner=None,
            loser=None,
            losing_side=losing_side,
            by_hand=report is None,
            cards=cards,
        )
        if report is not None:
            self.ids.add(report.id)
        return self._restate(entry)

    def amend(self, entry: int, amendment: Credited | Overruled) -> Duel:
        if amendment.duel not in self.standing:
            raise GameError("That duel is not on the score sheet. It may have been undone.")
        self._amendments[entry] = amendment
        return self._restate(amendment.duel)

    def undo(self, entry: int) -> bool:
        if entry in self._amendments:
            self._restate(self._amendments.pop(entry).duel)
        elif entry in self.standing:
            del self.standing[entry], self._as_fought[entry]
            self._amendments = {
                number: kept for number, kept in self._amendments.items() if kept.duel != entry
            }
        else:
            return False
        return True

    def entries(self) -> list[int]:
        return [*self.standing, *self._amendments]

    def _restate(self, entry: int) -> Duel:
        duel = self._as_fought[entry]
        for number, amendment in self._amendments.items():
            if amendment.duel != entry:
                continue
            if isinstance(amendment, Credited):
                seats = {Side.LEFT: amendment.left, Side.RIGHT: amendment.right}
                duel = replace(duel, seats=seats, amendment=number)
            else:
                duel = replace(duel, losing_side=amendment.loser, by_hand=True, amendment=number)
        if duel.seats and duel.losing_side is not None:
            winner, loser = duel.seats[duel.losing_side.other], duel.seats[duel.losing_side]
            duel = replace(duel, winner=winner, loser=loser)
        self.standing[entry] = duel
        return duel
