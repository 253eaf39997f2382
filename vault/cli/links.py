"""The commands for Markdown that is read where it lies."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vault.cli.moving import PATH, embed_while_watched, everywhere_option, pasteable, project_option
from vault.cli.options import json_option, with_vault
from vault.cli.output import print_json, print_lines, printable, warn
from vault.text.counts import counted

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.links.links import LinkStatus


@click.command()
@click.argument("path", type=PATH, required=False)
@project_option
@everywhere_option
@click.option("--cues/--no-cues", default=None, help="Let your model read it all, to give it cues.")
@click.option("--exclude", metavar="GLOB", multiple=True, help="Leave these files out; '' for none again.")
@json_option
@with_vault
def link(
    vault: "Vault",
    path: Path | None,
    workspace: str | None,
    everywhere: bool,
    cues: bool | None,
    exclude: tuple[str, ...],
    as_json: bool,
) -> None:
    """Search and recall a Markdown file or folder where it lies.

    It is never written, and an edit shows in the next answer. Inside a git repository it is for that
    project alone. What Obsidian or .gitignore excludes is left out. Without PATH, the links are listed.

    \b
      memvault link AGENTS.md
      memvault link ~/Obsidian --cues --exclude Clippings
      memvault link ~/wiki/shop --workspace ~/code/shop
    """
    if path:
        make_link(
            vault,
            path,
            workspace=workspace,
            everywhere=everywhere,
            cues=cues,
            exclude=exclude or None,
            as_json=as_json,
        )
        return
    if workspace or everywhere or exclude or cues is not None:
        raise click.UsageError("Name the file or folder to link.")
    links = vault.links.list()
    _report(links, links if as_json else None, map(_summary, links))
    if not (links or as_json):
        click.echo("Nothing is linked: `memvault link PATH` reads Markdown where it lies.", err=True)


@click.command()
@click.argument("path", type=PATH)
@json_option
@with_vault
def unlink(vault: "Vault", path: Path, as_json: bool) -> None:
    """Stop reading a linked file or folder, which stays as it is.

    \b
      memvault unlink AGENTS.md
    """
    removed = vault.links.remove(path)
    if as_json:
        print_json(removed)
    else:
        click.echo(printable(f"Unlinked {removed.path}."))


def make_link(
    vault: "Vault",
    path: Path,
    *,
    workspace: str | None = None,
    everywhere: bool = False,
    cues: bool | None,
    exclude: Iterable[str] | None = None,
    as_json: bool,
) -> None:
    """Link a path and say so. On a terminal it asks about cues, unless that is settled."""
    status = vault.links.add(
        path, workspace=workspace, everywhere=everywhere, cues=bool(cues), exclude=exclude
    )
    if cues is None and not as_json and sys.stdin.isatty() and sys.stdout.isatty():
        amount = counted(status.entries, "block")
        if click.confirm(
            f"Cues help a note come up when it matters. Send its {amount} to your model for cues?"
        ):
            status = vault.links.add(path, workspace=workspace, everywhere=everywhere, cues=True)
    _report([status], status if as_json else None, _linked_lines(vault, status))
    embed_while_watched(vault)


def _report(links: list["LinkStatus"], data: object, lines: Iterable[str]) -> None:
    if data is None:
        print_lines(map(printable, lines))
    else:
        print_json(data)
    for problem in (problem for status in links for problem in status.problems):
        warn(problem)


def _linked_lines(vault: "Vault", status: "LinkStatus") -> Iterator[str]:
    from vault.importers.known import imports_of

    yield f"Linked {_summary(status)}"
    if status.projects and not status.everywhere:
        yield "To recall it in every project, link it again with --everywhere."
    for change in imports_of(vault, Path(status.path).expanduser()):
        yield f"An imported copy is still recalled beside it. To take that back: {pasteable('undo', change)}"


def _summary(status: "LinkStatus") -> str:
    named = (
        status.projects
        if len(status.projects) < 3
        else [counted(len(status.projects), "repository", "repositories")]
    )
    audience = " and ".join([*named, *["every project"] * status.everywhere])
    parts = [
        f"{counted(status.entries, 'block')} in {counted(status.files, 'file')}",
        audience and f"for {audience}",
        f"without {', '.join(status.exclude)}" if status.exclude else "",
        "with cues from your model" * status.cues,
    ]
    return f"{status.path}: {', '.join(filter(None, parts))}."
