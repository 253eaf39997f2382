"""The commands that copy memory in and out."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vault.cli.options import (
    check_workspace,
    confirm,
    json_option,
    with_vault,
    yes_option,
)
from vault.cli.output import edit_lines, print_json, print_lines, printable, progress_bar, warn
from vault.cli.past import OFFERED_DAYS, choose_projects
from vault.errors import NotFound, UnreadableFile
from vault.text.counts import counted

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.importers.merge import ImportReport

PATH = click.Path(path_type=Path, readable=False)
_PREVIEW_ENTRIES = 20

project_option = click.option(
    "--workspace", type=click.Path(), callback=check_workspace, help="For this folder's project alone."
)
everywhere_option = click.option(
    "--everywhere", is_flag=True, help="For every project, though it lies in a repository."
)


@click.command("import")
@click.argument("paths", metavar="[PATH]...", type=PATH, nargs=-1)
@project_option
@everywhere_option
@click.option("--dry-run", "-n", is_flag=True, help="Show what would come, and write nothing.")
@click.option("--again", is_flag=True, help="Also bring what was edited, forgotten or left out here.")
@yes_option
@json_option
@with_vault
def import_(
    vault: "Vault",
    paths: tuple[Path, ...],
    workspace: str | None,
    everywhere: bool,
    dry_run: bool,
    again: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Copy in another program's memory or sessions, or an export.

    PATH is a store of dsh-tool-memory, dsh-memory-amem, dsh-memory-panel, dsh-memory, imemory or the
    MCP memory server, a Claude Code, OpenClaw, basic-memory or other Markdown folder, DSH's session
    logs, Hermes's state.db, the transcripts of Claude Code, Codex or OpenCode, a program's whole home,
    or a memvault export or folder. Without PATH, the usual places are searched.

    Notes that lie in a git repository become that project's. Nothing is overwritten, a second run adds
    nothing, and one `undo` takes the entries back. For a file that will change, use `link`.

    \b
      memvault import --dry-run
      memvault import ~/.dsh/memory.json
      memvault import ~/.claude ~/.hermes/state.db
      memvault import memory.jsonl --workspace ~/code/shop
    """
    from vault.importers.merge import merge
    from vault.importers.places import usual_stores
    from vault.importers.sources import read_sources

    stores = paths or [store for store in usual_stores() if store.resolve() != vault.folder.resolve()]
    if not stores:
        raise NotFound("Found nothing to import in the usual places: name a file or folder.")
    if not (paths or dry_run or yes):
        click.echo(printable("\n".join(["Found:", *(f"  {store}" for store in stores)])), err=True)
        confirm("Import all of these?", yes=False)
    with progress_bar("Reading") as progress:
        batches = read_sources(vault, stores, progress)
    if not (paths or dry_run or yes):
        choose_projects(vault, batches, again=again)
    report = merge(
        vault,
        batches,
        workspace=workspace or "",
        everywhere=everywhere,
        dry_run=dry_run,
        again=again,
    )
    if as_json:
        print_json(report)
    else:
        print_lines(map(printable, import_lines(report)))
        print_lines(_preview(report) if dry_run else ())
    if not (dry_run or as_json) and any(source.turns for source in report.sources):
        click.echo(f"To learn your rules and habits from past sessions: memvault learn --past {OFFERED_DAYS}")
    if not dry_run:
        embed_while_watched(vault)
    if failures := [failure for source in report.sources for failure in source.failures]:
        for failure in failures:
            warn(failure)
        raise click.ClickException(
            f"{counted(len(failures), 'file')} could not be read: mend that, and import again."
        )


def import_claude_memory(vault: "Vault") -> list[str]:
    """Import Claude Code's auto memory, and say what came. Raises if a file can't be read, once the rest is in."""
    from vault.importers.merge import merge
    from vault.importers.readers.claude_code import memory_folders, read_memory

    if not (batches := list(map(read_memory, memory_folders()))):
        return []
    report = merge(vault, batches)
    if failures := [failure for source in report.sources for failure in source.failures]:
        raise UnreadableFile(" ".join(failures))
    report.sources[:] = [source for source in report.sources if source.entries]
    return list(import_lines(report))


