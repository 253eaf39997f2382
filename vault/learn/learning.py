"""`Vault.learning`: capturing turns, working through the queue, and consolidation."""

import heapq
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from vault.entries.entry import Entry
from vault.errors import BudgetSpent, UnreadableFile, VaultError, WriteFailed
from vault.learn.capture.database import LearningDatabase
from vault.learn.capture.intake import Intake
from vault.learn.capture.messages import Message, turns_in
from vault.learn.capture.queue import Queue
from vault.learn.capture.turns import Turn
from vault.learn.consolidate.consolidation import consolidate
from vault.learn.consolidate.fading import days_left
from vault.learn.cues.cues import Cues
from vault.learn.extract.related import Related
from vault.learn.past import PastLearning
from vault.learn.prompts import Asker, Withheld
from vault.learn.reports import ConsolidationReport, LearnReport
from vault.learn.rounds import Rounds, problem_of, readable
from vault.learn.schedule import Schedule, alone, record_failure, time_left
from vault.learn.services import Services
from vault.llm.model import Model
from vault.projects.paths import AnyPath
from vault.recall.match import Progress
from vault.situation import Situation
from vault.system.os_names import from_os

_CONSOLIDATED = "consolidated"
# After a drain that could do nothing, a caller that loops on `seconds_until_due` must not spin.
_STALL_SECONDS, _NO_BUDGET_SECONDS = 20, 3_600


