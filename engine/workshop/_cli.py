"""`showdown workshop-password`."""

import sys
from pathlib import Path

import click

from engine.options import state_dir_option
from engine.paths import default_state_dir
from engine.workshop._places import Places, WorkshopError
from engine.workshop.password import Password

_MAX_PASSWORD_BYTES = 4096


@click.command("workshop-password")
@click.option("--stdin", "from_stdin", is_flag=True, help="Read it as one line, with no prompt.")
@state_dir_option
def workshop_password(from_stdin: bool, state_dir: Path | None) -> None:
    """Set the workshop's password. Every login under the old one ends."""
    if from_stdin:
        try:
            text = sys.stdin.buffer.read(_MAX_PASSWORD_BYTES).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise WorkshopError("The password is not UTF-8 text. Save it as UTF-8.") from None
    else:
        text = click.prompt("New password", hide_input=True, confirmation_prompt=True)
    Password(Places(state_dir or default_state_dir()).own_dir).set(text)
    click.echo("The workshop's password is set.")
