"""The command that keeps a vault the same on several machines."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vault.cli.options import ENTRY_ID, json_option, with_vault
from vault.cli.output import mention_reviews, print_json, print_lines, printable, warn
from vault.text.counts import counted

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.sync.state import Counts, SyncReport


@click.command()
@click.argument("url", required=False)
@click.option(
    "--git-dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="With URL: a bare repository for your home folder, whose git-crypt is to encrypt the vault.",
)
@click.option(
    "--not-secret",
    "vouched",
    type=ENTRY_ID,
    multiple=True,
    help="Vouch that this entry or skill only looks like a secret.",
)
@click.option("--off", is_flag=True, help="Stop syncing on this machine; nothing is deleted.")
@json_option
@with_vault
def sync(
    vault: "Vault",
    url: str | None,
    git_dir: Path | None,
    vouched: tuple[str, ...],
    off: bool,
    as_json: bool,
) -> None:
    """Sync through git, merging entry by entry; with URL, start or join.

    Once it is set up, running agents sync in the background.

    \b
      memvault sync git@github.com:you/memory.git
      memvault sync
    """
    if url is not None and off:
        raise click.UsageError("Give either URL or --off.")
    if git_dir and url is None:
        raise click.UsageError("--git-dir goes with a URL.")
    for entry_id in vouched:
        vault.sync.vouch(vault.author, entry_id)
    may_prompt = sys.stdin.isatty()
    if off:
        report = vault.sync.stop()
    elif url is None:
        report = vault.sync.run(may_prompt=may_prompt)
    else:
        report = vault.sync.start(url, around=git_dir, may_prompt=may_prompt)
    if as_json:
        print_json(report)
    else:
        print_lines(map(printable, [*_lines(report), *report.notes]))
        if report.purged:
            click.echo(f"Erased {counted(report.purged, 'entry', 'entries')} that another machine purged.")
            click.echo(vault.sync.purge_note())
        if report.offline:
            warn(f"{report.offline} Your changes wait here for the next sync.")
        mention_reviews(vault)
    if report.withheld:
        raise click.ClickException(printable("\n".join(["Nothing was sent.", *report.withheld])))
    if report.waiting:
        from vault.sync.sync import waiting_note

        raise click.ClickException(waiting_note(report))


def _lines(report: "SyncReport") -> Iterator[str]:
    if report.files_came:
        machines = ", ".join(report.machines) or report.remote
        change = f" (change {report.change})" if report.change else ""
        yield f"Received from {machines}: {_summary(report.came, report.files_came)}{change}."
    if report.files_went:
        yield f"Sent to {report.remote}: {_summary(report.went, report.files_went)}."
    if report.conflicts:
        yield f"{counted(report.conflicts, 'entry was', 'entries were')} changed on two machines: memvault review"
    has_news = report.files_came or report.files_went or report.purged or report.change
    if report.remote and not (has_news or report.offline or report.withheld or report.waiting):
        yield f"Up to date with {report.remote}."


def _summary(counts: "Counts", files: list[str]) -> str:
    numbers = {"added": counts.added, "changed": counts.changed, "deleted": counts.deleted}
    return ", ".join(f"{number:,} {verb}" for verb, number in numbers.items() if number) or ", ".join(files)
