"""The values that the table takes and gives."""

import unicodedata
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import force_setattr

from engine.rules import GameError, RoundView, Rules
from engine.rules._errors import quoted
from engine.rules._house import check_player_count
from unit.protocol import MAX_HANDICAP_US, Report, Side

MAX_NAME_LENGTH = 24
MAX_HANDICAP_MS = MAX_HANDICAP_US // 1000
# Emoji and several scripts need these two, though neither prints.
_JOINERS = "\u200c\u200d"


class StaleError(GameError):
    """The request answers a state of the game that has passed, as a doubled tap does."""

    def __init__(self, message: str = "The game has moved on. Look again.") -> None:
        super().__init__(message)


class StoreError(GameError):
    """Saved matches cannot be read or written. What was asked for has not happened."""


class Mode(StrEnum):
    DEALT = "dealt"
    REAL = "real"


class Player(Struct, frozen=True):
    name: str
    bot: bool = False
    handicap_ms: int = 0

    def __post_init__(self) -> None:
        name = unicodedata.normalize("NFC", " ".join(self.name.split()))
        if not name.strip(_JOINERS + " "):
            raise GameError("A name is blank. Type one for every player.")
        if len(name) > MAX_NAME_LENGTH:
            raise GameError(f"Shorten the name {quoted(name)} to {MAX_NAME_LENGTH} characters.")
        # By category, since isprintable() also refuses emoji newer than this Python.
        if any(unicodedata.category(c) in ("Cc", "Cf", "Cs") and c not in _JOINERS for c in name):
            raise GameError(f"The name {quoted(name)} holds a character that cannot be shown.")
        if not 0 <= self.handicap_ms <= MAX_HANDICAP_MS:
            raise GameError(f"{name}'s handicap must be from 0 to {MAX_HANDICAP_MS} ms.")
        force_setattr(self, "name", name)


class Setup(Struct, frozen=True, kw_only=True):
    mode: Mode
    players: tuple[Player, ...]
    rules: Rules = Rules()
    launcher: bool = True
    # By default the last seat, so that the first one starts.
    dealer: int | None = None
    # Which front end runs the match. Each resumes only its own.
    origin: str = "page"

    def __post_init__(self) -> None:
        check_player_count(len(self.players))
        names = [player.name.casefold() for player in self.players]
        for player, name in zip(self.players, names, strict=True):
            if names.count(name) > 1:
                raise GameError(f"Two players are called {player.name}. Add an initial to one.")
            if player.bot and self.mode is Mode.REAL:
                raise GameError("A bot cannot hold real cards. Let the table deal instead.")
        if self.dealer is not None and not 0 <= self.dealer < len(names):
            raise GameError(f"There is no seat {self.dealer} to deal from.")


class RoundResult(Struct, frozen=True, kw_only=True):
    entry: int
    winner: int
    points: int
    # What each seat added to its score.
    scores: tuple[int, ...]


class Duel(Struct, frozen=True, kw_only=True):
    """One attempt, decided or not."""

    entry: int
    # Empty for a free duel that nobody has been credited with.
    seats: dict[Side, int]
    # None if the unit had no part in it.
    report: Report | None
    winner: int | None
    loser: int | None
    losing_side: Side | None
    by_hand: bool
    cards: int | None = None
    # The entry that last credited or overruled it.
    amendment: int | None = None


class Pending(Struct, frozen=True, kw_only=True):
    """A showdown that waits for its settlement."""

    seats: dict[Side, int]
    # With real cards the table alone knows the stake.
    cards: int | None = None
    duel_id: str | None = None
    # The attempt before this one, which decided nothing.
    last: Report | None = None


class Line(Struct, frozen=True):
    revision: int
    kind: str
    seat: int | None
    text: str


class TableView(Struct, frozen=True, kw_only=True):
    """All that one seat may know."""

    id: int
    revision: int
    mode: Mode
    rules: Rules
    players: tuple[Player, ...]
    # The seats where a bot now plays for the person who began the match.
    stand_ins: tuple[int, ...]
    launcher: bool
    scores: tuple[int, ...]
    dealer: int
    round_number: int
    rounds: tuple[RoundResult, ...]
    # The latest, and how many came before them.
    duels: tuple[Duel, ...]
    older_duels: int
    showdown: Pending | None
    winner: int | None
    abandoned: bool
    # The newest entry that can be undone.
    last_entry: int | None
    round: RoundView | None
    log: tuple[Line, ...]


class Summary(Struct, frozen=True, kw_only=True):
    """A saved match, without its cards."""

    id: int
    # By the wall clock, which may be wrong on a Pi. Ids give the order.
    started_at: float
    mode: Mode
    origin: str
    players: tuple[Player, ...]
    rules: Rules
    scores: tuple[int, ...]
    rounds: int
    winner: int | None
    abandoned: bool
    duels: tuple[Duel, ...] = ()