@click.command()
@click.argument("file", type=PATH, default="-")
@click.option("--html", is_flag=True, help="A page to browse offline, in place of JSON.")
@click.option("--json", "as_json", is_flag=True, help="JSON, which is the default.")
@click.option("--force", is_flag=True, help="Replace FILE even if it is not an earlier export.")
@with_vault
def export(vault: "Vault", file: Path, html: bool, as_json: bool, force: bool) -> None:
    """Write the whole vault as JSON that `import` reads back.

    It holds every entry, skill and past session, but not the history. Without FILE it is printed.

    \b
      memvault export backup.json
      memvault export --html memory.html
    """
    from vault.importers import backup

    if html and as_json:
        raise click.UsageError("Give --html or --json, not both.")
    if html or (file.suffix.lower() == ".html" and not as_json):
        from vault.web.snapshot import render_html

        backup.require_whole(vault)
        data, what = render_html(vault).encode(), "a page to browse"
    else:
        whole = backup.export(vault)
        data, what = whole.as_json(), amounts(len(whole.entries), len(whole.skills), len(whole.sessions))
    if not _is_standard_output(file):
        backup.save(vault, file.expanduser(), data, force=force)
        click.echo(printable(f"Wrote {what} to {file}."))
    else:
        click.echo(printable(data.decode()) if sys.stdout.isatty() else data, nl=False)


def _is_standard_output(file: Path) -> bool:
    return str(file) == "-" or (file.exists() and os.path.samestat(file.stat(), os.fstat(1)))


def embed_while_watched(vault: "Vault") -> None:
    """On a terminal, with the model at hand. Ctrl-C leaves the rest to later commands, as a script always does."""
    if sys.stderr.isatty() and (embedder := vault.retriever.embedder) and not embedder.absence():
        with suppress(KeyboardInterrupt), progress_bar("Embedding; Ctrl-C leaves it for later") as progress:
            vault.warm(progress)


def pasteable(*arguments: object) -> str:
    """A memvault command, quoted so that it can be pasted."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join(["memvault", *map(str, arguments)])


def amounts(entries: int, skills: int, turns: int) -> str:
    parts = [entries and counted(entries, "entry", "entries"), skills and counted(skills, "skill")]
    return ", ".join(part for part in (*parts, turns and counted(turns, "past turn")) if part) or "nothing"


def import_lines(report: "ImportReport") -> Iterator[str]:
    for source in report.sources:
        new = amounts(source.entries, source.skills, source.turns)
        there = f"; {source.already_there:,} already here" if source.already_there else ""
        yield f"{source.path} ({source.kind}): {'would add' if report.dry_run else 'added'} {new}{there}."
        if source.edited_or_forgotten:
            yield f"  Edited or forgotten here: {source.edited_or_forgotten:,}. --again brings them back."
        if source.erased:
            yield f"  Erased with --purge, so left out: {source.erased:,}."
        if source.projects:
            named = [f"{file}.md" for file in source.projects]
            yield f"  Project notes went to {', '.join(named) if len(named) < 4 else counted(len(named), 'file')}."
        if source.kind == "Markdown" and source.projects:
            yield f"  This is a copy. To follow later edits instead: {pasteable('link', source.path)}"
        yield from (f"  {remark}" for remark in source.remarks)
    if report.change:
        yield f"To take the entries back: memvault undo {report.change}"


def _preview(report: "ImportReport") -> Iterator[str]:
    from vault.entries.change import Edit

    yield from edit_lines(Edit(None, entry) for entry in report.added[:_PREVIEW_ENTRIES])
    if (more := len(report.added) - _PREVIEW_ENTRIES) > 0:
        yield f"  and {more:,} more, which --json lists"
    yield "This was a dry run: nothing was written."
