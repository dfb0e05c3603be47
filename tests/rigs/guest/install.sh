#!/bin/sh
# Prepares the QEMU guest in .build/guest: system packages, a kernel with simulated GPIO and PWM
# chips, and a Python environment. Each step is skipped while its inputs are unchanged.
set -eu
here=$(dirname "$(realpath "$0")")
cd "$here/../../.."
out=$PWD/.build/guest
mkdir -p "$out"

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

missing=
for package in busybox-static cpio gcc kmod libc6-dev linux-headers-amd64 make python3-dev \
    python3-venv qemu-system-x86 systemd udev xz-utils; do
    dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null | grep -qx installed ||
        missing="$missing $package"
done
if [ -n "$missing" ]; then
    # A third-party source that is down must not stop us; the install fails if Debian's is.
    as_root apt-get -qq update || true
    # shellcheck disable=SC2086
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends $missing
fi

# step NAME INPUT...: runs build_NAME unless it has succeeded on these inputs, in this place.
step() {
    name=$1
    shift
    sum=$({ pwd && cat "$@"; } | sha256sum)
    [ "$sum" != "$(cat "$out/$name.done" 2>/dev/null)" ] || return 0
    echo "guest: building $name"
    "build_$name"
    echo "$sum" >"$out/$name.done"
}

build_kernel() { "$here/build-kernel.sh" "$out/kernel"; }

build_hog() { gcc -O1 -o "$out/hog" "$here/hog.c"; }

build_initrd() {
    tree=$(mktemp -d)
    chmod 755 "$tree"
    install -D /bin/busybox "$tree/bin/busybox"
    install "$here/init.sh" "$tree/init"
    cp -r "$out/kernel/modules" "$tree/"
    # Only what Debian's own tools need: none of the host's accounts or services reach the guest.
    mkdir "$tree/etc"
    for entry in alternatives debian_version default/useradd ld.so.cache login.defs os-release \
        pam.d python3 python3.11 security; do
        [ ! -e "/etc/$entry" ] || (cd /etc && cp -a --parents "$entry" "$tree/etc/" 2>/dev/null) || true
    done
    rm -f "$tree/etc/security/opasswd"
    cp /usr/share/base-passwd/passwd.master "$tree/etc/passwd"
    cp /usr/share/base-passwd/group.master "$tree/etc/group"
    (cd "$tree" && find . | cpio --quiet -o -H newc -R 0:0) >"$out/initrd.new"
    mv "$out/initrd.new" "$out/initrd"
    rm -rf "$tree"
}

build_venv() {
    # The guest sees only /usr and the checkout, so this must be Debian's Python.
    /usr/bin/python3 -m venv "$out/venv"
    set -- "$out/venv/bin/python" -m pip install --quiet --disable-pip-version-check
    "$@" -c requirements.lock -e '.[rpi-lgpio]' pytest pytest-asyncio pytest-timeout
    # The original RPi.GPIO has the same module name as rpi-lgpio, so it is kept aside.
    "$@" --upgrade --use-pep517 --target "$out/original-rpi-gpio" RPi.GPIO==0.7.1
}

step kernel "$here/build-kernel.sh" "$here/pwm-sim.c" "$here/9p-awake.c"
step hog "$here/hog.c"
step initrd "$here/install.sh" "$here/init.sh" "$out/kernel.done"
step venv pyproject.toml requirements.lock
