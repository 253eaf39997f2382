"""What a reader makes of another program's store, before any of it meets the vault."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vault.entries.location import MEMORY
from vault.errors import UnreadableFile
from vault.learn.capture.turns import Turn

_EXAMPLES = 3
_EXAMPLE_CHARS = 60


@dataclass(slots=True, eq=False)
class Item:
    """One memory or skill. `fields` are those of `Entry`; `links` hold other items' `origin`."""

    text: str
    file: str = MEMORY
    workspace: str = ""  # the folder whose project file takes it, in place of `file`
    origin: str = ""  # what its own store calls it
    aliases: list[str] = field(default_factory=list)  # and what it calls exact repeats of it
    links: tuple[str, ...] = ()
    fields: dict[str, Any] = field(default_factory=dict)


class Remarks:
    """What the user should know, as one line for each kind of thing, however often it happened."""

    def __init__(self) -> None:
        self._cases: defaultdict[str, dict[str, None]] = defaultdict(dict)

    def add(self, what: str, case: object) -> None:
        """Note one case of `what`."""
        self._cases[what][str(case).encode(errors="replace").decode()] = None

    def lines(self) -> list[str]:
        """Each kind, with its first few cases."""
        lines = []
        for what, cases in self._cases.items():
            shown = ", ".join(case[:_EXAMPLE_CHARS] for case in list(cases)[:_EXAMPLES])
            more = f" and {len(cases) - _EXAMPLES:,} more" if len(cases) > _EXAMPLES else ""
            lines.append(f"{what}: {shown}{more}.")
        return lines


@dataclass(slots=True)
class Batch:
    """Everything that was read from one store."""

    kind: str
    path: Path
    items: list[Item] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    workspaces: dict[str, str] = field(default_factory=dict)  # of the project files that items name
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
