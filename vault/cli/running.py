"""The `watch` command."""

import json
import signal
import time
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from vault.cli.options import json_option, with_vault
from vault.cli.output import change_lines, mention_reviews, print_lines, printable

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.entries.change import Change


@click.command()
@json_option
@with_vault
def watch(vault: "Vault", as_json: bool) -> None:
    """Record and report edits as they are saved, until Ctrl-C.

    With --json, each change is one line.

    \b
      memvault watch
    """
    from vault.json_data import to_data

    announced = {review.id for review in vault.reviews()}

    def report(changes: list["Change"]) -> None:
        for change in changes:
            print_lines([json.dumps(to_data(change))] if as_json else change_lines(change))
        if new := {review.id for review in vault.reviews()} - announced:
            announced.update(new)
            mention_reviews(vault)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), vault.watch(report):
        click.echo(printable(f"Watching {vault.folder}. Ctrl-C stops."), err=as_json)
        mention_reviews(vault)
        while True:
            time.sleep(3600)
