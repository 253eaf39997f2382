"""`Vault.learning`: the queue of turns, and when learning and consolidation run."""

import heapq
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from vault.entries.entry import Entry
from vault.errors import Conflict, ModelError, UnreadableFile, VaultError, WriteFailed
from vault.learn.capture.database import LearningDatabase
from vault.learn.capture.messages import Message, exchanges_in
from vault.learn.capture.queue import MAX_QUEUED, Queue, Waiting
from vault.learn.capture.sessions import Sessions
from vault.learn.capture.turns import TRANSCRIPT, Exchange
from vault.learn.consolidate.consolidation import consolidate
from vault.learn.consolidate.fading import days_left
from vault.learn.extract.extraction import Parts, learn_from
from vault.learn.extract.prompt import BATCH_TURNS, batches
from vault.learn.extract.requests import is_only_requests, requests_in
from vault.learn.reports import ConsolidationReport, LearnReport
from vault.llm.model import Model
from vault.recall.match import Progress
from vault.situation import Situation
from vault.store.store import Store
from vault.system.locks import locked
from vault.system.os_names import from_os
from vault.text.digest import digest_of

_LEARNED, _CONSOLIDATED = "learned", "consolidated"
_FAILURES_IN_A_ROW = 3
_IDLE_SECONDS = 5
MAX_ATTEMPTS = 8
RETRY_SECONDS = (0, 60, 300, 1_800, 7_200)

_Folder = str | os.PathLike[str] | None


