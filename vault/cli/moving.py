"""The commands that move memory in and out."""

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
    chosen_folder,
    confirm,
    dir_option,
    json_option,
    open_vault,
    with_vault,
    yes_option,
)
from vault.cli.output import counted, edit_lines, print_json, print_lines, printable, progress_bar, warn
from vault.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.importers.adoption import Adoption, Candidate
    from vault.importers.merge import ImportReport

PATH = click.Path(path_type=Path, readable=False)
_PREVIEW_ENTRIES = 20

project_option = click.option(
    "--workspace", type=click.Path(), callback=check_workspace, help="For this folder's project alone."
)
everywhere_option = click.option(
    "--everywhere", is_flag=True, help="For every project, though it lies in a repository."
)


@click.command()
@click.argument("named", metavar="[DIR]", type=PATH, required=False)
@click.option("--bring-over/--no-bring-over", default=None, help="Copy in what the previous vault holds.")
@click.option("--repoint/--no-repoint", default=None, help="Point installed hosts at this folder.")
@click.option("--link/--no-link", default=None, help="If it holds only other notes, link it instead.")
@click.option("--yes", "-y", is_flag=True, help="Accept every offer.")
@json_option
@dir_option
def adopt(
    named: Path | None,
    bring_over: bool | None,
    repoint: bool | None,
    link: bool | None,
    yes: bool,
    as_json: bool,
    folder: str | None,
) -> None:
    """Use a Hermes, imemory or other memory folder as the vault.

    It is used where it is, and no Markdown changes. Without DIR, the usual places are searched.

    \b
      memvault adopt
      memvault adopt ~/.hermes/memories --bring-over --repoint
    """
    from vault.hosts import registry
    from vault.importers import adoption
    from vault.importers.merge import merge
    from vault.importers.sources import read_vault
    from vault.settings import load_settings

    folder = chosen_folder(folder)
    talk = _Dialogue(yes=yes, as_json=as_json)
    previous = Path((folder if named else None) or load_settings().dir).expanduser().absolute()
    named = named or (
        Path(folder) if folder else _choose(adoption.candidates(previous), can_ask=talk.can_ask)
    )
    if adoption.holds_only_notes(named := adoption.memory_folder(named)):
        _link_instead(named, previous, link, talk)
        return
    with open_vault(str(named)) as vault:
        found = adoption.adopt(vault, previous)
        talk.say(*_adoption_lines(found))
        for message in found.warnings:
            warn(message)
        for old in found.left_behind:
            fact = f"Left behind in {old.folder}: {_amounts(old.entries, old.skills, old.turns)}."
            command = pasteable("import", old.folder, "--dir", vault.folder)
            if talk.offer(bring_over, fact, "Bring them over?", command):
                talk.say(*_import_lines(merge(vault, [read_vault(vault, old.folder)])))
        for host, old_folder in dict(found.hosts_elsewhere).items():
            command = pasteable("install", host, "--dir", vault.folder)
            if talk.offer(repoint, f"{host} still uses {old_folder}.", "Point it here?", command):
                talk.say(*registry.install(host, vault.folder))
        embed_while_watched(vault)
    if as_json:
        from vault.json_data import to_data

        print_json(to_data(found) | {"messages": talk.said})


class _Dialogue:
    """What `adopt` says and asks. Under `--json` it is kept for the end, and nobody is asked."""

    def __init__(self, *, yes: bool, as_json: bool) -> None:
        self.as_json = as_json
        self.can_ask = not as_json and sys.stdin.isatty() and sys.stdout.isatty()
        self.said: list[str] = []
        self._yes = yes

    def say(self, *lines: str) -> None:
        self.said += lines
        if not self.as_json:
            print_lines(map(printable, lines))

    def agrees(self, flag: bool | None, question: str) -> bool:
        if flag is not None:
            return flag
        return self._yes or (self.can_ask and click.confirm(printable(question), default=True))

    def offer(self, flag: bool | None, fact: str, question: str, command: str) -> bool:
        """Whether an offer is taken. If it is not, the command that does it later is printed."""
        if not (is_taken := self.agrees(flag, f"{fact} {question}")):
            self.say(f"{fact} To change that: {command}")
        return is_taken


