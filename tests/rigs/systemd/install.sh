#!/bin/sh
# Fetches into .build/systemd what the guest, which has no network, needs for the installer's
# tests. NetworkManager is only unpacked: installed, it would take over the host's network.
set -eu
here=$(dirname "$(realpath "$0")")
sh "$here/../guest/install.sh"
cd "$here/../../.."
out=$PWD/.build/systemd
sum=$(cat "$here/install.sh" pyproject.toml requirements.lock | sha256sum)
[ "$sum" != "$(cat "$out/done" 2>/dev/null)" ] || exit 0
echo "systemd: fetching wheels and NetworkManager"
rm -rf "$out/done" "$out/index" "$out/debs" "$out/extras"
mkdir -p "$out/debs" "$out/extras"

.build/guest/venv/bin/python -m pip download --quiet --disable-pip-version-check \
    --only-binary=:all: -c requirements.lock -d "$out/index" hatchling '.[rpi-lgpio]'

cd "$out/debs"
network="dbus-system-bus-common dbus-daemon dbus dnsmasq-base iproute2 iw network-manager wpasupplicant"
# shellcheck disable=SC2086
lacking=$(apt-get -s install --no-install-recommends $network | awk '/^Inst/ {print $2}')
# shellcheck disable=SC2086
apt-get -qq -o APT::Sandbox::User="$(id -un)" download $network $lacking
for deb in *.deb; do dpkg-deb -x "$deb" ../extras; done
rm -rf "$out/debs"
echo "$sum" >"$out/done"
