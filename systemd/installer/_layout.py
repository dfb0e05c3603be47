"""Where everything comes from and goes."""

from pathlib import Path

# This folder, in a checkout or copied beside the wheels or into a release.
KIT = Path(__file__).resolve().parents[1]
SOURCE = KIT.parent

PREFIX = Path("/opt/showdown")
RELEASES = PREFIX / "releases"
CURRENT = PREFIX / "current"
RECEIPT = PREFIX / "receipt.json"
COMMANDS = (Path("/usr/local/bin/showdown"), Path("/usr/local/bin/showdown-unit"))

GROUP = "showdown"
UNIT = "showdown-unit"
TABLE = "showdown-table"

CONFIG = Path("/etc/showdown-unit/unit.toml")
RUNTIME_DIR = Path("/run/showdown-unit")
# Each service runs as the user of the same name.
STATE_DIRS = {UNIT: Path("/var/lib/showdown-unit"), TABLE: Path("/var/lib/showdown")}
