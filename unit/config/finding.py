"""What is said about a config."""

from typing import NamedTuple


class Finding(NamedTuple):
    """One mistake or doubt, with the setting that it is about, so a form can show it in place."""

    # Such as "pins.servo". Empty if it is about the whole file.
    key: str
    message: str
    # Otherwise it is a warning, and the unit works in spite of it.
    error: bool = True
