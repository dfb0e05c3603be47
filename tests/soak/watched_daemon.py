"""`showdown-unit run` on the mock backend, with a logic analyser on its outputs.

Each output is appended to a file as it is made, so the record outlives a kill.
"""

import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

from hw.mock import MockBackend
from unit.cli.main import main
from unit.config.model import LauncherConfig, Pins
from unit.daemon.supervisor import Supervisor

PINS = Pins()
THROWS = {LauncherConfig().left_us: "left", LauncherConfig().right_us: "right"}
_CONFIG = """
[countdown]
minimum_ms = 20
mean_extra_ms = 0
[launcher]
hold_ms = 0
return_ms = 0
cooldown_ms = 0
"""


class Output(NamedTuple):
    process: int
    duel: str | None
    pin: int
    on: bool
    high_us: int

    @property
    def throw(self):
        return THROWS.get(self.high_us) if self.pin == PINS.servo else None


def run_daemon(folder, before=lambda output: None, after=lambda output: None):
    (folder / "unit.toml").write_text(_CONFIG)
    record = os.open(folder / "outputs", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    supervisors = []
    set_output, set_up = MockBackend._output, Supervisor.__init__

    def noting_supervisor(supervisor, *arguments):
        set_up(supervisor, *arguments)
        supervisors.append(supervisor)

    def recording_output(backend, change):
        duel = supervisors[0].status().duel
        output = Output(os.getpid(), duel, change.pin, change.on, change.high_us)
        before(output)
        os.write(record, json.dumps(output).encode() + b"\n")
        set_output(backend, change)
        after(output)

    MockBackend._output, Supervisor.__init__ = recording_output, noting_supervisor
    places = {"config": "unit.toml", "socket": "unit.sock", "state-dir": "unit"}
    main(["run", "--backend=mock", *(f"--{key}={folder / name}" for key, name in places.items())])


def outputs(folder):
    # A line that is still being written has no end yet.
    lines = (folder / "outputs").read_text().split("\n")[:-1]
    return [Output(*json.loads(line)) for line in lines]


def throws(folder):
    return [(output.duel, output.throw) for output in outputs(folder) if output.throw]


def pins_left_on(folder, process):
    levels = {output.pin: output.on for output in outputs(folder) if output.process == process}
    return {pin for pin, on in levels.items() if on}


if __name__ == "__main__":
    run_daemon(Path(sys.argv[1]))
