"""A match in progress: its seats and scores, its saved log, and the calls to the unit.

Shared by the front ends. Not part of the public API.
"""

from engine.table._bots import Pace, next_bot_step
from engine.table._copies import check_matches, copy_matches, replace_matches
from engine.table._cursor import next_match
from engine.table._model import (
    CHILD_HANDICAP_MS,
    MAX_HANDICAP_MS,
    SHOWN,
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
from engine.table._names import MAX_NAME_LENGTH, person_key
from engine.table._rounds import MAX_ROUND_POINTS
from engine.table._runner import Runner
from engine.table._seats import holder
from engine.table._store import Store
from engine.table._table import Table, check_names

__all__ = [
    "CHILD_HANDICAP_MS",
    "MAX_HANDICAP_MS",
    "MAX_NAME_LENGTH",
    "MAX_ROUND_POINTS",
    "SHOWN",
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
    "check_matches",
    "check_names",
    "copy_matches",
    "holder",
    "next_bot_step",
    "next_match",
    "person_key",
    "replace_matches",
]
