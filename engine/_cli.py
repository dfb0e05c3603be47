"""The `showdown` command, with those that need no players: `score`, `replay` and `simulate`."""

import contextlib
import difflib
import json
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from typing import Any, TypeVar

import click
import msgspec
from msgspec import Struct

from engine.bots import choose_move
from engine.paths import state_dir_option
from engine.rules import (
    HOUSE_RULES,
    MAX_PLAYERS,
    MIN_PLAYERS,
    Card,
    GameError,
    Round,
    Rules,
    Showdown,
    Wins,
    list_items,
    parse_card,
    parse_color,
    parse_move,
    parse_symbols,
    points,
    quoted,
)
from unit import UnitError
from unit.support.commands import LazyGroup, echo_json, json_option, socket_option
from unit.support.files import read_text

_MAX_REPLAY_BYTES = 1024 * 1024
# A position need not be one deck, but is no larger than this many cards.
_MAX_CARDS = 1000
_NUMBER_EXAMPLES = {"target_score": 300, "wild_showdown_max": 5}

_Value = TypeVar("_Value", bound=Struct)


class _File(Struct, kw_only=True):
    hands: list[list[str]]
    discard: list[str]
    draw: list[str] = []
    moves: list[str] = []
    color: str | None = None
    turn: int | None = None
    direction: int | None = None
    rules: dict[str, Any] | None = None


class _ReplayResult(Struct, frozen=True, kw_only=True):
    hands: list[list[str]]
    top: str
    color: str
    direction: int
    phase: str
    turn: int
    showdown: Showdown | None
    winner: int | None
    points: int | None
    penalty: int
    scores: tuple[int, ...] | None


def replay(text: str) -> _ReplayResult:
    file = _convert(_parse_json(text), _File)
    game = _position(file)
    for number, move in enumerate(file.moves, 1):
        with _place(f"move {number} ({quoted(move)})"):
            game.apply(parse_move(move))
    view = game.view(game.turn)
    return _ReplayResult(
        hands=[[card.text for card in game.view(seat).hand] for seat in range(len(file.hands))],
        top=view.top.text,
        color=view.color.value,
        direction=view.direction,
        phase=view.phase.value,
        turn=view.turn,
        showdown=view.showdown,
        winner=view.winner,
        points=view.points,
        penalty=view.penalty,
        scores=game.scores(),
    )


def _parse_rules(settings: Iterable[str]) -> Rules:
    """From `stacking`, `target_score=200` or `symbols=5*2 9*3`."""
    values: dict[str, object] = {}
    for setting in settings:
        name, equals, value = (part.strip().lower() for part in setting.partition("="))
        if name == "symbols":
            values[name] = parse_symbols(value)
        else:
            values[name] = value if equals else "true"
            _check_kind(name, values[name])
    return _convert(values, Rules)


