"""The end of a round: the winning card, the hands left over, their sum, and the scores."""

from rich.text import Text

from engine.messages import say, say_n
from engine.present import Language, card_name
from engine.rules import points
from engine.table import TableView
from engine.terminal import _palette as palette
from engine.terminal._cards import chip
from engine.terminal._text import centered, fitted, flowed, short_names

_NAME, _MIDDLE, _NUMBER = 17, 44, 6
_PLAYS_ON = say("The best score is shared, so the match goes on.")


def round_end(word: Language, view: TableView) -> Text:
    assert view.round is not None
    winner = view.players[view.rounds[-1].winner].name
    title = word(say("{name} wins round {round}", name=winner, round=view.round_number))
    if view.winner is not None:
        won = say("{name} wins the match!", name=view.players[view.winner].name)
        title = f"★ ★ ★  {word(won)}  ★ ★ ★"
    out = say("{name} went out with the {card}.", name=winner, card=card_name(view.round.top))
    names = short_names(view, _NAME - 1)
    return centered(
        [
            Text(title, f"bold {palette.GOLD}"),
            Text(word(out), f"bold {palette.CARDS[view.round.top.color][0]}"),
            Text(),
            *_hands(word, view, names),
            *flowed(_sum(word, view, winner), " ", _NAME + _MIDDLE + 2 * _NUMBER),
            Text(),
            *_standings(word, view, names),
            *([Text(word(_PLAYS_ON), "bold")] if view.plays_on else []),
        ]
    )


def _hands(word: Language, view: TableView, names: list[str]) -> list[Text]:
    assert view.round is not None
    rows = []
    for name, hand in zip(names, view.round.hands_left, strict=True):
        if not hand:
            continue
        lines = flowed((chip(word, card) for card in hand), " ", _MIDDLE)
        for index, line in enumerate(lines):
            line.truncate(_MIDDLE, pad=True)
            total = f"= {points(hand)}" if index == len(lines) - 1 else ""
            left = fitted("" if index else name, _NAME)
            rows.append(Text.assemble(left, line, (f"{total:>{_NUMBER}}", "bold"), " " * _NUMBER))
    return rows


def _sum(word: Language, view: TableView, winner: str) -> list[Text]:
    assert view.round is not None
    if view.rules.lowest_score_wins:
        return [Text(word(say("Each scores the cards left in their own hand.")), "bold")]
    parts = [str(points(hand)) for hand in view.round.hands_left if hand]
    total = say_n(
        "{count} point for {name}", "{count} points for {name}", view.rounds[-1].points, name=winner
    )
    working = [Text(f"{' + '.join(parts)} =")] if len(parts) > 1 else []
    return [*working, Text(word(total), "bold")]


def _standings(word: Language, view: TableView, names: list[str]) -> list[Text]:
    rows = []
    lowest_first = view.rules.lowest_score_wins
    for seat in sorted(range(len(names)), key=view.scores.__getitem__, reverse=not lowest_first):
        score, added = view.scores[seat], view.rounds[-1].scores[seat]
        filled = min(_MIDDLE, score * _MIDDLE // view.rules.target_score)
        bar = Text.assemble(("█" * filled, palette.GOLD), ("░" * (_MIDDLE - filled), palette.EDGE))
        if seat in view.out:
            bar = fitted(word(say("sitting out")), _MIDDLE, palette.FAINT)
        rows.append(
            Text.assemble(
                fitted(names[seat], _NAME),
                bar,
                (f"{score:>{_NUMBER}}", "bold"),
                (f"{f'+{added}' if added else '':>{_NUMBER}}", palette.GO),
            )
        )
    return rows
