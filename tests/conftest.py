import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _own_state(tmp_path_factory):
    """No test may find, or write to, the unit and the matches of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", os.fspath(tmp_path_factory.mktemp("state")))
        patch.setenv("XDG_RUNTIME_DIR", os.fspath(tmp_path_factory.mktemp("run")))
        for name in ("NOTIFY_SOCKET", "SHOWDOWN_POWEROFF_FILE", "PIGPIO_ADDR", "PIGPIO_PORT"):
            patch.delenv(name, raising=False)
        yield
