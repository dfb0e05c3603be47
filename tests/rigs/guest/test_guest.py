"""Runs the tests under inside/ on a real kernel."""

from pathlib import Path

import pytest

from tests.rigs.guest.machine import PYTHON, run_in_guest

PYTEST = f"{PYTHON} -m pytest -v --tb=short --timeout=0 -p no:cacheprovider --confcutdir tests/rigs"
SUITES = sorted(Path(__file__).parent.glob("inside/test_*.py"))


@pytest.mark.timeout(1300)
@pytest.mark.parametrize("suite", SUITES, ids=lambda path: path.stem)
def test_in_the_guest(suite):
    result = run_in_guest(f"{PYTEST} {suite}", limit_s=1200)

    print(result.output)
    assert result.status == 0
