"""The `showdown-unit` command. Each subcommand is imported only when it is used."""

import click

from hw import HardwareError
from unit.protocol import UnitError
from unit.support.commands import LazyGroup

# In the order that help lists them.
_COMMANDS = {
    "run": "unit.cli._run:run",
    "status": "unit.cli._remote:status",
    "set": "unit.cli._set:command",
    "duel": "unit.cli._remote:duel",
    "press": "unit.cli._remote:press",
    "watch": "unit.cli._remote:watch",
    "judge": "unit.cli._judge:judge",
    "safe": "unit.cli._safe:safe",
    "config": "unit.cli._config:config",
    **{
        name: f"unit.cli._{name}:command"
        for name in ("wiring", "doctor", "selftest", "calibrate", "fairness", "report")
    },
}


@click.group("showdown-unit", cls=LazyGroup, lazy=_COMMANDS, errors=(UnitError, HardwareError))
@click.version_option(package_name="showdown-unit")
def main() -> None:
    """The showdown unit's daemon, and its maker's tools."""
