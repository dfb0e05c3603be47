"""Finding the Arduino's port, and opening it with errors that say what to do."""

import errno
import os
import termios
from contextlib import suppress
from pathlib import Path

import serial
from serial.tools import list_ports

from hw.backends.serial._frames import BAUD
from hw.interface import HardwareError, Presence

# A port that has gone raises either, and termios.error is not an OSError.
PORT_ERRORS = (OSError, termios.error)

_ARDUINO_VENDORS = (0x2341, 0x2A03)
# The USB chips of Nanos and clones: CH340, FT232R, CP2102.
_BRIDGES = ((0x1A86, 0x7523), (0x0403, 0x6001), (0x10C4, 0xEA60))
_NAME_THE_PORT = "Set hardware.serial_port to its name under /dev/serial/by-id."
_JOIN_DIALOUT = "Run: sudo usermod -aG dialout $USER, then log in again."


def find_port(configured: str) -> tuple[str, Presence]:
    """Opens nothing, because opening a port restarts whatever is on it."""
    found = [configured] if configured else _likely_ports()
    if not found:
        fix = "Plug in an Uno or a Nano. If a clone's port vanishes, run: sudo apt remove brltty"
        return "", Presence(False, "no Arduino is plugged in", fix)
    if len(found) > 1:
        return "", Presence(False, f"the Arduino may be any of {', '.join(found)}", _NAME_THE_PORT)
    (path,) = found
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        fix = f"Plug the Arduino in. Is it elsewhere? {_NAME_THE_PORT}"
        return path, Presence(False, f"there is no serial port {path}", fix)
    if not Path(path).is_char_device():
        return path, Presence(False, f"{path} is not a serial port", _NAME_THE_PORT)
    if not os.access(path, os.R_OK | os.W_OK):
        return path, Presence(False, f"this user may not open {path}", _JOIN_DIALOUT)
    return path, Presence(True, f"a serial port at {path}")


def open_port(configured: str) -> serial.Serial:
    path, presence = find_port(configured)
    if not presence.present:
        raise HardwareError(f"The serial backend cannot start: {presence.detail}. {presence.fix}")
    try:
        port = serial.Serial(path, BAUD, timeout=0, exclusive=True)
    except (*PORT_ERRORS, ValueError) as error:
        if getattr(error, "errno", None) in (errno.EAGAIN, errno.EBUSY):
            raise HardwareError(
                f"{path} is in use by another program. Close the Arduino IDE's serial monitor, "
                "or stop the other unit: sudo systemctl stop showdown-unit"
            ) from error
        raise HardwareError(f"{path} cannot be opened ({error}). {_NAME_THE_PORT}") from error
    # An FTDI chip holds bytes back for 16 ms unless asked. Others have no such setting.
    with suppress(ValueError, NotImplementedError):
        port.set_low_latency_mode(True)
    return port


def _likely_ports() -> list[str]:
    ports = list_ports.comports()
    branded = [port.device for port in ports if port.vid in _ARDUINO_VENDORS]
    return sorted(branded or [port.device for port in ports if (port.vid, port.pid) in _BRIDGES])
