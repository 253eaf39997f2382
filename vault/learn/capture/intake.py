"""Taking in a host's turns and transcripts: whose they are, whether they may be kept, and what they wrote."""

import sqlite3
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from vault.entries.file_names import project_name
from vault.learn.capture.database import LearningDatabase
from vault.learn.capture.erasing import drop_stale_origins
from vault.learn.capture.messages import Message, exchanges_in
from vault.learn.capture.queue import MAX_QUEUED, Queue
from vault.learn.capture.sessions import Sessions
from vault.learn.capture.turns import TRANSCRIPT, Exchange, Turn
from vault.learn.services import Services
from vault.projects import paths
from vault.situation import Situation
from vault.text.digest import digest_of
from vault.text.message import split_message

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

    def may_keep(self, workspace: str) -> bool:
        """Whether turns from this folder are captured."""
        settings = self._services.settings
        folders = (
            paths.real(folder, str(self._store.folder.root)) for folder in (workspace, *settings.no_capture)
        )
        here = next(folders) if settings.no_capture else ""
        return settings.capture and not (here and any(paths.is_within(here, folder) for folder in folders))

    def capture(self, messages: Iterable[Message], situation: Situation, *, by_speaker: bool) -> int:
        """Queue and keep finished turns; how many. With `by_speaker`, `[Petra] Hello` is Petra's turn."""
        if situation.is_subagent or not self.may_keep(situation.workspace):
            return 0
        exchanges = exchanges_in(messages, replace(situation, time=self._now()))
        if not exchanges:
            return 0
        exchanges = self._by_speaker(exchanges) if by_speaker else exchanges
        written = self._written_during(exchanges[0].turn)

        def keep(database: sqlite3.Connection) -> None:
            self._queue.put(database, exchanges)
            self._sessions.keep(database, exchanges)
            rows = ((exchange.turn.digest(), entry) for exchange in exchanges for entry in written)
            database.executemany("INSERT OR IGNORE INTO origins VALUES (?, ?)", rows)

        self._database.write(keep)
        return len(exchanges)

    def transcript(
        self, messages: Iterable[Message], situation: Situation, *, dry_run: bool
    ) -> list[Exchange]:
        """A transcript's turns. They count as said when first seen, so a second reading revives nothing."""
        exchanges = self._by_speaker(exchanges_in(messages, situation))
        if not exchanges:
            return []
        session = TRANSCRIPT + digest_of("".join(one.turn.digest() for one in exchanges).encode())[:8]
        time = self._database.mark(session) or self._now()
        exchanges = [replace(one, turn=replace(one.turn, session=session, time=time)) for one in exchanges]
        if not dry_run:
            self._database.set_mark(session, time)
            self._sessions.add_exchanges(exchanges if self.may_keep(situation.workspace) else [])
        return self._sessions.not_erased(exchanges)

    def queue_if_room(self, exchanges: Sequence[Exchange]) -> None:
        """Queue a transcript's turns. It can be given again, so it must not push captured ones out."""
        fitting = exchanges[: max(MAX_QUEUED - len(self._queue.waiting()), 0)]
        self._database.write(lambda database: self._queue.put(database, fitting))

    def drop_expired(self) -> None:
        """Erase the past and queued turns whose time is up. Until then they are only out of sight."""

        def drop(database: sqlite3.Connection) -> None:
            self._queue.put(database, ())
            self._sessions.keep(database, ())
            drop_stale_origins(database)

        self._database.write(drop)

    def _now(self) -> float:
        """The time of a turn. Hand edits that came before it are recorded first, so that they count as earlier."""
        self._store.refresh()
        return self._store.now()

    def _by_speaker(self, exchanges: Iterable[Exchange]) -> list[Exchange]:
        def person(turn: Turn) -> str:
            speaker = split_message(turn.user).speaker
            return (
                project_name(speaker) if speaker and speaker not in self._services.settings.owner_ids else ""
            )

        return [replace(one, turn=replace(one.turn, person=person(one.turn))) for one in exchanges]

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
