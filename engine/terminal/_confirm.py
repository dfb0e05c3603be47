"""A question that takes a yes or a no."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Button, Static

from engine.messages import Message, say
from engine.present import Language


class ConfirmScreen(ModalScreen[bool]):
    """Ends with the answer. The focus starts on "no", so that a second Enter does no harm."""

    AUTO_FOCUS = "#no"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,n", "dismiss(False)"),
        Binding("y", "dismiss(True)"),
        Binding("left,right", "app.focus_next"),
    ]

    def __init__(self, word: Language, question: Message, *, no: Message, yes: Message) -> None:
        super().__init__()
        self._word = word
        self._question = question
        self._answers = {"no": no, "yes": yes}

    def compose(self) -> ComposeResult:
        with Vertical(id="confirm") as box:
            box.border_subtitle = Text(self._word(say("Y yes · N no")))
            yield Static(Text(self._word(self._question)))
            with Horizontal(id="buttons"):
                for name, label in self._answers.items():
                    yield Button(Text(self._word(label)), id=name, compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if self.is_current:
            self.dismiss(event.button.id == "yes")
