"""The vault as last recorded, held in memory."""

from collections import defaultdict
from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from vault.entries.change import Edit, Mark, Place
from vault.entries.entry import Entry
from vault.entries.file_names import file_order
from vault.entries.location import locate
from vault.entries.project import Project
from vault.store.format.document import Damage, Document, Layout
from vault.store.format.outline import Frame
from vault.store.format.sidecar import record_line


class FileState(msgspec.Struct, frozen=True, omit_defaults=True):
    """One file as last recorded; `digest` is empty if it is missing."""

    digest: str = ""
    ids: list[str] = []
    layout: Layout = ""
    project: Project = Project()
    frames: list[Frame] = []  # of its blocks, so that one deleted by hand can be put back with its heading
    headings: list[str] | None = None  # the paths of its headings
    loose: list[int] = []  # as `Document.loose` gives them
    parts_below: int | None = None  # likewise; before version 3, each was one entry
    damage: Damage = ""

    @classmethod
    def of(cls, digest: str, ids: list[str], document: Document) -> "FileState":
        """The record of a document whose entries have these ids."""
        paths = [path for _, path in document.heading_levels()]
        return cls(
            digest=digest,
            ids=ids,
            layout=document.layout,
            project=document.project,
            frames=document.frames(),
            headings=paths if paths or document.outline else None,
            loose=document.loose(),
            parts_below=document.parts_below() if document.outline else None,
            damage=document.damage,
        )

    def headings_beyond(self, old: "FileState") -> set[str]:
        """The headings that it has and an earlier record has not."""
        is_unknown = old.headings is None and old.layout == "outline"  # as in version 1
        return set() if is_unknown else set(self.headings or ()).difference(old.headings or ())

    def place_of(self, position: int) -> Place:
        """Where the entry at a position stands."""
        above, below = self.ids[max(position - 1, 0) : position], self.ids[position + 1 : position + 2]
        return Place(
            position, "".join(above), "".join(below), next(iter(self.frames[position : position + 1]), None)
        )


class Delta(msgspec.Struct):
    """What to put into the state, and what to take out."""

    entries: list[Entry] = []
    removed: list[str] = []
    files: dict[str, FileState] = {}
    marks: list[Mark] = []

    def include(self, edits: Iterable[Edit]) -> None:
        """Add the outcome of `edits`."""
        for edit in edits:
            if edit.after:
                self.entries.append(edit.after)
            else:
                self.removed.append(edit.entry.id)


class State:
    """Live entries by id, and the files that order them."""

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.files: dict[str, FileState] = {}
        self._lines = _SidecarLines(self.entries)
        self._by_text: defaultdict[str, list[str]] | None = None

    def file(self, name: str) -> FileState:
        """A file's record, empty if it was never seen."""
        return self.files.get(name) or FileState()

    def projects(self) -> dict[str, Project]:
        """The project of each project file that was ever seen."""
        locations = ((name, locate(name), file) for name, file in self.files.items())
        return {name: file.project for name, at, file in locations if at.project and not at.archived}

    def entries_in(self, name: str) -> list[Entry]:
        """A file's entries, from top to bottom."""
        return list(map(self.entries.__getitem__, self.file(name).ids))

    def is_as_before(self, edit: Edit) -> bool:
        """Whether the entry has the text that the edit starts from, or is absent if the edit adds it."""
        current = self.entries.get(edit.entry.id)
        return (current and current.text) == (edit.before and edit.before.text)

    def ids_that_had(self, text: str) -> list[str]:
        """The ids of the entries with this text, and perhaps of some that no longer have it."""
        if self._by_text is None:  # most readers never ask, and are spared the index
            self._by_text = defaultdict(list)
            self._index_texts(self.entries.values())
        return self._by_text.get(text, [])

    def has_text(self, text: str, file: str = "") -> bool:
        """Whether an entry says exactly this, in one file or in any."""
        holders = filter(None, map(self.entries.get, self.ids_that_had(text)))
        return any(entry.text == text and file in ("", entry.file) for entry in holders)

    def apply(self, delta: Delta) -> None:
        """Take in a delta. Counts of use only ever grow."""
        for entry_id in delta.removed:
            self.entries.pop(entry_id, None)
            self._lines.pop(entry_id, None)
        if self.entries:
            for entry in delta.entries:
                old = self.entries.get(entry.id)
                self.entries[entry.id] = with_use(entry, old.hits, old.last_used) if old else entry
                self._lines.pop(entry.id, None)
        else:  # as when the vault is opened
            self.entries.update({entry.id: entry for entry in delta.entries})
        self._index_texts(delta.entries)
        if not delta.files.keys() <= self.files.keys():
            self.files = {
                name: self.file(name) for name in sorted({*self.files, *delta.files}, key=file_order)
            }
        self.files.update(delta.files)

    def count_use(self, entry_id: str, hits: int, last_used: float) -> None:
        """Raise an entry's hits and time of last use to at least these."""
        if entry := self.entries.get(entry_id):
            self.entries[entry_id] = with_use(entry, hits, last_used)

    def record_lines(self, name: str) -> list[bytes]:
        """The sidecar's lines for the entries of one file."""
        return list(map(self._lines.__getitem__, self.file(name).ids))

    def _index_texts(self, entries: Iterable[Entry]) -> None:
        if self._by_text is not None:
            for entry in entries:
                self._by_text[entry.text].append(entry.id)


def with_use(entry: Entry, hits: int, last_used: float) -> Entry:
    """`entry` with at least this much use."""
    return replace(entry, hits=max(entry.hits, hits), last_used=max(entry.last_used, last_used))


class _SidecarLines(dict[str, bytes]):
    """Encoded lines, kept so that a write encodes only the entries that it changed."""

    def __init__(self, entries: dict[str, Entry]) -> None:
        self._entries = entries

    def __missing__(self, entry_id: str) -> bytes:
        line = self[entry_id] = record_line(self._entries[entry_id])
        return line
