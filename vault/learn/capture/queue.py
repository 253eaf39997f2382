"""The turns that wait to be learned from."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from vault.learn.capture.database import LearningDatabase
from vault.learn.capture.turns import QUEUED, Turn
from vault.learn.services import Services
from vault.system.database import IN_LIST, to_json
from vault.text.dates import SECONDS_A_DAY

MAX_QUEUED = 1_000
_COLUMNS = ", ".join(QUEUED)


class Waiting(NamedTuple):
    """A queued turn, without its text."""

    key: str  # its `Turn.id`
    attempts: int  # those that failed
    tried: float
    kept: float  # when it was queued
    requests_done: bool  # it has no "remember that …" left to see to
    conversation: tuple[str, ...]  # the same for turns that a model may be shown together

    @property
    def route(self) -> str:
        """The provider and account that its session talked to."""
        return self.conversation[-1]


class Queue:
    """First in, first out. Past its limit the oldest turn makes room, and none outlives `session_days`."""

    def __init__(self, services: Services) -> None:
        self._store = services.store
        # With no past sessions kept, a turn still needs time to be learned from.
        self._seconds = max(services.settings.session_days, 1) * SECONDS_A_DAY
        self._database = LearningDatabase(services.store.folder)

    def put(self, database: sqlite3.Connection, turns: Iterable[Turn]) -> None:
        """Add turns and drop the expired ones, within a write to the database."""
        now = self._store.now()
        database.executemany(
            f"INSERT OR IGNORE INTO queue (attempts, tried, kept, name, digest, requests_done, {_COLUMNS}) "
            f"VALUES (0, 0, ?, ?, ?, ?{', ?' * len(QUEUED)})",
            ((now, turn.id, turn.digest(), not turn.requests, *turn.row(QUEUED)) for turn in turns),
        )
        database.execute("DELETE FROM queue WHERE kept <= ?", (now - self._seconds,))
        database.execute(
            "DELETE FROM queue WHERE id <= (SELECT id FROM queue ORDER BY id DESC LIMIT 1 OFFSET ?)",
            (MAX_QUEUED,),
        )

    def waiting(self) -> list[Waiting]:
        """What is queued, oldest first."""
        rows = self._database.rows(
            "SELECT name, attempts, tried, kept, requests_done, session, workspace, person, chat, route "
            "FROM queue WHERE kept > ? ORDER BY id",
            self._store.now() - self._seconds,
        )
        return [Waiting._make((*row[:5], row[5:])) for row in rows]

    def has_expired(self) -> bool:
        """Whether it still holds turns whose time is up."""
        query = "SELECT 1 FROM queue WHERE kept <= ? LIMIT 1"
        return bool(self._database.rows(query, self._store.now() - self._seconds))

    def load(self, ids: Iterable[str]) -> list[Turn]:
        """Those of these turns that are still queued."""
        query = f"SELECT {_COLUMNS} FROM queue WHERE name {IN_LIST} ORDER BY id"
        return [*map(Turn.from_row, self._database.rows(query, to_json(list(ids))))]

    def remove(self, turns: Iterable[Turn]) -> None:
        """Take off what has been learned from."""
        self._change("DELETE FROM queue", turns)

    def note_failure(self, turns: Iterable[Turn]) -> None:
        """Count a failed attempt."""
        self._change("UPDATE queue SET attempts = attempts + 1, tried = ?", turns, self._store.now())

    def note_requests_done(self, turns: Iterable[Turn]) -> None:
        """Record that the explicit requests in these turns have been seen to."""
        self._change("UPDATE queue SET requests_done = 1", turns)

    def _change(self, statement: str, turns: Iterable[Turn], *values: float) -> None:
        if ids := [turn.id for turn in turns]:
            self._database.run(f"{statement} WHERE name {IN_LIST}", *values, to_json(ids))
