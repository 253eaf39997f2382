"""Which entries a search, a recall or an opener may see."""

import msgspec

from vault.entries.entry import Entry
from vault.entries.location import ARCHIVE, OVERFLOW, PROJECTS


class Scope(msgspec.Struct, frozen=True, kw_only=True):
    """A filter over entries. Equal scopes hash alike, so an index can keep what it worked out for one."""

    projects: frozenset[str] | None = None  # the project files in reach; `None` for all
    session: str | None = None  # `None` sees every session's entries
    file: str = ""
    tag: str = ""
    owner: str = ""
    archived: bool = False

    def __call__(self, entry: Entry) -> bool:
        """Whether the entry is in scope."""
        return not self.excludes(entry)

    def excludes(self, entry: Entry) -> str:
        """Why the entry is out of scope; empty if it is in."""
        if self.file and self.file not in (entry.file, entry.file.removesuffix(OVERFLOW)):
            return "it is in another file"
        if entry.file == ARCHIVE and not (self.archived or self.file):
            return "it is archived"
        if self.projects is not None and entry.file.startswith(PROJECTS) and entry.file not in self.projects:
            return "it belongs to another workspace"
        if entry.session and self.session not in (None, entry.session):
            return "it belongs to another session"
        if self.tag and self.tag.casefold() not in map(str.casefold, entry.tags):
            return "it lacks the tag"
        return "it has another owner" if self.owner and self.owner != entry.owner else ""
