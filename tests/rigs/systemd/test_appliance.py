"""Boots the guest under systemd, and runs the tests under inside/ there."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.rigs.guest.machine import CHECKOUT, PYTHON, run_in_guest
from tests.rigs.systemd.appliance import BUILD, WHEELS

PIP = (PYTHON, "-m", "pip", "--quiet", "--disable-pip-version-check")
# Generous, as emulation on a busy host is slow.
LIMIT_S = 3600
SUITES = ("test_installer", "test_services")


@pytest.fixture(scope="module")
def program_wheel():
    shutil.rmtree(WHEELS, ignore_errors=True)
    offline = ("--no-index", "--find-links", BUILD / "index")
    subprocess.run([*PIP, "wheel", *offline, "-w", WHEELS, CHECKOUT], check=True)
    shutil.copy(CHECKOUT / "requirements.lock", WHEELS)
    shutil.copytree(CHECKOUT / "systemd", WHEELS / "systemd")
    [wheel] = WHEELS.glob("showdown_unit-*.whl")
    return wheel


@pytest.mark.parametrize("python", ["3.11", "3.13"], ids=["bookworm", "trixie"])
def test_a_64_bit_pi_needs_no_compiler(program_wheel, python, tmp_path):
    platforms = [f"--platform=manylinux{tag}_aarch64" for tag in ("2014", "_2_28", "_2_34")]
    wanted = ["-c", CHECKOUT / "requirements.lock", "--only-binary=:all:", program_wheel]
    subprocess.run(
        [*PIP, "download", "-d", tmp_path, f"--python-version={python}", *platforms, *wanted],
        check=True,
    )
    assert len(list(tmp_path.glob("gpiod-2*aarch64.whl"))) == 1


def run_suite(name):
    inside = "tests/rigs/systemd/inside"
    options = f"-v --tb=short --maxfail=3 -p no:cacheprovider --confcutdir {inside}"
    command = f"""
        PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {PYTHON} -m pytest {options} \\
            -W ignore::pytest.PytestConfigWarning {inside}/{name}.py ||
        {{ journalctl -n 100 -u 'showdown*'; exit 1; }}
    """
    return run_in_guest(command, systemd=True, limit_s=LIMIT_S)


@pytest.fixture(scope="module")
def guests(program_wheel, request):
    """One for each suite that was selected, side by side, as each takes minutes."""
    tests = {item.name for item in request.session.items}
    chosen = [name for name in SUITES if f"test_in_the_guest[{name}]" in tests]
    with ThreadPoolExecutor() as pool:
        yield {name: pool.submit(run_suite, name) for name in chosen}


@pytest.mark.timeout(LIMIT_S + 300)
@pytest.mark.parametrize("suite", SUITES)
def test_in_the_guest(guests, suite):
    result = guests[suite].result()

    print(result.output)
    assert result.status == 0
