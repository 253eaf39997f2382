"""The `serve` command."""

import signal
import time
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from vault.cli.hosts import borrow_model
from vault.cli.options import with_vault
from vault.cli.output import mention_reviews, printable

if TYPE_CHECKING:
    from vault.core import Vault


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
        mention_reviews(vault)
        while True:
            time.sleep(3600)
