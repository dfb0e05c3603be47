#!/bin/sh
# Installs, upgrades or removes Showdown Unit. See: install.sh --help
set -eu
# The system's Python: one under a home folder is out of the services' reach.
python=/usr/bin/python3
[ -x $python ] || python=python3
"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
    echo "Python 3.11 or later is needed, as in Raspberry Pi OS bookworm and trixie." >&2
    exit 1
}
PYTHONPATH=$(dirname "$(realpath "$0")") exec "$python" -B -P -s -m installer "$@"
