"""The changes and reviews in `.memvault/history.db`."""

import sqlite3
from collections.abc import Iterator
from typing import Literal

from msgspec import json
from msgspec.structs import replace

from vault.entries.change import ADOPTION, HERMES, Change, Edit, Review
from vault.errors import NotFound
from vault.system.database import from_rows, to_json
from vault.text.digest import digest_of

_COLUMNS = ("id", "time", "source", "by", "session", "note", "undoes", "undone", "size")
_SELECT = f"SELECT {', '.join(_COLUMNS)} FROM changes"
_LARGEST_ID = 2**63 - 1
# No editor stays open on a file while this many edits go by, and the bound keeps a long history cheap.
_RECENT_EDITS = 50_000


class History:
    """Callers wrap writes in a transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self._run = database.execute

    def record(self, change: Change, *, undoes_all: bool = True) -> Change:
        """Append a change, and give it back with its id."""
        values = (change.time, change.source, change.by, change.session, change.note, change.undoes)
        query = "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, 0, ?)"
        number = self._run(query, (*values, len(change.edits))).lastrowid or 0
        self.database.executemany(
            "INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?)",
            (
                (number, e.entry.id, e.before and e.before.file, e.after and e.after.file, to_json(e))
                for e in change.edits
            ),
        )
        # Undoing an undo brings its change back into force, and so on down the chain.
        target, undone = change.undoes if undoes_all else 0, True
        while target:
            self._run("UPDATE changes SET undone = ? WHERE id = ?", (undone, target))
            row = self._run("SELECT undoes FROM changes WHERE id = ?", (target,)).fetchone()
            target, undone = row[0] if row else 0, not undone
        return replace(change, id=number, size=len(change.edits))

    def changes(
        self, *, limit: int = -1, before: int = 0, after: int = 0, entry: str = "", edits_each: int = -1
    ) -> list[Change]:
        """Changes between two ids, newest first; with `entry`, only that entry's edits."""
        touching = "AND id IN (SELECT change FROM edits WHERE entry = ?4)" if entry else "AND ?4 = ''"
        rows = self._run(
            f"{_SELECT} WHERE id < ?1 AND id > ?2 {touching} ORDER BY id DESC LIMIT ?3",
            (
                min(before or _LARGEST_ID, _LARGEST_ID),
                min(after, _LARGEST_ID),
                min(limit, _LARGEST_ID),
                entry,
            ),
        )
        changes = []
        for row in rows.fetchall():
            fields = dict(zip(_COLUMNS, row, strict=True))
            fields["undone"] = bool(fields["undone"])
            changes.append(Change(**fields, edits=tuple(self._edits(fields["id"], entry, edits_each))))
        return changes

    def change(self, number: int) -> Change:
        """One change, whole."""
        if number > 0 and (found := self.changes(before=number + 1, after=number - 1)):
            return found[0]
        raise NotFound(f"There is no change {number}: `memvault log` lists them.")

    def last_id(self) -> int:
        """The newest change's id, or 0."""
        return int(self._run("SELECT coalesce(max(id), 0) FROM changes").fetchone()[0])

    def last_undoable(self) -> Change:
        """The newest change still in force, so that repeated undos walk back in time."""
        query = (
            "SELECT id FROM changes WHERE NOT (undone OR undoes OR source IN (?, ?)) ORDER BY id DESC LIMIT 1"
        )
        if row := self._run(query, (ADOPTION, HERMES)).fetchone():
            return self.change(row[0])
        raise NotFound("There is nothing to undo.")

    def recent_edits(self, file: str) -> Iterator[tuple[int, str, Edit]]:
        """The change id, source and edit of each recent edit to a file, newest first."""
        rows = self._run(
            "SELECT change, source, body FROM edits CROSS JOIN changes ON changes.id = change "
            "WHERE edits.id > (SELECT max(id) FROM edits) - ?2 AND ?1 IN (old_file, new_file) "
            "ORDER BY edits.id DESC",
            (file, _RECENT_EDITS),
        )
        try:
            for number, source, body in rows:
                yield number, source, json.decode(body, type=Edit)
        finally:
            rows.close()

    def open_review(self, review: Review) -> None:
        """Add a review, unless it is a suggestion that waits already or was turned down."""
        fingerprint = _fingerprint(review)
        query = "SELECT 1 FROM reviews WHERE fingerprint = ? AND status != 'accepted'"
        if review.kind == "restore" or not self._run(query, (fingerprint,)).fetchone():
            self._run("INSERT INTO reviews VALUES (NULL, ?, 'open', ?)", (fingerprint, to_json(review)))

    def close_review(self, number: int, status: Literal["accepted", "rejected"]) -> None:
        """Take a review off the list."""
        self._run("UPDATE reviews SET status = ? WHERE id = ?", (status, number))

    def reviews(self, status: Literal["open", "rejected"] = "open") -> list[Review]:
        """Reviews, oldest first."""
        rows = self._run("SELECT id, body FROM reviews WHERE status = ? ORDER BY id", (status,))
        return [replace(json.decode(body, type=Review), id=number) for number, body in rows]

    def _edits(self, change: int, entry: str, limit: int) -> list[Edit]:
        which = "entry = ?2 AND +change = ?1" if entry else "change = ?1 AND ?2 = ''"
        query = f"SELECT body FROM edits WHERE {which} ORDER BY id LIMIT ?3"
        return from_rows(self._run(query, (change, entry, limit)), Edit)


def _fingerprint(review: Review) -> str:
    proposals = sorted(
        to_json([e.before and e.before.text, e.after and (e.after.text, e.after.file, e.after.importance)])
        for e in review.edits
    )
    return digest_of(to_json([review.kind == "restore", proposals]).encode())
