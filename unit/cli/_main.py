"""The `showdown-unit` command. Each subcommand is imported only when it is used."""

from importlib import import_module
from typing import Any

import click

from hw import HardwareError
from unit._protocol import UnitError

# In the order that help lists them.
_COMMANDS = {
    "run": "unit.cli._run:run",
    "status": "unit.cli._remote:status",
    "duel": "unit.cli._remote:duel",
    "press": "unit.cli._remote:press",
    "watch": "unit.cli._remote:watch",
    "judge": "unit.cli._judge:judge",
    "safe": "unit.cli._safe:safe",
    "config": "unit.cli._config:config",
    **{
        name: f"unit.diagnostics._{name}_cli:command"
        for name in ("wiring", "doctor", "selftest", "calibrate", "fairness", "report")
    },
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, _, name = _COMMANDS[cmd_name].partition(":")
        command: click.Command = getattr(import_module(module), name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (UnitError, HardwareError) as error:
            raise click.ClickException(str(error)) from None


@click.group(
    "showdown-unit", cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="showdown-unit")
def main() -> None:
    """The showdown unit's daemon, and its maker's tools."""
