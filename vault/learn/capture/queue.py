"""The turns that wait to be learned from."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import astuple

from vault.learn.capture.database import IN_LIST, LearningDatabase
from vault.learn.capture.turns import TURN_COLUMNS, Exchange, Turn
from vault.learn.extract.requests import requests_in
from vault.learn.services import Services
from vault.system.database import to_json
from vault.text.dates import SECONDS_A_DAY

MAX_QUEUED = 1_000
_COLUMNS = f"{TURN_COLUMNS}, context, work, orders, timezone"


class Waiting(NamedTuple):
    """A queued turn, without its text."""

    key: str
    attempts: int  # those that failed
    tried: float
    kept: float  # when it was queued
    requests_done: bool  # it has no "remember that …" left to see to
    conversation: tuple[str, ...]  # the same for turns that a model may be shown together


class Queue:
    """First in, first out. Past its limit the oldest turn makes room, and none outlives `session_days`."""

    def __init__(self, services: Services) -> None:
        self._store = services.store
        # With no past sessions kept, a turn still needs time to be learned from.
        self._seconds = max(services.settings.session_days, 1) * SECONDS_A_DAY
        self._database = LearningDatabase(services.store.folder)

    def put(self, database: sqlite3.Connection, exchanges: Iterable[Exchange]) -> None:
        """Add turns and drop the expired ones, within a write to the database."""
        now = self._store.now()
        database.executemany(
            f"INSERT OR IGNORE INTO queue (attempts, tried, kept, key, digest, requests_done, {_COLUMNS}) "
            f"VALUES (0, 0{', ?' * 15})",
            (
                (
                    now,
                    exchange.key(),
                    exchange.turn.digest(),
                    not requests_in(exchange.situation()),
                    *astuple(exchange.turn),
                    *astuple(exchange)[1:],
                )
                for exchange in exchanges
            ),
        )
        database.execute("DELETE FROM queue WHERE kept <= ?", (now - self._seconds,))
        database.execute(
            "DELETE FROM queue WHERE id <= (SELECT id FROM queue ORDER BY id DESC LIMIT 1 OFFSET ?)",
            (MAX_QUEUED,),
        )

    def waiting(self) -> list[Waiting]:
        """What is queued, oldest first."""
        rows = self._database.rows(
            "SELECT key, attempts, tried, kept, requests_done, session, workspace, person, chat FROM queue "
            "WHERE kept > ? ORDER BY id",
            self._store.now() - self._seconds,
        )
        return [Waiting._make((*row[:5], row[5:])) for row in rows]

    def has_expired(self) -> bool:
        """Whether it still holds turns whose time is up."""
        query = "SELECT 1 FROM queue WHERE kept <= ? LIMIT 1"
        return bool(self._database.rows(query, self._store.now() - self._seconds))

    def load(self, keys: Iterable[str]) -> list[Exchange]:
        """Those of these turns that are still queued."""
        query = f"SELECT {_COLUMNS} FROM queue WHERE key {IN_LIST} ORDER BY id"
        size = len(Turn.__struct_fields__)
        rows = self._database.rows(query, to_json(list(keys)))
        return [Exchange(Turn.from_row(row[:size]), *row[size:]) for row in rows]

    def remove(self, exchanges: Iterable[Exchange]) -> None:
        """Take off what has been learned from."""
        self._change("DELETE FROM queue", exchanges)

    def note_failure(self, exchanges: Iterable[Exchange]) -> None:
        """Count a failed attempt."""
        self._change("UPDATE queue SET attempts = attempts + 1, tried = ?", exchanges, self._store.now())

    def note_requests_done(self, exchanges: Iterable[Exchange]) -> None:
        """Record that the explicit requests in these turns have been seen to."""
        self._change("UPDATE queue SET requests_done = 1", exchanges)

    def _change(self, statement: str, exchanges: Iterable[Exchange], *values: float) -> None:
        if keys := [exchange.key() for exchange in exchanges]:
            self._database.run(f"{statement} WHERE key {IN_LIST}", *values, to_json(keys))
