"""The table of reviews."""

import sqlite3
from collections.abc import Callable
from typing import Literal

from msgspec import json
from msgspec.structs import replace

from vault.entries.change import Review
from vault.system.database import to_json
from vault.text.digest import digest_of

ReviewStatus = Literal["open", "accepted", "rejected"]


class ReviewTable:
    """Opens, closes and lists reviews. Callers wrap writes in a transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute

    def open(self, review: Review) -> None:
        """Add a review, unless it is a suggestion that waits already or was turned down."""
        fingerprint = _fingerprint(review)
        query = "SELECT id, status FROM reviews WHERE fingerprint = ? AND status != 'accepted'"
        known = None if review.kind == "restore" else self._run(query, (fingerprint,)).fetchone()
        if not known:
            self._run("INSERT INTO reviews VALUES (NULL, ?, 'open', ?)", (fingerprint, to_json(review)))
        elif known[1] == "open":  # it may have lapsed, and now has new grounds
            query = (
                "UPDATE reviews SET body = json_set(?, '$.time', json_extract(body, '$.time')) WHERE id = ?"
            )
            self._run(query, (to_json(review), known[0]))

    def set_status(self, number: int, status: ReviewStatus) -> None:
        """Take a review off the list, or put it back."""
        self._run("UPDATE reviews SET status = ? WHERE id = ?", (status, number))

    def revise(self, review: Review) -> None:
        """Replace what a review holds."""
        self._run("UPDATE reviews SET body = ? WHERE id = ?", (to_json(review), review.id))

    def erase(self, is_affected: Callable[[Review], bool]) -> None:
        """Delete reviews, whatever their status."""
        for number, body in self._run("SELECT id, body FROM reviews").fetchall():
            if is_affected(json.decode(body, type=Review)):
                self._run("DELETE FROM reviews WHERE id = ?", (number,))

    def listed(self, status: ReviewStatus) -> list[Review]:
        """The reviews with a status, oldest first."""
        rows = self._run("SELECT id, body FROM reviews WHERE status = ? ORDER BY id", (status,))
        return [replace(json.decode(body, type=Review), id=number) for number, body in rows]

    def find(self, number: int, status: ReviewStatus) -> Review | None:
        """The review with this number, if it has this status."""
        return next((review for review in self.listed(status) if review.id == number), None)


def _fingerprint(review: Review) -> str:
    proposals = sorted(
        to_json([e.before and e.before.text, e.after and (e.after.text, e.after.file, e.after.importance)])
        for e in review.edits
    )
    return digest_of(to_json([review.kind == "restore", proposals]).encode())
