"""`.memvault/receipts.db`: what each session was given, in which turn and why. It holds no word of a turn."""

import bisect
import os
import sqlite3
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec.structs import replace

from vault.entries.entry import Entry
from vault.recall.inject.blocks import Block, BlockKind
from vault.recall.inject.excerpts import cut_out
from vault.recall.inject.wording import Part, safe_text
from vault.situation import Situation
from vault.system.database import IN_LIST, Database, to_json
from vault.text.dates import SECONDS_A_DAY
from vault.text.digest import digest_of

if TYPE_CHECKING:
    from vault.learn.capture.turns import Turn
    from vault.store.store import Store

# What brought a block: the session's start, an edit, one of recall's moments, a file, a guard or the model's call.
Reason = Literal["start", "changed", "message", "command", "error", "file", "held", "tool"]

_VERSION_1 = """
CREATE TABLE receipts (id INTEGER PRIMARY KEY, session TEXT, step INTEGER, time REAL, reason TEXT,
    digest TEXT, in_view INTEGER, parts TEXT, probabilities TEXT);
CREATE INDEX receipts_session ON receipts (session, step);
CREATE INDEX receipts_digest ON receipts (digest);
CREATE INDEX receipts_time ON receipts (time)
"""
_VERSION_2 = """
ALTER TABLE receipts ADD turn TEXT DEFAULT '';
ALTER TABLE receipts ADD subagent TEXT DEFAULT '';
ALTER TABLE receipts ADD words TEXT DEFAULT '{}';
CREATE TABLE holds (session TEXT, subagent TEXT, entry TEXT, time REAL, mark TEXT,
    UNIQUE (session, subagent, entry));
CREATE TABLE told (subject TEXT PRIMARY KEY, time REAL)
"""
_COLUMNS = "session, turn, subagent, step, time, reason, parts, probabilities, words"
_TOLD_SECONDS = 30 * SECONDS_A_DAY  # after which a problem that is still there is news again
_ERASED = "-"  # in place of the version of a purged entry
_REMEMBERED_BLOCKS = 10_000
_read_parts = msgspec.json.Decoder(tuple[Part, ...]).decode
_read_words = msgspec.json.Decoder(dict[str, tuple[str, str]]).decode  # each entry's text, and its guard
_KINDS: dict[Reason, BlockKind] = {"start": "opener", "changed": "changes", "tool": "tool", "held": "tool"}


class Delivery(msgspec.Struct, frozen=True):
    """A block on its way to a model, with the probability that each recalled entry is needed."""

    block: Block
    reason: Reason
    probabilities: Mapping[str, float] = {}
    guards: Mapping[str, str] = {}  # the guard by which each rule held a command


class Given(msgspec.Struct, frozen=True):
    """One entry of a receipt. `entry` is as it stands now, and `None` if it has been forgotten."""

    id: str
    entry: Entry | None
    probability: float | None
    text: str  # as it was given; empty if that is no longer known
    guard: str = ""


class Receipt(msgspec.Struct, frozen=True):
    """One block that a session was given. Steps count the times that it was given anything."""

    session: str
    step: int
    time: float
    reason: Reason
    given: list[Given]
    turn: str = ""  # the turn's `key`; empty between turns, and where the host has none
    subagent: str = ""

    @property
    def why(self) -> str:
        """The reason in plain words."""
        return {
            "start": "the session started",
            "changed": "memory had changed",
            "message": "it bore on the message",
            "command": "it bore on a command",
            "error": "it bore on a failed tool",
            "file": "it is about a file that the agent opened",
            "held": "a command would have broken it, and was held",
            "tool": "the model asked for it",
        }[self.reason]


