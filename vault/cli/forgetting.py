"""The command that removes or erases entries."""

import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import click

from vault.cli.listing import only_file_option, only_tag_option, owner_option
from vault.cli.options import (
    ENTRY_ID,
    confirm,
    json_option,
    with_vault,
    yes_option,
)
from vault.cli.output import (
    dim,
    entry_line,
    erased_hand_offs,
    hand_off_lines,
    one_line,
    print_json,
    warn,
)
from vault.errors import NotFound
from vault.text.counts import counted

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.entries.entry import Entry

_MOST_SHOWN = 20


@click.command()
@click.argument("entry_ids", metavar="[ID]...", nargs=-1, type=ENTRY_ID)
@click.option("--all", "everything", is_flag=True, help="Forget every entry; asks first.")
@only_file_option
@only_tag_option
@owner_option
@click.option(
    "--purge", is_flag=True, help="Also erase it from the history, past sessions and caches, for good."
)
@yes_option
@json_option
@with_vault
def forget(
    vault: "Vault",
    entry_ids: tuple[str, ...],
    everything: bool,
    purge: bool,
    yes: bool,
    as_json: bool,
    **filters: Any,
) -> None:
    """Remove entries; `undo` brings them back unless they are purged.

    With --file, --tag or --owner, all that `list` shows for them go as one change.
    On a terminal, that and --purge show the entries and ask first.

    \b
      memvault forget 3fa9
      memvault forget --purge 3fa9
      memvault forget --tag junk --owner auto
    """
    filters = {name: value for name, value in filters.items() if value}
    if [everything, bool(entry_ids), bool(filters)].count(True) != 1:
        raise click.UsageError("Give the ids to forget, or --all, or any of --file, --tag and --owner.")
    hand_offs: list[Entry] = []
    if everything:
        total = counted(len(vault.entries(archived=True, hand_offs=True)), "entry", "entries")
        confirm(f"Erase {total} and all history, for good?" if purge else f"Forget {total}?", yes=yes)
        gone = vault.forget_all(purge=purge)
    else:
        entry_ids = entry_ids or tuple(entry.id for entry in vault.entries(**filters))
        if not entry_ids:
            raise NotFound(
                "No entry matches, so nothing was forgotten: `memvault list` takes the same options."
            )
        # An undo takes a plain forget back, so only a purge by filter needs --yes where nobody can be asked.
        is_asked = (purge or filters) and sys.stdin.isatty() and sys.stderr.isatty()
        if not yes and (is_asked or (purge and filters)):
            entry_ids = _agreed_to(vault, entry_ids, purge=purge)
        with erased_hand_offs(vault) if purge else nullcontext(hand_offs) as hand_offs:
            gone = vault.forget_many(entry_ids, purge=purge)
    if as_json:
        print_json([{"id": entry.id} for entry in gone] if purge else gone)
    if purge:
        erased = counted(len(gone), "entry", "entries")
        click.echo(f"Erased {erased} for good. Past turns that held the text went too.", err=as_json)
        named = {entry.id for entry in gone}
        for line in hand_off_lines(entry for entry in hand_offs if entry.id not in named):
            click.echo(line, err=as_json)
        if note := vault.sync.purge_note():
            warn(note)
    elif not as_json:
        what = f"“{one_line(gone[0].text)}”" if len(gone) == 1 else counted(len(gone), "entry", "entries")
        click.echo(f"Forgot {what}. {dim('To bring it back: memvault undo')}")


def _agreed_to(vault: "Vault", names: tuple[str, ...], *, purge: bool) -> tuple[str, ...]:
    """The whole ids of the entries that were shown, so that no other can take the place of one."""
    entries = {e.id: e for e in (vault.lookup(name) or vault.get(name, deleted=True) for name in names)}
    click.echo("\n".join(map(entry_line, list(entries.values())[:_MOST_SHOWN])), err=True)
    what = counted(len(entries), "entry", "entries")
    confirm(
        f"Erase {what}, and past turns that hold the text, for good?" if purge else f"Forget {what}?",
        yes=False,
    )
    return tuple(entries)
