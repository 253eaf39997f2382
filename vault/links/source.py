"""One link: its files as they are now, with what was read of them kept for the next process."""

import os
import re
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from vault.entries.entry import Entry
from vault.entries.location import FOLDER_OF_NOTES, LINKED, LINKED_FILE
from vault.errors import InvalidInput
from vault.links.listing import MAX_FILE_BYTES, Contents, Stamp, list_notes, resolve
from vault.projects import git, paths
from vault.settings import Link
from vault.system.atomic import write_atomically
from vault.system.os_names import from_os
from vault.text.digest import digest_of

if TYPE_CHECKING:
    from vault.links.events import FolderEvents

_INSTRUCTION_FILES = {"AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "MEMORY.md", "USER.md"}
# Claude Code, Cursor, Windsurf, Roo and Continue have `.NAME/rules`; then Cline, Copilot and Kiro.
_RULES_FOLDER = re.compile(
    r"/(?:\.[\w-]+/rules(?:-[\w-]+)?|\.clinerules|Cline/Rules|\.github/instructions|\.kiro/steering)/"
)
_READING = 3  # moves when files are read into other entries than before, which outdates every cache
_WORTH_WATCHING = 200  # files; fewer are looked at in under a millisecond


class Note(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What was read of one file."""

    file: str  # as its entries name it
    repository: str  # the top folder of the checkout that it lies in, if any
    stamp: Stamp | None  # `None` if it must be read again
    entries: list[Entry]
    problem: str = ""


class LinkReader:
    """Follows one linked file or folder. `own` holds the vault's files and folders, which it leaves out."""

    def __init__(self, link: Link, private: Path, own: Container[str]) -> None:
        self.link = link
        self.notes: list[Note] = []
        self.problems: list[str] = []
        self.refusal = ""  # why none of it is read
        self._private = private
        self._own = own
        name = os.fsencode(f"{paths.home()}\n{paths.absolute(link.path)}")
        self._cache = private / "cache" / "links" / digest_of(name)
        self._known: dict[bytes, Note] | None = None  # by real path; at first, what the cache has
        self._events: FolderEvents | None = None
        self._settings: dict[str, tuple[int, ...]] = {}  # as in `Contents`
        self._top: tuple[str, int, str] | None = None

    def refresh(self) -> bool:
        """Take in edits; gives back whether there were any."""
        known = self._known = self._cached() if self._known is None else self._known
        before = self.notes
        try:
            contents = self._list(is_large=len(known) > _WORTH_WATCHING)
        except (InvalidInput, OSError) as error:
            self.close()
            self.notes, self.refusal = (
                [],
                str(error) if isinstance(error, InvalidInput) else self._unreadable(error),
            )
            return bool(before)
        if contents is None:
            return False
        self._known = {
            (key := os.fsencode(path)): self._note(path, stamp, contents.repositories[path], known.get(key))
            for path, stamp in contents.stamps.items()
        }
        self.notes, self.refusal = list(self._known.values()), ""
        self.problems = [*contents.problems, *(note.problem for note in self.notes if note.problem)]
        if self._known != known:
            self._save(self._known)
        return len(before) != len(self.notes) or not all(map(_reads_the_same, before, self.notes))

    def forget(self) -> None:
        """Delete what is kept of the files' text."""
        self.close()
        with suppress(OSError):
            self._cache.unlink()

    def close(self) -> None:
        """Stop listening for edits."""
        if self._events:
            self._events.close()
            self._events = None

    def _list(self, *, is_large: bool) -> Contents | None:
        """The files, or `None` if none can have changed."""
        real = resolve(self.link.path)
        repository = next((checkout.top for checkout in git.checkouts(real)), "")
        last, self._top = self._top, (real, Path(real).stat().st_ino, repository)
        is_as_before = last == self._top and all(paths.stamp(p) == old for p, old in self._settings.items())
        if self._events and not self._events.have_changed() and is_as_before:
            return None
        if is_large and not self._events:
            from vault.links.events import FolderEvents

            self._events = FolderEvents()
        watch = self._events.watch if self._events else lambda _: None
        contents = list_notes(real, repository, self._own, self.link.exclude, watch)
        self._settings = contents.settings
        return contents

    def _note(self, path: str, stamp: Stamp, repository: str, old: Note | None) -> Note:
        if old and old.stamp == stamp and old.repository == repository:
            return old
        from vault.links.note import read_note

        file, settled = file_of(path), stamp if stamp.is_settled else None
        source = LINKED_FILE if self._is_at_hand(path, repository) else FOLDER_OF_NOTES
        try:
            with open(path, "rb") as opened:  # noqa: PTH123
                entries = read_note(file, opened.read(MAX_FILE_BYTES), stamp.modified / 1e9, source)
        except (OSError, ValueError, InvalidInput) as error:
            problem = f"Can't read {from_os(path)}: {getattr(error, 'strerror', None) or error}."
            return Note(file, repository, settled, [], problem)
        return Note(file, repository, settled, entries)

    def _is_at_hand(self, path: str, repository: str) -> bool:
        """Whether a file counts as a linked file, and not as one of a folder of notes.

        A clipping may be called `CLAUDE.md` too, so such a name counts only at the top of the link or a checkout.
        """
        top, file = Path(paths.real(self.link.path)), Path(path)
        as_written = Path(paths.absolute(self.link.path), file.relative_to(top))  # perhaps through a symlink
        is_in_rules = any(_RULES_FOLDER.search(one.as_posix()) for one in (file, as_written))
        is_for_agents = file.name in _INSTRUCTION_FILES and file.parent in (top, Path(repository))
        return file == top or is_in_rules or is_for_agents or file.suffix == ".mdc"

    def _unreadable(self, error: OSError) -> str:
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            return f"There is no file or folder {self.link.path}."
        return f"Can't read {self.link.path}: {error.strerror}."

    def _cached(self) -> dict[bytes, Note]:
        with suppress(OSError, msgspec.DecodeError):
            reading, notes = msgspec.msgpack.decode(
                self._cache.read_bytes(), type=tuple[int, dict[bytes, Note]]
            )
            return notes if reading == _READING else {}
        return {}

    def _save(self, notes: dict[bytes, Note]) -> None:
        with suppress(OSError, UnicodeError):
            if self._private.is_dir():
                write_atomically(self._cache, msgspec.msgpack.encode((_READING, notes)), durable=False)


def file_of(path: str) -> str:
    """What the entries of the file at a real path have as their `file`."""
    return LINKED + paths.portable(path)


def _reads_the_same(one: Note, other: Note) -> bool:
    return one is other or (one.repository, one.entries) == (other.repository, other.entries)
