from pathlib import Path

import click

from unit.cli._common import file_argument
from unit.config.bodies import BODIES
from unit.config.check import check_config_text
from unit.config.load import ConfigError, read_config
from unit.config.model import BodyName
from unit.config.template import default_config_text
from unit.protocol import UnitError
from unit.support import paths
from unit.support.files import write_atomically


@click.group()
def config() -> None:
    """Write or check a config file."""


@config.command()
@file_argument
@click.option(
    "--body",
    type=click.Choice(list(BODIES), case_sensitive=False),
    default="tray",
    show_default=True,
    help="What the unit is built in. "
    + " ".join(f"{name}: {body.summary}." for name, body in BODIES.items()),
)
def init(file: Path, body: BodyName) -> None:
    """Write a commented config that holds the defaults."""
    try:
        # A file of no bytes holds nothing to lose.
        if file.exists() and file.stat().st_size:
            raise UnitError(f"{file} exists, and is left as it is. Name a new file.")
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, default_config_text(body))
    except OSError as error:
        raise UnitError(f"{file}: cannot be written ({error.strerror}). Name another.") from None
    click.echo(f"Wrote {file}. See its wiring with: showdown-unit wiring --config {file}")


@config.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False), required=False)
def check(file: Path | None) -> None:
    """Find mistakes in a config: FILE, or else the service's. Needs no hardware."""
    file = file or paths.default_config()
    if file is None:
        raise click.UsageError("Name the file to check.")
    findings = check_config_text(read_config(file))
    for finding in findings:
        if not finding.error:
            click.echo(f"Warning: {file}: {finding.message}", err=True)
    if errors := [finding for finding in findings if finding.error]:
        raise ConfigError(file, errors)
    click.echo(f"{file} is {'usable, with the warnings above' if findings else 'fine'}.")
