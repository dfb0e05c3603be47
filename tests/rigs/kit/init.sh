#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first program. It stands for a Pi's firmware, and then starts Debian's systemd.
/bin/busybox --install -s /bin
set -e
mkdir -p /dev /sys /card /new-root
mount -t devtmpfs dev /dev
mount -t sysfs sys /sys
for module in /modules/*.ko; do insmod "$module"; done

mount -t configfs config /sys/kernel/config
header=/sys/kernel/config/gpio-sim/header
mkdir $header $header/bank0
echo pinctrl-bcm2711 >$header/bank0/label
echo 58 >$header/bank0/num_lines
echo 1 >$header/live

# As on a Pi, there is no PWM until the boot config asks for it.
mount -t vfat -o ro /dev/vda1 /card
if grep -q '^dtoverlay=pwm' /card/config.txt; then insmod /pwm-sim.ko; fi
umount /card

mount -t ext4 /dev/vdb /new-root
cp -r /rig/. /new-root/
umount /sys/kernel/config /sys
mount --move /dev /new-root/dev
exec switch_root /new-root /sbin/init
