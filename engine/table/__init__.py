"""A match in progress: its seats and scores, its saved log, and the calls to the unit.

Shared by the front ends. Not part of the public API.
"""

from engine.table._model import (
    MAX_HANDICAP_MS,
    MAX_NAME_LENGTH,
    Duel,
    Line,
    Mode,
    Pending,
    Player,
    RoundResult,
    Setup,
    StaleError,
    StoreError,
    Summary,
    TableView,
)
from engine.table._runner import Pace, Runner
from engine.table._store import Store
from engine.table._table import Table

__all__ = [
    "MAX_HANDICAP_MS",
    "MAX_NAME_LENGTH",
    "Duel",
    "Line",
    "Mode",
    "Pace",
    "Pending",
    "Player",
    "RoundResult",
    "Runner",
    "Setup",
    "StaleError",
    "Store",
    "StoreError",
    "Summary",
    "Table",
    "TableView",
]
