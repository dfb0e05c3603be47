"""Runs a shell script on QEMU's Pi 3, with the Pi's own GPIO and PWM drivers and no network."""

import base64
import io
import re
import shutil
import subprocess
import tarfile
import tempfile
import threading
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
BUILD = CHECKOUT / ".build/pi3"
_GPIO, _PWM = "/soc/gpio@7e200000", "/soc/pwm@7e20c000"
_UNUSED_PHANDLE = 0x1000
# Linux uses one core. The other three would spin, and the counted clock could then never jump over
# an idle spell. So they are started at a spare address that holds `wfi; b .-4`.
_PARKED_CORES = (
    "loader,addr=0x800,data=0x17ffffffd503207f,data-len=8",
    *(f"loader,addr=0x800,cpu-num={core}" for core in (1, 2, 3)),
)


def run_on_pi3(
    script: str, files: dict[str, str], pwm_functions: dict[int, int] | None, limit_s: float
) -> dict[str, str]:
    """The files that the script leaves in its folder, by name. "output" is what it printed.

    No firmware runs, so nothing applies an overlay. `pwm_functions` changes the device tree as
    pwm-2chan would. With None it stays Debian's, which routes PWM to the audio jack.
    """
    assert (BUILD / "done").exists(), "The Pi is not built. Run tests/rigs/pi3/install.sh."
    with tempfile.TemporaryDirectory(prefix="pi3-") as name:
        job = Path(name)
        _write_device_tree(job / "pi3.dtb", pwm_functions)
        _write_initrd(job, {"/script": script, **files})
        console = _boot(job, limit_s)
    assert "THE END" in console, f"The Pi crashed, or ran past {limit_s} s.\n{console[-4000:]}"
    packed = base64.b64decode("".join(re.findall(r"\] \| (\S+)", console)))
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        return {
            Path(member.name).name: archive.extractfile(member).read().decode()
            for member in archive
            if member.isfile()
        }


def _write_device_tree(path: Path, pwm_functions: dict[int, int] | None) -> None:
    shutil.copy(BUILD / "pi3.dtb", path)
    if pwm_functions is None:
        return
    for node, name, values in (
        (f"{_GPIO}/pwm_pins", "brcm,pins", pwm_functions.keys()),
        (f"{_GPIO}/pwm_pins", "brcm,function", pwm_functions.values()),
        (f"{_GPIO}/pwm_pins", "phandle", [_UNUSED_PHANDLE]),
        (_PWM, "pinctrl-0", [_UNUSED_PHANDLE]),
    ):
        subprocess.run(["fdtput", "-p", path, node, name, *map(str, values)], check=True)


def _write_initrd(job: Path, files: dict[str, str]) -> None:
    """The kernel unpacks one archive after another, so the checkout's goes after the system's."""
    tree = job / "tree"
    for package in ("hw", "unit"):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(CHECKOUT / package, tree / "opt/program" / package, ignore=ignored)
    subprocess.run([BUILD / "compile", tree / "opt/program"], check=True)
    shutil.copy(Path(__file__).with_name("init.sh"), tree / "init")
    for name, text in files.items():
        path = tree / name.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    shutil.copy(BUILD / "root.cpio", job / "initrd")
    pack = "find . | cpio --quiet -o -H newc -R 0:0 >>../initrd"
    subprocess.run(pack, shell=True, cwd=tree, check=True)


def _boot(job: Path, limit_s: float) -> str:
    command = [
        *("qemu-system-aarch64", "-M", "raspi3b", "-display", "none", "-nic", "none"),
        *("-kernel", BUILD / "vmlinuz", "-dtb", job / "pi3.dtb", "-initrd", job / "initrd"),
        # The Pi's clock counts instructions, so the host's load cannot make a throw late.
        *("-icount", "shift=0,sleep=off", "-serial", "stdio", "-monitor", "none"),
        *(word for device in _PARKED_CORES for word in ("-device", device)),
        *("-append", "earlycon=pl011,0x3f201000 keep_bootcon quiet printk.devkmsg=on maxcpus=1"),
    ]
    console = ""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, errors="replace", **pipes) as qemu:
        watchdog = threading.Timer(limit_s, qemu.kill)
        watchdog.start()
        try:
            for line in qemu.stdout:
                console += line
                if "THE END" in line or "Kernel panic" in line:
                    break
        finally:
            # This board cannot switch itself off.
            watchdog.cancel()
            qemu.kill()
    return console
