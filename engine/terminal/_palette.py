"""The terminal game's colours."""

from engine.rules import Color

FELT, SURFACE, EDGE = "#10161f", "#1c2635", "#3b4a61"
INK, FAINT = "#eef1f6", "#8d9ab0"
GOLD, GO, ALARM = "#ffc933", "#35d46a", "#ff5a52"

# Ink on paper for each card, and for the same card when it cannot be played.
CARDS: dict[Color | None, tuple[str, str]] = {
    Color.RED: ("#ffffff on #d32f2f", "#c9a3a3 on #5a2226"),
    Color.YELLOW: ("#1a1400 on #ffcf24", "#cfc394 on #5c5020"),
    Color.GREEN: ("#ffffff on #1f8a3e", "#9fc2aa on #1a4229"),
    Color.BLUE: ("#ffffff on #1d66d6", "#a1b4d4 on #1a345e"),
    None: ("#ffffff on #7a3fc4", "#b7a6d0 on #38285a"),
}
CARD_BACK = f"{GOLD} on {SURFACE}"
