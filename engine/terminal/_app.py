from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.theme import Theme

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
    """`pace` overrides the speed chosen at set-up."""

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
    ) -> None:
        super().__init__()
        self._store = store
        self._unit = unit
        self._own_mock = own_mock
        self._seed = seed
        self._pace = pace

    def on_mount(self) -> None:
        self.register_theme(_THEME)
        self.theme = _THEME.name
        self.run_worker(self._play_matches())

    async def _play_matches(self) -> None:
        while True:
            setup = SetupScreen(self._store, own_mock=self._own_mock, seed=self._seed)
            table, pace = await self.push_screen_wait(setup)
            await self.push_screen_wait(GameScreen(table, self._unit, self._pace or pace))
