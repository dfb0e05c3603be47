"""showdown.txt: the settings that a maker types onto the card, in Notepad or TextEdit.

No message quotes the file, since any part of it may be a password.
"""

import codecs
import contextlib
import os
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from installer import _hotspot
from installer._host import Host

NAME = "showdown.txt"
BLANK = """\
# Showdown Unit: type after each = sign, save this file, and eject the card.
# The Pi reads it at its next start and then blanks it, so no password stays here.
# A line that you leave empty changes nothing. The Pi answers in showdown-status.txt.

# Opens the workshop, where the unit is tested and set up. At least 8 characters.
# If you forget it, type a new one here.
workshop_password =

# Only for a Wi-Fi network of the unit's own, which it makes when it finds no other.
# The password is 8 to 63 characters with no accents. The country is a code such as GB or US.
hotspot_name =
hotspot_password =
wifi_country =
""".replace("\n", "\r\n").encode()

_KEYS = ("workshop_password", "hotspot_name", "hotspot_password", "wifi_country")
_MAX_BYTES = 64 * 1024
# Editors add endings that the desktop then hides, and number a second copy.
_FILE_NAME = re.compile(r"showdown( \(?\d+\)?)?(\.txt|\.rtf)+", re.IGNORECASE)
_LINE = re.compile(r"([^=:]+)[=:](.*)")
_REMARK = re.compile(r"(^|\s+)[#;]\s.*")
_QUOTED = re.compile(r"""["'“”„‘](.*?)["'“”’](\s+[#;].*)?""")
_INVISIBLE = re.compile("[\ufeff\u200b\u2060\x1a]")
_COUNTRIES = Path("/usr/share/zoneinfo/iso3166.tab")
_COUNTRY_ALIASES = {"uk": "GB", "unitedkingdom": "GB", "usa": "US"}


@dataclass
class Settings:
    """The values that can be used, and a sentence for each line that cannot."""

    values: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def filled_in(card: Path) -> list[Path]:
    named = (path for path in sorted(card.iterdir()) if _FILE_NAME.fullmatch(path.name))
    return [path for path in named if path.is_file() and _content(path) != BLANK]


def read(paths: list[Path]) -> Settings:
    settings, refused = Settings(), set()
    for path in paths:
        try:
            lines = re.split(r"\r*\n|[\r\u2028\u2029]", _decode(_content(path)))
        except ValueError as error:
            settings.problems.append(f"{path.name} {error}")
            continue
        for number, line in enumerate(lines, 1):
            key = None
            try:
                key, value = _split(line)
                if key and (value := _unquoted(key, value)):
                    value = _checked(key, value)
                    if settings.values.setdefault(key, value) != value:
                        raise ValueError(f"{key} is given twice. Give it once.")
            except ValueError as error:
                settings.problems.append(f"{path.name}, line {number}: {error}")
                refused.add(key)
    if refused & {"hotspot_name", "hotspot_password"}:
        refused |= {"hotspot_name", "hotspot_password"}
        settings.problems.append("The hotspot was left as it was.")
    settings.values = {key: value for key, value in settings.values.items() if key not in refused}
    return settings


def wipe(host: Host, paths: list[Path]) -> None:
    for path in paths:
        # In place first: replacing a file leaves its bytes in the card's free space.
        with path.open("r+b") as file:
            file.write(b" " * min(path.stat().st_size, _MAX_BYTES))
            file.flush()
            os.fsync(file.fileno())
        host.remove(path)
        host.write(path.with_name(NAME), BLANK)


def _content(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_MAX_BYTES + 1)


def _decode(content: bytes) -> str:
    if len(content) > _MAX_BYTES:
        raise ValueError(f"is larger than {_MAX_BYTES // 1024} KB. It needs only four lines.")
    if content.startswith((b"{\\rtf", b"PK\x03\x04")):
        raise ValueError("was not saved as plain text. In TextEdit, use Format > Make Plain Text.")
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    else:
        encoding = {0: "utf-16-be", 1: "utf-16-le"}.get(content.find(b"\0"), "utf-8")
    return _INVISIBLE.sub("", content.decode(encoding, errors="replace")).rstrip("\0")


def _split(line: str) -> tuple[str | None, str]:
    line = line.strip()
    if not line or line.startswith(("#", ";")):
        return None, ""
    if found := _LINE.fullmatch(line):
        for key in _KEYS:
            if _letters(key) == _letters(found[1]):
                return key, found[2].strip()
    raise ValueError(
        f"this is not a setting. A line is one of {', '.join(_KEYS)}, then = and a value."
    )


def _unquoted(key: str, value: str) -> str:
    value = value.replace("\u00a0", " ")
    if quoted := _QUOTED.fullmatch(value):
        return quoted[1]
    if key != "wifi_country" and _REMARK.search(value):
        raise ValueError(f"{key} may end in a remark. Leave that out, or put the value in quotes.")
    return value


def _letters(words: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", words)).lower()


def _checked(key: str, value: str) -> str:
    if "\ufffd" in value:
        raise ValueError(f"{key} has a letter that cannot be read. Save the file as UTF-8.")
    if key == "hotspot_name" and not _hotspot.is_name(value):
        raise ValueError(f"{key} must be plain text of at most 32 characters; fewer with accents.")
    if key == "hotspot_password" and not _hotspot.is_password(value):
        raise ValueError(f"{key} must be 8 to 63 characters, with no accents or curly quotes.")
    return _country(value) if key == "wifi_country" else value


def _country(typed: str) -> str:
    codes = dict(_COUNTRY_ALIASES)
    with contextlib.suppress(OSError):
        for code, name in re.findall(r"^(\w\w)\t(.*)", _COUNTRIES.read_text("utf-8"), re.MULTILINE):
            codes |= {_letters(code): code, _letters(name): code}
    if country := codes.get(_letters(re.split("[#;]", typed)[0])):
        return country
    raise ValueError("wifi_country must be a country's two-letter code, such as GB, US or MY.")
