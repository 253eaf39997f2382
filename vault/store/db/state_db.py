"""`.memvault/history.db`: the last recorded state, and writes that are under way.

history.py reads and writes the same file's changes and reviews. docs/format.md describes the tables.
"""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from msgspec import json

from vault.entries.change import Deletion
from vault.entries.entry import Entry
from vault.store.db.state import Delta, FileState
from vault.system.database import from_rows, to_json
from vault.text.dates import SECONDS_A_DAY
from vault.text.digest import text_digest

T = TypeVar("T")

FILE_NAME = "history.db"
_VERSION_1 = """
CREATE TABLE IF NOT EXISTS head (
    one INTEGER PRIMARY KEY, revision INTEGER, use_revision INTEGER, purges INTEGER,
    sidecar TEXT, sidecar_due INTEGER);
INSERT OR IGNORE INTO head VALUES (1, 0, 0, 0, '', 0);
CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, revision INTEGER, body TEXT);
CREATE TABLE IF NOT EXISTS entries (id TEXT PRIMARY KEY, revision INTEGER, body TEXT);
CREATE INDEX IF NOT EXISTS entries_revision ON entries (revision);
CREATE TABLE IF NOT EXISTS deleted (
    id TEXT PRIMARY KEY, revision INTEGER, digest TEXT, time REAL, by TEXT, body TEXT);
CREATE INDEX IF NOT EXISTS deleted_revision ON deleted (revision);
CREATE INDEX IF NOT EXISTS deleted_digest ON deleted (digest);
CREATE TABLE IF NOT EXISTS uses (id TEXT PRIMARY KEY, revision INTEGER, hits INTEGER, time REAL);
CREATE INDEX IF NOT EXISTS uses_revision ON uses (revision);
CREATE TABLE IF NOT EXISTS days (day INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS pending (id INTEGER PRIMARY KEY, kind TEXT, body TEXT);
CREATE TABLE IF NOT EXISTS changes (id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL, source TEXT, by TEXT,
    session TEXT, note TEXT, undoes INTEGER, undone INTEGER, size INTEGER);
CREATE TABLE IF NOT EXISTS edits (
    id INTEGER PRIMARY KEY, change INTEGER, entry TEXT, old_file TEXT, new_file TEXT, body TEXT);
CREATE INDEX IF NOT EXISTS edits_change ON edits (change);
CREATE INDEX IF NOT EXISTS edits_entry ON edits (entry);
CREATE TABLE IF NOT EXISTS reviews (
    id INTEGER PRIMARY KEY AUTOINCREMENT, fingerprint TEXT, status TEXT, body TEXT);
CREATE INDEX IF NOT EXISTS reviews_status ON reviews (status);
CREATE INDEX IF NOT EXISTS reviews_fingerprint ON reviews (fingerprint)
"""
_VERSION_2 = """
UPDATE files SET body = json_set(json_remove(body, '$.workspace'), '$.project.workspace',
    json_extract(body, '$.workspace')) WHERE json_extract(body, '$.workspace') IS NOT NULL
"""
MIGRATIONS = [_VERSION_1, _VERSION_2]


class Head(NamedTuple):
    """Counters that tell a process whether another has changed anything."""

    revision: int = 0
    use_revision: int = 0
    purges: int = 0
    sidecar: str = ""  # the digest of the sidecar that we last wrote
    sidecar_due: int = 0  # 1 while it lags behind the recorded state


