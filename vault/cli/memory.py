"""The commands that read and change entries."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from vault.cli.options import (
    ENTRY_ID,
    TEXT,
    TextCommand,
    as_of_option,
    check_workspace,
    confirm,
    json_option,
    text_or_stdin,
    with_vault,
    yes_option,
)
from vault.cli.output import (
    change_lines,
    counted,
    dim,
    entry_line,
    mention_reviews,
    one_line,
    print_json,
    print_lines,
    printable,
    warn,
    what_changed,
    when,
)
from vault.errors import InvalidInput, NotFound, VaultError

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.entries.entry import Entry

_MOST_SHOWN = 20
_FILES = "USER, MEMORY, ARCHIVE or projects/NAME"
importance_option = click.option("--importance", "-i", type=int, help="From 1 to 10.")
title_option = click.option("--title", type=TEXT, help="A short title.")
cue_option = click.option(
    "--cue",
    "cues",
    type=TEXT,
    multiple=True,
    help="Words that come up when it matters; may be repeated. '' clears them.",
)
until_option = click.option(
    "--until", type=TEXT, metavar="DATE", help="The last day on which it holds, YYYY-MM-DD; '' for none."
)
not_secret_option = click.option("--not-secret", is_flag=True, help="Vouch that it only looks like a secret.")
owner_option = click.option(
    "--owner", type=click.Choice(["human", "auto"]), help="Only what a person, or a model, wrote."
)
only_file_option = click.option("--file", "-f", type=TEXT, default="", help=f"Only this file: {_FILES}.")
only_tag_option = click.option("--tag", "-t", type=TEXT, default="", help="Only entries with this tag.")


@click.command(cls=TextCommand)
@click.argument("text", nargs=-1, type=TEXT)
@click.option("--file", "-f", type=TEXT, default="MEMORY", help=f"{_FILES}; MEMORY by default.")
@click.option(
    "--workspace",
    type=click.Path(),
    callback=check_workspace,
    help="Recall it only in this folder's project.",
)
@importance_option
@click.option("--tag", "--tags", "-t", "tags", type=TEXT, multiple=True, help="A tag; may be repeated.")
@title_option
@click.option("--key", type=TEXT, help="A name; adding with the same key again replaces the entry.")
@click.option("--pin", "pinned", is_flag=True, help="Always put it in the opener.")
@cue_option
@until_option
@not_secret_option
@json_option
@with_vault
def add(vault: "Vault", text: tuple[str, ...], pinned: bool, as_json: bool, **fields: Any) -> None:
    """Store a memory, given as an argument or on standard input.

    \b
      memvault add "Staging listens on port 3080" --tag ops
      memvault add --file USER "Is vegetarian"
      memvault add --workspace . "Uses pnpm, never npm" --cue "add a dependency"
      memvault add "Priya is on leave" --until 2027-03-12
    """
    given, last = text_or_stdin(text), vault.newest_change()
    with _naming_new_projects(vault):
        entry = vault.add(given, pinned=pinned or None, **_without_unset(fields))
    _report(vault, entry, as_json)
    edits = [edit for change in vault.log(1, entry_id=entry.id, after=last) for edit in change.edits]
    if not edits:
        warn("That was stored already, so nothing changed.")
    elif (before := edits[0].before) and before.text == entry.text:
        warn(f"That was stored already, so its details were merged: {what_changed(before, entry)}.")
    elif before:
        warn("It replaces the entry that had this key. To bring that back: memvault undo")


@click.command("list")
@only_file_option
@only_tag_option
@owner_option
@as_of_option
@click.option("--archived", is_flag=True, help="Include the archive.")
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
    if not entries and filters["as_of"]:
        warn(f"The history knows of no such entries on {filters['as_of']}.")
    elif not entries and (total := len(vault.entries(archived=True))):
        warn(f"Nothing to show of {counted(total, 'entry', 'entries')}. For all: memvault list --archived")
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
    times = {name: when(getattr(entry, name)) for name in ("created", "updated", "last_used")}
    fields = (
        entry.as_dict() | times | {"faded": entry.faded and when(entry.faded), "cues": " | ".join(entry.cues)}
    )
    fields = {name: value for name, value in fields.items() if name not in ("text", "described", "judged")}
    lines = [printable(entry.text), ""]
    for name, value in fields.items():
        if value or name == "hits":
            shown = ", ".join(value) if isinstance(value, tuple) else "yes" if value is True else str(value)
            lines.append(f"{dim(name.replace('_', ' ').ljust(13))} {one_line(shown, 2_000)}")
    print_lines([*lines, "", *(line for change in changes for line in change_lines(change))])


@click.command(cls=TextCommand)
@click.argument("entry_id", metavar="ID", type=ENTRY_ID)
@click.argument("text", nargs=-1, type=TEXT)
@importance_option
@click.option(
    "--tag", "--tags", "-t", "tags", type=TEXT, multiple=True, help="Replaces the tags; '' clears them."
)
@title_option
@click.option("--pin/--unpin", "pinned", default=None, help="Whether it is always in the opener.")
@click.option("--file", "-f", type=TEXT, help=f"Move it to {_FILES}.")
@click.option(
    "--workspace", type=click.Path(), callback=check_workspace, help="Move it to this folder's project."
)
@cue_option
@until_option
@not_secret_option
@json_option
@with_vault
def update(vault: "Vault", entry_id: str, text: tuple[str, ...], as_json: bool, **fields: Any) -> None:
    """Change an entry's text, details or file.

    A TEXT of - is read from standard input.

    \b
      memvault update 3fa9 "Staging listens on port 3081"
      memvault update 3fa9 --importance 8 --pin
      memvault update 3fa9 --cue "ship it" --cue "deploy"
    """
    if not (text or _without_unset(fields)):
        raise click.UsageError("Give a new text, or an option that says what to change.")
    with _naming_new_projects(vault):
        entry = vault.update(entry_id, text_or_stdin(text) if text else None, **_without_unset(fields))
    _report(vault, entry, as_json)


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
    if everything:
        total = counted(len(vault.entries(archived=True)), "entry", "entries")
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
        gone = vault.forget_many(entry_ids, purge=purge)
    if as_json:
        print_json([{"id": entry.id} for entry in gone] if purge else gone)
    if purge:
        erased = counted(len(gone), "entry", "entries")
        click.echo(f"Erased {erased} for good. Past turns that held the text went too.", err=as_json)
        if note := vault.sync.purge_note():
            warn(note)
    elif not as_json:
        what = f"“{one_line(gone[0].text)}”" if len(gone) == 1 else counted(len(gone), "entry", "entries")
        click.echo(f"Forgot {what}. {dim('To bring it back: memvault undo')}")


@click.command()
@click.argument("target", metavar="[ID | FILE]", type=ENTRY_ID, default="MEMORY")
@with_vault
def edit(vault: "Vault", target: str) -> None:
    """Open a file, MEMORY.md by default, or one entry in $EDITOR.

    \b
      memvault edit USER
      memvault edit projects/shop
      memvault edit 3fa9
    """
    try:
        path = vault.path(file := _file_called(vault, target))
    except InvalidInput:
        _edit_entry(vault, vault.get(target))
        return
    if not path.exists():
        with _naming_new_projects(vault):
            vault.create_file(file)
    last = vault.newest_change()
    click.edit(filename=str(path))
    changes = vault.log(after=last)
    print_lines(
        [line for change in reversed(changes) for line in change_lines(change)] or ["No entry changed."]
    )
    mention_reviews(vault)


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


def _without_unset(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given. Click has no `None` for a repeated option or a flag that was left out."""
    given = options | {"not_secret": options["not_secret"] or None}
    return {name: value for name, value in given.items() if value not in (None, ())}


