"""Players' records across saved matches: `showdown history`. It has no Python API."""
