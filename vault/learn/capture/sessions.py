"""Past sessions: the turns that were captured or imported, searched as memories are."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import astuple

from vault.entries.entry import Entry
from vault.entries.project import Project
from vault.errors import InvalidInput, NotFound
from vault.learn.capture.database import IN_LIST, LearningDatabase
from vault.learn.capture.erasing import ERASURES, erase_everything, erase_purged, erase_where
from vault.learn.capture.turn_index import TurnIndex
from vault.learn.capture.turns import TURN_COLUMNS, Exchange, Turn, as_text, cleaned
from vault.learn.services import Services
from vault.recall.inject.excerpts import excerpt
from vault.recall.match import Progress
from vault.recall.query import check_query
from vault.situation import Situation
from vault.store.write.purge import Purged
from vault.system.database import to_json
from vault.text.dates import SECONDS_A_DAY

MAX_TURNS = 50_000
_EXCERPT_CHARS = 400


class TurnHit(msgspec.Struct, frozen=True):
    """A turn that a search found, with the part of it that matches."""

    turn: Turn
    score: float
    excerpt: str


class Session(msgspec.Struct, frozen=True):
    """One past session: when it was last active, how many turns it has, and who began it with what."""

    session: str
    time: float
    workspace: str
    turns: int
    opening: str
    person: str = ""
    chat: str = ""


class EarlierTurn(NamedTuple):
    """A turn before those that are being learned from, and whether a tool's output in it gave orders."""

    turn: Turn
    had_orders: bool


class _AllBut(msgspec.Struct, frozen=True):
    """A filter for the index. Equal ones hash alike, so the index can keep what it worked out for one."""

    hidden: frozenset[str]

    def __call__(self, entry: Entry) -> bool:
        return entry.id not in self.hidden


