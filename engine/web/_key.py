"""The join key: the secret in the QR code, short enough to type where there is no camera."""

import secrets
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from engine.web._errors import PageError
from unit.support.files import write_atomically

WRONG_KEY = "That is not this table's key. Scan the code on the unit's card, or type its key."

# Crockford's base 32, so that a key read off the card survives O for 0 and l for 1.
_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_AS_TYPED = str.maketrans("oil", "011", "- ")


class _Stored(Struct):
    version: Literal[1]
    key: Annotated[str, Meta(pattern=r"^[0-9a-z]{4}(-[0-9a-z]{4}){3}\Z")]


def new_key() -> str:
    return "-".join("".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(4))


class JoinKey:
    """Read from disk at each use, so that `invite --new-key` acts on a running server."""

    def __init__(self, state_dir: Path) -> None:
        self._path = state_dir / "join-key.json"

    def read(self) -> str:
        """The key, made on first use."""
        try:
            if not self._path.exists():
                self._write(new_key(), replace=False)
            return msgspec.json.decode(self._path.read_bytes(), type=_Stored).key
        except OSError as error:
            raise self._unusable(error) from None
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise PageError(
                f"{self._path} holds no join key that this version can read.\n"
                "Make a new one, and print its card: showdown invite --new-key"
            ) from None

    def renew(self, key: str | None = None) -> None:
        try:
            self._write(key or new_key(), replace=True)
        except OSError as error:
            raise self._unusable(error) from None

    def accepts(self, offered: str) -> bool:
        return secrets.compare_digest(_plain(offered), _plain(self.read()))

    def _write(self, key: str, *, replace: bool) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        content = msgspec.json.encode(_Stored(version=1, key=key)).decode() + "\n"
        write_atomically(self._path, content, mode=0o640, replace=replace)

    def _unusable(self, error: OSError) -> PageError:
        return PageError(
            f"Cannot use the join key in {self._path}: {error.strerror}.\n"
            "On an installed unit, join the group 'showdown' and log in again, or use sudo. "
            "Elsewhere, name a folder of your own with --state-dir."
        )


def _plain(key: str) -> bytes:
    return key.lower().translate(_AS_TYPED).encode(errors="replace")
