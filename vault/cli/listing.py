"""The commands that list and show entries."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from vault.cli.options import (
    ENTRY_ID,
    TEXT,
    as_of_option,
    json_option,
    with_vault,
)
from vault.cli.output import (
    change_lines,
    dim,
    entry_line,
    mention_reviews,
    one_line,
    print_json,
    print_lines,
    printable,
    warn,
    when,
)
from vault.text.counts import counted

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.entries.entry import Entry

FILES = "USER, MEMORY, ARCHIVE or projects/NAME"
owner_option = click.option(
    "--owner", type=click.Choice(["human", "auto"]), help="Only what a person, or a model, wrote."
)
only_file_option = click.option("--file", "-f", type=TEXT, default="", help=f"Only this file: {FILES}.")
only_tag_option = click.option("--tag", "-t", type=TEXT, default="", help="Only entries with this tag.")


@click.command("list")
@only_file_option
@only_tag_option
@owner_option
@as_of_option
@click.option("--archived", is_flag=True, help="Include the archive.")
@click.option("--hand-offs", is_flag=True, help="Include the hand-offs.")
@click.option("--newest", is_flag=True, help="Newest first, rather than in the order of the files.")
@click.option("--limit", "-n", type=click.IntRange(0), help="At most this many.")
@json_option
@with_vault
def list_(vault: "Vault", owner: str | None, limit: int | None, as_json: bool, **filters: Any) -> None:
    """List entries.

    \b
      memvault list --file USER
      memvault list --newest -n 10
      memvault list --as-of 2026-03-01
    """
    entries = vault.entries(owner=owner or "", **filters)[:limit]
    if as_json:
        print_json(entries)
        return
    print_lines(map(entry_line, entries))
    if filters["as_of"] and (note := vault.as_of_note(filters["as_of"])):
        warn(note)
    if not entries and filters["as_of"]:
        warn(f"The history knows of no such entries on {filters['as_of']}.")
    elif not entries and (total := len(vault.entries(archived=True, hand_offs=True))):
        everything = "memvault list --archived --hand-offs"
        warn(f"Nothing to show of {counted(total, 'entry', 'entries')}. For all: {everything}")
    elif not entries:
        warn(f"No entries to show in {vault.folder}. Add one with: memvault add TEXT")
    mention_reviews(vault)


@click.command()
@click.argument("entry_id", metavar="ID", type=ENTRY_ID)
@json_option
@with_vault
def show(vault: "Vault", entry_id: str, as_json: bool) -> None:
    """Show one entry, where it came from, and its history.

    ID is an id, its first few characters, or a key.

    \b
      memvault show 3fa9
    """
    from vault.json_data import to_data

    entry = vault.get(entry_id)
    changes = vault.log(10, entry_id=entry.id)
    if as_json:
        print_json(to_data(entry) | {"history": changes})
        return
    details = (f"{dim(name.ljust(14))} {one_line(value, 2_000)}" for name, value in _details(entry))
    history = (line for change in changes for line in change_lines(change))
    print_lines([printable(entry.text), "", *details, "", *history])


def _details(entry: "Entry") -> Iterator[tuple[str, str]]:
    """The name and the value of each detail that the entry has."""
    from vault.entries.fields import FIELDS

    yield "kind", entry.kind
    for name, field in FIELDS.items():
        value, label = getattr(entry, name), name.replace("_", " ")
        if name == "occasions":
            yield from (("occasion", f"{when(o.time)}  session {o.session}  “{o.quote}”") for o in value)
        elif name in ("created", "updated", "last_used") or (name == "faded" and value):
            yield label, when(value)
        elif field.shown == "never" or name in ("rule", "habit") or not (value or name == "hits"):
            continue
        elif isinstance(value, tuple):
            yield label, (" | " if field.by_hand else ", ").join(value)
        else:
            yield label, "yes" if value is True else str(value)
