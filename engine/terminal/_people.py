"""People as they are typed in: at set-up, and when one comes late."""

import re
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Label, Static

from engine.lists import list_items
from engine.messages import message_of, say
from engine.present import Language
from engine.rules import GameError
from engine.rules.parts import quoted
from engine.table import CHILD_HANDICAP_MS, Player, Table, person_key

_MS = r"(\d{1,6}) ?(?:ms)?"


def parse_people(names: str, handicaps: str) -> list[Player]:
    people = [Player(name) for name in list_items(names)]
    seats = {person_key(person.name): seat for seat, person in enumerate(people)}
    for item in list_items(handicaps):
        name, handicap_ms = item, CHILD_HANDICAP_MS
        found = re.fullmatch(rf"(.+?)[ :：=]+{_MS}", item, re.IGNORECASE)
        if found and person_key(item) not in seats:
            name, handicap_ms = found[1], int(found[2])
        if person_key(name) not in seats:
            raise GameError(say("Head start: {text} names none of the people.", text=quoted(item)))
        seat = seats[person_key(name)]
        people[seat] = Player(people[seat].name, handicap_ms=handicap_ms)
    return people


class NewcomerScreen(ModalScreen[None]):
    """Adds a player to a match under way. `draft` keeps what was typed if it is closed early."""

    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]

    def __init__(self, word: Language, table: Table, draft: dict[str, str]) -> None:
        super().__init__()
        self._word = word
        self._table = table
        self._draft = draft
        self._error = Static(classes="warning")

    def compose(self) -> ComposeResult:
        word = self._word
        fields = {
            "name": (say("Name"), ""),
            "handicap": (say("Head start"), word(say("in ms: 150 suits a seven-year-old"))),
        }
        with Vertical(id="confirm") as box:
            box.border_subtitle = Text(word(say("Enter adds · Esc closes")))
            yield Static(Text(word(say("Who joins? They are dealt in at the next round.")) + "\n"))
            for name, (label, hint) in fields.items():
                field = Input(self._draft.get(name, ""), hint, id=name, compact=True, max_length=99)
                yield Horizontal(Label(Text(word(label))), field, classes="field")
            yield self._error

    def on_input_changed(self, event: Input.Changed) -> None:
        self._draft[str(event.input.id)] = event.value

    async def on_input_submitted(self) -> None:
        if not self.is_current:
            return
        try:
            await self._table.call(self._table.add_player, self._player())
        except GameError as error:
            self._error.update(Text(self._word(message_of(error))))
        else:
            self._draft.clear()
            # Esc may have closed it while the disk was busy.
            if self.is_current:
                self.dismiss()

    def _player(self) -> Player:
        typed = self._draft.get("handicap", "").strip() or "0"
        found = re.fullmatch(_MS, typed, re.IGNORECASE)
        if found is None:
            field, text = say("Head start"), quoted(typed)
            raise GameError(say("{field}: {text} is not a whole number.", field=field, text=text))
        return Player(self._draft.get("name", ""), handicap_ms=int(found[1]))
