#!/bin/sh
# In the guest: adds what Raspberry Pi OS would have, and a second radio to stand for a phone.
set -eu
[ -d /.guest ] || { echo "This is only for the guest." >&2; exit 2; }
tar -c -C .build/systemd/extras --exclude=doc --exclude=locale --exclude=man . |
    tar -x -C / --keep-directory-symlink --no-overwrite-dir
groupadd --system netdev
useradd --create-home --user-group --groups dialout maker
echo raspberrypi >/proc/sys/kernel/hostname
echo '127.0.0.1 localhost raspberrypi' >/etc/hosts

modprobe mac80211_hwsim radios=2
ip netns add phone
iw phy phy1 set netns name phone
udevadm trigger --settle --action=add --subsystem-match=net
systemctl daemon-reload
systemctl start dbus NetworkManager

# What `apt install python3-rpi-lgpio` would put there.
for wheel in .build/systemd/index/*lgpio*.whl; do
    python3 -m zipfile -e "$wheel" /usr/lib/python3/dist-packages
done
