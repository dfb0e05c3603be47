"""The trace file: CSV rows of edges, under comment lines that hold the settings."""

import csv
import re
from bisect import bisect_right
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from unit.protocol import Side, UnitError
from unit.referee import Blur, Settings, Trace
from unit.support.files import plain, quoted, read_text

# Version 2 added the row `fake`, and version 3 the blurs.
FORMAT_VERSION = 3
MAX_TRACE_BYTES = 2 * 1024 * 1024
# How the file that `showdown-unit report` writes begins.
REPORT_TITLE = "Showdown Unit report"

_MAX_REPORT_BYTES = 24 * 1024 * 1024
_REPORTED_TRACE = re.compile(r"^==== trace (\S+) *\n(.*?)(?=^==== |\Z)", re.MULTILINE | re.DOTALL)
_COLUMNS = ("time_us", "signal", "level")
_SIGNALS = ("countdown", "fake", "go", "left", "right", "left_blur", "right_blur", "void", "end")
_LEVELS = {"0": False, "1": True, "false": False, "true": True}
_SETTING = re.compile(r"#\s*([\w-]+)\s*=(.*)")
# "214,000" is neither of these two: it may be 214 or 214000.
_PLAIN = re.compile(r"([+-]?[0-9]{1,18})(?:[.,](?!000\Z)0+)?")
_GROUPED = re.compile(r"[+-]?[0-9]{1,3}(?:(?:[.,][0-9]{3}){2,5}|(?:[\s'][0-9]{3}){1,5})")
_EXPONENT = re.compile(r"([+-]?[0-9])(?:[.,]([0-9]{1,30}))?e\+?(0?[0-9]|1[0-7])")
# How a spreadsheet shows a number that it has rounded. A win could read as a tie.
_ROUNDED = re.compile(r"[1-9][.,][0-9]{1,2}E\+[0-9]+")
_PADDING = ' \t\xa0\ufeff",;'


class _Row(NamedTuple):
    at_us: int
    signal: str
    level: bool


def format_trace(trace: Trace, notes: Iterable[str] = ()) -> str:
    """Times are counted from the start of the countdown."""
    rows = [_Row(trace.countdown_us, "countdown", True)]
    for signal, at_us in (("fake", trace.fake_us), ("go", trace.go_us)):
        if at_us is not None:
            rows.append(_Row(at_us, signal, True))
    rows += [_Row(at_us, side, level) for side in Side for at_us, level in trace.paddles[side]]
    if trace.end_us is not None:
        rows = [row for row in rows if row.at_us <= trace.end_us or row.signal not in tuple(Side)]
    for side in Side:
        for start_us, edge_us in trace.blurs[side]:
            rows += [_Row(start_us, f"{side}_blur", True), _Row(edge_us, f"{side}_blur", False)]
    for signal, at_us in (("void", trace.void_us), ("end", trace.end_us)):
        if at_us is not None:
            rows.append(_Row(at_us, signal, True))
    rows.sort(key=lambda row: row.at_us)
    lines = [
        *(f"# {' '.join(note.split())}" for note in notes),
        f"# version={FORMAT_VERSION}",
        *(f"# {name}={getattr(trace.settings, name)}" for name in Settings.__struct_fields__),
        ",".join(_COLUMNS),
        *(f"{row.at_us - trace.countdown_us},{row.signal},{row.level:d}" for row in rows),
    ]
    return "\n".join(lines) + "\n"


def read_traces(path: Path) -> dict[str, Trace]:
    """Those of a bug report, by their duels' ids. A trace file has one, whose id is empty."""
    text = read_text(path, _MAX_REPORT_BYTES)
    if text.lstrip().startswith(REPORT_TITLE):
        return {
            name.removesuffix(".csv"): parse_trace(rows, f"{path}, trace {plain(name)}")
            for name, rows in _REPORTED_TRACE.findall(text)
        }
    if len(text) > MAX_TRACE_BYTES:
        limit = f"{MAX_TRACE_BYTES // 1024} KiB"
        raise UnitError(f"{path}: is larger than the limit of {limit}. Is it the right file?")
    return {"": parse_trace(text, str(path))}


