"""The one text file for a bug report, built from named sources only.

The table's state and log, where the join key and the hotspot's password live, are never opened,
and neither is the environment at large.
"""

import json
import os
import platform
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import msgspec

from hw.backends.board import pi_model
from unit.config.boot import lines_about_pins, this_pis_boot_config
from unit.config.load import MAX_CONFIG_BYTES
from unit.protocol import UnitError
from unit.support.files import plain, read_bytes, read_text
from unit.support.paths import default_state_dir, results_folder
from unit.tools.doctor import examine
from unit.tools.loan import FoundDaemon, ToolResult
from unit.tools.machine import Machine, output_of
from unit.tools.maker import Check
from unit.trace import MAX_TRACE_BYTES, REPORT_TITLE

# Version 2 added the tools' results.
_REPORT_VERSION = 2
_TRACES = 10
_LOG_LINES = 200
_PACKAGES = (
    *("showdown-unit", "gpiod", "gpiozero", "lgpio", "rpi-lgpio", "RPi.GPIO", "pigpio"),
    *("pyserial", "msgspec", "click"),
)
_VARIABLES = ("GPIOZERO_PIN_FACTORY", "PIGPIO_ADDR", "PIGPIO_PORT")
# For what strays into a config or a log in spite of the above.
_SECRET = re.compile(
    r"((?:key|token|pass(?:word|phrase)|secret|psk)\\?[\"']?\s*[=:]\s*+)(?!value\b).+",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"""("[^"\n]*"|'[^'\n]*')|[ \t]*#.*""")


async def report_text(
    machine: Machine, config_path: Path | None, socket_path: Path | None, state_dir: Path | None
) -> str:
    examination = await examine(machine, config_path, None, socket_path, state_dir)
    daemon = examination.daemon
    status = json.dumps(msgspec.to_builtins(daemon.status), indent=1) if daemon else None
    sections = {
        "versions": "\n".join(_versions(machine)),
        "doctor": "\n".join(map(_check_text, examination.checks)),
        "status": status or "No daemon answers.",
        "config, without its comments": _config_text(examination.config_path),
        "boot config, the lines about pins": _boot_config_text(machine),
        "log": _log_text(),
    }
    folder = state_dir or default_state_dir()
    sections |= dict(_last_results(folder))
    traces = await _traces_from(daemon) if daemon and state_dir is None else {}
    traces = traces or _traces_in(folder / "traces")
    sections |= {f"trace {name}": text for name, text in traces.items()} or {"traces": "None."}
    body = "".join(f"\n==== {title}\n{text.rstrip()}\n" for title, text in sections.items())
    return f"{REPORT_TITLE}, version {_REPORT_VERSION}\n" + _SECRET.sub(r"\1(removed)", plain(body))


def _check_text(check: Check) -> str:
    text = f"{check.mark}  {check.name}: {check.detail}\n{check.advice}"
    return text.rstrip("\n").replace("\n", "\n      ")


def _versions(machine: Machine) -> Iterator[str]:
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            yield f"{package} {metadata.version(package)}"
    yield f"Python {platform.python_version()}"
    yield f"{platform.system()} {platform.release()} {platform.machine()}"
    # It says whether the kernel preempts, which decides how late an interrupt's thread may run.
    yield platform.version()
    if clock := machine.read("/sys/devices/system/clocksource/clocksource0/current_clocksource"):
        yield f"Clock source {clock.strip()}"
    if system := re.search(r'^PRETTY_NAME="?([^"\n]*)', machine.read("/etc/os-release"), re.M):
        yield system[1]
    yield pi_model(machine.root) or "Not a Raspberry Pi"
    yield from (f"{name}={os.environ[name]}" for name in _VARIABLES if name in os.environ)


def _config_text(path: Path | None) -> str:
    if path is None:
        return "No file: the defaults."
    try:
        text = read_text(path, MAX_CONFIG_BYTES)
    except UnitError as error:
        return str(error)
    # People keep all sorts of notes in comments.
    lines = _COMMENT.sub(lambda match: match[1] or "", text).splitlines()
    return "\n".join(line for line in lines if line.strip())


def _boot_config_text(machine: Machine) -> str:
    boot = this_pis_boot_config(machine.root)
    try:
        return "\n".join(lines_about_pins(boot) if boot else ()) or "None."
    except UnitError as error:
        return str(error)


def _log_text() -> str:
    options = ("--no-pager", "--no-hostname", "--quiet", "--output=short-iso-precise")
    log = output_of("journalctl", "--unit=showdown-unit", f"--lines={_LOG_LINES}", *options)
    return log or (
        "None could be read. For the service's, run this command with sudo. A daemon that was "
        "started by hand logs to its terminal."
    )


def _last_results(state_dir: Path) -> Iterator[tuple[str, str]]:
    """Each as one line of JSON. A file that is no tool's result is left out."""
    for path in sorted(results_folder(state_dir).glob("*.json")):
        with suppress(UnitError, ValueError, RecursionError):
            result = msgspec.json.decode(read_bytes(path, MAX_TRACE_BYTES), type=ToolResult)
            yield f"last {path.stem}", msgspec.json.encode(result).decode()


async def _traces_from(daemon: FoundDaemon) -> dict[str, str]:
    traces = {}
    with suppress(UnitError):
        for report in await daemon.client.recent(_TRACES):
            if (text := await daemon.client.trace(report.id)) is not None:
                verdict = json.dumps(msgspec.to_builtins(report))
                traces[report.id] = f"# reported as {verdict}\n{text}"
    return traces


def _traces_in(folder: Path) -> dict[str, str]:
    written: dict[Path, float] = {}
    with suppress(OSError):
        for path in folder.iterdir():
            # The daemon may prune one meanwhile. A link could lead to anything.
            with suppress(OSError):
                if path.suffix == ".csv" and path.is_file() and not path.is_symlink():
                    written[path] = path.stat().st_mtime
    traces = {}
    for path in sorted(written, key=lambda path: (written[path], path), reverse=True)[:_TRACES]:
        try:
            traces[path.name] = read_text(path, MAX_TRACE_BYTES)
        except UnitError as error:
            # In a name with spaces, which `judge` passes over.
            traces[f"{path.name} is unreadable"] = str(error)
    return traces
