#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first program. It makes a root in memory around the host's /usr and the checkout,
# dresses the machine as a Pi 4, and runs /job/command, under systemd if asked.
/bin/busybox --install -s /bin
set -e
for module in /modules/*.ko; do insmod "$module"; done

# share TAG PLACE [OPTIONS]. The kernel's command line may name the transport: see 9p-awake.c.
share() {
    mkdir -p "$2"
    mount -t 9p -o "trans=${transport:-virtio},version=9p2000.L,msize=256000$3" "$1" "$2"
}

mkdir /root-fs
mount -t tmpfs -o mode=755,size=90% root /root-fs
cd /root-fs
mkdir -p boot dev home opt proc root run sys tmp usr var/cache var/lib var/log var/tmp .guest
chmod 1777 tmp var/tmp
for link in bin lib lib64 sbin; do ln -s "usr/$link" "$link"; done
cp -a /etc .
mount -t devtmpfs dev dev
mount -t proc proc proc
mount -t sysfs sys sys
mount -t configfs config sys/kernel/config
mount -t tracefs trace sys/kernel/tracing
ln -s /proc/self/fd dev/fd
mkdir -p dev/shm && mount -t tmpfs shm dev/shm

ip link set lo up

share job job
checkout=$(cat job/checkout)
share checkout ".$checkout" ,ro,cache=loose
if [ -e job/systemd ]; then
    share usr .guest/usr ,ro,cache=loose
    mkdir .guest/changes .guest/work
    mount -t overlay -o lowerdir=.guest/usr,upperdir=.guest/changes,workdir=.guest/work usr usr
else
    share usr usr ,ro,cache=loose
fi

header=sys/kernel/config/gpio-sim/header
mkdir $header $header/bank0
echo pinctrl-bcm2711 >$header/bank0/label
echo 58 >$header/bank0/num_lines
echo 1 >$header/live
# Without a device tree, this is where the Pi's libraries look for the board.
{
    cat proc/cpuinfo
    printf 'Hardware\t: BCM2835\nRevision\t: c03114\nModel\t\t: Raspberry Pi 4 Model B Rev 1.4\n'
} >.guest/cpuinfo
mount -o bind .guest/cpuinfo proc/cpuinfo

cat >.guest/run <<'END'
#!/bin/sh
export HOME=/root LANG=C.UTF-8 PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
cd "$(cat /job/checkout)" && sh /job/command </dev/null >>/job/output 2>&1
echo $? >/job/status
echo o >/proc/sysrq-trigger
exec sleep 600
END
chmod +x .guest/run
[ -e job/systemd ] || exec switch_root . /.guest/run

# With a machine id this is not a first boot, so systemd enables nothing by itself.
tr -d - <proc/sys/kernel/random/uuid >etc/machine-id
mkdir -p etc/systemd/system etc/udev/rules.d
cat >etc/systemd/system/guest-job.service <<'END'
[Unit]
Requires=basic.target
After=basic.target
[Service]
ExecStart=/.guest/run
END
# These take minutes under emulation. A job that needs udev's rules triggers its own subsystem.
for slow in ldconfig systemd-hwdb-update systemd-journal-catalog-update systemd-udev-trigger; do
    ln -s /dev/null "etc/systemd/system/$slow.service"
done
exec switch_root . /lib/systemd/systemd --unit=guest-job.service
