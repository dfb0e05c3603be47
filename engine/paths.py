from pathlib import Path

from unit.support.paths import user_state_home

SERVICE_FILE = Path("/etc/systemd/system/showdown-table.service")
SERVICE_STATE_DIR = Path("/var/lib/showdown")


def default_state_dir() -> Path:
    """The installed service's, so that the terminal and the page share their records."""
    if SERVICE_FILE.exists():
        return SERVICE_STATE_DIR
    return user_state_home() / "showdown"
