"""The SQLite files in `.memvault/`, which several processes share: opening, migrating and replacing them."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

from msgspec import json

from vault.errors import UnreadableFile, WriteFailed
from vault.system.atomic import make_private_folder, write_atomically

T = TypeVar("T")
# SQL statements parted by semicolons, or a function. A file's `user_version` counts the steps that it has had.
Migrations = Sequence[str | Callable[[sqlite3.Connection], None]]

ASIDE = "aside"  # the folder for copies of broken files that were replaced
IN_LIST = "IN (SELECT value FROM json_each(?))"  # takes a JSON array, which unlike `?, ?` has no limit
_BUSY_SECONDS = 5
_FIRST_OPEN_TRIES = 50


class Database:
    """A file that is opened for each call, so threads share nothing and one that was deleted is simply remade."""

    def __init__(self, path: Path, migrations: Migrations) -> None:
        self.path = path
        self._migrations = migrations
        self._idle: sqlite3.Connection | None = None

    def keep_open(self) -> None:
        """Make writes quick until `close`. The last connection to leave a file copies its log in, and syncs."""
        if self._idle is None:
            with suppress(OSError, sqlite3.Error, UnreadableFile):
                self._idle = open_database(self.path, self._migrations)

    def close(self) -> None:
        """Undo `keep_open`."""
        idle, self._idle = self._idle, None
        if idle:
            idle.close()

    def read(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run queries. A file that is missing or beyond reading counts as empty, and none is created."""
        if self.path.exists():
            with (
                suppress(OSError, sqlite3.Error, UnreadableFile),
                closing(open_database(self.path, self._migrations)) as database,
            ):
                return work(database)
        with suppress(sqlite3.Error), closing(copy_in_memory(self.path, self._migrations)) as database:
            return work(database)
        with closing(_empty(self._migrations)) as database:
            return work(database)

    def rows(self, query: str, *values: object) -> list[Any]:
        """The result of one query."""
        return self.read(lambda database: database.execute(query, values).fetchall())

    def write(self, work: Callable[[sqlite3.Connection], T], *, erasing: bool = False) -> T:
        """Run statements as one durable transaction. A damaged file is kept aside, and a new one is begun.

        With `erasing`, no trace of deleted rows is left, and so no copy of a damaged file either.
        """
        return self._write_or_replace(work, erasing=erasing, is_needed=True)

    def note(self, work: Callable[[sqlite3.Connection], object]) -> None:
        """`write` for bookkeeping, which is not worth a pause in an answer or a failed one."""
        with suppress(WriteFailed, UnreadableFile, OverflowError):
            self._write_or_replace(work, erasing=False, is_needed=False)

    def _write_or_replace(
        self, work: Callable[[sqlite3.Connection], T], *, erasing: bool, is_needed: bool
    ) -> T:
        def attempt() -> T:
            with closing(open_database(self.path, self._migrations)) as database:
                # Rows that expire must not linger in free pages.
                database.execute("PRAGMA secure_delete = ON")
                with (
                    nullcontext() if is_needed else impatient(database),
                    transaction(database, durable=is_needed),
                ):
                    result = work(database)
                if erasing:
                    erase_free_space(database)
                return result

        try:
            try:
                return attempt()
            except sqlite3.Error as error:
                if not is_corrupt(error):
                    raise
            self.close()
            set_aside(self.path, keep=not erasing)
            return attempt()
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", None) or error
            raise WriteFailed(f"Can't write {self.path}: {cause}.") from error


def open_database(path: Path, migrations: Migrations) -> sqlite3.Connection:
    """Open the file, creating it for the user alone, and bring it up to date.

    Raises `UnreadableFile` if a newer memvault wrote it.
    """
    if not (path.parent / ".gitignore").exists():
        make_private_folder(path.parent)
        write_atomically(path.parent / ".gitignore", b"*\n", durable=False)
    # Closing any descriptor of a file drops the process's SQLite locks on it, so one that exists isn't touched.
    if not path.exists():
        path.touch(0o600)
    database = _connect(str(path))
    try:
        database.execute("PRAGMA temp_store = MEMORY")
        if not (version := _version(database)):
            _use_write_ahead_log(database)
        if version != len(migrations):
            _migrate(database, path, migrations)
    except BaseException:
        database.close()
        raise
    return database


def open_to_read(path: Path) -> sqlite3.Connection:
    """Any program's database, which that program may be using. It is never created, migrated or written."""
    database = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
    database.text_factory = lambda data: data.decode(errors="replace")
    return database


def copy_in_memory(path: Path, migrations: Migrations) -> sqlite3.Connection:
    """A private copy, for a folder that can't be written; an empty one if the file can't be read either."""
    database = _connect(":memory:")
    try:
        with closing(
            sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True)
        ) as original:
            original.backup(database)
        _migrate(database, path, migrations)
    except (sqlite3.Error, UnreadableFile):
        database.close()
        return _empty(migrations)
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


def set_aside(path: Path, *, keep: bool = True) -> None:
    """Clear a damaged database away for a new one, and `keep` a copy."""
    if keep:
        write_atomically(path.parent / ASIDE / f"{time.time_ns():x}-{path.name}", path.read_bytes())
    for part in path.parent.glob(f"{path.name}*"):
        part.unlink()


def erase_free_space(database: sqlite3.Connection) -> None:
    """Leave no trace of deleted rows in the file or in its write-ahead log."""
    database.execute("VACUUM")
    if database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise sqlite3.OperationalError("another program is still reading the erased rows")


def to_json(value: object) -> str:
    """A value as a `body` column holds it."""
    return json.encode(value).decode()


def from_rows(rows: Iterable[tuple[str]], kind: type[T]) -> list[T]:
    """The values in a result's only column."""
    decode = json.Decoder(kind).decode
    return [decode(body) for (body,) in rows]


def _connect(name: str) -> sqlite3.Connection:
    return sqlite3.connect(name, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)


def _empty(migrations: Migrations) -> sqlite3.Connection:
    database = _connect(":memory:")
    _migrate(database, Path(), migrations)
    return database


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _migrate(database: sqlite3.Connection, path: Path, migrations: Migrations) -> None:
    """Run the missing steps in one transaction, so that a crash leaves the old version whole."""
    with transaction(database, durable=True):
        # Read under the lock, as another process may have just done the same.
        if (version := _version(database)) > len(migrations):
            raise UnreadableFile(f"{path} was written by a newer memvault: upgrade to change this vault.")
        for step in migrations[version:]:
            if callable(step):
                step(database)
            else:
                for statement in step.split(";"):  # `executescript` would end the transaction
                    database.execute(statement)
        database.execute(f"PRAGMA user_version = {len(migrations)}")


def _use_write_ahead_log(database: sqlite3.Connection) -> None:
    # The switch ignores the busy time-out when several processes open a new file together.
    for tries_left in reversed(range(_FIRST_OPEN_TRIES)):
        try:
            database.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not tries_left:
                raise
            time.sleep(0.01)
