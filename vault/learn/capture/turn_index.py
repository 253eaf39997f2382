"""The search index over past turns, kept in step with the database."""

import threading
from typing import TYPE_CHECKING

from vault.entries.entry import Entry
from vault.learn.capture.database import LearningDatabase
from vault.learn.capture.erasing import ERASURES
from vault.recall.retriever import Retriever
from vault.system.database import IN_LIST, to_json

if TYPE_CHECKING:
    from vault.recall.search_index import Index

_NAME = "sessions"


class TurnIndex:
    """Each turn is indexed as an entry whose id is the turn's row number."""

    def __init__(self, database: LearningDatabase, retriever: Retriever) -> None:
        self._database = database
        self._retriever = retriever
        self._lock = threading.Lock()
        self._index: Index | None = None
        self._entries: dict[tuple[int, str], Entry] = {}
        self._synced: tuple[float, ...] = ()
        self._erasures: float | None = None

    def current(self, cutoff: float) -> "Index":
        """The index of the turns that were kept after `cutoff`."""
        with self._lock:
            erasures = self._database.mark(ERASURES)
            was_erased = self._index is not None and erasures != self._erasures
            self._index = self._index or self._retriever.new_index(_NAME)
            [state] = self._database.rows(
                "SELECT count(*), max(id), max(kept) FROM turns WHERE kept > ?", cutoff
            )
            if was_erased or state != self._synced:
                self._entries = self._read(cutoff, {} if was_erased else self._entries)
                self._index.sync(list(self._entries.values()))
            if was_erased:
                self._index.erase()
            self._synced, self._erasures = state, erasures
            return self._index

    def erase(self, cutoff: float) -> None:
        """Drop erased turns from the caches. An index that nobody has built yet is not built for this."""
        if self._index or (self._database.path.parent / "cache" / _NAME).exists():
            self.current(cutoff).erase()

    def close(self, cutoff: float) -> None:
        """Save the index's caches, less whatever another process has erased meanwhile."""
        if self._index:
            is_stale = self._database.mark(ERASURES) != self._erasures
            (self.current(cutoff) if is_stale else self._index).close()

    def _read(self, cutoff: float, known: dict[tuple[int, str], Entry]) -> dict[tuple[int, str], Entry]:
        # The digest is part of the name, as a database that was begun again counts its rows from 1.
        names = sorted(self._database.rows("SELECT id, digest FROM turns WHERE kept > ?", cutoff))
        query = f"SELECT id, digest, session, time, user, assistant FROM turns WHERE id {IN_LIST}"
        rows = self._database.rows(query, to_json([name[0] for name in names if name not in known]))
        entries = known | {
            (number, digest): Entry(
                id=str(number),
                text=f"{user}\n{answer}".strip(),
                file="sessions",
                created=time,
                learned_in=session,
            )
            for number, digest, session, time, user, answer in rows
        }
        return {name: entries[name] for name in names if name in entries}
