"""Past sessions: the turns that were captured or imported, searched as memories are."""

import heapq
import sqlite3
from collections.abc import Callable, Collection, Iterable
from functools import cache, partial
from typing import Any

import msgspec
from msgspec.structs import replace

from vault.entries.entry import Entry
from vault.entries.project import Project
from vault.errors import InvalidInput, NotFound
from vault.learn.capture import erasing, repeats
from vault.learn.capture.database import TURN_ID, LearningDatabase, define_turn_id
from vault.learn.capture.reach import Reach
from vault.learn.capture.turn_index import TurnIndex
from vault.learn.capture.turns import KEPT, Turn
from vault.learn.services import Services
from vault.llm.routes import is_same_account, may_show
from vault.recall.inject.excerpts import excerpt
from vault.recall.match import Progress
from vault.recall.query import check_query
from vault.situation import Situation
from vault.store.write.purge import Purged
from vault.system.database import IN_LIST, to_json
from vault.text.dates import SECONDS_A_DAY
from vault.text.saved import storable
from vault.text.tokens import is_unspaced, telling_terms

MAX_TURNS = 50_000
_EXCERPT_CHARS = 400
_TURNS_A_WRITE = 2_000
_IMPORTED = "imported"
_LEFT_OUT = "left out: "  # and a folder
_LAST_TURNS = 12  # of a session, among which its last request is looked for
_REQUEST_WORDS = 2
_TERMS_A_WORD = 2.5  # in Chinese, where each character and each pair of them is a term
_ANSWER_BYTES = 80  # not characters, as a Chinese one says about as much as three letters
_COLUMNS = ", ".join(KEPT)


class TurnHit(msgspec.Struct, frozen=True):
    """A turn that a search found, with the part of it that matches."""

    turn: Turn
    score: float
    excerpt: str


