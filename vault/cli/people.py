"""The command that lists a gateway's users, and says which of them are the owner."""

from typing import TYPE_CHECKING

import click

from vault.cli.options import json_option, with_vault
from vault.cli.output import dim, print_json, print_lines, printable, warn, when
from vault.text.counts import counted

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.people import Person


@click.command()
@click.option("--owner", "mine", metavar="ID", multiple=True, help="Say that this id is yours.")
@click.option("--not-owner", "theirs", metavar="ID", multiple=True, help="Say that it is not.")
@json_option
@with_vault
def people(vault: "Vault", mine: tuple[str, ...], theirs: tuple[str, ...], as_json: bool) -> None:
    """List a gateway's users, and say which of them are you.

    Under your own ids you get your memory. Everyone else has a memory of their own, in people/ID.md.

    \b
      memvault people
      memvault people --owner telegram-101
    """
    for name in mine:
        newest = vault.newest_change()
        person = vault.people.set_owner(name)
        for change in vault.log(1, after=newest, edits_each=0):
            moved = counted(change.size, "entry", "entries")
            warn(
                f"Moved {moved} of {printable(person)} to your own memory. To undo: memvault undo {change.id}"
            )
    for name in theirs:
        vault.people.set_owner(name, is_owner=False)
    found = vault.people.list()
    if as_json:
        print_json(found)
        return
    width = max((len(person.id) for person in found), default=0)
    print_lines(_line(person, width) for person in found)
    if not found:
        warn("Nobody has written through a gateway yet.")
    elif not found[0].is_owner:
        warn("None of these is marked as you. If one is: memvault people --owner ID")


def _line(person: "Person", width: int) -> str:
    parts = [
        click.style(printable(person.id.ljust(width)), fg="cyan"),
        printable(person.name),
        click.style("owner", fg="green") * person.is_owner,
    ]
    if person.entries or person.turns or not person.is_owner:
        details = [counted(person.entries, "entry", "entries"), counted(person.turns, "turn")]
        parts.append(dim(", ".join(details + [f"last {when(person.last_seen)}"] * bool(person.turns))))
    return "  ".join(filter(None, parts))
