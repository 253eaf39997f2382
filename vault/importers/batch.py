"""What a reader makes of another program's store, before any of it meets the vault."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vault.entries.location import MEMORY, Location, locate
from vault.entries.project import Project
from vault.errors import UnreadableFile
from vault.learn.capture.turns import Turn
from vault.text.secrets import mask

_EXAMPLES = 3
_EXAMPLE_CHARS = 60


@dataclass(slots=True, eq=False)
class Item:
    """One memory or skill. `fields` are those of `Entry`; `links` hold other items' `origin`."""

    text: str
    file: str = MEMORY
    workspace: str = ""  # the folder whose project file takes it, in place of `file`
    found_in: Path | None = None  # its folder, if a repository around that makes it a project's
    own_words: str = ""  # its text as its store has it, if we changed that to make it stand alone
    origin: str = ""  # what its own store calls it
    aliases: list[str] = field(default_factory=list)  # its other names there, and those of its exact repeats
    links: tuple[str, ...] = ()
    fields: dict[str, Any] = field(default_factory=dict)

    @property
    def location(self) -> Location:
        """Whose it is, and of which project."""
        return locate(self.file, self.fields.get("archived_from", ""))

    @property
    def wordings(self) -> list[str]:
        """The texts under which an entry may hold it, or may have been erased."""
        return [self.text, self.own_words] if self.own_words else [self.text]


class Remarks:
    """What the user should know, as one line for each kind of thing, however often it happened."""

    def __init__(self) -> None:
        self._cases: defaultdict[str, dict[str, bool]] = defaultdict(dict)

    def add(self, what: str, case: object, *, whole: bool = False) -> None:
        """Note one case of `what`, which is cut short unless it is to stay `whole`."""
        self._cases[what][str(case).encode(errors="replace").decode()] = whole

    def quote(self, what: str, text: str) -> None:
        """Note one case of `what` by the opening of its text."""
        self.add(what, f"“{' '.join(mask(text[:300]).split())[:40]}”")

    def lines(self) -> list[str]:
        """Each kind, with its first few cases."""
        lines = []
        for what, cases in self._cases.items():
            shown = ", ".join(
                case if cases[case] else case[:_EXAMPLE_CHARS] for case in list(cases)[:_EXAMPLES]
            )
            more = f" and {len(cases) - _EXAMPLES:,} more" if len(cases) > _EXAMPLES else ""
            lines.append(f"{what}: {shown}{more}.")
        return lines


@dataclass(slots=True)
class ImportBatch:
    """Everything that was read from one store."""

    kind: str
    path: Path
    items: list[Item] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    copies: set[str] = field(default_factory=set)  # the ids of turns that a fork has from its parent
    agent: str = ""  # whose old transcripts these are, if they are those that `install` offers
    is_sketch: bool = False  # its turns are only for sessions of which nothing else is known
    projects: dict[str, Project] = field(default_factory=dict)  # of the project files that items name
    is_ours: bool = False  # a memvault export or folder, whose entries keep every field
    remarks: Remarks = field(default_factory=Remarks)
    failures: list[str] = field(default_factory=list)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Read one of several files: if it can't be read, that is reported and the others still come."""
        try:
            yield
        except UnreadableFile as error:
            self.failures.append(str(error))