def parse_trace(text: str, source: str = "trace") -> Trace:
    settings: dict[str, int] = {}
    rows: list[_Row] = []
    header: list[str] = []
    for number, line in enumerate(text.split("\n"), start=1):
        bare = line.strip(_PADDING + "\r").lower()
        try:
            if bare.startswith("#"):
                settings |= _parse_setting(bare)
            elif bare and bare != "sep=":
                cells = _split(line)
                names = ["_".join(re.findall(r"\w+", cell)) for cell in cells]
                if set(_COLUMNS) <= set(names):
                    header = names
                elif not (header or rows or set(cells) & set(_SIGNALS)):
                    raise ValueError(
                        f"{quoted(line.strip(_PADDING))} is neither the header, "
                        f"{','.join(_COLUMNS)}, nor a row. If it is a title, put # before it."
                    )
                elif rounded := _ROUNDED.search(line):
                    raise ValueError(f"time_us is {quoted(rounded[0])}: rounded. Save all digits.")
                else:
                    rows.append(_parse_row(cells, header or list(_COLUMNS)))
        except ValueError as error:
            raise UnitError(f"{source}, line {number}: {error}") from None
    if not rows:
        raise UnitError(f"{source}: has no rows. A trace is CSV with {','.join(_COLUMNS)}.")
    return _assemble(rows, Settings(**settings))


def _split(line: str) -> list[str]:
    delimiter = max(",;\t", key=line.count)
    try:
        cells = next(csv.reader([line.strip("\r")], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        raise ValueError(f"{quoted(line)} is not a row of CSV.") from None
    return [cell.strip(" \t\xa0\ufeff") for cell in map(str.lower, cells)]


def _whole_number(text: str) -> int | None:
    if plain := _PLAIN.fullmatch(text):
        return int(plain[1])
    if _GROUPED.fullmatch(text):
        return int(re.sub(r"[.,'\s]", "", text))
    if power := _EXPONENT.fullmatch(text):
        fraction, places = (power[2] or "").rstrip("0"), int(power[3])
        if len(fraction) <= places:
            return int(power[1] + fraction.ljust(places, "0"))
    return None


def _parse_setting(comment: str) -> dict[str, int]:
    match = _SETTING.match(comment)
    name, text = (match[1].replace("-", "_"), match[2].strip()) if match else ("", "")
    if name not in (*Settings.__struct_fields__, "version"):
        return {}
    number = _whole_number(text)
    if number is None or number < 0:
        raise ValueError(f"{name} is {quoted(text)}, but must be a whole number, 0 or more.")
    if name != "version":
        return {name: number}
    if number > FORMAT_VERSION:
        raise ValueError(f"format version {number} needs a newer showdown-unit. Upgrade it.")
    return {}


def _parse_row(cells: list[str], columns: list[str]) -> _Row:
    named = dict(zip(columns, cells, strict=False))
    if any(cells[len(columns) :]) or not set(_COLUMNS) <= set(named):
        raise ValueError(
            f"{quoted(','.join(cells))} does not fit the columns {','.join(_COLUMNS)}."
        )
    time, signal, level = (named[column] for column in _COLUMNS)
    if (at_us := _whole_number(time)) is None:
        raise ValueError(f"time_us is {quoted(time)}, but must be whole microseconds, in digits.")
    if signal not in _SIGNALS:
        raise ValueError(f"signal is {quoted(signal)}, but must be one of {', '.join(_SIGNALS)}.")
    if (pressed := _LEVELS.get(level.removesuffix(".0"))) is None:
        raise ValueError(f"level is {quoted(level)}, but must be 1 (pressed or lit) or 0.")
    return _Row(at_us, signal, pressed)


def _assemble(rows: list[_Row], settings: Settings) -> Trace:
    starts = [row.at_us for row in rows if row.signal == "countdown" and row.level]
    countdown_us = min(starts or [row.at_us for row in rows])
    since = [row for row in rows if row.at_us >= countdown_us]
    end_us = min((row.at_us for row in since if row.signal == "end"), default=None)
    during = [row for row in since if end_us is None or row.at_us <= end_us]

    def first_lit_us(signal: str) -> int | None:
        return min(
            (row.at_us for row in during if row.signal == signal and row.level), default=None
        )

    return Trace(
        settings=settings,
        countdown_us=countdown_us,
        go_us=first_lit_us("go"),
        fake_us=first_lit_us("fake"),
        paddles={
            side: [(row.at_us, row.level) for row in rows if row.signal == side] for side in Side
        },
        blurs={side: _blurs(rows, side) for side in Side},
        void_us=min((row.at_us for row in since if row.signal == "void"), default=None),
        end_us=end_us,
    )


def _blurs(rows: list[_Row], side: Side) -> list[Blur]:
    """Each lasts from a 1 to the next 0, or else to the last row."""
    marks = [row for row in rows if row.signal == f"{side}_blur"]
    ends_us = sorted(row.at_us for row in marks if not row.level)
    ends_us.append(max(row.at_us for row in rows) + 1)
    starts_us = sorted(row.at_us for row in marks if row.level)
    return [(start_us, ends_us[bisect_right(ends_us, start_us)]) for start_us in starts_us]
