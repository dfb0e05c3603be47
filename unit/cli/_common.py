"""Options and output that the commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
import msgspec

from hw import BACKEND_NAMES

Command = TypeVar("Command", bound=Callable[..., Any])

_PATH = click.Path(path_type=Path, readable=False)

socket_option = click.option(
    "--socket",
    "socket_path",
    type=_PATH,
    help="The daemon's socket. Default: the service's if installed, else your own.",
)
state_dir_option = click.option(
    "--state-dir",
    type=_PATH,
    metavar="DIR",
    help="Where duels and traces are kept. Default: the service's if installed, else your own.",
)
config_option = click.option(
    "--config",
    "config_path",
    type=_PATH,
    metavar="FILE",
    help="The config file. Default: the service's if installed, else the default wiring.",
)
backend_option = click.option(
    "--backend",
    type=click.Choice(("auto", *BACKEND_NAMES), case_sensitive=False),
    help="Use this backend, whatever the config says.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
file_argument = click.argument("file", type=_PATH)


def session_options(command: Command) -> Command:
    return config_option(backend_option(socket_option(command)))


def echo_json(value: object) -> None:
    click.echo(msgspec.json.encode(value).decode())
