"""The pytest plugin, as it is loaded in other people's projects."""

import subprocess
import sys


def test_a_project_with_its_own_unit_package_is_left_alone_until_it_asks(tmp_path):
    (tmp_path / "tests/unit").mkdir(parents=True)
    (tmp_path / "tests/unit/__init__.py").touch()
    (tmp_path / "tests/unit/test_a.py").write_text(
        "import sys\n"
        "def test_a(): assert not {'hw', 'engine', 'unit.mock'} & set(sys.modules)\n"
        "def test_b(showdown_unit): pass\n"
    )

    command = [sys.executable, "-m", "pytest", "-q"]
    told = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    assert "1 passed, 1 error" in told
    assert "hides showdown-unit's" in told
