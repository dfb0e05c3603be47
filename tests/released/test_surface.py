"""What a release made public may only grow: `surface.txt` gains lines, and never loses one."""

from pathlib import Path

import pytest

from tests.released.surface import facts

RELEASED = set(Path(__file__).with_name("surface.txt").read_text().splitlines())


@pytest.fixture(scope="module")
def today():
    return facts()


def test_everything_released_is_still_there(today):
    assert sorted(fact for fact in RELEASED - today if " requires " not in fact) == []


def test_nothing_released_requires_more(today):
    demands = [fact for fact in today - RELEASED if " requires " in fact]

    assert [fact for fact in demands if fact.split(" requires ")[0] in RELEASED] == []


def test_the_daemon_sends_no_value_that_a_released_client_refuses(today):
    """That client fails on a kind of event, a state, an outcome or a light that is new to it."""
    new = [fact for fact in today - RELEASED if fact.startswith("the daemon's ")]
    kinds = [fact for fact in new if "." not in fact]

    assert kinds + [fact for fact in new if fact.split(" = ")[0] in RELEASED] == []
