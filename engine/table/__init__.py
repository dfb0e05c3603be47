"""A match in progress: its seats and scores, its saved log, and the calls to the unit.

Shared by the front ends. Not part of the public API.
"""

# ruff: noqa: F401
# mypy: implicit-reexport

from engine.table._backup import (
    MAX_BACKUP_BYTES,
    Backup,
    kept_backups,
    make_backup,
    restore_backup,
)
from engine.table._follower import UnitFollower, unit_to_follow
from engine.table._model import (
    CHILD_HANDICAP_MS,
    MAX_HANDICAP_MS,
    MAX_NAME_LENGTH,
    SHOWN,
    Duel,
    LogLine,
    Mode,
    Pending,
    Player,
    Setup,
    StaleError,
    StoreError,
    Summary,
    TableView,
    person_key,
)
from engine.table._people import Attempt, attempts, rename_person, saved_matches
from engine.table._runner import Pace, Runner, next_bot_step
from engine.table._sheet import MAX_ROUND_POINTS
from engine.table._store import Store
from engine.table._table import ENTRY_COMMANDS, Table, read_entry
