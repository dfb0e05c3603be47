from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Static

from engine.rules import HOUSE_RULES, Rules

_HELP = """\
[b $accent]The game[/]
Be first out of cards. Play one that matches the colour, number or action, or any wild; or \
draw one. The round's winner scores the other hands: numbers at face value, actions 20, Wild \
Showdown 40, other wilds 50. The match ends at {target}.

[b $accent]Cards[/]
[b]SKIP[/]    the next player misses a turn   [b]REV[/]   play changes direction
[b]+2 +4[/]   they draw and miss a turn       [b]ANY[/]   name the colour
[b]★2[/]      a showdown with the next player, for that many cards
[b]DUEL[/]    name the colour, any opponent, and up to {most} cards

[b $accent]Showdowns[/]
Start the countdown and wait for the green GO. The faster paddle wins and the loser takes the \
cards. Too early loses. On a mock unit [b]Space[/] is the timer button, and [b]A[/] and [b]L[/] \
are the paddles. [b]S[/] settles a showdown by hand.

[b $accent]UNO[/]
Press [b]U[/] just before or after playing your second-to-last card. Press [b]C[/] to catch \
someone who has not, before the next player moves: they draw two.

[b $accent]Keys[/]
[b]← →[/] choose a card   [b]Tab[/] the next that fits   [b]Enter ↑[/] or a click plays
[b]D ↓[/] draw   [b]K[/] keep a drawn card   [b]X[/] challenge
[b]Q[/] quits. Each move is saved, and the match can be resumed."""


class HelpScreen(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,question_mark,q,enter", "dismiss")]

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        self._rules = rules

    def compose(self) -> ComposeResult:
        rules = self._rules
        text = _HELP.format(target=rules.target_score, most=rules.wild_showdown_max)
        chosen = [rule for name, rule in HOUSE_RULES.items() if getattr(rules, name)]
        if chosen:
            text += "\n\n[b $accent]House rules at this table[/]"
            text += "".join(f"\n[b]{title}.[/] {sentence}" for title, sentence in chosen)
        with VerticalScroll(id="help") as page:
            page.border_title, page.border_subtitle = "How to play", "↑↓ scroll · Esc closes"
            yield Static(text)