@contextmanager
def _naming_new_projects(vault: "Vault") -> Iterator[None]:
    """A mistyped name or folder makes a new project file, so each new one is announced."""
    known = vault.projects()
    yield
    for name, project in vault.projects().items():
        if name not in known:
            warn(f"Created {name}.md, which is recalled in {project.workspace or 'folders of its name'}.")


def _file_called(vault: "Vault", typed: str) -> str:
    """A memory file; a project that is there needs no `projects/` in front."""
    name = typed.casefold().removesuffix(".md")
    is_fixed = name in ("user", "memory", "archive")
    return next((p.file for p in vault.project_list() if p.name.casefold() == name and not is_fixed), typed)


def _edit_entry(vault: "Vault", entry: "Entry") -> None:
    text = click.edit(entry.text + "\n", extension=".md", require_save=False)
    if text is None or text.strip() == entry.text:
        click.echo("No entry changed.")
        return
    try:
        _report(vault, vault.update(entry.id, text, expect=entry.text), as_json=False)
    except VaultError:
        warn(f"What you wrote was not stored:\n{text}")
        raise


def _report(vault: "Vault", entry: "Entry", as_json: bool) -> None:
    if as_json:
        print_json(entry)
    else:
        click.echo(entry_line(entry))
        mention_reviews(vault)
