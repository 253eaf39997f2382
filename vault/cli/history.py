"""The commands that show and take back changes."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from vault.cli.options import ENTRY_ID, TEXT, json_option, with_vault
from vault.cli.output import (
    change_lines,
    edit_lines,
    mention_reviews,
    print_json,
    print_lines,
    printable,
    when,
)
from vault.text.counts import counted

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.entries.change import Review


class _ChangeNumber(click.IntRange):
    name = "change number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(value.removeprefix("#"), param, ctx)


@click.command()
@click.argument("entry_id", metavar="[ID]", type=ENTRY_ID, default="")
@click.option(
    "--limit", "-n", type=click.IntRange(0), help="At most this many changes; 20 unless --since is given."
)
@click.option("--full", is_flag=True, help="Every edit of each change, not just the first 20.")
@click.option("--search", "text", type=TEXT, default="", help="Only edits whose text holds these words.")
@click.option("--since", metavar="DATE", default="", help="Only from this day on, given as YYYY-MM-DD.")
@click.option("--until", metavar="DATE", default="", help="Only up to this day.")
@click.option("--upkeep", "--all", is_flag=True, help="Include cues, hand-offs, syncs and other upkeep.")
@json_option
@with_vault
def log(
    vault: "Vault", entry_id: str, limit: int | None, full: bool, upkeep: bool, as_json: bool, **filters: Any
) -> None:
    """Show who changed what, newest first; with ID, for one entry.

    \b
      memvault log -n 5
      memvault log 3fa9
      memvault log --since 2026-03-01
      memvault log --search staging --until 2026-03-01
    """
    limit = (-1 if filters["since"] else 20) if limit is None else limit
    ask = partial(vault.log, entry_id=entry_id, edits_each=-1 if full else 20, **filters)
    changes = ask(limit=limit, upkeep=upkeep or bool(entry_id))
    if as_json:
        print_json(changes)
    else:
        nothing = "No change matches." if any(filters.values()) else "No changes yet."
        if limit and not changes and ask(limit=1):
            nothing = "There is only upkeep, such as syncs: add --upkeep to see it."
        print_lines([line for change in changes for line in change_lines(change)] or [nothing])
        mention_reviews(vault)


@click.command()
@click.argument("change", type=_ChangeNumber(1), required=False)
@click.option("--entry", "entry_id", type=ENTRY_ID, default="", help="Only the edit to this entry.")
@click.option("--past", is_flag=True, help="All that the last `learn --past` learned.")
@json_option
@with_vault
def undo(vault: "Vault", change: int | None, entry_id: str, past: bool, as_json: bool) -> None:
    """Take back the last change, or a numbered one; later changes stay.

    \b
      memvault undo
      memvault undo '#42'
      memvault undo 42 --entry 3fa9
    """
    if past and (change or entry_id):
        raise click.UsageError("--past takes no CHANGE and no --entry.")
    if past:
        changes = vault.learning.past.undo(vault.author)
        if as_json:
            print_json(changes)
        else:
            print_lines([f"Undid what was learned from past sessions: {counted(len(changes), 'change')}."])
        return
    undone = vault.undo(change, entry_id=entry_id)
    if as_json:
        print_json(undone)
    else:
        print_lines([f"Undid change {undone.id}:", *edit_lines(edit.inverse() for edit in undone.edits[:20])])


@click.command()
@click.argument("change", type=_ChangeNumber(1), required=False)
@click.option("--entry", "entry_id", type=ENTRY_ID, default="", help="Only the edit to this entry.")
@json_option
@with_vault
def redo(vault: "Vault", change: int | None, entry_id: str, as_json: bool) -> None:
    """Make again the change that was undone last, or a numbered one.

    \b
      memvault redo
      memvault redo 42
    """
    redone = vault.redo(change, entry_id=entry_id)
    if as_json:
        print_json(redone)
    else:
        print_lines([f"Redid change {redone.id}:", *edit_lines(redone.edits[:20])])


@click.command()
@json_option
@with_vault
def repair(vault: "Vault", as_json: bool) -> None:
    """Mend files after a formatter or a git conflict, or for Hermes.

    No entry's words change, and both sides of a conflict are kept.

    \b
      memvault repair
    """
    names = vault.repair()
    if as_json:
        print_json({"repaired": names})
    else:
        print_lines([f"Repaired {printable(name)}." for name in names] or ["There is nothing to repair."])


@click.command()
@click.option("--accept", "--restore", "accepted", type=int, multiple=True, help="Carry out this review.")
@click.option("--keep", type=ENTRY_ID, help="With --accept: the one of two wordings that stays.")
@click.option("--reject", "--dismiss", "rejected", type=int, multiple=True, help="Turn this review down.")
@click.option("--reopen", "reopened", type=int, multiple=True, help="Take back the decision on this review.")
@json_option
@with_vault
def review(
    vault: "Vault",
    accepted: tuple[int, ...],
    keep: str | None,
    rejected: tuple[int, ...],
    reopened: tuple[int, ...],
    as_json: bool,
) -> None:
    """Decide on suggestions, and restore what a stale save dropped.

    On a terminal it asks about each in turn.

    \b
      memvault review
      memvault review --accept 3 --reject 4
    """
    if keep and len(accepted) != 1:
        raise click.UsageError("--keep goes with one --accept NUMBER.")
    decided = [("Reopened", vault.reopen(number)) for number in reopened]
    decided += [("Accepted", vault.accept(number, keep=keep or "")) for number in accepted]
    decided += [("Rejected", vault.reject(number)) for number in rejected]
    if as_json:
        print_json([item for _, item in decided] or vault.reviews())
    elif decided:
        print_lines(f"{verb} review {item.id}." for verb, item in decided)
    elif not (waiting := vault.reviews()):
        click.echo("Nothing is waiting.")
    elif sys.stdin.isatty() and sys.stdout.isatty():
        _ask_about_each(vault, waiting)
    else:
        print_lines(line for item in waiting for line in _review_lines(item))
        click.echo("Decide with: memvault review --accept NUMBER, or --reject NUMBER")


def _ask_about_each(vault: "Vault", waiting: list["Review"]) -> None:
    for item in waiting:
        if item.id not in {still.id for still in vault.reviews()}:
            continue
        print_lines(_review_lines(item))
        answer = click.prompt("Accept it?", type=click.Choice(["y", "n", "skip", "quit"]), default="skip")
        if answer == "quit":
            return
        if answer != "skip":
            verb, decide = ("Accepted", vault.accept) if answer == "y" else ("Rejected", vault.reject)
            click.echo(f"{verb} review {decide(item.id).id}.")


def _review_lines(item: "Review") -> Iterator[str]:
    number = click.style(f"Review {item.id}", fg="yellow", bold=True)
    yield f"{number}  {when(item.time)}  {item.kind}: {printable(item.reason)}"
    yield from edit_lines(item.edits, whole=True)
    if item.wordings:
        yield f"  To keep that one instead: memvault review --accept {item.id} --keep {item.wordings[1]}"
