"""What the commands of both programs share: options, output, and a group that loads lazily."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import click
import msgspec

# Not checked by click, whose messages name no cure.
ANY_PATH = click.Path(path_type=Path, readable=False)

socket_option = click.option(
    "--socket",
    "socket_path",
    type=ANY_PATH,
    help="The unit's socket. Default: the service's if installed, else your own.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def echo_json(value: object) -> None:
    click.echo(msgspec.json.encode(value))


class LazyGroup(click.Group):
    """`lazy` maps names to "module:attribute". `errors` are shown as messages, not tracebacks."""

    def __init__(
        self, *, lazy: Mapping[str, str], errors: tuple[type[Exception], ...], **options: Any
    ) -> None:
        super().__init__(context_settings={"help_option_names": ["-h", "--help"]}, **options)
        self._lazy = lazy
        self._errors = errors

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *self._lazy]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._lazy:
            return super().get_command(ctx, cmd_name)
        module, _, name = self._lazy[cmd_name].partition(":")
        command: click.Command = getattr(import_module(module), name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except self._errors as error:
            raise click.ClickException(str(error)) from None
