"""Options that several commands share. A path that is not given is None."""

from pathlib import Path

import click

socket_option = click.option(
    "--socket",
    "socket_path",
    type=click.Path(path_type=Path),
    help="The unit's socket. Default: the installed service's.",
)
state_dir_option = click.option(
    "--state-dir",
    type=click.Path(path_type=Path, file_okay=False),
    help="Where matches are kept. Default: the installed service's, or ~/.local/state/showdown.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
