from engine.rules import GameError


class PageError(GameError):
    """Something was refused. The message is for people, and names the cause and the cure."""
