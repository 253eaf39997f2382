"""Taking in a host's turns and transcripts: whose they are, whether they may be kept, and what they wrote."""

import sqlite3
from collections.abc import Iterable, Sequence
from uuid import uuid4

from msgspec.structs import replace

from vault.entries.file_names import project_name
from vault.entries.location import PEOPLE
from vault.learn.capture.database import LearningDatabase
from vault.learn.capture.erasing import drop_leftovers
from vault.learn.capture.queue import MAX_QUEUED, Queue
from vault.learn.capture.sessions import Sessions
from vault.learn.capture.turns import TRANSCRIPT, Turn
from vault.learn.services import Services
from vault.projects import git, paths
from vault.text.digest import digest_of

_BACKGROUND_SOURCES = ("learn", "consolidate")
_LONGEST_TURN_SECONDS = 6 * 3_600
_LONGEST_FIRST_TURN_SECONDS = 600
_CHANGES_CHECKED = 50


class Intake:
    """Puts turns into the queue and into past sessions."""

    def __init__(self, services: Services, sessions: Sessions, queue: Queue) -> None:
        self._services = services
        self._store = services.store
        self._sessions = sessions
        self._queue = queue
        self._database = LearningDatabase(services.store.folder)

    def capture(self, turns: Iterable[Turn]) -> int:
        """Queue and keep the turns that have just ended, if they pass the gate and are new; how many."""
        now = self._now()
        timed = (replace(turn, time=now, key=turn.key or uuid4().hex) for turn in turns)
        admitted = self._services.gate.admit(timed, live=True)
        if not (admitted and self._services.settings.capture):
            return 0
        admitted = [replace(turn, branch=turn.branch or _branch_in(turn.workspace)) for turn in admitted]
        written = self._written_during(admitted[0])

        def keep(database: sqlite3.Connection) -> int:
            # What was stored as interrupted may only have been under way.
            for table in ("turns", "queue"):
                database.executemany(
                    f"DELETE FROM {table} WHERE session = ? AND key = ? AND interrupted "
                    "AND length(user || assistant) < ?",
                    ((turn.session, turn.key, len(turn.user + turn.assistant)) for turn in admitted),
                )
            new = [turn for turn in admitted if not _was_captured(database, turn)]
            self._queue.put(database, new)
            self._sessions.keep(database, new)
            rows = ((turn.digest(), entry) for turn in new for entry in written)
            database.executemany("INSERT OR IGNORE INTO origins VALUES (?, ?)", rows)
            return len(new)

        return self._database.write(keep)

    def transcript(self, turns: Sequence[Turn], *, dry_run: bool) -> list[Turn]:
        """A transcript's turns. Undated ones count as said when first seen, so rereading revives nothing."""
        admitted = self._services.gate.admit(turns, anywhere=not any(turn.session for turn in turns))
        if admitted and not admitted[0].session:
            session = TRANSCRIPT + digest_of("".join(turn.digest() for turn in admitted).encode())[:8]
            time = self._database.mark(session) or self._now()
            admitted = [replace(t, session=session, time=time, key=str(n)) for n, t in enumerate(admitted, 1)]
            if not dry_run:
                self._database.set_mark(session, time)
        if admitted and self._services.settings.capture and not dry_run:
            kept = [] if self._services.gate.is_excluded(admitted[0].workspace) else admitted
            self._sessions.add_new(self._sessions.new(kept), unlearned=False)
        return self._sessions.not_erased(admitted)

    def by_speaker(self, turns: Sequence[Turn]) -> list[Turn]:
        """The turns, with `[Petra] Hello` as Petra's. It takes a shared chat, since `[Urgent]` has the same form.

        A chat is known to be shared if it has several names, one before each of several messages, or that of a
        person who has a file.
        """
        labels = [turn.message.speaker for turn in turns]
        names, are_all_named = set(labels) - {""}, len(labels) > 1 and all(labels)
        files = (self._store.folder.path(PEOPLE + project_name(name)) for name in names)
        if not (len(names) > 1 or are_all_named or any(file.exists() for file in files)):
            return list(turns)
        guests = names.difference(self._services.settings.owner_ids)
        return [
            replace(turn, person=project_name(turn.message.speaker))
            if turn.message.speaker in guests
            else turn
            for turn in turns
        ]

    def queue_if_room(self, turns: Sequence[Turn]) -> None:
        """Queue a transcript's turns. It can be given again, so it must not push captured ones out."""
        fitting = turns[: max(MAX_QUEUED - len(self._queue.waiting()), 0)]
        self._database.write(lambda database: self._queue.put(database, fitting))

    def drop_expired(self) -> None:
        """Erase the past and queued turns whose time is up. Until then they are only out of sight."""

        def drop(database: sqlite3.Connection) -> None:
            self._queue.put(database, ())
            self._sessions.keep(database, ())
            drop_leftovers(database)

        self._database.write(drop)

    def _now(self) -> float:
        """The time of a turn. Hand edits that came before it are recorded first, so that they count as earlier."""
        self._store.refresh()
        return self._store.now()

    def _written_during(self, turn: Turn) -> set[str]:
        """The entries that an agent's tools wrote during a turn, whose purge is to take that turn."""
        query = "SELECT max(time) FROM turns WHERE session = ?"
        last = self._database.rows(query, turn.session)[0][0] or 0
        written = set()
        for change in self._store.log(limit=_CHANGES_CHECKED, edits_each=0):
            # An MCP server is not told the session, so its writes go to whichever turn ends soon after.
            longest = _LONGEST_TURN_SECONDS if change.session or last else _LONGEST_FIRST_TURN_SECONDS
            is_during = change.time > max(last, turn.time - longest)
            is_a_tools = (
                change.by == "auto" and not change.upkeep and change.source not in _BACKGROUND_SOURCES
            )
            if is_during and is_a_tools and change.session in ("", turn.session):
                written |= {
                    edit.after.id for edit in self._store.edits(change.id) if edit.after and edit.files
                }
        return written


def _branch_in(workspace: str) -> str:
    return git.branch_of(paths.real(workspace)) if workspace else ""


def _was_captured(database: sqlite3.Connection, turn: Turn) -> bool:
    """Several events may tell of one turn's end, and the last may come after it was erased."""
    query = (
        "SELECT 1 FROM turns WHERE session = ?1 AND key = ?2 AND user = ?3 "
        "UNION SELECT 1 FROM queue WHERE name = ?4 AND user = ?3 UNION SELECT 1 FROM erased WHERE turn = ?4"
    )
    return bool(database.execute(query, (turn.session, turn.key, turn.user, turn.id)).fetchone())
