from pathlib import Path

import click

from unit.cli._common import backend_option, config_option, socket_option, state_dir_option
from unit.daemon.service import Service
from unit.support import paths


@click.command()
@config_option
@backend_option
@socket_option
@state_dir_option
def run(
    config_path: Path | None, backend: str | None, socket_path: Path | None, state_dir: Path | None
) -> None:
    """Run the daemon in the foreground."""
    Service(
        config_path or paths.default_config(),
        backend,
        socket_path or paths.default_socket(),
        state_dir or paths.default_state_dir(),
    ).run()
