"""The commands that add and change entries."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, get_args

import click

from vault.cli.listing import FILES
from vault.cli.options import (
    ENTRY_ID,
    TEXT,
    TextCommand,
    check_workspace,
    json_option,
    text_or_stdin,
    with_vault,
)
from vault.cli.output import (
    change_lines,
    entry_line,
    mention_reviews,
    print_json,
    print_lines,
    warn,
    what_changed,
)
from vault.entries.details import ARGUMENTS
from vault.errors import InvalidInput, VaultError
from vault.system.terminal import editor

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.entries.entry import Entry


def _detail_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each of an entry's details. One that is left out is `None`, or `()`."""
    for name, argument in reversed(ARGUMENTS.items()):
        how: dict[str, Any] = {"type": TEXT, "help": argument.help, "metavar": argument.metavar}
        if argument.json_type is bool:
            how |= {"type": None, "is_flag": True, "default": None}
        elif argument.json_type == list[str]:
            how |= {"multiple": True, "help": f"{argument.help} May be repeated; '' for none."}
        elif argument.json_type is not str:
            choices = get_args(argument.json_type)
            how["type"] = int if int in choices else click.Choice(choices)
        command = click.option(*argument.options.split(), name, **how)(command)
    return command


@click.command(cls=TextCommand)
@click.argument("text", nargs=-1, type=TEXT)
@click.option(
    "--file",
    "-f",
    type=TEXT,
    default="",
    help=f"{FILES}; MEMORY by default, or the project's if this folder is kept apart.",
)
@click.option(
    "--workspace",
    type=click.Path(),
    callback=check_workspace,
    help="Recall it only in this folder's project.",
)
@_detail_options
@json_option
@with_vault
def add(vault: "Vault", text: tuple[str, ...], as_json: bool, **fields: Any) -> None:
    """Store a memory, given as an argument or on standard input.

    \b
      memvault add "Staging listens on port 3080" --tag ops
      memvault add --file USER "Is vegetarian"
      memvault add --workspace . "Uses pnpm, never npm" --cue "add a dependency"
      memvault add "Priya is on leave" --until 2027-03-12
      memvault add "Never rewrite shared history" --guard "git push --force"
      memvault add --workspace . "Amounts are whole cents" --path "src/billing/**"
    """
    given, last = text_or_stdin(text), vault.newest_change()
    with _naming_new_projects(vault):
        entry = vault.add(given, **_without_unset(fields))
    _report(vault, entry, as_json)
    edits = [edit for change in vault.log(1, entry_id=entry.id, after=last) for edit in change.edits]
    if not edits:
        warn("That was stored already, so nothing changed.")
    elif (before := edits[0].before) and before.text == entry.text:
        warn(f"That was stored already, so its details were merged: {what_changed(before, entry)}.")
    elif before:
        warn("It replaces the entry that had this key. To bring that back: memvault undo")


@click.command(cls=TextCommand)
@click.argument("entry_id", metavar="ID", type=ENTRY_ID)
@click.argument("text", nargs=-1, type=TEXT)
@click.option("--file", "-f", type=TEXT, help=f"Move it to {FILES}.")
@click.option(
    "--workspace", type=click.Path(), callback=check_workspace, help="Move it to this folder's project."
)
@_detail_options
@json_option
@with_vault
def update(vault: "Vault", entry_id: str, text: tuple[str, ...], as_json: bool, **fields: Any) -> None:
    """Change an entry's text, details or file.

    A TEXT of - is read from standard input. Tags, guards, paths and cues replace the old ones.

    \b
      memvault update 3fa9 "Staging listens on port 3081"
      memvault update 3fa9 --importance 8 --pin
      memvault update 3fa9 --cue "ship it" --cue "deploy"
      memvault update 3fa9 --kind habit
    """
    if not (text or _without_unset(fields)):
        raise click.UsageError("Give a new text, or an option that says what to change.")
    with _naming_new_projects(vault):
        entry = vault.update(entry_id, text_or_stdin(text) if text else None, **_without_unset(fields))
    _report(vault, entry, as_json)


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
    click.edit(filename=str(path), editor=editor())
    changes = vault.log(after=last)
    print_lines(
        [line for change in reversed(changes) for line in change_lines(change)] or ["No entry changed."]
    )
    mention_reviews(vault)


def _without_unset(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given. Click has no `None` for a repeated option that was left out."""
    return {name: value for name, value in options.items() if value not in (None, ())}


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
    text = click.edit(entry.text + "\n", editor(), extension=".md", require_save=False)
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
