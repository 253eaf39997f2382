"""Holding `history.db` open, and making do when it is missing, damaged, newer or read-only."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress

import msgspec

from vault.errors import UnreadableFile
from vault.store.db.migrations import MIGRATIONS
from vault.store.db.state_db import FILE_NAME
from vault.store.disk.folder import Folder
from vault.system.database import copy_in_memory, is_corrupt, open_database, set_aside


class Connection:
    """The open database of one folder. `load` is given each newly opened one, and may find it damaged."""

    def __init__(self, folder: Folder, load: Callable[[sqlite3.Connection], None]) -> None:
        self.problem = ""  # why the database is only a copy in memory
        self.openings = 0  # moves when the database is another one, as after the folder was swapped
        self._folder = folder
        self._path = folder.private / FILE_NAME
        self._load = load
        self._database: sqlite3.Connection | None = None
        self._opened: tuple[int, ...] = ()
        self._is_damaged = False

    def open(self, refusal: Callable[[], str]) -> None:
        """Open the file, or else a copy in memory. None is created while there is a `refusal` to write."""
        self.close()
        self.openings += 1
        self.problem = ""
        try:
            if not self._path.exists():
                self._folder.root.stat()  # reading never creates the vault
                if reason := refusal():
                    raise UnreadableFile(reason)
            self._open_file()
        except UnreadableFile as error:
            self.problem = str(error)
        except (OSError, sqlite3.Error) as error:
            self.problem = f"Can't write to {self._folder.root}: {getattr(error, 'strerror', None) or error}."
        if self.problem:
            self._use(copy_in_memory(self._path, MIGRATIONS))
        self._opened = self._identity()

    def needs_reopening(self) -> bool:
        """Whether the file was deleted, replaced or found damaged since it was opened."""
        is_another = self._identity() != self._opened
        self._is_damaged &= not is_another
        return is_another or self._is_damaged

    def note_damage(self) -> None:
        """Have the file set aside when it is next opened."""
        self._is_damaged = True

    def close(self) -> None:
        """Release the file."""
        if self._database:
            self._database.close()

    def _open_file(self) -> None:
        if not self._is_damaged:
            try:
                return self._use(open_database(self._path, MIGRATIONS))
            except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
                if isinstance(error, sqlite3.Error) and not is_corrupt(error):
                    raise
        self._is_damaged = False
        self.close()
        set_aside(self._path)
        return self._use(open_database(self._path, MIGRATIONS))

    def _use(self, database: sqlite3.Connection) -> None:
        self.close()
        self._database = database
        self._load(database)

    def _identity(self) -> tuple[int, ...]:
        found = []
        with suppress(OSError):
            found.append(self._folder.root.stat().st_ino)
            found.append(self._path.stat().st_ino)
        return tuple(found)
