"""Players' records across saved matches, for `showdown history` and the page. Not a public API."""

from engine.records._csv import players_csv
from engine.records._history import History, read_history

__all__ = ["History", "players_csv", "read_history"]
