"""The commands that run until Ctrl-C: `watch` and `serve`."""

import json
import signal
import time
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from vault.cli.hosts import borrow_model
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
        _wait_for_ctrl_c(vault)


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="By default the last one; with 0, a free one.")
@with_vault
def serve(vault: "Vault", port: int | None) -> None:
    """Run the web panel on this machine, until Ctrl-C.

    It prints the address to open, which carries a token that is new each time.
    Tabs that are still open from the last time come back by themselves.

    \b
      memvault serve
      memvault serve --port 8377
    """
    from vault.web.server import Panel

    borrow_model(vault)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Panel(vault, port or 0, resume=port != 0) as panel:
        click.echo(panel.url)
        click.echo(printable(f"Serving {vault.folder} at the address above. Ctrl-C stops."), err=True)
        _wait_for_ctrl_c(vault)


def _wait_for_ctrl_c(vault: "Vault") -> None:
    mention_reviews(vault)
    while True:
        time.sleep(3600)
