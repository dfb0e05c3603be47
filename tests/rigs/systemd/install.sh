#!/bin/sh
# Fetches into .build/systemd what the guest, which has no network, needs for the installer's
# tests. NetworkManager is only unpacked: installed, it would take over the host's network.
set -eu
here=$(dirname "$(realpath "$0")")
sh "$here/../guest/install.sh"
cd "$here/../../.."
out=$PWD/.build/systemd
sum=$(cat "$here/install.sh" pyproject.toml requirements.lock .build/guest/kernel.done | sha256sum)
[ "$sum" != "$(cat "$out/done" 2>/dev/null)" ] || exit 0
echo "systemd: fetching wheels, kernel modules and NetworkManager"
rm -rf "$out/done" "$out/index" "$out/debs" "$out/extras"
mkdir -p "$out/debs" "$out/extras"

.build/guest/venv/bin/python -m pip download --quiet --disable-pip-version-check \
    --only-binary=:all: -c requirements.lock -d "$out/index" hatchling '.[rpi-lgpio]'

cd "$out/debs"
release=$(dpkg-query -W -f '${Depends}' linux-headers-amd64 | sed 's/linux-headers-\([^ ,]*\).*/\1/')
version=$(dpkg-query -W -f '${Version}' "linux-headers-$release")
network="dbus-system-bus-common dbus-daemon dbus dnsmasq-base iproute2 iw network-manager wpasupplicant"
# shellcheck disable=SC2086
lacking=$(apt-get -s install --no-install-recommends $network | awk '/^Inst/ {print $2}')
# shellcheck disable=SC2086
apt-get -qq -o APT::Sandbox::User="$(id -un)" download "linux-image-$release=$version" $network $lacking
dpkg-deb -x linux-image-*.deb image
rm linux-image-*.deb
for deb in *.deb; do dpkg-deb -x "$deb" ../extras; done

# A simulated Wi-Fi radio with its ciphers, and the drivers of an Arduino's port.
PATH=$PATH:/usr/sbin:/sbin
depmod -b image "$release"
modprobe -d image -S "$release" --show-depends -a mac80211_hwsim aes_generic ccm cmac ctr gcm \
    cdc_acm usbserial | awk '/^insmod/ {print $2}' | sed 's|.*/image/||' | sort -u |
    tar -c -C image -T - | tar -x -C ../extras
cp "image/lib/modules/$release"/modules.builtin* "image/lib/modules/$release/modules.order" \
    "../extras/lib/modules/$release/"
depmod -b ../extras "$release"
rm -rf "$out/debs"
echo "$sum" >"$out/done"
