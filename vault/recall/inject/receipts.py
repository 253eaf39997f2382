"""`.memvault/receipts.db`: what each session was given, at which step and why. It holds ids, and no text."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import msgspec
from msgspec.structs import replace

from vault.entries.entry import Entry
from vault.recall.inject.blocks import Block, Kind
from vault.recall.inject.wording import Part
from vault.situation import Situation
from vault.system.database import Database, to_json
from vault.text.dates import SECONDS_A_DAY
from vault.text.digest import digest_of

if TYPE_CHECKING:
    from vault.store.store import Store

# What brought a block: the session's start, an edit, one of recall's moments, or the model's own call.
Reason = Literal["start", "changed", "message", "command", "error", "tool"]

_VERSION_1 = """
CREATE TABLE receipts (id INTEGER PRIMARY KEY, session TEXT, step INTEGER, time REAL, reason TEXT,
    digest TEXT, in_view INTEGER, parts TEXT, probabilities TEXT);
CREATE INDEX receipts_session ON receipts (session, step);
CREATE INDEX receipts_digest ON receipts (digest);
CREATE INDEX receipts_time ON receipts (time)
"""
_ERASED = "-"  # in place of the version of a purged entry
_REMEMBERED_BLOCKS = 10_000
_read_parts = msgspec.json.Decoder(tuple[Part, ...]).decode
_KINDS: dict[Reason, Kind] = {"start": "opener", "changed": "changes", "tool": "tool"}


class Delivery(msgspec.Struct, frozen=True):
    """A block on its way to a model, with the probability that each recalled entry is needed."""

    block: Block
    reason: Reason
    probabilities: Mapping[str, float] = {}


class Given(msgspec.Struct, frozen=True):
    """One entry of a receipt. `entry` is as it stands now, and `None` if it has been forgotten."""

    id: str
    entry: Entry | None
    probability: float | None


class Receipt(msgspec.Struct, frozen=True):
    """One block that a session was given. Steps count the times that it was given anything."""

    session: str
    step: int
    time: float
    reason: Reason
    given: list[Given]

    @property
    def why(self) -> str:
        """The reason in plain words."""
        return {
            "start": "the session started",
            "changed": "memory had changed",
            "message": "it bore on the message",
            "command": "it bore on a command",
            "error": "it bore on a failed tool",
            "tool": "the model asked for it",
        }[self.reason]


class Receipts:
    """They are kept for `days`, but at least one, since they are also how a block is not given twice."""

    def __init__(self, store: "Store", days: int, lookup: Callable[[str], Entry | None]) -> None:
        self._store = store
        self._days = days
        self._lookup = lookup
        self._database = Database(store.folder.private / "receipts.db", [_VERSION_1])
        self._by_digest: dict[str, tuple[Part, ...]] = {}  # also serves a vault that can't be written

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
            rows.append((delivery.reason, digest, to_json(parts), to_json(delivery.probabilities)))
        session, now = _storable(situation.session), self._store.now()

        def insert(database: sqlite3.Connection) -> None:
            query = "SELECT coalesce(max(step), 0) + 1 FROM receipts WHERE session = ?"
            step = database.execute(query, (session,)).fetchone()[0]
            query = "INSERT INTO receipts VALUES (NULL, ?, ?, ?, ?, ?, 1, ?, ?)"
            database.executemany(query, ((session, step, now, *row) for row in rows))
            database.execute(
                "DELETE FROM receipts WHERE time < ?", (now - max(self._days, 1) * SECONDS_A_DAY,)
            )

        if rows and self._store.is_writable:
            self._database.note(insert)

    def of(self, session: str) -> list[Receipt]:
        """What a session was given, oldest first."""
        query = (
            "SELECT step, time, reason, parts, probabilities FROM receipts "
            "WHERE session = ? AND time > ? ORDER BY id"
        )
        rows = self._rows(query, _storable(session), self._cutoff())
        self._store.refresh()
        receipts = []
        for step, time, reason, parts, probabilities in rows:
            chances = msgspec.json.decode(probabilities)
            ids = [part.entry_id for part in _read_parts(parts) if part.version not in ("", _ERASED)]
            if given := [Given(entry_id, self._lookup(entry_id), chances.get(entry_id)) for entry_id in ids]:
                receipts.append(Receipt(session, step, time, reason, given))
        return receipts

    def sessions(self) -> list[str]:
        """The sessions that were given anything, the latest first."""
        query = (
            "SELECT session FROM receipts WHERE session != '' AND time > ? GROUP BY 1 ORDER BY max(id) DESC"
        )
        return [session for (session,) in self._rows(query, self._cutoff())]

    def version(self) -> tuple[int, int]:
        """A value that moves when a receipt comes or goes."""
        count, last = self._rows("SELECT count(*), coalesce(max(id), 0) FROM receipts")[0]
        return count, last

    def parts_in(self, blocks: Iterable[str]) -> list[Part]:
        """What these blocks told a model, in order, as far as we made them."""
        digests = list(map(block_digest, blocks))
        known = {digest: self._by_digest.get(digest) for digest in digests}
        if missing := [digest for digest, parts in known.items() if parts is None]:
            query = "SELECT digest, parts FROM receipts WHERE digest IN (SELECT value FROM json_each(?))"
            found = dict(self._rows(query, to_json(missing)))
            known |= {digest: _read_parts(found.get(digest, "[]")) for digest in missing}
            self._by_digest |= {digest: known[digest] or () for digest in missing if digest in found}
        return [part for digest in digests for part in known[digest] or ()]

    def in_view(self, session: str) -> tuple[set[str], list[Part]]:
        """The kinds of block that a session has had since it last started over, and what they told it."""
        query = "SELECT reason, parts FROM receipts WHERE session = ? AND in_view ORDER BY id"
        rows = self._rows(query, _storable(session))
        kinds: set[str] = {_KINDS.get(reason, "recall") for reason, _ in rows}
        return kinds, [part for _, parts in rows for part in _read_parts(parts)]

    def start_over(self, session: str) -> None:
        """Note that a session's model no longer sees what it was given, as after a compaction."""
        if self._database.path.exists():
            query = "UPDATE receipts SET in_view = 0 WHERE session = ?"
            self._database.note(lambda database: database.execute(query, (_storable(session),)))

    def forget(self, session: str, since: float = 0, until: float = float("inf")) -> None:
        """Erase a session's receipts, or those of a stretch of time."""
        query = "DELETE FROM receipts WHERE session = ? AND time BETWEEN ? AND ?"
        if self._database.path.exists():
            self._database.write(
                lambda db: db.execute(query, (_storable(session), since, until)), erasing=True
            )

    def forget_all(self) -> None:
        """Erase every receipt."""
        if self._database.path.exists():
            self._database.write(lambda database: database.execute("DELETE FROM receipts"), erasing=True)

    def erase(self, ids: Collection[str]) -> None:
        """Take purged entries out of every receipt. The id stays, so that a running session hears it is gone."""
        gone = set(ids)

        def blank(database: sqlite3.Connection) -> None:
            for number, body in database.execute("SELECT id, parts FROM receipts").fetchall():
                parts = _read_parts(body)
                if any(part.entry_id in gone for part in parts):
                    kept = [
                        Part("", p.entry_id, _ERASED) if p.entry_id in gone and p.version else p
                        for p in parts
                    ]
                    database.execute("UPDATE receipts SET parts = ? WHERE id = ?", (to_json(kept), number))

        self._by_digest.clear()
        if self._database.path.exists():
            self._database.write(blank, erasing=True)

    def _cutoff(self) -> float:
        return self._store.now() - self._days * SECONDS_A_DAY

    def _rows(self, query: str, *values: object) -> list[Any]:
        return self._database.read(lambda database: database.execute(query, values).fetchall())


def block_digest(text: str) -> str:
    """The name by which a block is recognised among a model's messages."""
    return digest_of(text.encode(errors="replace"))


def _storable(session: str) -> str:
    return session.encode(errors="replace").decode()
