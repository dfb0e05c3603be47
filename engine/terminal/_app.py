"""The terminal game's application: its theme, and the order of its screens."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.theme import Theme

from engine.messages import Message
from engine.present import ENGLISH, Language
from engine.table import Pace, Store
from engine.terminal import _palette as palette
from engine.terminal._game import GameScreen
from engine.terminal._setup import SetupScreen
from unit import Client

_THEME = Theme(
    name="showdown",
    primary=palette.GOLD,
    accent=palette.GOLD,
    success=palette.GO,
    error=palette.ALARM,
    foreground=palette.INK,
    background=palette.FELT,
    surface=palette.SURFACE,
    panel=palette.EDGE,
)


class ShowdownApp(App[None]):
    """Goes from set-up to a match and back again. `pace` overrides the speed chosen at set-up."""

    TITLE = "Showdown"
    CSS_PATH = "showdown.tcss"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", priority=True)]

    def __init__(
        self,
        store: Store,
        unit: Client,
        *,
        own_mock: bool = False,
        seed: int | None = None,
        pace: Pace | None = None,
        language: Language = ENGLISH,
        warnings: Sequence[Message] = (),
    ) -> None:
        super().__init__()
        self._store = store
        self._unit = unit
        self._own_mock = own_mock
        self._seed = seed
        self._pace = pace
        self._word = language
        self._warnings = warnings

    def on_mount(self) -> None:
        self.register_theme(_THEME)
        self.theme = _THEME.name
        self.run_worker(self._play_matches())

    async def _play_matches(self) -> None:
        while True:
            setup = SetupScreen(
                self._store, self._word, self._warnings, own_mock=self._own_mock, seed=self._seed
            )
            table, pace = await self.push_screen_wait(setup)
            await self.push_screen_wait(
                GameScreen(table, self._unit, self._pace or pace, self._word)
            )
