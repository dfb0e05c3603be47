"""What to tell the players now, and which keys to offer."""

from rich.text import Text

from engine.present import card_count, card_name
from engine.rules import Phase
from engine.terminal import _palette as palette
from engine.terminal._controls import Controls, Question


def question_text(question: Question) -> Text:
    parts = [Text(question.text, "bold")]
    for index, option in enumerate(question.options):
        style = palette.CARDS[option.color][0] if option.color else f"on {palette.EDGE}"
        label = option.label
        if not label.startswith(option.key):
            label = f"{option.key.upper()}: {label}"
        label = f"▶{label}◀" if index == question.cursor else f" {label} "
        # Spaces that do not break keep each option on one line.
        parts.append(Text(label.replace(" ", "\u00a0"), f"bold {style}"))
    return Text("  ").join(parts)


def turn_text(controls: Controls) -> str:
    view, game = controls.view, controls.round
    name = view.players[game.turn].name
    if view.winner is not None:
        return "Press Space to play again."
    if game.phase is Phase.OVER:
        return "Press Space to deal the next round."
    if controls.awaited is not None and controls.reading:
        return f"Seen what is new? Space hides your hand, and then it is {name}'s turn."
    if controls.awaited is not None:
        return f"Pass the keyboard to {name}, who presses Space."
    if not controls.acting:
        return f"{name} is thinking…"
    if game.drawn is not None:
        return f"You drew the {card_name(game.drawn)}. Enter plays it, K keeps it."
    if game.penalty:
        ways = ["D draws them"]
        ways += ["Enter stacks a card"] if game.playable else []
        ways += ["X challenges"] if game.can_challenge else []
        return f"{name}, you owe {card_count(game.penalty)}. {', '.join(ways)}."
    if not game.playable:
        return f"Your turn, {name}. Nothing fits: D draws."
    return f"Your turn, {name}. Play a card marked ▲, or draw."


def uno_text(controls: Controls) -> str:
    game = controls.round
    if controls.will_call_uno:
        return "You will call UNO as you play."
    if game.exposed is None:
        return "Two cards left: U calls UNO." if game.playable and len(game.hand) == 2 else ""
    name = controls.view.players[game.exposed].name
    ways = ["U calls it"] if game.exposed in controls.people else []
    ways += ["C catches"] if set(controls.people) - {game.exposed} else []
    return f"{name} has not called UNO! {', '.join(ways)}"


def key_hints(controls: Controls, *, paddles: bool) -> list[tuple[str, str]]:
    game = controls.round
    hints = []
    if controls.question is not None:
        hints = [("←→", "choose"), ("Enter", "pick"), ("Esc", "back")]
    elif game.phase is Phase.SHOWDOWN:
        hints = [("Space", "timer"), ("A L", "paddles")] if paddles else []
        hints.append(("S", "settle"))
    elif controls.acting:
        hints = [("←→ Tab", "choose"), ("Enter", "play")]
        hints.append(("K", "keep") if game.can_pass else ("D", "draw"))
    return [*hints, ("U", "UNO"), ("C", "catch"), ("?", "help"), ("Q", "quit")]
