"""The game in a terminal."""

from engine.terminal._launch import launch

__all__ = ["launch"]