class PastSession(msgspec.Struct, frozen=True):
    """One past session: when it was last active, how many turns it has, and who began it with what."""

    session: str
    time: float
    workspace: str
    turns: int
    opening: str
    person: str = ""
    chat: str = ""
    agent: str = ""
    branch: str = ""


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
        self._reach = Reach(services, self._database)
        self._index = TurnIndex(self._database, services.retriever)

    def search(self, query: str, limit: int = 6, *, situation: Situation | None = None) -> list[TurnHit]:
        """The turns that match, best first."""
        check_query(query, limit)
        index = self._index.current(self._cutoff())
        readable, values = self._reach.condition(situation, self._cutoff())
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

    def recent(self, limit: int = 20, *, situation: Situation | None = None) -> list[PastSession]:
        """The latest sessions, newest first. In a situation, those of its project come before the others."""
        readable, values = self._reach.condition(situation, self._cutoff())
        own = to_json(self._reach.projects_covering(situation.workspace) if situation else [])
        query = (
            "SELECT turns.session, latest, workspace, size, substr(iif(user = '', assistant, user), 1, 200), "
            "person, chat, agent, branch FROM (SELECT min(id) AS first, max(id) AS last, max(time) AS latest, "
            f"count(*) AS size, max(project {IN_LIST}) AS is_own FROM turns INDEXED BY turns_session "
            f"WHERE {readable} GROUP BY session ORDER BY 5 DESC, 3 DESC, 2 DESC LIMIT ?) "
            "JOIN turns ON id = first ORDER BY is_own DESC, latest DESC, last DESC"
        )
        rows = self._database.rows(query, own, *values, min(max(limit, 0), MAX_TURNS))
        return [PastSession(*row) for row in rows]

    def last_turns(self, situation: Situation, limit: int) -> list[Turn]:
        """Where each of the owner's latest sessions in the situation's project stopped, newest first.

        Each is the session's last real request, with the last answer of any length that followed it. A session
        that a model has read to its end is left out: it has a hand-off, or is not to have one.
        """
        if not (situation.is_owner_alone and self._database.path.exists()):
            return []
        projects, cutoff = self._reach.projects_covering(situation.workspace), self._cutoff()
        owners = "person = '' AND chat = '' AND NOT scheduled AND +kept > ?"
        newest = f"SELECT time, session, id FROM turns WHERE project = ? AND {owners} ORDER BY time DESC"
        ending = f"SELECT {_COLUMNS} FROM turns WHERE session = ? AND {owners} ORDER BY time DESC LIMIT ?"
        is_unread = f"SELECT unlearned OR {TURN_ID} IN (SELECT name FROM queue) FROM turns WHERE id = ?"

        def read(database: sqlite3.Connection) -> list[Turn]:
            rows = (database.execute(newest, (project, cutoff)) for project in projects)
            found: dict[str, Turn | None] = {}
            read_sessions: set[str] = set()
            define_turn_id(database)
            for _, session, number in heapq.merge(*rows, reverse=True):
                if max(sum(map(bool, found.values())), len(read_sessions)) >= limit:
                    break
                if session in found or session in read_sessions:
                    continue
                if database.execute(is_unread, (number,)).fetchone()[0]:
                    turns = map(Turn.from_row, database.execute(ending, (session, cutoff, _LAST_TURNS)))
                    found[session] = _stop(turn for turn in turns if may_show(turn.route, situation.route))
                else:
                    read_sessions.add(session)
            return [turn for turn in found.values() if turn]

        return self._database.read(read)

    def resolve(self, part: str, *, situation: Situation | None = None) -> str:
        """The id of the session that is called `part`, or else the only one that starts with it or holds it."""
        readable, values = self._reach.condition(situation, self._cutoff())
        query = f"SELECT DISTINCT session FROM turns WHERE instr(session, ?) AND {readable}"
        return _session_named(
            storable(part), [row[0] for row in self._database.rows(query, storable(part), *values)]
        )

    def turns(self, session: str, *, situation: Situation | None = None) -> list[Turn]:
        """One session's turns, oldest first."""
        return list(self._select("session = ?", storable(session), situation=situation).values())

    def all(self) -> list[Turn]:
        """Every turn, oldest first."""
        return list(self._select("true").values())

    def count(self) -> int:
        """How many turns are kept."""
        return int(self._database.rows("SELECT count(*) FROM turns WHERE kept > ?", self._cutoff())[0][0])

    def version(self) -> str:
        """A text that changes whenever any process keeps or erases a turn."""
        return f"{self._database.rows('SELECT max(id) FROM turns')[0][0]}-{self.erasures()}"

    def earlier(self, turn: Turn, limit: int) -> list[Turn]:
        """The turns just before this one that a model may be shown with it, oldest first."""
        same = "session = ?1 AND person = ?2 AND chat = ?3 AND workspace = ?4"
        own = f"SELECT max(id) FROM turns WHERE {same} AND time = ?5 AND digest = ?6 AND key = ?9"
        # A turn that the model chokes on must not make the next ones fail too.
        failing = "SELECT digest FROM queue WHERE attempts"
        rows = self._database.rows(
            f"SELECT {_COLUMNS} FROM turns WHERE {same} AND +kept > ?7 "
            f"AND digest NOT IN ({failing}) AND (time < ?5 OR time = ?5 AND id < ({own})) "
            "ORDER BY time DESC, id DESC LIMIT ?8",
            *(turn.session, turn.person, turn.chat, turn.workspace, turn.time, turn.digest()),
            *(self._cutoff(), limit, turn.key),
        )
        return [one for one in map(Turn.from_row, reversed(rows)) if is_same_account(one.route, turn.route)]

    def add(self, turns: Iterable[Turn]) -> int:
        """Keep those of these turns that are new and pass the gate, without learning from them; how many."""
        return self.add_new(self.new(self._services.gate.admit(turns)))

    def new(self, turns: list[Turn]) -> list[Turn]:
        """Those of these admitted turns that are not here, and were never erased."""
        return self._database.read(lambda database: repeats.new_among(database, turns, self._cutoff()))

    def add_new(self, turns: list[Turn], *, unlearned: bool = True) -> int:
        """Keep `new` turns; how many. `learn --past` reads those that are `unlearned`."""

        def keep(database: sqlite3.Connection, part: list[Turn]) -> int:
            # Another import may have brought some since they were found new, or a purge taken them.
            wanted, cutoff = repeats.not_erased(database, part), self._cutoff()
            part = [turn for turn in wanted if not repeats.is_stored(database, turn, cutoff)]
            self.keep(database, part, unlearned=unlearned)
            return len(part)

        # In parts, so that a running session's capture need not wait for all of a large import.
        parts = [turns[first : first + _TURNS_A_WRITE] for first in range(0, len(turns), _TURNS_A_WRITE)]
        return sum(self._database.write(partial(keep, part=part)) for part in parts if self._days)

    def note_import(self) -> None:
        """Record that agents' old transcripts have been imported, so that they are not offered again."""
        self._database.set_mark(_IMPORTED, self._store.now())

    def has_imported(self) -> bool:
        """Whether `note_import` was ever called."""
        return self._database.mark(_IMPORTED) is not None

    def left_out(self) -> set[str]:
        """The folders whose old sessions the user has chosen not to import."""
        rows = self._database.rows("SELECT name FROM marks WHERE name GLOB ?", f"{_LEFT_OUT}*")
        return {name.removeprefix(_LEFT_OUT) for (name,) in rows}

    def note_left_out(self, folders: Iterable[str], *, is_left_out: bool = True) -> None:
        """Record that choice for later imports, or take it back."""
        for name in (_LEFT_OUT + storable(folder) for folder in folders):
            if is_left_out:
                self._database.set_mark(name, self._store.now())
            else:
                self._database.run("DELETE FROM marks WHERE name = ?", name)

    def known(self, sessions: Collection[str]) -> set[str]:
        """Those of these sessions that have a turn here, or had one erased."""
        return self._database.read(lambda database: repeats.known_sessions(database, sessions))

    def note_learned(self, database: sqlite3.Connection, turns: Iterable[Turn]) -> None:
        """Record that a model has read these imported turns, within a write to the database."""
        statement = "UPDATE turns SET unlearned = 0 WHERE session = ? AND time = ? AND key = ? AND user = ?"
        database.executemany(statement, ((turn.session, turn.time, turn.key, turn.user) for turn in turns))

    def not_erased(self, turns: list[Turn]) -> list[Turn]:
        """Those of these turns that no purge and no `forget` has erased before."""
        return self._database.read(lambda database: repeats.not_erased(database, turns))

    def keep(self, database: sqlite3.Connection, turns: Iterable[Turn], *, unlearned: bool = False) -> None:
        """Store admitted turns and drop the expired ones, within a write to the database."""
        now, finder = self._store.now(), self._store.project_finder
        project = cache(lambda folder: to_json(finder.identify(folder) if folder else Project()))
        database.executemany(
            f"INSERT INTO turns (digest, kept, project, unlearned, {_COLUMNS}) "
            f"VALUES (?, ?, ?, ?{', ?' * len(KEPT)})",
            (
                (turn.digest(), now, project(turn.workspace), unlearned, *turn.row(KEPT))
                for turn in (turns if self._days else ())
            ),
        )
        database.execute("DELETE FROM turns WHERE kept <= ?", (self._cutoff(),))
        database.execute("DELETE FROM turns WHERE id <= (SELECT max(id) FROM turns) - ?", (MAX_TURNS,))

    def named(self, name: str) -> list[Turn]:
        """The past or queued turn with this id, or else those of the session that `resolve` would name."""
        name = storable(name)
        both = "SELECT {0} FROM turns WHERE {1} UNION SELECT {0} FROM queue WHERE {1}"
        sessions = [row[0] for row in self._database.rows(both.format("session", "instr(session, ?1)"), name)]

        def with_id(database: sqlite3.Connection) -> list[Any]:
            define_turn_id(database)
            return database.execute(both.format(_COLUMNS, f"{TURN_ID} = ?1"), (name,)).fetchall()

        rows = [] if name in sessions else self._database.read(with_id)
        query = both.format(_COLUMNS, "session = ?1") + " ORDER BY time"
        return [*map(Turn.from_row, rows or self._database.rows(query, _session_named(name, sessions)))]

    def forget(self, name: str) -> int:
        """Erase for good what `named` finds, and whatever else holds its words; how many turns that was."""
        turns = self.named(name)
        ids = to_json([turn.id for turn in turns])
        return self._erase_where(f"session = ? AND {TURN_ID} {IN_LIST}", turns[0].session, ids)

    def keep_out(self, session: str, person: str = "") -> int:
        """Put a session off the record until its user says otherwise, and erase it; how many turns that was."""
        self._services.gate.put_off_the_record(session, person)
        theirs, values = "session = ?1 AND person = ?2", (storable(session), storable(person))
        query = f"SELECT 1 FROM turns WHERE {theirs} UNION SELECT 1 FROM queue WHERE {theirs}"
        return self._erase_where(theirs, *values) if self._database.rows(query, *values) else 0

    def erase(self, purged: Purged | None = None) -> None:
        """Erase what a purge has taken, or else everything, from past turns and whatever holds their words."""
        if purged:
            self._erase(lambda database: erasing.erase_purged(database, purged))
        else:
            self._erase(erasing.erase_everything)

    def erasures(self) -> int:
        """How often any process has erased turns."""
        return int(self._database.mark(erasing.ERASURES) or 0)

    def close(self) -> None:
        """Save the index's caches."""
        self._index.close(self._cutoff())

    def _erase_where(self, condition: str, *values: str) -> int:
        return len(self._erase(lambda database: erasing.erase_where(database, condition, *values)).turns)

    def _erase(self, erase_rows: Callable[[sqlite3.Connection], erasing.Erased]) -> erasing.Erased:
        def erase(database: sqlite3.Connection) -> erasing.Erased:
            define_turn_id(database)
            erased = erase_rows(database)
            erasing.follow_in_database(database, erased)
            return erased

        # With no file, reading works on an empty database and leaves none behind.
        is_there = self._database.path.exists()
        erased = self._database.write(erase, erasing=True) if is_there else self._database.read(erase)
        self._index.erase(self._cutoff())
        erasing.follow_in_vault(self._services, erased)
        return erased

    def _cutoff(self) -> float:
        return self._store.now() - self._days * SECONDS_A_DAY

    def _select(self, condition: str, *given: str, situation: Situation | None = None) -> dict[int, Turn]:
        readable, values = self._reach.condition(situation, self._cutoff())
        query = f"SELECT id, {_COLUMNS} FROM turns WHERE {condition} AND {readable} ORDER BY time, id"
        return {row[0]: Turn.from_row(row[1:]) for row in self._database.rows(query, *given, *values)}


def _stop(newest_first: Iterable[Turn]) -> Turn | None:
    """A session's last request with its outcome. After "go on" that comes later; after "thanks" it does not."""
    outcome = None
    for turn in newest_first:
        if outcome is None and (len(turn.assistant.encode()) >= _ANSWER_BYTES or turn.files):
            outcome = turn
        if _telling_words(turn.readable[:_EXCERPT_CHARS]) >= _REQUEST_WORDS:
            return replace(outcome or turn, user=turn.user)
    return outcome


def _telling_words(text: str) -> float:
    """About how many words of a text are no small talk."""
    found = telling_terms(text)
    unspaced = list(filter(is_unspaced, found))
    return len(found) - len(unspaced) + len(set(unspaced)) / _TERMS_A_WORD


def _session_named(part: str, holding: list[str]) -> str:
    if part in holding:
        return part
    found = [session for session in holding if session.startswith(part)] or holding
    if not (found and part):
        raise NotFound(f"There is no session {part[:80]!r}: `memvault sessions` lists the latest.")
    if len(found) > 1:
        raise InvalidInput(f"{len(found):,} sessions have {part[:80]!r} in their id: give more of it.")
    return found[0]
