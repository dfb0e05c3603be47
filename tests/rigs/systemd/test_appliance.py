"""Boots the guest under systemd, and runs in_guest.py there."""

import shutil
import subprocess

import pytest

from tests.rigs.guest.machine import CHECKOUT, PYTHON, print_now, run_in_guest
from tests.rigs.systemd.appliance import BUILD, WHEELS

PIP = (PYTHON, "-m", "pip", "--quiet", "--disable-pip-version-check")
# Generous, as emulation on a busy host is slow.
LIMIT_S = 2400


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


@pytest.mark.timeout(LIMIT_S + 60)
@pytest.mark.usefixtures("program_wheel")
def test_from_install_to_uninstall():
    options = "-v --noconftest -p no:cacheprovider --timeout=0 --tb=short"
    command = f"""
        sh tests/rigs/systemd/prepare.sh &&
        {PYTHON} -m pytest {options} tests/rigs/systemd/in_guest.py ||
        {{ journalctl -n 150 -u 'showdown*'; exit 1; }}
    """
    result = run_in_guest(command, systemd=True, limit_s=LIMIT_S, echo=print_now)
    assert result.status == 0, "See the guest's own report, under 'Captured stdout'."
