"""Adds to the guest what Raspberry Pi OS would have."""

import os
import socket
import zipfile
from pathlib import Path

import pytest

from tests.rigs.systemd.appliance import BOOT_CONFIG, BUILD, STOCK_BOOT_CONFIG, sh

assert Path("/.guest").is_dir(), "These tests install services, so they run only in the guest."


@pytest.fixture(scope="session", autouse=True)
def _raspberry_pi_os():
    modules = Path("/usr/lib/modules", os.uname().release)
    modules.mkdir(parents=True, exist_ok=True)
    sh(f"mount --bind {BUILD.parent}/guest/kernel/lib/modules/{modules.name} {modules}")

    socket.sethostname("raspberrypi")
    Path("/etc/hosts").write_text("127.0.0.1 localhost raspberrypi\n")
    sh("useradd --create-home --user-group --groups dialout maker")
    BOOT_CONFIG.parent.mkdir()
    BOOT_CONFIG.write_text(STOCK_BOOT_CONFIG)
    # As `apt install python3-rpi-lgpio` would.
    for wheel in BUILD.glob("index/*lgpio*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall("/usr/lib/python3/dist-packages")
