"""What happened, in words that the whole table may hear."""

from collections.abc import Sequence

from engine.rules import Card, Event, EventKind
from engine.table._model import Duel
from unit.protocol import Outcome, Side

_FACES = {
    "+2": "Draw Two",
    "skip": "Skip",
    "rev": "Reverse",
    "W": "Wild",
    "W+4": "Wild Draw Four",
    "WS": "Wild Showdown",
}
_EVENTS = {
    EventKind.PLAYED: "{seat} plays {card}.",
    EventKind.DREW: "{seat} draws {cards}.",
    EventKind.PENALTY: "{seat} draws {cards} and misses a turn.",
    EventKind.SKIPPED: "{seat} misses a turn.",
    EventKind.REVERSED: "Play changes direction.",
    EventKind.UNO: "{seat} calls UNO!",
    EventKind.CAUGHT: "{other} catches {seat} without an UNO call: {cards}.",
    EventKind.CHALLENGE_WON: "{seat} challenges and is right: {other} draws {cards}.",
    EventKind.CHALLENGE_LOST: "{seat} challenges, is wrong, and draws {cards}.",
    EventKind.SHOWDOWN: "Showdown! {seat} against {other}, for {cards}.",
    EventKind.SHOWDOWN_WON: "{other} takes {cards}.",
    EventKind.RESHUFFLED: "The discards are shuffled into the draw pile.",
    EventKind.ROUND_WON: "{seat} wins the round. Points left in the other hands: {count}.",
}


def card_name(card: Card) -> str:
    face = _FACES.get(card.face, card.face)
    return f"{card.color} {face}" if card.color else face


def cards_text(count: int) -> str:
    return "1 card" if count == 1 else f"{count or 'no'} cards"


def event_text(event: Event, names: Sequence[str]) -> str:
    card = card_name(event.card) if event.card else ""
    return _EVENTS[event.kind].format(
        seat=names[event.seat],
        other="" if event.other is None else names[event.other],
        card=f"{card} and names {event.color}" if event.color else card,
        cards=cards_text(event.count),
        count=event.count,
    )


def duel_text(duel: Duel, names: Sequence[str]) -> str:
    def who(side: Side) -> str:
        return names[duel.seats[side]] if duel.seats else side.title()

    report, loser = duel.report, duel.losing_side
    if loser is None:
        assert report is not None
        if report.outcome is Outcome.VOID:
            return f"The duel is void. {report.detail or ''}".strip()
        return "A dead heat!" if report.outcome is Outcome.TIE else "Nobody pressed."
    if report is None or duel.by_hand:
        return f"The table says that {who(loser.other)} beats {who(loser)}."
    if report.outcome is Outcome.FALSE_START:
        return f"False start by {who(loser)}! {who(loser.other)} wins."
    fast, slow = (
        f"{us / 1000:.0f} ms" if (us := report.reaction_us[side]) is not None else "no press"
        for side in (loser.other, loser)
    )
    handicap = ", with the handicap" if report.handicap_us.get(loser.other) else ""
    return f"{who(loser.other)} ({fast}) beats {who(loser)} ({slow}){handicap}."
