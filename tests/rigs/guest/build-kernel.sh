#!/bin/sh
# Usage: build-kernel.sh OUT. Installs nothing on the host. Leaves OUT/vmlinuz, the modules that the
# guest boots with in OUT/modules, and all the others in OUT/lib/modules.
# Debian builds its kernels without gpio-sim, so the driver is compiled from Debian's own source,
# for whichever release the installed headers belong to.
set -eu
here=$(dirname "$(realpath "$0")")
out=$(realpath -m "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
cd "$work"

headers=$(dpkg-query -W -f '${Depends}' linux-headers-amd64 | grep -o 'linux-headers-[^ ,]*')
release=${headers#linux-headers-}
series=$(echo "$release" | cut -d. -f1,2)
version=$(dpkg-query -W -f '${Version}' "$headers")
apt-get -qq -o APT::Sandbox::User="$(id -un)" download \
    "linux-image-$release=$version" "linux-source-$series=$version" || {
    echo "The archive no longer has kernel $version. Update its headers, then try again:" >&2
    echo "  sudo apt-get update && sudo apt-get install linux-headers-amd64" >&2
    exit 1
}
dpkg-deb -x linux-image-*.deb image

mkdir drivers
dpkg-deb --fsys-tarfile linux-source-*.deb | tar -xO --wildcards "*/linux-source-$series.tar.xz" |
    xz -d -T0 | tar -x -C drivers --transform 's|.*/||' --wildcards \
    '*/kernel/irq/irq_sim.c' '*/drivers/gpio/gpio-sim.c' '*/drivers/gpio/gpiolib.h'
# irq_sim was written to be built in. A module must declare a licence, and has no irq_to_desc().
sed -i -e '1a #include <linux/module.h>' -e '$a MODULE_LICENSE("GPL");' \
    -e 's/handle_simple_irq(irq_to_desc(\([a-z]*\)))/generic_handle_irq(\1)/' drivers/irq_sim.c
# As on a Pi: a freed output stays driven, so that a program that leaves one on is caught, and a
# line that becomes an input goes to the level of its pull.
sed -i -e 's/gc->free = gpio_sim_free;/(void)gpio_sim_free;/' \
    -e '/\s__set_bit(offset, chip->direction_map);/a __assign_bit(offset, chip->value_map, test_bit(offset, chip->pull_map));' \
    drivers/gpio-sim.c
grep -q '(void)gpio_sim_free' drivers/gpio-sim.c
cp "$here/pwm-sim.c" "$here/9p-awake.c" drivers/
echo 'obj-m := irq_sim.o gpio-sim.o pwm-sim.o 9p-awake.o' >drivers/Kbuild
make -s -j"$(nproc)" -C "/usr/src/$headers" M="$work/drivers" modules
cp drivers/*.ko "image/lib/modules/$release/"
PATH=$PATH:/usr/sbin:/sbin
depmod -b image "$release"

rm -rf "$out"
mkdir -p "$out/modules"
cp "image/boot/vmlinuz-$release" "$out/vmlinuz"
# Numbered, so that the guest loads them in order with no modprobe.
number=10
for module in $(modprobe -d image -S "$release" --show-depends -a \
    virtio_pci 9pnet_virtio 9p 9p-awake overlay gpio-sim pwm-sim |
    awk '/^insmod/ && !had[$2]++ {print $2}'); do
    cp "$module" "$out/modules/$number-$(basename "$module")"
    number=$((number + 1))
done
mkdir "$out/lib"
mv image/lib/modules "$out/lib/"
