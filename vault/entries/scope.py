"""Which entries a search, a recall or an opener may see."""

from typing import Literal

import msgspec

from vault.entries.entry import Entry
from vault.entries.location import ARCHIVE, Location

# What keeps an entry out of a scope.
Exclusion = Literal[
    "", "person", "chat", "project", "apart", "link", "session", "archived", "file", "tag", "owner"
]


class Scope(msgspec.Struct, frozen=True, kw_only=True):
    """A filter over entries, in which `None` admits all.

    Equal scopes hash alike, so an index can keep what it worked out for one.
    """

    people: frozenset[str] | None = None  # whose entries, with "" for the owner
    chat: str = ""  # a group chat, which sees only what was said in it
    projects: frozenset[str] | None = None  # the project files in reach
    # What `keep_apart` asks for holds even where `projects` is lifted to look further afield.
    confined_to: frozenset[str] | None = None  # the project files of a session that is kept apart
    closed: frozenset[str] = frozenset()  # the files of other projects that are kept apart
    linked: frozenset[str] | None = None  # the linked files in reach
    session: str | None = None
    archived: bool = False
    faded: bool = False  # of the archive, only what went there by itself
    file: str = ""
    tag: str = ""
    owner: str = ""

    def __call__(self, entry: Entry) -> bool:
        """Whether the entry is in scope."""
        return not self.excludes(entry)

    def excludes(self, entry: Entry) -> Exclusion:
        """What keeps the entry out; empty if it is in."""
        location = entry.location
        return self._out_of_reach(entry, location) or self._filtered_out(entry, location)

    def admits(self, person: str, chat: str) -> bool:
        """Whether what this person said, in this group chat or in none, may be seen."""
        return (self.people is None or person in self.people) and self.chat in ("", chat)

    def _out_of_reach(self, entry: Entry, location: Location) -> Exclusion:
        if not self.admits(location.person, entry.chat):
            return "chat" if self.admits(location.person, self.chat) else "person"
        if self.projects is not None and (project := location.project_file) and project not in self.projects:
            return "project"
        if location.kind == "linked":
            return "" if self.linked is None or entry.file in self.linked else "link"
        if self.confined_to is not None and location.project_file not in self.confined_to:
            return "apart"
        if self.closed and location.project_file in self.closed:
            return "apart"
        return "session" if entry.session and self.session not in (None, entry.session) else ""

    def _filtered_out(self, entry: Entry, location: Location) -> Exclusion:
        if location.archived and self.file in (ARCHIVE, entry.file):
            pass  # naming an archive asks for it
        elif location.archived and not (self.archived or (self.faded and entry.faded)):
            return "archived"
        elif self.file and self.file not in (entry.file, location.home):
            return "file"
        if self.tag and self.tag.casefold() not in map(str.casefold, entry.tags):
            return "tag"
        return "owner" if self.owner and self.owner != entry.owner else ""
