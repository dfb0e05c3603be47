"""Adds to a snapshot the presenter's words for it, so that the page words nothing twice."""

from msgspec.structs import replace

from engine.present import DuelStory, caption, duel_story, rules_in_force, symbols_shorthand
from engine.table import Duel
from engine.web._messages import Snapshot
from unit import Report


def worded(snapshot: Snapshot) -> Snapshot:
    unit, match = snapshot.unit, snapshot.match
    if match is None:
        return replace(snapshot, caption=caption(unit.status, None, ()))
    names = [player.name for player in match.players]
    return replace(
        snapshot,
        caption=caption(unit.status, match.showdown, match.players),
        stories={duel.entry: _story(duel, names, unit.last) for duel in match.duels},
        rules_in_force=rules_in_force(match.rules),
        symbols=symbols_shorthand(match.rules.symbols),
    )


def _story(duel: Duel, names: list[str], latest: Report | None) -> DuelStory:
    # The unit may have added a flag since the score sheet took its report.
    if duel.report and latest and latest.id == duel.report.id:
        duel = replace(duel, report=replace(duel.report, flags=latest.flags))
    return duel_story(duel, names)
