"""One link: its files as they are now, with what was read of them kept for the next process."""

import os
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from vault.entries.entry import Entry
from vault.entries.location import LINKED
from vault.errors import InvalidInput
from vault.links.listing import MAX_FILE_BYTES, Listing, Stamp, list_notes, resolve
from vault.projects import git, paths
from vault.settings import Link
from vault.system.atomic import write_atomically
from vault.system.os_names import from_os
from vault.text.digest import digest_of

if TYPE_CHECKING:
    from vault.links.events import FolderEvents

_READING = 1  # moves when files are read into other entries than before, which outdates every cache
_WORTH_WATCHING = 200  # files; fewer are looked at in under a millisecond


class Note(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What was read of one file."""

    file: str  # as its entries name it
    repository: str  # the top folder of the checkout that it lies in, if any
    stamp: Stamp | None  # `None` if it must be read again
    entries: list[Entry]
    problem: str = ""


class Source:
    """Follows one linked file or folder. `own` holds the vault's files and folders, which it leaves out."""

    def __init__(self, link: Link, private: Path, own: Container[str]) -> None:
        self.link = link
        self.notes: list[Note] = []
        self.problems: list[str] = []
        self.refusal = ""  # why none of it is read
        self._private = private
        self._own = own
        self._cache = private / "cache" / "links" / digest_of(os.fsencode(paths.absolute(link.path)))
        self._events: FolderEvents | None = None
        self._top: tuple[str, int, str] | None = None

    def refresh(self) -> bool:
        """Take in edits; gives back whether there were any."""
        try:
            listing = self._list()
            self.refusal = ""
        except (InvalidInput, OSError) as error:
            self.close()
            listing = Listing()
            self.refusal = str(error) if isinstance(error, InvalidInput) else self._unreadable(error)
        if listing is None:
            return False
        known = {note.file: note for note in self.notes or (self._cached() if listing.stamps else ())}
        notes = [
            _current(path, stamp, listing.repositories[path], known) for path, stamp in listing.stamps.items()
        ]
        self.problems = [*listing.problems, *(note.problem for note in notes if note.problem)]
        if notes and (len(notes) != len(known) or any(note != known.get(note.file) for note in notes)):
            self._save(notes)
        before, self.notes = self.notes, notes
        return list(map(_content, before)) != list(map(_content, notes))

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

    def _list(self) -> Listing | None:
        """The files, or `None` if none can have changed."""
        real = resolve(self.link.path)
        repository = next((checkout.top for checkout in git.checkouts(real)), "")
        last, self._top = self._top, (real, Path(real).stat().st_ino, repository)
        if self._events and not self._events.have_changed() and last == self._top:
            return None
        if not self._events and len(self.notes) > _WORTH_WATCHING:
            from vault.links.events import FolderEvents

            self._events = FolderEvents()
        return list_notes(real, repository, self._own, self._events.watch if self._events else lambda _: None)

    def _unreadable(self, error: OSError) -> str:
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            return f"There is no file or folder {self.link.path}."
        return f"Can't read {self.link.path}: {error.strerror}."

    def _cached(self) -> list[Note]:
        with suppress(OSError, msgspec.DecodeError):
            reading, notes = msgspec.msgpack.decode(self._cache.read_bytes(), type=tuple[int, list[Note]])
            return notes if reading == _READING else []
        return []

    def _save(self, notes: list[Note]) -> None:
        with suppress(OSError, UnicodeError):
            if self._private.is_dir():
                write_atomically(self._cache, msgspec.msgpack.encode((_READING, notes)), durable=False)


def file_of(path: str) -> str:
    """What the entries of the file at a real path have as their `file`."""
    return LINKED + paths.portable(path)


def _current(path: str, stamp: Stamp, repository: str, known: dict[str, Note]) -> Note:
    old = known.get(file := file_of(path))
    if old and old.stamp == stamp and old.repository == repository:
        return old
    from vault.links.note import read_note

    settled = stamp if stamp.is_settled else None
    try:
        with open(path, "rb") as opened:  # noqa: PTH123
            return Note(
                file, repository, settled, read_note(file, opened.read(MAX_FILE_BYTES), stamp.modified / 1e9)
            )
    except (OSError, ValueError, InvalidInput) as error:
        problem = f"Can't read {from_os(path)}: {getattr(error, 'strerror', None) or error}."
        return Note(file, repository, settled, [], problem)


def _content(note: Note) -> tuple[str, list[Entry]]:
    return note.repository, note.entries
