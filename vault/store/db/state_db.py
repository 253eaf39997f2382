"""The tables of the last recorded state, of use, and of writes that are under way."""

import sqlite3
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import json

from vault.entries.change import Deletion, Mark
from vault.entries.entry import Entry
from vault.store.db.state import Delta, FileState
from vault.store.format.sidecar import merge_marks, sidecar_of
from vault.system.database import IN_LIST, from_rows, to_json
from vault.text.dates import SECONDS_A_DAY
from vault.text.digest import text_digest

T = TypeVar("T")

FILE_NAME = "history.db"
# Deletion marks serve machines that are behind, and these many outlast any usual time between two syncs.
_KEPT_DELETION_MARKS = 1_000


class Head(NamedTuple):
    """Counters that tell a process whether another has changed anything."""

    revision: int = 0
    use_revision: int = 0
    purges: int = 0
    sidecar_revision: int = 0
    sidecar_due: int = 0  # 1 while the main sidecar lags behind the recorded state


class SeenSidecar(msgspec.Struct, frozen=True, omit_defaults=True):
    """A sidecar as we last wrote it or took it in, so that any other is known to come from outside."""

    digest: str = ""
    is_conflicted: bool = False
    other_keys: dict[str, Any] = {}


class Synced(msgspec.Struct, frozen=True, omit_defaults=True):
    """How far this history has followed the remote. It lies here so that it is lost, or restored, with the rest."""

    commit: str = ""  # the last that it took in; empty if the files have been replaced since
    machine: str = ""  # a random name for this history
    seen: dict[str, int] = {}  # by that name, how many of each machine's commits it has taken in
    # The last times that the vault was level with the remote: the newest change then, and `seen`.
    levels: list[tuple[int, dict[str, int]]] = []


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
        # One text for all rows is several times quicker to fetch and decode.
        (entries,) = self._run("SELECT group_concat(body) FROM entries WHERE revision > ?", after).fetchone()
        return Delta(
            json.decode(f"[{entries or ''}]", type=list[Entry]),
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
        self.add_marks(delta.marks)
        many("DELETE FROM marks WHERE id = ? AND NOT purged", ((entry.id,) for entry in delta.entries))

    def add_marks(self, marks: Collection[Mark]) -> None:
        """Keep marks, joined with those that are there. A live entry gets none of a deletion."""
        if not marks:
            return
        ids = (to_json([mark.id for mark in marks]),)
        known = from_rows(self._run(f"SELECT body FROM marks WHERE id {IN_LIST}", ids), Mark)
        self.database.executemany(
            "REPLACE INTO marks SELECT ?1, ?2, ?3, ?4, ?5 WHERE ?3 OR ?1 NOT IN (SELECT id FROM entries)",
            ((m.id, sidecar_of(m.file), m.purged, m.time, to_json(m)) for m in merge_marks([*known, *marks])),
        )
        self._run(
            "DELETE FROM marks WHERE id IN "
            "(SELECT id FROM marks WHERE NOT purged ORDER BY time DESC, id LIMIT -1 OFFSET ?)",
            (_KEPT_DELETION_MARKS,),
        )

    def erase(self, ids: Collection[str], texts: Iterable[str], scrub: Callable[[Entry], Entry]) -> None:
        """Drop these deleted entries, what is pending and the digests of `texts`; scrub the rest."""
        self._run(f"DELETE FROM deleted WHERE id {IN_LIST}", (to_json(list(ids)),))
        self._run("DELETE FROM pending")
        for table in ("entries", "deleted"):
            for entry in from_rows(self._run(f"SELECT body FROM {table}"), Entry):
                if (scrubbed := scrub(entry)) != entry:
                    self._run(f"UPDATE {table} SET body = ? WHERE id = ?", (to_json(scrubbed), entry.id))
        self.database.executemany(
            "UPDATE deleted SET digest = '' WHERE digest = ?", zip(map(text_digest, texts))
        )
        self._run("UPDATE head SET purges = purges + 1")

    def marks(self, sidecar: str = "") -> list[Mark]:
        """The marks that belong in one sidecar, or all."""
        return from_rows(self._run("SELECT body FROM marks WHERE ? IN ('', sidecar)", (sidecar,)), Mark)

    def erased_words(self) -> set[str]:
        """The `words_digest` of every text that was purged."""
        query = "SELECT value FROM marks, json_each(body, '$.words') WHERE purged"
        return {words for (words,) in self._run(query)}

    def purges_owed(self, arriving: Iterable[Mark] = ()) -> list[str]:
        """The ids of entries that are still known here, though a mark, kept or arriving, says they were purged."""
        marks = [*from_rows(self._run("SELECT body FROM marks WHERE purged"), Mark), *arriving]
        purges = {mark.id: mark for mark in merge_marks(marks) if mark.purged}
        query = f"SELECT body FROM entries WHERE id {IN_LIST}"
        live, deleted = (
            from_rows(self._run(query, (to_json(list(purges)),)), Entry),
            self.deleted_among(purges),
        )
        owed = [entry.id for entry in (*live, *deleted) if purges[entry.id].is_of(entry)]
        # A mark of version 2 can't tell its entry from a namesake, so it erases only what is deleted already.
        return owed + [e.id for e in deleted if not purges[e.id].born and purges[e.id].file == e.file]

    def was_purged(self, entry: Entry) -> bool:
        """Whether this very entry was purged, on any machine."""
        marks = from_rows(self._run("SELECT body FROM marks WHERE id = ? AND purged", (entry.id,)), Mark)
        return any(mark.is_of(entry) for mark in marks)

    def synced(self) -> Synced:
        """How far this history has followed the remote."""
        return next(iter(from_rows(self._run("SELECT body FROM synced"), Synced)), Synced())

    def note_synced(self, synced: Synced) -> None:
        """Record that."""
        self._run("REPLACE INTO synced VALUES (1, ?)", (to_json(synced),))

    def rename_file(self, old: str, new: str) -> None:
        """Have the deleted entries, the marks and the days of use of a project's file go by its new name."""
        for table in ("deleted", "marks"):
            query = f"UPDATE {table} SET body = json_set(body, '$.file', ?) WHERE json_extract(body, '$.file') = ?"
            self._run(query, (new, old))
        self._run("UPDATE OR REPLACE days_used SET project = ? WHERE project = ?", (new, old))

    def rename_entry(self, old: str, new: str) -> None:
        """Have a deleted entry, and an entry's use, go by a new id."""
        self._run("UPDATE deleted SET id = ?1, body = json_set(body, '$.id', ?1) WHERE id = ?2", (new, old))
        self._run("UPDATE uses SET id = ? WHERE id = ?", (new, old))

    def was_used(self, entry_id: str) -> bool:
        """Whether an entry that is gone had this id."""
        query = "SELECT 1 FROM deleted WHERE id = ?1 UNION ALL SELECT 1 FROM marks WHERE id = ?1"
        return self._run(query, (entry_id,)).fetchone() is not None

    def seen_sidecars(self) -> dict[str, SeenSidecar]:
        """Each sidecar as it was last written or taken in."""
        rows = self._run("SELECT name, body FROM sidecars")
        return {name: json.decode(body, type=SeenSidecar) for name, body in rows}

    def note_sidecar(self, name: str, seen: SeenSidecar) -> None:
        """Record that a sidecar was written or taken in."""
        self._run("REPLACE INTO sidecars VALUES (?, ?)", (name, to_json(seen)))
        self._run("UPDATE head SET sidecar_revision = sidecar_revision + 1")

    def set_sidecar_due(self, is_due: bool) -> None:
        """Record whether the main sidecar lags behind."""
        self._run("UPDATE head SET sidecar_due = ?", (is_due,))

    def uses_since(self, revision: int) -> list[tuple[str, int, float]]:
        """Id, hits and time of last use, for entries used after `revision`."""
        return self._run("SELECT id, hits, time FROM uses WHERE revision > ?", (revision,)).fetchall()

    def count_uses(self, entries: Iterable[Entry], hits: int, now: float, projects: Iterable[str]) -> None:
        """Add `hits` to each entry, and mark it as used, and today as a day of use in these projects."""
        self._run("UPDATE head SET use_revision = use_revision + 1")
        self.database.executemany(
            "INSERT INTO uses SELECT ?1, use_revision, ?2 + ?3, ?4 FROM head WHERE true ON CONFLICT DO UPDATE "
            "SET revision = excluded.revision, hits = max(hits, ?2) + ?3, time = ?4",
            ((entry.id, entry.hits, hits, now) for entry in entries),
        )
        days = ((project, int(now // SECONDS_A_DAY)) for project in ("", *projects))
        self.database.executemany("INSERT OR IGNORE INTO days_used VALUES (?, ?)", days)

    def days_used(self, project: str) -> list[int]:
        """The days, counted from the epoch in UTC, on which memory was put before a model."""
        return [
            day
            for (day,) in self._run("SELECT day FROM days_used WHERE project = ? ORDER BY day", (project,))
        ]

    def deleted_at(self, entry_id: str) -> float | None:
        """When the entry with this id was deleted, if it was."""
        row = self._run("SELECT time FROM deleted WHERE id = ?", (entry_id,)).fetchone()
        return float(row[0]) if row else None

    def deleted_by(self, entry_id: str, by: str) -> None:
        """Correct at whose wish an entry went. Only a person's deletion leaves a mark."""
        self._run("UPDATE deleted SET by = ? WHERE id = ?", (by, entry_id))
        self._run("DELETE FROM marks WHERE id = ? AND NOT purged AND ? != 'human'", (entry_id, by))

    def deleted_with_text(self, text: str) -> list[Entry]:
        """Deleted entries that read like this, oldest first."""
        query = "SELECT body FROM deleted WHERE digest = ? ORDER BY revision"
        return from_rows(self._run(query, (text_digest(text),)), Entry)

    def deleted_among(self, ids: Iterable[str]) -> list[Entry]:
        """The deleted entries that have these ids."""
        return from_rows(
            self._run(f"SELECT body FROM deleted WHERE id {IN_LIST}", (to_json(list(ids)),)), Entry
        )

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