def _link_instead(notes: Path, previous: Path, flag: bool | None, talk: _Dialogue) -> None:
    """Offer to link a folder of notes, which as a vault would be an empty one."""
    from vault.cli.links import make_link
    from vault.core import Vault

    fact = f"{notes} holds notes but no MEMORY.md or USER.md, so as a vault it would be empty."
    if not talk.agrees(flag, f"{fact} Link it, to recall its notes where they lie?"):
        raise InvalidInput(
            f"{fact} The vault stays {previous}.\n"
            f"To recall these notes where they lie: {pasteable('link', notes)}\n"
            f"To start an empty vault there all the same: {pasteable('config', 'dir', notes.absolute())}"
        )
    talk.say(f"{notes} holds notes and no memory files, so the vault stays {previous}.")
    with Vault(previous, source="cli", on_problem=warn) as vault:
        make_link(vault, notes, cues=None, as_json=talk.as_json)


@click.command("import")
@click.argument("paths", metavar="[PATH]...", type=PATH, nargs=-1)
@project_option
@everywhere_option
@click.option("--dry-run", "-n", is_flag=True, help="Show what would come, and write nothing.")
@click.option("--again", is_flag=True, help="Also bring back what was edited or forgotten here.")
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
    logs, Hermes's state.db, a program's whole home, or a memvault export or folder. Without PATH, the
    usual places are searched.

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
    report = merge(
        vault,
        read_sources(vault, stores),
        workspace=workspace or "",
        everywhere=everywhere,
        dry_run=dry_run,
        again=again,
    )
    if as_json:
        print_json(report)
    else:
        print_lines(map(printable, _import_lines(report)))
        print_lines(_preview(report) if dry_run else ())
    if not dry_run:
        embed_while_watched(vault)
    if failures := [failure for source in report.sources for failure in source.failures]:
        for failure in failures:
            warn(failure)
        raise click.ClickException(
            f"{counted(len(failures), 'file')} could not be read: mend that, and import again."
        )


def import_claude_memory(vault: "Vault", *, dry_run: bool = False) -> list[str]:
    """Import Claude Code's auto memory, and say what came; nothing if none of it is new."""
    from vault.importers.merge import merge
    from vault.importers.readers.claude_code import memory_folders, read_memory

    if not (batches := list(map(read_memory, memory_folders()))):
        return []
    report = merge(vault, batches, dry_run=dry_run)
    report.sources[:] = [source for source in report.sources if source.entries or source.failures]
    return [*_import_lines(report), *(failure for source in report.sources for failure in source.failures)]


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
        data, what = whole.as_json(), _amounts(len(whole.entries), len(whole.skills), len(whole.sessions))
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


def _choose(found: list["Candidate"], *, can_ask: bool) -> Path:
    if not found:
        raise NotFound("Found no Hermes or imemory folder: name one, as in `memvault adopt ~/notes/memory`.")
    if len(found) == 1:
        return found[0].folder
    if not can_ask:
        commands = (f"  {pasteable('adopt', one.folder)}  # {one.kind}" for one in found)
        raise InvalidInput("\n".join(["There are several memory folders. Choose one:", *commands]))
    print_lines(printable(f"{number}  {one.folder}  ({one.kind})") for number, one in enumerate(found, 1))
    return found[int(click.prompt("Which one?", type=click.IntRange(1, len(found)))) - 1].folder


def pasteable(*arguments: object) -> str:
    """A memvault command, quoted so that it can be pasted."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join(["memvault", *map(str, arguments)])


def _amounts(entries: int, skills: int, turns: int) -> str:
    parts = [entries and counted(entries, "entry", "entries"), skills and counted(skills, "skill")]
    return ", ".join(part for part in (*parts, turns and counted(turns, "past turn")) if part) or "nothing"


def _adoption_lines(found: "Adoption") -> Iterator[str]:
    yield f"The vault is now {found.folder}, with {_amounts(sum(found.files.values()), found.skills, 0)} in it."
    for name, entries in found.files.items():
        used, limit = found.hermes_fill.get(name, (0, 0))
        fill = f", {used:,} of Hermes's {limit:,} characters" if limit else ""
        yield f"  {name}: {counted(entries, 'entry', 'entries')}{fill}"
    if found.imemory_copy:
        yield f"imemory's importance, hits and times are converted. Its sidecar is kept as {found.imemory_copy}."


def _import_lines(report: "ImportReport") -> Iterator[str]:
    for source in report.sources:
        new = _amounts(source.entries, source.skills, source.turns)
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