class Receipts:
    """They are kept for `days`, but at least one, since they are also how a block is not given twice."""

    def __init__(self, store: "Store", days: int, lookup: Callable[[str], Entry | None]) -> None:
        self._store = store
        self._days = days
        self._lookup = lookup
        self._database = Database(store.folder.private / "receipts.db", [_VERSION_1, _VERSION_2])
        self._by_digest: dict[str, tuple[Part, ...]] = {}  # also serves a vault that can't be written
        self._told: dict[str, float] = {}  # likewise

    def record(self, situation: Situation, deliveries: Sequence[Delivery]) -> None:
        """Note one step's blocks. This never holds up or fails an answer."""
        if len(self._by_digest) > _REMEMBERED_BLOCKS:
            self._by_digest.clear()
        rows = []
        for delivery in (delivery for delivery in deliveries if delivery.block.body):
            digest = block_digest(delivery.block.text)
            parts = self._by_digest[digest] = tuple(
                replace(p, text="") for p in delivery.block.parts if p.entry_id
            )
            words = {
                part.entry_id: (self._text(part), delivery.guards.get(part.entry_id, "")) for part in parts
            }
            rows.append((delivery.reason, digest, *map(to_json, (parts, delivery.probabilities, words))))
        (session, subagent), now = _agent(situation), self._store.now()

        def insert(database: sqlite3.Connection) -> None:
            query = "SELECT coalesce(max(step), 0) + 1 FROM receipts WHERE session = ?"
            step = database.execute(query, (session,)).fetchone()[0]
            known = (session, _storable(situation.turn), subagent, step, now)
            database.executemany(
                "INSERT INTO receipts (session, turn, subagent, step, time, in_view, reason, digest, parts, "
                "probabilities, words) VALUES (?, ?, ?, ?, ?, 1, ?, ?, ?, ?, ?)",
                ((*known, *row) for row in rows),
            )
            for table in ("receipts", "holds"):
                database.execute(
                    f"DELETE FROM {table} WHERE time < ?", (now - max(self._days, 1) * SECONDS_A_DAY,)
                )

        if rows:
            self._note(insert)

    def of(self, session: str) -> list[Receipt]:
        """What a session was given, oldest first."""
        return self._receipts("session = ? ORDER BY id", _storable(session))

    def by_turn(self, session: str, turns: Sequence["Turn"]) -> list[tuple["Turn | None", list[Receipt]]]:
        """A session's turns in order, each with what it was given. `None` stands for a turn that was not kept."""
        by_key, ends = {turn.key: place for place, turn in enumerate(turns)}, [turn.time for turn in turns]
        groups: dict[int | str, list[Receipt]] = {place: [] for place in range(len(turns))}
        for receipt in self.of(session):
            # One that names no turn, as an opener may, goes with the first that ended after it.
            place = (
                by_key.get(receipt.turn, len(turns))
                if receipt.turn
                else bisect.bisect_left(ends, receipt.time)
            )
            groups.setdefault(place if place < len(turns) else receipt.turn, []).append(receipt)
        found = [(turns[place] if isinstance(place, int) else None, given) for place, given in groups.items()]
        return sorted(found, key=lambda pair: pair[0].time if pair[0] else pair[1][0].time)

    def holds(self, limit: int) -> list[Receipt]:
        """The latest commands that were held, in any session."""
        return self._receipts("reason = 'held' ORDER BY id DESC LIMIT ?", limit)

    def sessions(self) -> dict[str, float]:
        """The sessions that were given anything, each with when that last was, the latest first."""
        query = "SELECT session, max(time) FROM receipts WHERE session != '' AND time > ? GROUP BY 1"
        return dict(self._database.rows(f"{query} ORDER BY max(id) DESC", self._cutoff()))

    def version(self) -> tuple[int, int]:
        """A value that moves when a receipt comes or goes."""
        count, last = self._database.rows("SELECT count(*), coalesce(max(id), 0) FROM receipts")[0]
        return count, last

    def parts_in(self, blocks: Iterable[str]) -> list[Part]:
        """What these blocks told a model, in order, as far as we made them."""
        digests = list(map(block_digest, blocks))
        known = {digest: self._by_digest.get(digest) for digest in digests}
        if missing := [digest for digest, parts in known.items() if parts is None]:
            query = f"SELECT digest, parts FROM receipts WHERE digest {IN_LIST}"
            found = dict(self._database.rows(query, to_json(missing)))
            known |= {digest: _read_parts(found.get(digest, "[]")) for digest in missing}
            self._by_digest |= {digest: known[digest] or () for digest in missing if digest in found}
        return [part for digest in digests for part in known[digest] or ()]

    def in_view(self, situation: Situation) -> tuple[set[str], list[Part]]:
        """The kinds of block that an agent has had since it last started over, and what they told it."""
        query = (
            "SELECT reason, parts FROM receipts WHERE session = ? AND subagent = ? AND in_view ORDER BY id"
        )
        rows = self._database.rows(query, *_agent(situation))
        kinds: set[str] = {_KINDS.get(reason, "recall") for reason, _ in rows}
        return kinds, [part for _, parts in rows for part in _read_parts(parts)]

    def opened(self, situation: Situation) -> float:
        """When an agent last had an opener; 0 if never."""
        query = "SELECT max(time) FROM receipts WHERE session = ? AND subagent = ? AND reason = 'start'"
        return (self._database.rows(query, *_agent(situation))[0][0] or 0) if situation.session else 0

    def start_over(self, situation: Situation) -> None:
        """Note that an agent's model no longer sees what it was given, as after a compaction."""
        if self._database.path.exists():
            query = "UPDATE receipts SET in_view = 0 WHERE session = ? AND subagent = ?"
            self._note(lambda database: database.execute(query, _agent(situation)))

    def hold(self, situation: Situation, rules: Sequence[str]) -> list[str]:
        """Those of these rules that have not held this agent since the user's last message, and now have.

        A hold that can't be noted would come again and again, so there is none.
        """
        agent, mark = _agent(situation), os.urandom(8).hex()
        query = "SELECT entry, mark FROM holds WHERE session = ? AND subagent = ?"
        if not (rules and set(rules).difference(dict(self._database.rows(query, *agent)))):
            return []
        rows = [(*agent, rule, self._store.now(), mark) for rule in rules]
        self._note(lambda db: db.executemany("INSERT OR IGNORE INTO holds VALUES (?, ?, ?, ?, ?)", rows))
        marks = dict(self._database.rows(query, *agent))
        return [rule for rule in rules if marks.get(rule) == mark]

    def release_holds(self, session: str) -> None:
        """Let each rule hold a session and its subagents again, as the user has spoken."""
        rows, name = "FROM holds WHERE session = ?", _storable(session)
        if self._database.rows(f"SELECT 1 {rows} LIMIT 1", name):
            self._note(lambda database: database.execute(f"DELETE {rows}", (name,)))

    def tell(self, subjects: Collection[str], *, again: bool = False) -> list[str]:
        """Note that the user hears of these now; gives those that they had not heard of."""
        now = self._store.now()
        new = [subject for subject in subjects if again or now - self.last_told(subject) > _TOLD_SECONDS]
        rows = [(block_digest(subject), now) for subject in new]
        if rows:
            self._note(lambda database: database.executemany("REPLACE INTO told VALUES (?, ?)", rows))
        self._told |= dict(rows)
        return new

    def last_told(self, subject: str) -> float:
        """When the user last heard of something; 0 if never."""
        name = block_digest(subject)
        rows = self._database.rows("SELECT time FROM told WHERE subject = ?", name)
        return float(rows[0][0]) if rows else self._told.get(name, 0)

    def forget(
        self, session: str, since: float = 0, until: float = float("inf"), *, turn: str | None = None
    ) -> None:
        """Erase a session's receipts; with a `turn`, its own and those of its stretch of time that name none."""
        query = (
            "DELETE FROM receipts WHERE session = ?1 "
            "AND (turn = nullif(?4, '') OR time BETWEEN ?2 AND ?3 AND (?4 IS NULL OR turn = ''))"
        )
        values = (_storable(session), since, until, turn and _storable(turn))
        self._wipe(lambda database: database.execute(query, values))

    def forget_all(self) -> None:
        """Erase every receipt."""
        self._wipe(lambda database: database.execute("DELETE FROM receipts"))

    def erase(self, ids: Collection[str]) -> None:
        """Take purged entries out of every receipt. The id stays, so that a running session hears it is gone."""
        gone = set(ids)

        def blank(database: sqlite3.Connection) -> None:
            for number, body, words in database.execute("SELECT id, parts, words FROM receipts").fetchall():
                parts = _read_parts(body)
                if any(part.entry_id in gone for part in parts):
                    kept = [
                        Part("", p.entry_id, _ERASED) if p.entry_id in gone and p.version else p
                        for p in parts
                    ]
                    texts = {name: text for name, text in _read_words(words).items() if name not in gone}
                    statement = "UPDATE receipts SET parts = ?, words = ? WHERE id = ?"
                    database.execute(statement, (to_json(kept), to_json(texts), number))

        self._by_digest.clear()
        self._wipe(blank)

    def close(self) -> None:
        """Release the file."""
        self._database.close()

    def _note(self, work: Callable[[sqlite3.Connection], object]) -> None:
        if self._store.is_writable:
            self._database.keep_open()
            self._database.note(work)

    def _wipe(self, work: Callable[[sqlite3.Connection], object]) -> None:
        if self._database.path.exists():
            self._database.write(work, erasing=True)

    def _text(self, part: Part) -> str:
        """What a part shows of its entry, masked as it was for the model."""
        if not (self._days and part.version and (entry := self._lookup(part.entry_id))):
            return ""
        return cut_out(safe_text(entry), part.span) if part.span else safe_text(entry)

    def _receipts(self, condition: str, *values: object) -> list[Receipt]:
        query = f"SELECT {_COLUMNS} FROM receipts WHERE time > ? AND {condition}"
        rows = self._database.rows(query, self._cutoff(), *values)
        self._store.refresh()
        receipts = []
        for session, turn, subagent, step, time, reason, parts, probabilities, words in rows:
            chances, texts, given = msgspec.json.decode(probabilities), _read_words(words), []
            for name in (part.entry_id for part in _read_parts(parts) if part.version not in ("", _ERASED)):
                entry = self._lookup(name)
                # Receipts of the first format hold no text.
                unchanged = safe_text(entry) if entry and entry.updated <= time else ""
                given.append(Given(name, entry, chances.get(name), *texts.get(name, (unchanged, ""))))
            if given:
                receipts.append(Receipt(session, step, time, reason, given, turn, subagent))
        return receipts

    def _cutoff(self) -> float:
        return self._store.now() - self._days * SECONDS_A_DAY


def block_digest(text: str) -> str:
    """The name by which a block is recognised among a model's messages."""
    return digest_of(text.encode(errors="replace"))


def _agent(situation: Situation) -> tuple[str, str]:
    return _storable(situation.session), _storable(situation.subagent)


def _storable(session: str) -> str:
    return session.encode(errors="replace").decode()