class Sessions:
    """The turns that are kept, each for `session_days` from when it was stored.

    With a `situation`, a method sees only what that person may read in that chat, under the `scope` setting.
    """

    def __init__(self, services: Services) -> None:
        self._services = services
        self._store = services.store
        self._days = services.settings.session_days
        self._database = LearningDatabase(self._store.folder)
        self._index = TurnIndex(self._database, services.retriever)

    def search(self, query: str, limit: int = 6, *, situation: Situation | None = None) -> list[TurnHit]:
        """The turns that match, best first."""
        check_query(query, limit)
        index, (readable, values) = self._index.current(self._cutoff()), self._readable(situation)
        others = f"SELECT id FROM turns INDEXED BY turns_session WHERE NOT ({readable})"
        hidden = frozenset(str(row[0]) for row in self._database.rows(others, *values)) if situation else None
        matches = index.search(query, limit=limit, within=_AllBut(hidden) if hidden else None)
        scores = {int(m.id): m.score for m in matches if m.strength != "none" or "words" in m.signals}
        turns = self._select(f"id {IN_LIST}", to_json(list(scores)), situation=situation)
        return [
            TurnHit(turn, score, excerpt(f"{turn.user}\n{turn.assistant}".strip(), query, _EXCERPT_CHARS))
            for number, score in scores.items()
            if (turn := turns.get(number))
        ]

    def warm(self, progress: Progress | None = None) -> None:
        """Return once every turn can be found by meaning, or the embedding model proved unavailable."""
        self._index.current(self._cutoff()).warm(progress)

    def recent(self, limit: int = 20, *, situation: Situation | None = None) -> list[Session]:
        """The latest sessions, newest first."""
        readable, values = self._readable(situation)
        query = (
            "SELECT turns.session, latest, workspace, size, substr(iif(user = '', assistant, user), 1, 200), "
            "person, chat FROM (SELECT min(id) AS first, max(id) AS last, max(time) AS latest, count(*) AS size "
            f"FROM turns INDEXED BY turns_session WHERE {readable} GROUP BY session "
            "ORDER BY 3 DESC, 2 DESC LIMIT ?) JOIN turns ON id = first ORDER BY latest DESC, last DESC"
        )
        return [Session(*row) for row in self._database.rows(query, *values, min(max(limit, 0), MAX_TURNS))]

    def resolve(self, part: str, *, situation: Situation | None = None) -> str:
        """The id of the session that is called `part`, or else the only one that starts with it or holds it."""
        readable, values = self._readable(situation)
        query = f"SELECT DISTINCT session FROM turns WHERE instr(session, ?) AND {readable}"
        return _session_named(
            as_text(part), [row[0] for row in self._database.rows(query, as_text(part), *values)]
        )

    def turns(self, session: str, *, situation: Situation | None = None) -> list[Turn]:
        """One session's turns, oldest first."""
        return list(self._select("session = ?", as_text(session), situation=situation).values())

    def all(self) -> list[Turn]:
        """Every turn, oldest first."""
        return list(self._select("true").values())

    def count(self) -> int:
        """How many turns are kept."""
        return int(self._database.rows("SELECT count(*) FROM turns WHERE kept > ?", self._cutoff())[0][0])

    def version(self) -> str:
        """A text that changes whenever any process keeps or erases a turn."""
        return f"{self._database.rows('SELECT max(id) FROM turns')[0][0]}-{self.erasures()}"

    def earlier(self, turn: Turn, limit: int) -> list[EarlierTurn]:
        """The turns just before this one, of the same person in the same session and chat, oldest first."""
        same = "session = ?1 AND person = ?2 AND chat = ?3 AND workspace = ?4"
        own = f"SELECT max(id) FROM turns WHERE {same} AND time = ?5 AND digest = ?6"
        # A turn that the model chokes on must not make the next ones fail too.
        failing = "SELECT digest FROM queue WHERE attempts"
        rows = self._database.rows(
            f"SELECT had_orders, {TURN_COLUMNS} FROM turns WHERE {same} AND +kept > ?7 "
            f"AND digest NOT IN ({failing}) AND (time < ?5 OR time = ?5 AND id < ({own})) "
            "ORDER BY time DESC, id DESC LIMIT ?8",
            *(turn.session, turn.person, turn.chat, turn.workspace, turn.time, turn.digest()),
            *(self._cutoff(), limit),
        )
        return [EarlierTurn(Turn.from_row(row[1:]), bool(row[0])) for row in reversed(rows)]

    def add(self, turns: Iterable[Turn]) -> int:
        """Keep those of these turns that are not here yet, without learning from them; how many those were."""
        return self.add_exchanges(
            [Exchange(turn) for turn in map(cleaned, turns) if turn.user or turn.assistant]
        )

    def add_exchanges(self, given: list[Exchange]) -> int:
        """`add` for turns that are cleaned already."""

        def keep_new(database: sqlite3.Connection) -> int:
            query = "SELECT digest FROM turns WHERE kept > ?"
            known = Counter(digest for (digest,) in database.execute(query, (self._cutoff(),)))
            new = []
            for exchange in given:
                known[digest := exchange.turn.digest()] -= 1
                if known[digest] < 0:
                    new.append(exchange)
            self.keep(database, new)
            return len(new)

        given = self.not_erased(given)
        return self._database.write(keep_new) if given and self._days else 0

    def not_erased(self, exchanges: list[Exchange]) -> list[Exchange]:
        """Those of these turns that no purge and no `forget` has erased before."""
        erased = {row[0] for row in self._database.rows("SELECT turn FROM erased")}
        return [one for one in exchanges if one.turn.digest() not in erased] if erased else exchanges

    def keep(self, database: sqlite3.Connection, exchanges: Iterable[Exchange]) -> None:
        """Store cleaned turns and drop the expired ones, within a write to the database."""
        now, finder = self._store.now(), self._store.project_finder
        project = cache(lambda folder: to_json(finder.identify(folder) if folder else Project()))
        database.executemany(
            f"INSERT INTO turns (digest, kept, project, had_orders, {TURN_COLUMNS}) VALUES (?{', ?' * 10})",
            (
                (one.turn.digest(), now, project(one.turn.workspace), bool(one.orders), *astuple(one.turn))
                for one in (exchanges if self._days else ())
            ),
        )
        database.execute("DELETE FROM turns WHERE kept <= ?", (self._cutoff(),))
        database.execute("DELETE FROM turns WHERE id <= (SELECT max(id) FROM turns) - ?", (MAX_TURNS,))

    def named(self, name: str) -> list[Turn]:
        """The past or queued turn with this id, or else those of the session that `resolve` would name."""
        name = as_text(name)
        both = "SELECT {0} FROM turns WHERE {1} UNION SELECT {0} FROM queue WHERE {1}"
        sessions = [row[0] for row in self._database.rows(both.format("session", "instr(session, ?1)"), name)]

        def with_id(database: sqlite3.Connection) -> list[Any]:
            _define_turn_id(database)
            query = both.format(TURN_COLUMNS, "turn_id(session, user, assistant) = ?1")
            return database.execute(query, (name,)).fetchall()

        rows = [] if name in sessions else self._database.read(with_id)
        query = both.format(TURN_COLUMNS, "session = ?1") + " ORDER BY time"
        return [*map(Turn.from_row, rows or self._database.rows(query, _session_named(name, sessions)))]

    def forget(self, name: str) -> int:
        """Erase for good what `named` finds, also from the queue and the receipts; how many turns that was."""
        turns = self.named(name)

        def erase_rows(database: sqlite3.Connection) -> None:
            _define_turn_id(database)
            condition = f"session = ? AND turn_id(session, user, assistant) {IN_LIST}"
            erase_where(database, condition, turns[0].session, to_json([turn.id for turn in turns]))

        # A turn's receipts are those since the turn before it.
        session, gone = turns[0].session, set(turns)
        times = [turn.time for turn in self.turns(session) if turn not in gone]
        self._erase(erase_rows)
        for turn in turns if times else ():
            since = max((time for time in times if time < turn.time), default=0)
            self._services.receipts.forget(session, since, turn.time)
        if not times:
            self._services.receipts.forget(session)
        return len(turns)

    def erase(self, purged: Purged | None = None) -> None:
        """Erase what a purge has taken, or else everything, from past turns, the queue and the caches."""
        self._erase(lambda db: erase_purged(db, purged) if purged else erase_everything(db))
        if purged is None:
            self._services.receipts.forget_all()

    def erasures(self) -> int:
        """How often any process has erased turns."""
        return int(self._database.mark(ERASURES) or 0)

    def close(self) -> None:
        """Save the index's caches."""
        self._index.close(self._cutoff())

    def _erase(self, erase_rows: Callable[[sqlite3.Connection], None]) -> None:
        if self._database.path.exists():
            self._database.write(erase_rows, erasing=True)
        self._index.current(self._cutoff()).erase()

    def _cutoff(self) -> float:
        return self._store.now() - self._days * SECONDS_A_DAY

    def _readable(self, situation: Situation | None) -> tuple[str, list[object]]:
        """The SQL condition that a turn must meet to be read in a situation, with its values."""
        conditions: dict[str, object] = {"+kept > ?": self._cutoff()}
        if situation:
            scope, setting = self._services.scope(situation), self._services.settings.scope
            conditions[f"person {IN_LIST}"] = to_json(scope.people)
            if scope.chat:
                conditions["chat = ?"] = scope.chat
            if setting == "session":
                conditions["session = ?"] = situation.session
            elif setting == "workspace":
                conditions[f"project {IN_LIST}"] = to_json(self._projects_covering(situation.workspace))
        return " AND ".join(conditions), list(conditions.values())

    def _projects_covering(self, folder: str) -> list[str]:
        covers = self._store.project_finder.covers
        rows = self._database.rows("SELECT DISTINCT project FROM turns")
        return [row[0] for row in rows if covers(msgspec.json.decode(row[0], type=Project), folder)]

    def _select(self, condition: str, *given: str, situation: Situation | None = None) -> dict[int, Turn]:
        readable, values = self._readable(situation)
        query = f"SELECT id, {TURN_COLUMNS} FROM turns WHERE {condition} AND {readable} ORDER BY time, id"
        return {row[0]: Turn.from_row(row[1:]) for row in self._database.rows(query, *given, *values)}


def _session_named(part: str, holding: list[str]) -> str:
    if part in holding:
        return part
    found = [session for session in holding if session.startswith(part)] or holding
    if not (found and part):
        raise NotFound(f"There is no session {part[:80]!r}: `memvault sessions` lists the latest.")
    if len(found) > 1:
        raise InvalidInput(f"{len(found):,} sessions have {part[:80]!r} in their id: give more of it.")
    return found[0]


def _define_turn_id(database: sqlite3.Connection) -> None:
    """The `digest` column won't do for this: a purge may have blanked a word since it was taken."""
    database.create_function(
        "turn_id", 3, lambda session, user, answer: Turn(session=session, user=user, assistant=answer).id
    )
