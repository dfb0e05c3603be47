import tempfile
from pathlib import Path

import pytest

from tests.unit.open_unit import OpenUnit
from tests.unit.process import Daemon


@pytest.fixture
def unit():
    with OpenUnit() as bench:
        bench.advance(1000)
        yield bench


@pytest.fixture
def folder():
    """Short enough for a socket's path, which pytest's own is not."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


@pytest.fixture
def daemon(folder):
    with Daemon(folder) as running:
        yield running
