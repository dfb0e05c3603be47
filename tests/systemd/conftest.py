import sys
from pathlib import Path

# As install.sh does.
sys.path.append(str(Path(__file__).resolve().parents[2] / "systemd"))
