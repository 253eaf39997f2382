"""What the history is made of: edits, the changes that group them, and reviews."""

from typing import Literal

import msgspec

from vault.entries.entry import Entry, Owner

EDITOR = "editor"
PURGED = "[purged]"
ADOPTION = "adopt"
# Hermes's writes reach us as hand edits. A change from this source only credits them to it afterwards.
HERMES = "hermes"


class Author(msgspec.Struct, frozen=True):
    """Who makes a change, and from where."""

    source: str
    by: Owner = "human"
    session: str = ""


class Place(msgspec.Struct, frozen=True, omit_defaults=True):
    """Where an entry stood, so that it can be put back there."""

    position: int
    after: str = ""  # the id of the entry above it; empty at the top
    before: str = ""  # and of the one below
    # In a file of headings and bullets: the text since that entry, its marker, and what ended it.
    frame: tuple[str, str, str] | None = None


class Edit(msgspec.Struct, frozen=True, omit_defaults=True):
    """One entry before and after; `None` where it did not exist."""

    before: Entry | None = None
    after: Entry | None = None
    place: Place | None = None

    @property
    def entry(self) -> Entry:
        """The entry as it was last seen."""
        entry = self.after or self.before
        assert entry is not None
        return entry

    @property
    def action(self) -> Literal["add", "forget", "move", "update"]:
        """The edit in one word."""
        if self.before is None:
            return "add"
        if self.after is None:
            return "forget"
        return "update" if self.before.file == self.after.file else "move"

    @property
    def files(self) -> set[str]:
        """The files whose text the edit changes; none if it only changes metadata."""
        if self.before and self.after and self.action == "update" and self.before.text == self.after.text:
            return set()
        return {entry.file for entry in (self.before, self.after) if entry}

    def inverse(self) -> "Edit":
        """The edit that takes this one back."""
        return Edit(self.after, self.before, self.place)


class Change(msgspec.Struct, frozen=True, kw_only=True):
    """Edits that were made together and are undone together."""

    id: int = 0
    time: float
    source: str
    by: Owner
    session: str = ""
    note: str = ""
    undoes: int = 0
    undone: bool = False
    size: int = 0  # how many edits there are; `edits` may hold only the first of them
    edits: tuple[Edit, ...] = ()


class Review(msgspec.Struct, frozen=True, kw_only=True):
    """Edits that wait for a person: a suggestion, or what a stale editor buffer took back."""

    id: int = 0
    time: float
    kind: Literal["suggestion", "conflict", "restore"]
    reason: str
    source: str
    edits: tuple[Edit, ...]


class Deletion(msgspec.Struct, frozen=True):
    """An entry that is gone, with when it went and at whose wish."""

    entry: Entry
    time: float
    by: Owner
