import struct

import pytest
from installer import _wheels
from installer._host import InstallError, output


@pytest.fixture
def failed_install(monkeypatch):
    def run(pointer_bytes, machine, offline=False):
        real = struct.calcsize
        monkeypatch.setattr(struct, "calcsize", lambda f: pointer_bytes if f == "P" else real(f))
        monkeypatch.setattr("platform.machine", lambda: machine)
        with pytest.raises(InstallError) as raised, _wheels.naming_the_cause(offline=offline):
            output("sh", "-c", "echo No matching distribution found for msgspec >&2; exit 1")
        assert "No matching distribution" in str(raised.value)
        return str(raised.value)

    return run


@pytest.mark.parametrize("offline", [False, True])
@pytest.mark.parametrize("machine", ["armv7l", "aarch64"])
def test_a_32_bit_system_is_named_and_the_network_is_not_blamed(failed_install, machine, offline):
    said = failed_install(4, machine, offline)

    assert "32-bit system" in said
    assert "network" not in said
    assert ("kernel is 64-bit" in said) == (machine == "aarch64")


def test_on_a_64_bit_system_the_network_is_the_likely_cause(failed_install):
    assert "Check the network" in failed_install(8, "aarch64")
    assert "network" not in failed_install(8, "aarch64", offline=True)
