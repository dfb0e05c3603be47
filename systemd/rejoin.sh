#!/bin/sh
# If the Pi is on its hotspot and no phone has joined, tries each Wi-Fi network that it knows.
set -eu
PATH=$PATH:/usr/sbin:/sbin
hotspot=showdown-hotspot

device=$(nmcli -g NAME,DEVICE connection show --active | sed -n "s/^$hotspot://p")
[ -n "$device" ] || exit 0
phones=$(iw dev "$device" station dump)
[ -z "$phones" ] || exit 0

tried=
for known in $(nmcli -g TYPE,AUTOCONNECT,UUID connection show | sed -n 's/^802-11-wireless:yes://p'); do
    [ "$(nmcli -g 802-11-wireless.mode connection show "$known")" != ap ] || continue
    # A radio cannot scan while it is a hotspot, so the only way to look is to try. The hotspot is
    # displaced and not taken down, or NetworkManager would not start it at the next dropout.
    if nmcli --wait 45 connection up "$known" ifname "$device"; then exit 0; fi
    tried=yes
done
[ -z "$tried" ] || nmcli connection up $hotspot
