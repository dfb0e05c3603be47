"""The `showdown_unit` fixture. pytest loads it wherever this package is installed.

It lies outside the packages, and imports none of them until a test asks for the fixture: many
projects have a `unit` of their own, in `tests/unit`.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from unit.mock import VirtualUnit


@pytest.fixture
def showdown_unit() -> Iterator["VirtualUnit"]:
    """A unit on mocked GPIO in virtual time, with the default config."""
    import unit

    if not hasattr(unit, "DuelRequest"):
        pytest.fail(
            f"This project's own package `unit` ({unit.__file__}) hides showdown-unit's. "
            "Put an __init__.py in the folder above it, or use --import-mode=importlib.",
            pytrace=False,
        )
    from unit.mock import VirtualUnit

    with VirtualUnit() as virtual:
        yield virtual
