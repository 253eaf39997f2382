"""The turns that wait to be learned from."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from vault.learn.capture.database import LearningDatabase
from vault.learn.capture.turns import Heard, Turn
from vault.system.database import to_json

MAX_QUEUED = 1_000
# The wait after each failure. A turn that has used them up is tried again only when the model is seen to work.
RETRY_SECONDS = (0, 60, 300, 1_800, 7_200)
MAX_ATTEMPTS = 8
_NAMED = "key IN (SELECT value FROM json_each(?))"


class Waiting(NamedTuple):
    """A queued turn, without its text."""

    key: str
    attempts: int
    tried: float
    skimmed: bool  # already searched, with no model, for "remember that …"
    session: str
    workspace: str

    def seconds_left(self, now: float) -> float | None:
        """How long until its next attempt; `None` if none is planned."""
        if self.attempts >= len(RETRY_SECONDS):
            return None
        return max(RETRY_SECONDS[self.attempts] - abs(now - self.tried), 0)


class Queue:
    """First in, first out. Past its limit the oldest turn makes room."""

    def __init__(self, ledger: LearningDatabase) -> None:
        self._ledger = ledger

    def put(self, database: sqlite3.Connection, turns: Iterable[Heard]) -> None:
        """Add turns, within a write to the ledger."""
        database.executemany(
            "INSERT OR IGNORE INTO queue VALUES (NULL, ?, 0, 0, 0, ?, ?, ?, ?, ?, ?)",
            (
                (heard.key(), t.session, t.time, t.workspace, t.user, t.assistant, heard.orders)
                for heard in turns
                for t in [heard.turn]
            ),
        )
        database.execute(
            "DELETE FROM queue WHERE id <= (SELECT id FROM queue ORDER BY id DESC LIMIT 1 OFFSET ?)",
            (MAX_QUEUED,),
        )

    def waiting(self) -> list[Waiting]:
        """What is queued, oldest first."""
        query = "SELECT key, attempts, tried, skimmed, session, workspace FROM queue ORDER BY id"
        return [Waiting(*row) for row in self._ledger.read(lambda db: db.execute(query).fetchall())]

    def load(self, keys: Iterable[str]) -> list[Heard]:
        """Those of these turns that are still queued."""
        query = (
            f"SELECT session, time, workspace, user, assistant, orders FROM queue WHERE {_NAMED} ORDER BY id"
        )
        listed = (to_json(list(keys)),)
        rows = self._ledger.read(lambda db: db.execute(query, listed).fetchall())
        return [Heard(Turn.from_row(row[:-1]), row[-1]) for row in rows]

    def remove(self, turns: Iterable[Heard]) -> None:
        """Take off what has been learned from."""
        self._change("DELETE FROM queue", turns)

    def note_failure(self, turns: Iterable[Heard], now: float) -> None:
        """Count a failed attempt."""
        self._change("UPDATE queue SET attempts = attempts + 1, tried = ?", turns, now)

    def note_skimmed(self, turns: Iterable[Heard]) -> None:
        """Record that the explicit requests in these turns are stored."""
        self._change("UPDATE queue SET skimmed = 1", turns)

    def _change(self, statement: str, turns: Iterable[Heard], *values: float) -> None:
        if keys := [heard.key() for heard in turns]:
            self._ledger.write(
                lambda db: db.execute(f"{statement} WHERE {_NAMED}", (*values, to_json(keys))).close()
            )
