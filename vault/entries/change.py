"""What the history is made of: edits, the changes that group them, and reviews."""

from typing import Literal

import msgspec

from vault.entries.entry import Entry, Owner
from vault.entries.location import locate
from vault.text.digest import words_digest

EDITOR = "editor"
PURGED = "[purged]"
PURGE = "purge"  # the source of a review that erases, when it is accepted, what came back after a purge
ADOPTION = "adopt"
SYNC = "sync"
HERMES = "hermes"  # its writes reach us as hand edits, and are credited to it afterwards
HERMES_OR_EDITOR = "hermes or editor"  # one that was never credited, for other machines and overflow files


class Author(msgspec.Struct, frozen=True):
    """Who makes a change, and from where."""

    source: str
    by: Owner = "human"
    session: str = ""


class Arrangement(msgspec.Struct, frozen=True):
    """How a file was laid out before a change that only moved its entries about."""

    digest: str  # of the file as the change left it
    pieces: tuple[int | str, ...]  # of the old text; a number stands for the words of that line of the new
    ids: tuple[str, ...]
    layout: Literal["", "outline", "whole"]
    parts_below: int


class Place(msgspec.Struct, frozen=True, omit_defaults=True):
    """Where an entry stood, so that it can be put back there."""

    position: int
    after: str = ""  # the id of the entry above it; empty at the top
    before: str = ""  # and of the one below
    # In a file of headings and bullets: the text since that entry, its marker, and what ended it.
    frame: tuple[str, str, str] | None = None
    changed_heading: bool = False  # the edit put it under another heading of the same file
    made_heading: bool = False  # the heading that it came under is new, so an undo takes that away too
    arrangement: Arrangement | None = None  # with one edit of each file that was rearranged


class Edit(msgspec.Struct, frozen=True, omit_defaults=True):
    """One entry before and after; `None` where it did not exist."""

    before: Entry | None = None
    after: Entry | None = None
    place: Place | None = None
    undone: bool = False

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
        is_in_place = self.action == "update" and not (self.place and self.place.changed_heading)
        if self.before and self.after and is_in_place and self.before.text == self.after.text:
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
    undone: bool = False  # all of its edits are
    upkeep: bool = False  # housekeeping, such as cues or a sync, which a bare undo passes over
    accepts: int = 0  # the review that it carries out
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
    relies_on: dict[str, str] = {}  # the ids and `words_digest` of other entries that its reason rests on
    # The ids of two entries of which accepting it keeps one: the first, unless told.
    wordings: tuple[str, ...] = ()


class Deletion(msgspec.Struct, frozen=True):
    """An entry that is gone, with when it went and at whose wish."""

    entry: Entry
    time: float
    by: Owner


class Mark(msgspec.Struct, frozen=True, omit_defaults=True):
    """What travels to other machines of an entry that a person deleted or purged. It holds no text."""

    id: str
    file: str
    words: tuple[str, ...]  # the `words_digest` of its text; after a purge, of every text that it had
    time: float
    purged: bool = False
    # The entry's `created`; several if it was joined from several. Not in version 2.
    born: tuple[float, ...] = ()

    @classmethod
    def of_deleted(cls, entry: Entry, time: float) -> "Mark":
        """The mark that deleting an entry leaves."""
        return cls(entry.id, entry.file, (words_digest(entry.text),), time, born=(float(entry.created),))

    def is_of(self, entry: Entry) -> bool:
        """Whether it was made on this entry.

        An id is drawn from the text, so the same words on another machine have it too, but were not created in
        the same millisecond. The times are only tested for equality, so no clock need be right.
        """
        return entry.id == self.id and entry.created in self.born

    def joined(self, other: "Mark") -> "Mark":
        """The one mark that two for an id become, on every machine alike: any purge, else the later deletion."""
        if not (self.purged and other.purged):
            return max(
                self, other, key=lambda mark: (mark.purged, mark.time, mark.file, mark.words, mark.born)
            )
        # A gateway user's marks may stay on their machine, and the owner's must travel.
        first = min(self, other, key=lambda mark: (bool(locate(mark.file).person), mark.time, mark.file))
        words, born = sorted({*self.words, *other.words}), sorted({*self.born, *other.born})
        return msgspec.structs.replace(first, words=tuple(words), born=tuple(born))