class Learning:
    """Threads and processes take turns at a lock, so each turn is learned from once."""

    def __init__(self, parts: Any, sessions: Any = None, model: Any = None, workspace: str = "") -> None:
        if not sessions:  # the others go once core.py passes itself
            sessions, model, workspace = parts.sessions, lambda: parts.model, parts.workspace
        self._parts: Parts = parts
        self._store: Store = self._parts.store
        self._settings = self._parts.settings
        self._sessions: Sessions = sessions
        self._own_model = model
        self._workspace = workspace
        self._database = LearningDatabase(parts.store.folder)
        self._queue = Queue(parts)
        self._stalled_at: float | None = None

    def capture(
        self,
        messages: Iterable[Message],
        situation: Situation | None = None,
        *,
        session: str = "",
        workspace: _Folder = None,
    ) -> int:
        """Queue finished turns and keep them as a past session, durably and with no model call; how many."""
        if not self._settings.capture:
            return 0
        situation = situation or Situation(session=session, workspace=self._folder(workspace))
        turns = [] if situation.is_subagent else exchanges_in(messages, replace(situation, time=self._now()))

        def keep(database: sqlite3.Connection) -> None:
            self._queue.put(database, turns)
            self._sessions.keep(database, turns)

        if turns:
            self._database.write(keep)
        return len(turns)

    def queued(self) -> int:
        """How many turns wait to be learned from."""
        return len(self._queue.waiting())

    def seconds_until_due(self) -> float | None:
        """How long until `drain` has something to do; `None` if that takes another turn."""
        now = self._store.now()
        waits = [left for item in self._queue.waiting() if (left := _seconds_left(item, now)) is not None]
        if not waits:
            return None
        # After a drain that could do nothing, a caller that loops on this must not spin.
        stall = _left(max(self._settings.learn_cooldown, _IDLE_SECONDS), self._stalled_at, now)
        return max(min(waits), self._cooldown_left(), stall)

    def drain(
        self,
        *,
        model: Model | None = None,
        wait_for_cooldown: bool = True,
        retry_all: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> LearnReport:
        """Learn from the queue. It never sleeps, and what goes wrong is in the report's `problems`.

        With `wait_for_cooldown`, it does nothing until the cooldown, or a failed turn's back-off, has passed.
        `retry_all` also takes the turns that have used up their attempts.
        """
        model, report = model or self._own_model(), LearnReport(dry_run=dry_run)
        if self.queued() and not (model and wait_for_cooldown and self._cooldown_left()):
            try:
                with self.alone("learn", patient=not wait_for_cooldown):
                    if model:
                        self._drain(model, report, wait_for_cooldown, retry_all, progress)
                    else:
                        self._skim_queue(report)
            except VaultError as error:
                report.note_problem(str(error))
            self._stalled_at = None if model and not report.problems else self._store.now()
        report.waiting = self.queued()
        return report

    def learn(
        self,
        messages: Iterable[Message],
        *,
        workspace: _Folder = None,
        dry_run: bool = False,
        progress: Progress | None = None,
        model: Model | None = None,
    ) -> LearnReport:
        """Learn from a transcript now. Turns that the model fails on, or that no model is there for, are queued."""
        model, report = model or self._own_model(), LearnReport(dry_run=dry_run)
        turns = self._transcript(messages, self._folder(workspace), dry_run=dry_run)
        unlearned: list[Exchange] = []
        failures = 0
        for batch in batches(turns) if model else ():
            if progress:
                progress(report.turns + len(unlearned), len(turns))
            if failures < _FAILURES_IN_A_ROW and self._round(batch, model, report, self._sessions.erasures()):
                failures = 0
            else:
                failures += 1
                unlearned += batch
        if not model and turns:
            unlearned = self._skim(turns, report)
        if unlearned and not dry_run:
            # The transcript can be given again, so it must not push captured turns out of the queue.
            fitting = unlearned[: max(MAX_QUEUED - self.queued(), 0)]
            self._database.write(lambda database: self._queue.put(database, fitting))
            if not model:
                self._queue.note_requests_done(unlearned)
        report.failed = len(unlearned) if model else 0
        report.waiting = self.queued()
        return report

    def consolidate(
        self, *, dry_run: bool = False, model: Model | None = None, progress: Progress | None = None
    ) -> ConsolidationReport:
        """Fold duplicates, judge similar entries if there is a model, and archive what has faded, as one change."""
        report = ConsolidationReport(dry_run=dry_run)
        with ExitStack() as held:
            if not dry_run and self._store.folder.root.exists():
                # The clock moves first, so that a run that fails is not due again at once.
                self._database.set_mark(_CONSOLIDATED, self._store.now())
                held.enter_context(self.alone("consolidate", patient=True))
                self._database.write(lambda database: self._sessions.keep(database, ()))
            consolidate(self._parts, model or self._own_model(), report, progress)
        return report

    def consolidation_due(self) -> bool:
        """Whether `consolidate_hours` have passed since any process consolidated, or first asked this."""
        now, last = self._store.now(), self._database.mark(_CONSOLIDATED)
        if last is None and self._store.is_writable:
            with suppress(WriteFailed, UnreadableFile):
                self._database.set_mark(_CONSOLIDATED, now)
        interval = self._settings.consolidate_hours * 3_600
        return bool(interval) and last is not None and not _left(interval, last, now)

    def fading(self, limit: int) -> list[tuple[Entry, int]]:
        """The entries nearest to the archive, each with the days of use that it has left."""
        self._store.refresh()
        return heapq.nsmallest(limit, days_left(self._store), key=lambda item: item[1])

    def _folder(self, workspace: _Folder) -> str:
        return from_os(str(Path(workspace).absolute()) if workspace else self._workspace)

    def _now(self) -> float:
        """The time of a turn. Hand edits that came before it are recorded first, so that they count as earlier."""
        self._store.refresh()
        return self._store.now()

    def _cooldown_left(self) -> float:
        return _left(self._settings.learn_cooldown, self._database.mark(_LEARNED), self._store.now())

    @contextmanager
    def alone(self, job: str, *, patient: bool = False) -> Iterator[None]:
        timeout = self._settings.lock_timeout if patient else 0
        with ExitStack() as held:
            try:
                held.enter_context(locked(self._store.folder.private / f"{job}.lock", timeout))
            except WriteFailed:
                raise Conflict(
                    f"Another program is running `{job}` on this vault; try again later."
                ) from None
            except OSError as error:
                raise WriteFailed(f"Can't write to {self._store.folder.private}: {error.strerror}.") from None
            yield

    def _drain(
        self, model: Model, report: LearnReport, on_time: bool, retry_all: bool, progress: Progress | None
    ) -> None:
        def is_ready(item: Waiting) -> bool:
            left = _seconds_left(item, self._store.now())
            if left is None:
                return retry_all or (report.turns > 0 and item.attempts < MAX_ATTEMPTS)
            return not (on_time and left)

        tried: set[str] = set()
        failures = 0
        while ready := [item for item in self._queue.waiting() if item.key not in tried and is_ready(item)]:
            if progress:
                progress(len(tried), len(tried) + len(ready))
            keys, erasures = _next_together(ready), self._sessions.erasures()
            batch = next(batches(self._queue.load(keys)), [])
            tried.update([heard.key() for heard in batch] or keys)
            if batch and not report.dry_run:
                self._database.set_mark(_LEARNED, self._store.now())
            failures = 0 if not batch or self._round(batch, model, report, erasures) else failures + 1
            if failures >= (_FAILURES_IN_A_ROW if retry_all else 1):
                return

    def _round(
        self, batch: Sequence[Exchange], model: Model | None, report: LearnReport, erasures: int
    ) -> bool:
        try:
            learn_from(self._parts, batch, model, report, lambda: self._sessions.erasures() != erasures)
        except VaultError as error:
            report.note_problem(f"Learning failed: {error}." if isinstance(error, ModelError) else str(error))
            report.failed += len(batch)
            if not report.dry_run:
                self._queue.note_failure(batch)
            return False
        report.turns += len(batch)
        if not report.dry_run:
            self._queue.remove(batch)
        return True

    def _skim_queue(self, report: LearnReport) -> None:
        fresh = self._queue.load(item.key for item in self._queue.waiting() if not item.requests_done)
        unlearned = self._skim(fresh, report)
        if not report.dry_run:
            self._queue.note_requests_done(unlearned)

    def _skim(self, turns: Sequence[Exchange], report: LearnReport) -> list[Exchange]:
        """Store the explicit requests, and give back the turns that hold more than those."""
        unlearned = []
        for heard in turns:
            wishes = requests_in(heard.situation())
            if wishes:
                learn_from(self._parts, [heard], None, report)
            if not is_only_requests(heard.situation(), wishes):
                unlearned.append(heard)
            elif not report.dry_run:
                self._queue.remove([heard])
        report.turns += len(turns)
        report.needs_model = True
        return unlearned

    def _transcript(self, messages: Iterable[Message], workspace: str, *, dry_run: bool) -> list[Exchange]:
        """A transcript counts as said when it was first seen, so that learning it again revives nothing deleted."""
        turns = exchanges_in(messages, Situation(workspace=workspace))
        if not turns:
            return []
        session = TRANSCRIPT + digest_of("".join(heard.turn.digest() for heard in turns).encode())[:8]
        time = self._database.mark(session) or self._now()
        turns = [replace(heard, turn=replace(heard.turn, session=session, time=time)) for heard in turns]
        if not dry_run:
            self._database.set_mark(session, time)
            self._sessions.add(heard.turn for heard in turns if self._settings.capture)
        return turns


def _seconds_left(item: Waiting, now: float) -> float | None:
    return (
        _left(RETRY_SECONDS[item.attempts], item.tried, now) if item.attempts < len(RETRY_SECONDS) else None
    )


def _left(interval: float, since: float | None, now: float) -> float:
    """What remains of an interval. A clock that was set back counts as time gone by."""
    return 0 if since is None else max(interval - abs(now - since), 0)


def _next_together(ready: Sequence[Waiting]) -> list[str]:
    """The oldest turn and the next ones of its session. One that keeps failing goes alone, to spare the rest."""
    first = ready[0]
    if first.attempts > 1:
        return [first.key]
    same = (item for item in ready if item.conversation == first.conversation)
    return [item.key for item in same if item.attempts <= 1][:BATCH_TURNS]
