"""`.memvault/learning.db`: past turns, the queue and consolidation's verdicts. docs/learning.md has the tables."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from vault.errors import UnreadableFile, WriteFailed
from vault.store.database import (
    copy_in_memory,
    erase_free_space,
    is_corrupt,
    open_database,
    set_aside,
    transaction,
)
from vault.store.folder import Folder

T = TypeVar("T")

_VERSION = 1
_SCHEMA = """
CREATE TABLE IF NOT EXISTS turns (id INTEGER PRIMARY KEY AUTOINCREMENT, digest TEXT, kept REAL,
    session TEXT, time REAL, workspace TEXT, user TEXT, assistant TEXT);
CREATE INDEX IF NOT EXISTS turns_digest ON turns (digest);
CREATE INDEX IF NOT EXISTS turns_kept ON turns (kept, digest);
CREATE INDEX IF NOT EXISTS turns_session ON turns (session, time, kept);
CREATE TABLE IF NOT EXISTS queue (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE,
    attempts INTEGER, tried REAL, skimmed INTEGER,
    session TEXT, time REAL, workspace TEXT, user TEXT, assistant TEXT, orders TEXT);
CREATE TABLE IF NOT EXISTS judged (pair TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value REAL)
"""


class Ledger:
    """Each call opens the file anew, so threads share nothing and a file that was deleted is simply remade."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.path = folder.private / "learning.db"

    def read(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run queries. A file that is missing or beyond reading counts as empty, and none is created."""
        if self.path.exists():
            try:
                with closing(open_database(self.path, _SCHEMA, _VERSION)) as database:
                    return work(database)
            except (OSError, sqlite3.Error, UnreadableFile):
                pass
        try:
            with closing(copy_in_memory(self.path, _SCHEMA, _VERSION)) as database:
                return work(database)
        except sqlite3.Error:
            with closing(sqlite3.connect(":memory:")) as database:
                database.executescript(_SCHEMA)
                return work(database)

    def write(self, work: Callable[[sqlite3.Connection], T], *, erasing: bool = False) -> T:
        """Run statements as one durable transaction. A damaged file is kept aside, and a new one is begun."""
        try:
            try:
                return self._write(work, erasing)
            except sqlite3.Error as error:
                if not is_corrupt(error):
                    raise
            set_aside(self._folder, self.path, keep=not erasing)
            return self._write(work, erasing)
        except (OSError, sqlite3.Error) as error:
            raise WriteFailed(
                f"Can't write {self.path}: {getattr(error, 'strerror', None) or error}."
            ) from error

    def mark(self, name: str) -> float | None:
        """A number that outlives the process, such as when consolidation last ran."""
        row = self.read(lambda db: db.execute("SELECT value FROM marks WHERE name = ?", (name,)).fetchone())
        return row[0] if row else None

    def set_mark(self, name: str, value: float) -> None:
        """Record such a number."""
        self.write(lambda db: db.execute("REPLACE INTO marks VALUES (?, ?)", (name, value)).close())

    def _write(self, work: Callable[[sqlite3.Connection], T], erasing: bool) -> T:
        with closing(open_database(self.path, _SCHEMA, _VERSION)) as database:
            # Turns that expire or leave the queue must not linger in free pages.
            database.execute("PRAGMA secure_delete = ON")
            with transaction(database, durable=True):
                result = work(database)
            if erasing:
                erase_free_space(database)
            return result
