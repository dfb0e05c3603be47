#!/bin/sh
# In the guest: NetworkManager with a simulated radio, and a second radio to stand for a phone.
set -eu
[ -d /.guest ] || { echo "This is only for the guest." >&2; exit 2; }
tar -c -C .build/systemd/extras --exclude=doc --exclude=locale --exclude=man . |
    tar -x -C / --keep-directory-symlink --no-overwrite-dir
groupadd --system netdev

modprobe mac80211_hwsim radios=2
ip netns add phone
iw phy phy1 set netns name phone
udevadm trigger --settle --action=add --subsystem-match=net
systemctl daemon-reload
systemctl start dbus NetworkManager
