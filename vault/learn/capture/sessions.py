"""Past sessions: the turns that were captured or imported, searched as memories are."""

import sqlite3
import threading
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

import msgspec

from vault.entries.entry import Entry
from vault.errors import InvalidInput, NotFound
from vault.learn.capture.database import LearningDatabase
from vault.learn.capture.turns import Turn, cleaned
from vault.recall.inject.selection import excerpt
from vault.recall.match import Progress
from vault.recall.retriever import Retriever, check_query
from vault.settings import Settings
from vault.store.store import Store
from vault.store.write.purge import Eraser
from vault.system.database import to_json
from vault.text.dates import SECONDS_A_DAY

if TYPE_CHECKING:
    from vault.recall.search_index import Index

MAX_TURNS = 50_000
_EXCERPT_CHARS = 400
_COLUMNS = "session, time, workspace, user, assistant"
_ERASURES = "erasures"


class TurnHit(msgspec.Struct, frozen=True):
    """A turn that a search found, with the part of it that matches."""

    turn: Turn
    score: float
    excerpt: str


class Session(msgspec.Struct, frozen=True):
    """One past session: when it was last active, how many turns it has, and how it began."""

    session: str
    time: float
    workspace: str
    turns: int
    opening: str


class Sessions:
    """A turn is kept for `session_days` from when it was stored, so old imported ones get their full time."""

    def __init__(self, store: Store, retriever: Retriever, settings: Settings) -> None:
        self._store = store
        self._retriever = retriever
        self._days = settings.session_days
        self._ledger = LearningDatabase(store.folder)
        self._lock = threading.Lock()
        self._index: Index | None = None
        self._indexed: dict[tuple[int, str], Entry] = {}
        self._synced: tuple[float, ...] = ()
        self._erasures = 0

    def search(self, query: str, limit: int = 6) -> list[TurnHit]:
        """The turns that match, best first."""
        check_query(query, limit)
        matches = self._current_index().search(query, limit=limit)
        scores = {int(m.id): m.score for m in matches if m.strength != "none" or "words" in m.signals}
        turns = self._numbered(scores)
        return [
            TurnHit(turns[number], score, excerpt(_text_of(turns[number]), query, _EXCERPT_CHARS))
            for number, score in scores.items()
            if number in turns
        ]

    def warm(self, progress: Progress | None = None) -> None:
        """Return once every turn can be found by meaning, or the embedding model proved unavailable."""
        self._current_index().warm(progress)

    def recent(self, limit: int = 20) -> list[Session]:
        """The latest sessions, newest first."""
        query = (
            "SELECT turns.session, latest, workspace, size, substr(iif(user = '', assistant, user), 1, 200) "
            "FROM (SELECT min(id) AS first, max(id) AS last, max(time) AS latest, count(*) AS size "
            "FROM turns INDEXED BY turns_session WHERE kept > ? GROUP BY session ORDER BY 3 DESC, 2 DESC LIMIT ?) "
            "JOIN turns ON id = first ORDER BY latest DESC, last DESC"
        )
        values = (self._cutoff(), min(max(limit, 0), MAX_TURNS))
        return [Session(*row) for row in self._ledger.read(lambda db: db.execute(query, values).fetchall())]

    def resolve(self, part: str) -> str:
        """The id of the session that is called `part`, or else the only one that starts with it or holds it."""
        part = cleaned(Turn(session=part)).session
        query = "SELECT DISTINCT session FROM turns WHERE instr(session, ?) AND kept > ?"
        rows = self._ledger.read(lambda db: db.execute(query, (part, self._cutoff())).fetchall())
        holding: list[str] = [session for (session,) in rows]
        if part in holding:
            return part
        found = [session for session in holding if session.startswith(part)] or holding
        if not (found and part):
            raise NotFound(f"There is no session {part[:80]!r}: `memvault sessions` lists the latest.")
        if len(found) > 1:
            raise InvalidInput(f"{len(found):,} sessions have {part[:80]!r} in their id: give more of it.")
        return found[0]

    def turns(self, session: str) -> list[Turn]:
        """One session's turns, oldest first."""
        return list(self._select("session = ?", cleaned(Turn(session=session)).session).values())

    def all(self) -> list[Turn]:
        """Every turn, oldest first."""
        return list(self._select("true").values())

    def count(self) -> int:
        """How many turns are kept."""
        query, values = "SELECT count(*) FROM turns WHERE kept > ?", (self._cutoff(),)
        return int(self._ledger.read(lambda db: db.execute(query, values).fetchone()[0]))

    def add(self, turns: Iterable[Turn]) -> int:
        """Keep those of these turns that are not here yet, without learning from them; how many those were."""
        given = [turn for turn in map(cleaned, turns) if turn.user or turn.assistant]

        def keep_new(database: sqlite3.Connection) -> int:
            query = "SELECT digest FROM turns WHERE kept > ?"
            known = Counter(digest for (digest,) in database.execute(query, (self._cutoff(),)))
            new = []
            for turn in given:
                known[digest := turn.digest()] -= 1
                if known[digest] < 0:
                    new.append(turn)
            self.keep(database, new)
            return len(new)

        return self._ledger.write(keep_new) if given and self._days else 0

    def keep(self, database: sqlite3.Connection, turns: Iterable[Turn]) -> None:
        """Store cleaned turns and drop the expired ones, within a write to the ledger."""
        now = self._store.now()
        rows = ((turn.digest(), now, *msgspec.structs.astuple(turn)) for turn in turns if self._days)
        database.executemany("INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", rows)
        database.execute("DELETE FROM turns WHERE kept <= ?", (self._cutoff(),))
        database.execute("DELETE FROM turns WHERE id <= (SELECT max(id) FROM turns) - ?", (MAX_TURNS,))

    def erase(self, eraser: Eraser | None = None) -> None:
        """Erase purged texts, or without `eraser` everything, from past turns, the queue and the caches."""

        def erase_rows(database: sqlite3.Connection) -> None:
            if eraser:
                _erase_texts(database, eraser)
            else:
                database.execute("DELETE FROM turns")
                database.execute("DELETE FROM queue")
            database.execute(
                "INSERT INTO marks VALUES (?, 1) ON CONFLICT DO UPDATE SET value = value + 1", (_ERASURES,)
            )

        if self._ledger.path.exists():
            self._ledger.write(erase_rows, erasing=True)
        self._current_index().erase()

    def erasures(self) -> int:
        """How often any process has erased turns."""
        return int(self._ledger.mark(_ERASURES) or 0)

    def close(self) -> None:
        """Save the index's caches, less whatever another process has erased meanwhile."""
        if self._index:
            is_stale = self.erasures() != self._erasures
            (self._current_index() if is_stale else self._index).close()

    def _cutoff(self) -> float:
        return self._store.now() - self._days * SECONDS_A_DAY

    def _select(self, condition: str, *values: str) -> dict[int, Turn]:
        query = f"SELECT id, {_COLUMNS} FROM turns WHERE {condition} AND +kept > ? ORDER BY time, id"
        rows = self._ledger.read(lambda db: db.execute(query, (*values, self._cutoff())).fetchall())
        return {row[0]: Turn.from_row(row[1:]) for row in rows}

    def _numbered(self, numbers: Iterable[int]) -> dict[int, Turn]:
        return self._select("id IN (SELECT value FROM json_each(?))", to_json(list(numbers)))

    def _current_index(self) -> "Index":
        cutoff = (self._cutoff(),)
        with self._lock:
            erasures = self.erasures()
            was_erased = self._index is not None and erasures != self._erasures
            self._index = self._index or self._retriever.new_index("sessions")
            query = "SELECT count(*), max(id), max(kept) FROM turns WHERE kept > ?"
            state = self._ledger.read(lambda db: db.execute(query, cutoff).fetchone())
            if was_erased or state != self._synced:
                query = "SELECT id, digest FROM turns WHERE kept > ?"
                names = sorted(self._ledger.read(lambda db: db.execute(query, cutoff).fetchall()))
                known = {} if was_erased else self._indexed
                new = self._numbered(name[0] for name in names if name not in known)
                self._indexed = {
                    name: known.get(name) or _as_entry(name[0], new[name[0]])
                    for name in names
                    if name in known or name[0] in new
                }
                self._index.sync(list(self._indexed.values()))
            if was_erased:
                self._index.erase()
            self._synced, self._erasures = state, erasures
            return self._index


def _text_of(turn: Turn) -> str:
    return f"{turn.user}\n{turn.assistant}".strip()


def _as_entry(number: int, turn: Turn) -> Entry:
    return Entry(
        id=str(number), text=_text_of(turn), file="sessions", created=turn.time, learned_in=turn.session
    )


def _erase_texts(database: sqlite3.Connection, eraser: Eraser) -> None:
    # A turn that holds a telling text goes whole, since the answer is likely to repeat it in other words.
    telling = Eraser(text.casefold() for text in eraser.telling().texts)
    database.create_function("tells", 1, lambda text: telling.finds(text.casefold()))
    database.create_function("holds", 1, eraser.finds)
    database.create_function("scrub", 1, eraser.scrub)
    said = "user || char(10) || assistant"
    database.execute(
        f"DELETE FROM queue WHERE tells({said} || orders) OR holds({said} || char(10) || orders)"
    )
    database.execute(f"DELETE FROM turns WHERE tells({said})")
    database.execute(f"UPDATE turns SET user = scrub(user), assistant = scrub(assistant) WHERE holds({said})")
