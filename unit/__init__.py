"""The showdown unit: a client for its daemon, and the values that the two exchange."""

from typing import TYPE_CHECKING

from unit.protocol import (
    GAMES,
    MAX_HANDICAP_US,
    BusyError,
    Button,
    DuelRequest,
    FaultError,
    Finished,
    Game,
    Light,
    Outcome,
    Report,
    Side,
    Sounded,
    State,
    Status,
    StatusChanged,
    Stroke,
    Thrown,
    UnitError,
    UnitEvent,
    UnreachableError,
    Verdict,
    new_duel_id,
)
from unit.support.paths import default_socket

if TYPE_CHECKING:
    from unit.client import Client, HeldPanel, find_unit
else:

    def __getattr__(name: str) -> object:
        """The client is imported on first use, so that the daemon starts without it."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from unit import client

        return getattr(client, name)


__all__ = [
    "GAMES",
    "MAX_HANDICAP_US",
    "BusyError",
    "Button",
    "Client",
    "DuelRequest",
    "FaultError",
    "Finished",
    "Game",
    "HeldPanel",
    "Light",
    "Outcome",
    "Report",
    "Side",
    "Sounded",
    "State",
    "Status",
    "StatusChanged",
    "Stroke",
    "Thrown",
    "UnitError",
    "UnitEvent",
    "UnreachableError",
    "Verdict",
    "default_socket",
    "find_unit",
    "new_duel_id",
]