class StateDatabase:
    """The recorded state. Callers wrap writes in a transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self._run = database.execute

    def head(self) -> Head:
        """The counters as they stand."""
        return Head(*self._run("SELECT * FROM head").fetchone()[1:])

    def since(self, revision: int) -> Delta:
        """What was recorded after `revision`."""
        after = (revision,)
        files = self._run("SELECT name, body FROM files WHERE revision > ?", after)
        removed = self._run("SELECT id FROM deleted WHERE revision > ?", after) if revision else ()
        return Delta(
            from_rows(self._run("SELECT body FROM entries WHERE revision > ?", after), Entry),
            [entry_id for (entry_id,) in removed],
            {name: json.decode(body, type=FileState) for name, body in files},
        )

    def save(self, delta: Delta, deletions: Iterable[Deletion]) -> None:
        """Record a delta as the next revision."""
        many = self.database.executemany
        self._run("UPDATE head SET revision = revision + 1")
        revision = self.head().revision
        many("DELETE FROM entries WHERE id = ?", zip(delta.removed))
        many("DELETE FROM uses WHERE id = ?", zip(delta.removed))
        many(
            "REPLACE INTO deleted VALUES (?, ?, ?, ?, ?, ?)",
            (
                (d.entry.id, revision, text_digest(d.entry.text), d.time, d.by, to_json(d.entry))
                for d in deletions
            ),
        )
        many("REPLACE INTO entries VALUES (?, ?, ?)", ((e.id, revision, to_json(e)) for e in delta.entries))
        self._run("DELETE FROM deleted WHERE id IN (SELECT id FROM entries WHERE revision = ?)", (revision,))
        many(
            "REPLACE INTO files VALUES (?, ?, ?)", ((n, revision, to_json(f)) for n, f in delta.files.items())
        )

    def note_sidecar(self, digest: str, *, due: bool = False) -> None:
        """Record which sidecar is ours, so that any other is known to come from outside."""
        self._run("UPDATE head SET sidecar = ?, sidecar_due = ?", (digest, due))

    def uses_since(self, revision: int) -> list[tuple[str, int, float]]:
        """Id, hits and time of last use, for entries used after `revision`."""
        return self._run("SELECT id, hits, time FROM uses WHERE revision > ?", (revision,)).fetchall()

    def count_uses(self, entries: Iterable[Entry], hits: int, now: float) -> None:
        """Add `hits` to each entry, and mark it and today as used."""
        self._run("UPDATE head SET use_revision = use_revision + 1")
        self.database.executemany(
            "INSERT INTO uses SELECT ?1, use_revision, ?2 + ?3, ?4 FROM head WHERE true ON CONFLICT DO UPDATE "
            "SET revision = excluded.revision, hits = max(hits, ?2) + ?3, time = ?4",
            ((entry.id, entry.hits, hits, now) for entry in entries),
        )
        self._run("INSERT OR IGNORE INTO days VALUES (?)", (int(now // SECONDS_A_DAY),))

    def days_used(self) -> list[int]:
        """The days, counted from the epoch in UTC, on which memory was put before a model."""
        return [day for (day,) in self._run("SELECT day FROM days ORDER BY day")]

    def deleted_at(self, entry_id: str) -> float | None:
        """When the entry with this id was deleted, if it was."""
        row = self._run("SELECT time FROM deleted WHERE id = ?", (entry_id,)).fetchone()
        return float(row[0]) if row else None

    def deleted_with_text(self, text: str) -> list[Entry]:
        """Deleted entries that read like this, oldest first."""
        query = "SELECT body FROM deleted WHERE digest = ? ORDER BY revision"
        return from_rows(self._run(query, (text_digest(text),)), Entry)

    def deleted_with_prefix(self, prefix: str) -> list[Entry]:
        """Up to two deleted entries whose id starts like this."""
        query = "SELECT body FROM deleted WHERE id BETWEEN ?1 AND ?1 || x'F48FBFBF' LIMIT 2"
        return from_rows(self._run(query, (prefix,)), Entry)

    def deletions(self, limit: int = -1) -> list[Deletion]:
        """Entries that are gone, newest first."""
        rows = self._run("SELECT body, time, by FROM deleted ORDER BY revision DESC LIMIT ?", (limit,))
        return [Deletion(json.decode(body, type=Entry), time, who) for body, time, who in rows]

    def pending(self, kind: type[T]) -> list[tuple[int, T]]:
        """Unfinished work of one kind, with the number that `finish` takes."""
        rows = self._run("SELECT id, body FROM pending WHERE kind = ?", (kind.__name__,))
        return [(number, json.decode(body, type=kind)) for number, body in rows]

    def begin(self, work: object) -> int:
        """Record work that must not be forgotten if the process dies."""
        cursor = self._run("INSERT INTO pending VALUES (NULL, ?, ?)", (type(work).__name__, to_json(work)))
        return cursor.lastrowid or 0

    def finish(self, number: int) -> None:
        """Drop pending work."""
        self._run("DELETE FROM pending WHERE id = ?", (number,))
