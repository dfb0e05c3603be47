#!/usr/bin/busybox sh
# The emulated Pi's first process. Its device tree gives the serial port to Bluetooth, so output
# leaves through the kernel's log, in short lines.
/usr/bin/busybox --install -s /usr/bin
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
mount -t debugfs debug /sys/kernel/debug
mount -t tracefs trace /sys/kernel/tracing
insmod /pwm-bcm2835.ko
mkdir /out
cd /out || exit
PYTHONPATH=/opt/program:/opt/libraries HOME=/root timeout 60 sh -x /script </dev/null >/out/output 2>&1
tar -cz . | base64 | while read -r line; do echo "<0>| $line" >/dev/kmsg; done
echo "<0>THE END" >/dev/kmsg
sleep 600
