#!/bin/sh
# need.sh COMMAND [PACKAGE]: installs Debian's package, unless the command is on the PATH.
set -eu

command -v "$1" >/dev/null && exit 0
if ! command -v apt-get >/dev/null; then
    echo "The browser tests need $1 on the PATH. Install it, then run them again." >&2
    exit 1
fi
as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=300 "${2:-$1}" fonts-dejavu-core
