"""Opening one of the SQLite files in `.memvault/`, which several processes share."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from vault.atomic import make_private_folder, write_atomically
from vault.errors import UnreadableFile
from vault.store.folder import Folder

_BUSY_SECONDS = 5
_FIRST_OPEN_TRIES = 50


def open_database(path: Path, schema: str, version: int) -> sqlite3.Connection:
    """Open the file, creating it for the user alone. Raises `UnreadableFile` if a newer memvault wrote it."""
    if not (path.parent / ".gitignore").exists():
        make_private_folder(path.parent)
        write_atomically(path.parent / ".gitignore", b"*\n", durable=False)
    # Closing any descriptor of a file drops the process's SQLite locks on it, so one that exists isn't touched.
    if not path.exists():
        path.touch(0o600)
    database = _connect(str(path))
    try:
        _prepare(database, path, schema, version)
    except BaseException:
        database.close()
        raise
    return database


def copy_in_memory(path: Path, schema: str, version: int) -> sqlite3.Connection:
    """A private copy, for a folder that can't be written; an empty one if the file can't be read either."""
    database = _connect(":memory:")
    try:
        with closing(
            sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True)
        ) as original:
            if original.execute("PRAGMA user_version").fetchone()[0] == version:
                original.backup(database)
    except sqlite3.Error:
        pass
    database.executescript(schema)
    return database


@contextmanager
def transaction(database: sqlite3.Connection, *, durable: bool = False) -> Iterator[None]:
    """All or nothing. Every commit survives a killed process; a durable one survives a power cut too."""
    database.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


@contextmanager
def impatient(database: sqlite3.Connection) -> Iterator[None]:
    """Wait only a moment for other writers, for work that is not worth a pause in an answer."""
    database.execute("PRAGMA busy_timeout = 100")
    try:
        yield
    finally:
        database.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")


def is_corrupt(error: sqlite3.Error) -> bool:
    """Whether the file itself is damaged, rather than busy, full or read-only."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def set_aside(folder: Folder, path: Path, *, keep: bool = True) -> None:
    """Clear a damaged database away for a new one, and `keep` a copy."""
    if keep:
        folder.keep_aside(path.name, path.read_bytes())
    for part in path.parent.glob(f"{path.name}*"):
        part.unlink()


def erase_free_space(database: sqlite3.Connection) -> None:
    """Leave no trace of deleted rows in the file or in its write-ahead log."""
    database.execute("VACUUM")
    if database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise sqlite3.OperationalError("another program is still reading the erased rows")


def _connect(name: str) -> sqlite3.Connection:
    return sqlite3.connect(name, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)


def _prepare(database: sqlite3.Connection, path: Path, schema: str, version: int) -> None:
    found = database.execute("PRAGMA user_version").fetchone()[0]
    if found > version:
        raise UnreadableFile(f"{path} was written by a newer memvault: upgrade to change this vault.")
    database.execute("PRAGMA temp_store = MEMORY")
    if found:
        return
    # Switching to WAL ignores the busy time-out when several processes open a new file together.
    for tries_left in reversed(range(_FIRST_OPEN_TRIES)):
        try:
            database.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not tries_left:
                raise
            time.sleep(0.01)
    database.executescript(f"BEGIN IMMEDIATE; {schema}; PRAGMA user_version = {version}; COMMIT")
