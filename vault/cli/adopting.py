"""The command that makes another program's memory folder the vault."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vault.cli.links import make_link
from vault.cli.moving import PATH, amounts, embed_while_watched, import_lines, pasteable
from vault.cli.options import (
    chosen_folder,
    dir_option,
    json_option,
    open_vault,
)
from vault.cli.output import print_json, print_lines, printable, warn
from vault.cli.past import KEEP_APART
from vault.errors import InvalidInput, NotFound
from vault.text.counts import counted

if TYPE_CHECKING:
    from vault.importers.adoption import AdoptableFolder, Adoption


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
        talk.say(*_adoption_lines(found), KEEP_APART)
        for message in found.warnings:
            warn(message)
        for old in found.left_behind:
            fact = f"Left behind in {old.folder}: {amounts(old.entries, old.skills, old.turns)}."
            command = pasteable("import", old.folder, "--dir", vault.folder)
            if talk.offer(bring_over, fact, "Bring them over?", command):
                talk.say(*import_lines(merge(vault, [read_vault(vault, old.folder)])))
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


def _choose(found: list["AdoptableFolder"], *, can_ask: bool) -> Path:
    if not found:
        raise NotFound("Found no Hermes or imemory folder: name one, as in `memvault adopt ~/notes/memory`.")
    if len(found) == 1:
        return found[0].folder
    if not can_ask:
        commands = (f"  {pasteable('adopt', one.folder)}  # {one.kind}" for one in found)
        raise InvalidInput("\n".join(["There are several memory folders. Choose one:", *commands]))
    print_lines(printable(f"{number}  {one.folder}  ({one.kind})") for number, one in enumerate(found, 1))
    return found[int(click.prompt("Which one?", type=click.IntRange(1, len(found)))) - 1].folder


def _adoption_lines(found: "Adoption") -> Iterator[str]:
    yield f"The vault is now {found.folder}, with {amounts(sum(found.files.values()), found.skills, 0)} in it."
    for name, entries in found.files.items():
        used, limit = found.hermes_fill.get(name, (0, 0))
        fill = f", {used:,} of Hermes's {limit:,} characters" if limit else ""
        yield f"  {name}: {counted(entries, 'entry', 'entries')}{fill}"
    if found.imemory_copy:
        yield f"imemory's importance, hits and times are converted. Its sidecar is kept as {found.imemory_copy}."