def _check_kind(name: str, value: object) -> None:
    kind: type
    if name in HOUSE_RULES:
        kind, wanted = bool, f"on or off. Write {name}, or {name}=false"
    elif name in _NUMBER_EXAMPLES:
        kind, wanted = int, f"a whole number. Write it like {name}={_NUMBER_EXAMPLES[name]}"
    else:
        return
    try:
        msgspec.convert(value, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        raise GameError(f"The rule {name} is {wanted}.") from None


def _position(file: _File) -> Round:
    if sum(map(len, [*file.hands, file.discard, file.draw])) > _MAX_CARDS:
        raise GameError(f"The position holds more than {_MAX_CARDS} cards. A deck has 112.")
    with _place("rules"):
        rules = _convert(file.rules or {}, Rules)
    with _place("color"):
        color = parse_color(file.color) if file.color else None
    return Round(
        rules,
        [_cards(hand, f"hands, seat {seat}") for seat, hand in enumerate(file.hands)],
        _cards(file.discard, "discard"),
        _cards(file.draw, "draw"),
        color=color,
        turn=file.turn or 0,
        direction=1 if file.direction is None else file.direction,
    )


def _cards(names: list[str], where: str) -> list[Card]:
    with _place(where):
        return [parse_card(name) for name in names]


def _parse_json(text: str) -> object:
    try:
        return json.loads(text, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        raise GameError(
            f"line {error.lineno}, column {error.colno}: is not valid JSON ({error.msg}). "
            "A replay is one JSON object, with no comments and no comma after a last item."
        ) from None
    except GameError:
        raise
    except (RecursionError, ValueError):
        raise GameError("The JSON is nested too deeply, or holds a huge number.") from None


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found: dict[str, object] = {}
    for key, value in pairs:
        name = key.strip().lower().replace("colour", "color")
        if name in found:
            raise GameError(f"The key {quoted(key)} stands twice. Remove one.")
        found[name] = value
    return found


def _convert(value: object, kind: type[_Value]) -> _Value:
    keys = kind.__struct_fields__
    if not isinstance(value, dict):
        raise GameError(f"Expected a JSON object with the keys {', '.join(keys)}.")
    for key in value:
        if key not in keys:
            near = difflib.get_close_matches(key[:40], keys, n=1)
            cure = f"Did you mean {near[0]!r}?" if near else f"The keys are {', '.join(keys)}."
            raise GameError(f"{quoted(key)} is not a known key. {cure}")
    try:
        return msgspec.convert(value, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise GameError(str(error).replace("`$.", "`")) from None


@contextmanager
def _place(where: str) -> Iterator[None]:
    try:
        yield
    except GameError as error:
        raise GameError(f"{where}: {error}") from None


class _Totals(Struct, kw_only=True):
    matches: int = 0
    rounds: int = 0
    moves: int = 0
    # Stakes fought for, however many attempts each took.
    showdowns: int = 0
    false_starts: int = 0
    launches: int = 0
    wins: list[int]
    seconds: float = 0.0


def _simulate_rules(rules: Rules, players: int, matches: int, seed: int) -> _Totals:
    """A coin settles each showdown. Every move is still chosen from a view, and checked."""
    totals = _Totals(wins=[0] * players)
    chance = Random(f"{seed}/bots")

    def play_match(number: int) -> int:
        scores, dealer = [0] * players, number - 1
        while (winner := rules.match_winner(scores)) is None:
            game = Round.deal(rules, players=players, dealer=dealer, seed=f"{seed}/{totals.rounds}")
            added = _play_round(game, rules, players, chance, totals)
            scores = [score + more for score, more in zip(scores, added, strict=True)]
            totals.rounds += 1
            dealer += 1
        return winner

    return _play_matches(play_match, matches, totals)


def _simulate_unit(rules: Rules, players: int, matches: int, seed: int) -> _Totals:
    """A real table, with each showdown fought on the unit's own logic in virtual time."""
    from engine.table import Mode, Pace, Player, Setup, Store, Table, next_bot_step
    from unit import Outcome
    from unit.mock import VirtualUnit

    totals = _Totals(wins=[0] * players)
    bots = tuple(Player(f"Bot {seat}", bot=True) for seat in range(players))
    pace = Pace.instant()

    def play_match(number: int) -> int:
        setup = Setup(mode=Mode.DEALT, players=bots, rules=rules, dealer=(number - 1) % players)
        with Store(None) as store:
            table = Table.start(store, setup, f"{seed}/{number}")
            while (view := table.view(None)).winner is None:
                if step := next_bot_step(table, pace):
                    table.enter(step.entry)
                    totals.moves += 1
                elif request := table.duel_request():
                    report = unit.duel(request)
                    table.record(report)
                    decided = report.winner is not None
                    totals.moves += decided
                    totals.showdowns += decided
                    totals.false_starts += report.outcome is Outcome.FALSE_START
        totals.rounds += len(view.rounds)
        # Each round after the first took one step to deal, which is no move.
        totals.moves -= len(view.rounds) - 1
        return view.winner

    with VirtualUnit(seed=seed) as unit:
        _play_matches(play_match, matches, totals)
        totals.launches = unit.status().launches
    return totals


def _play_matches(play_match: Callable[[int], int], matches: int, totals: _Totals) -> _Totals:
    began = time.perf_counter()
    for number in range(matches):
        totals.wins[play_match(number)] += 1
        totals.matches += 1
    totals.seconds = round(time.perf_counter() - began, 6)
    return totals


def _play_round(
    game: Round, rules: Rules, players: int, chance: Random, totals: _Totals
) -> tuple[int, ...]:
    bots = range(players)
    while (view := game.view(game.turn)).winner is None:
        move = choose_move(view, bots, rules, chance)
        if move is None:
            assert view.showdown is not None
            move = Wins(chance.choice((view.showdown.player, view.showdown.opponent)))
            totals.showdowns += 1
        game.apply(move)
        totals.moves += 1
    return game.scores() or ()


# These bring in a web server or tables, which the other commands should not wait for.
_ELSEWHERE = {
    "serve": "engine.web.table._cli:serve",
    "invite": "engine.web.invitation:invite",
    "history": "engine._history:history",
    "backup": "engine.table._backup:backup",
    "restore": "engine.table._backup:restore",
    "workshop": "engine.web.workshop._cli:workshop",
    "workshop-password": "engine.web.workshop._cli:workshop_password",
}

_FACE_NAMES = {"reverse": "rev", "+4": "w+4", "wild": "w", "duel": "ws"}


@click.group(cls=LazyGroup, lazy=_ELSEWHERE, errors=(GameError, UnitError))
@click.version_option(package_name="showdown-unit")
def main() -> None:
    """The card game for the Showdown Unit."""


@main.command()
@socket_option
@state_dir_option
@click.option("--seed", type=int, help="Deal the same cards as the last time with this number.")
@click.option("--lang", metavar="CODE", help="The game's language, such as ms. Default: from LANG.")
def play(socket_path: Path | None, state_dir: Path, seed: int | None, lang: str | None) -> None:
    """Play a match in the terminal."""
    import asyncio

    from engine.present.language import terminal_language
    from engine.terminal.app import launch

    asyncio.run(launch(socket_path, state_dir, seed, terminal_language(lang)))


@main.command()
@click.argument("cards", nargs=-1, required=True, metavar="CARD...")
def score(cards: tuple[str, ...]) -> None:
    """Print the points of some cards: 5 +2 skip rev W +4 WS. Colours may be given: R5 Bskip."""
    names = " ".join(list_items(" ".join(cards))).split()
    click.echo(points(map(_card_of_any_color, names)))


@main.command("replay")
@click.argument("file", type=click.Path(path_type=Path))
@json_option
def replay_file(file: Path, as_json: bool) -> None:
    """Apply a file's moves to its position, and print the result."""
    text = read_text(file, _MAX_REPLAY_BYTES)
    try:
        result = replay(text)
    except GameError as error:
        raise GameError(f"{file}: {error}") from None
    click.echo(msgspec.json.encode(result) if as_json else _describe(result))


@main.command()
@click.option("--players", type=click.IntRange(MIN_PLAYERS, MAX_PLAYERS), default=4)
@click.option("--matches", type=click.IntRange(1, 1_000_000), default=10)
@click.option("--seed", type=int, default=0)
@click.option("--rules-only", is_flag=True, help="Settle showdowns by a coin, not on the unit.")
@click.option(
    "--rule",
    "settings",
    multiple=True,
    metavar="NAME[=VALUE]",
    help="A house rule, such as stacking or target_score=200. May be repeated.",
)
@json_option
def simulate(
    players: int,
    matches: int,
    seed: int,
    rules_only: bool,
    settings: tuple[str, ...],
    as_json: bool,
) -> None:
    """Let bots play whole matches, in virtual time."""
    run = _simulate_rules if rules_only else _simulate_unit
    totals = run(_parse_rules(settings), players, matches, seed)
    if as_json:
        echo_json(totals)
        return
    for name, value in msgspec.structs.asdict(totals).items():
        shown = " ".join(map(str, value)) if isinstance(value, list) else value
        click.echo(f"{name.replace('_', ' '):<14}{shown}")


def _card_of_any_color(name: str) -> Card:
    """Colour never changes what a card scores, so it need not be typed."""
    plain = unicodedata.normalize("NFKC", name).lower()
    plain = "".join(str(unicodedata.decimal(each, each)) for each in plain)
    face = _FACE_NAMES.get(plain, plain)
    for spelling in (face, f"r{face}"):
        with contextlib.suppress(GameError):
            return parse_card(spelling)
    return parse_card(name)


def _describe(result: _ReplayResult) -> str:
    lines = [f"Seat {seat}: {' '.join(hand) or '-'}" for seat, hand in enumerate(result.hands)]
    way = "higher" if result.direction == 1 else "lower"
    lines.append(f"Top card {result.top}, colour {result.color}, play goes toward {way} seats.")
    if result.winner is not None:
        lines.append(f"Seat {result.winner} wins the round. Points left: {result.points}.")
    elif duel := result.showdown:
        lines.append(f"Showdown: seat {duel.player} against {duel.opponent}, stake {duel.cards}.")
    elif result.phase == "drawn":
        lines.append(f"Seat {result.turn} may play the card just drawn, or pass.")
    else:
        owes = f", and owes {result.penalty} cards" if result.penalty else ""
        lines.append(f"Seat {result.turn} is to move{owes}.")
    return "\n".join(lines)