class Learning:
    """Learns from conversations. Threads and processes take turns at a lock, so each turn is learned from once."""

    def __init__(self, services: Services) -> None:
        self.cues = Cues(services)
        self.past = PastLearning(services)
        self._services = services
        self._store = services.store
        self._sessions = services.sessions
        self._database = LearningDatabase(services.store.folder)
        self._queue = Queue(services)
        self._schedule = Schedule(services)
        self._intake = Intake(services, self._sessions, self._queue)
        self._stall: tuple[float, float | None] = (0, None)  # how long, and since when

    def capture(
        self,
        messages: Iterable[Message],
        situation: Situation | None = None,
        *,
        session: str = "",
        workspace: AnyPath | None = None,
    ) -> int:
        """Queue finished turns and keep them as a past session, durably and with no model call; how many.

        Without a `situation` they are the owner's, unless they are from a chat with several names in it.
        """
        if situation:
            return 0 if situation.is_subagent else self.keep(turns_in(messages, situation))
        turns = turns_in(messages, self._owners(session, workspace))
        return self.keep(self._intake.by_speaker(turns))

    def keep(self, turns: Iterable[Turn]) -> int:
        """`capture` for turns as a host has read them. One that has been captured before is left out."""
        return self._intake.capture(turns)

    def queued(self) -> int:
        """How many turns wait to be learned from."""
        return len(self._queue.waiting())

    def note_session_start(self) -> bool:
        """Make the queued turns due, since a new session needs what they teach; whether there are any."""
        if not self.queued():
            return False
        with suppress(WriteFailed):
            self._schedule.note_session_start()
        return True

    def seconds_until_due(self) -> float | None:
        """How long until `drain` has something to do; `None` if that takes another turn."""
        waiting, model = self._queue.waiting(), self._services.model
        waits = self._schedule.waits(readable(waiting, model) if model else waiting)
        return max(min(waits.values()), time_left(*self._stall, self._store.now())) if waits else None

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

        With `wait_for_cooldown`, it takes only the turns that are due. `retry_all` is for when the user asks:
        it also takes the turns that have used up their attempts, and the daily budget does not stop it.
        """
        report = LearnReport(dry_run=dry_run)
        asker = self._asker(model, on_request=retry_all)
        if self._queue.has_expired() and not dry_run:
            with suppress(WriteFailed, UnreadableFile):
                self._intake.drop_expired()
        rounds, stall = Rounds(self._services, asker, report), 0 if asker else _STALL_SECONDS
        try:
            rounds.drain(progress, on_time=wait_for_cooldown)
        except VaultError as error:
            report.note_problem(problem_of(error))
            stall = _NO_BUDGET_SECONDS if isinstance(error, BudgetSpent) else _STALL_SECONDS
        # Whatever has become of the model, or whoever holds the lock, a plain request does not wait.
        if report.problems or not asker:
            rounds.store_queued_requests()
        self._stall = (stall or _STALL_SECONDS * bool(report.problems), self._store.now())
        report.waiting = self.queued()
        report.needs_model = not asker and bool(report.turns or report.waiting)
        return report

    def learn(
        self,
        messages: Iterable[Message | Turn],
        *,
        workspace: AnyPath | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
        model: Model | None = None,
    ) -> LearnReport:
        """Learn from a transcript now. Turns that the model fails on, or that no model is there for, are queued."""
        report, asker = LearnReport(dry_run=dry_run), self._asker(model, on_request=True)
        erasures, given = self._sessions.erasures(), list(messages)
        read = turns_in((one for one in given if not isinstance(one, Turn)), self._owners("", workspace))
        read = [
            *self._intake.by_speaker(read),
            *(one for one in given if isinstance(one, Turn)),
        ]
        turns = self._intake.transcript(read, dry_run=dry_run)
        rounds = Rounds(self._services, asker, report)
        unlearned = rounds.learn(turns, erasures, progress)
        erasures += report.erasures
        failed = {turn.id for turn in unlearned}
        if not dry_run and (learned := [turn for turn in turns if turn.agent and turn.id not in failed]):
            self._database.write(lambda database: self._sessions.note_learned(database, learned))
        if unlearned and not dry_run and self._sessions.erasures() == erasures:
            self._intake.queue_if_room(unlearned)
        rounds.store_requests(unlearned, erasures)
        report.waiting, report.needs_model = self.queued(), bool(turns) and not asker
        return report

    def consolidate(
        self,
        *,
        dry_run: bool = False,
        model: Model | None = None,
        progress: Progress | None = None,
        on_request: bool = False,
    ) -> ConsolidationReport:
        """Fold duplicates, judge similar entries if there is a model, and archive what has faded, as one change.

        The daily budget does not stop a run that a person has asked for, `on_request`.
        """
        report = ConsolidationReport(dry_run=dry_run)
        asker = self._asker(model, on_request=on_request)
        if dry_run or not self._store.folder.root.exists():
            consolidate(self._services, asker, report, progress)
            return report
        # The clock moves first, so that a run that fails is not due again at once.
        self._database.set_mark(_CONSOLIDATED, self._store.now())
        try:
            with alone(self._services, "consolidate", patient=True):
                self._intake.drop_expired()
                consolidate(self._services, asker, report, progress)
        except VaultError as error:
            record_failure(self._services, "consolidate", None, error, f"Consolidation stopped: {error}")
            raise
        if not report.problems:
            self._services.failures.clear("consolidate")
        return report

    def consolidation_due(self) -> bool:
        """Whether `consolidate_hours` have passed since any process consolidated, or first asked this."""
        now, last = self._store.now(), self._database.mark(_CONSOLIDATED)
        if last is None and self._store.is_writable:
            with suppress(WriteFailed, UnreadableFile):
                self._database.set_mark(_CONSOLIDATED, now)
        interval = self._services.settings.consolidate_hours * 3_600
        return bool(interval) and last is not None and not time_left(interval, last, now)

    def fading(self, limit: int) -> list[tuple[Entry, int]]:
        """The entries nearest to the archive, each with the days of use that it has left."""
        self._store.refresh()
        return heapq.nsmallest(limit, days_left(self._store), key=lambda item: item[1])

    def likely_older(self, text: str, situation: Situation, subject: str = "") -> Entry | None:
        """The entry that a new text most likely replaces, if there is one. It asks no model."""
        self._store.refresh()
        return Related(self._services, situation).likely_older(text, subject)

    def withhold(self, texts: Iterable[str]) -> None:
        """Keep entries with these texts, which a host's scan has blocked, out of every background call."""
        Withheld(self._database).replace(texts)

    def alone(self, job: str) -> AbstractContextManager[None]:
        """Hold the lock of a background job. Raises `Conflict` if another thread or process has it."""
        return alone(self._services, job, patient=False)

    def _owners(self, session: str, workspace: AnyPath | None) -> Situation:
        folder = from_os(str(Path(workspace).absolute()) if workspace else self._services.workspace)
        return Situation(session=session, workspace=folder, timezone=self._services.settings.timezone)

    def _asker(self, model: Model | None, *, on_request: bool) -> Asker | None:
        model = model or self._services.model
        return Asker(self._services.meter, model, on_request) if model else None
