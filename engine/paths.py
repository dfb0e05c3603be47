"""Where the matches are kept and the pages are served, unless an option says otherwise."""

from pathlib import Path

import click

from unit.support.paths import user_state_home

SERVICE_FILE = Path("/etc/systemd/system/showdown-table.service")
SERVICE_STATE_DIR = Path("/var/lib/showdown")
# Not under the table's folder, which the table's service can write.
_SERVICE_WORKSHOP_DIR = Path("/var/lib/showdown-workshop")
TABLE_PORT = 8080
WORKSHOP_PORT = TABLE_PORT + 1

state_dir_option = click.option(
    "--state-dir",
    type=click.Path(path_type=Path, file_okay=False),
    callback=lambda context, option, named: named or default_state_dir(),
    help="Where matches are kept. Default: the installed service's, or ~/.local/state/showdown.",
)


def default_state_dir() -> Path:
    """The installed service's, so that the terminal and the page share their records."""
    if SERVICE_FILE.exists():
        return SERVICE_STATE_DIR
    return user_state_home() / "showdown"


def workshop_dir(state_dir: Path) -> Path:
    installed = state_dir.resolve() == SERVICE_STATE_DIR
    return _SERVICE_WORKSHOP_DIR if installed else state_dir / "workshop"


def simulated_config(state_dir: Path) -> Path:
    """The config of the unit that is simulated on a machine that has none."""
    return workshop_dir(state_dir) / "unit.toml"
