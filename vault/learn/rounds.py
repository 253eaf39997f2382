"""One run of learning: its rounds, what becomes of the turns that fail, and the requests that need no model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from vault.errors import BudgetSpent, ModelError, VaultError
from vault.failures import ASK_THE_DOCTOR
from vault.learn.capture.queue import Queue, Waiting
from vault.learn.capture.turns import Turn
from vault.learn.extract.batch import batches
from vault.learn.extract.extraction import Round
from vault.learn.prompts import Asker
from vault.learn.reports import LearnReport
from vault.learn.schedule import FAILURES_IN_A_ROW, Schedule, alone, meanwhile, next_together
from vault.learn.services import Services
from vault.llm.model import Model, model_for
from vault.llm.routes import read_route
from vault.recall.match import Progress

REQUEST_PATIENCE_SECONDS = 10  # for a model's wording of "remember that …"


class Rounds:
    """Learns from turns with a model, or with none, and fills in the report."""

    def __init__(self, services: Services, asker: Asker | None, report: LearnReport) -> None:
        self._services = services
        self._asker = asker
        self._report = report
        self._queue = Queue(services)
        self._schedule = Schedule(services)

    def drain(self, progress: Progress | None, *, on_time: bool) -> None:
        """Learn from the queued turns; with `on_time`, from those that are due. Raises what stops them all."""
        if not (asker := self._asker):
            return
        self._set_aside(asker)
        if self._schedule.ready(self._readable(asker), on_time=on_time, retry_all=asker.on_request):
            with (
                alone(self._services, "learn", patient=not on_time),
                meanwhile(REQUEST_PATIENCE_SECONDS, self._store_overdue_requests),
            ):
                self._drain(asker, progress, on_time=on_time)

    def learn(self, turns: list[Turn], erasures: int, progress: Progress | None) -> list[Turn]:
        """Learn from turns that are in no queue; those that could not be learned from."""
        if not self._asker:
            return turns
        report, failures = self._report, 0
        unlearned: list[Turn] = []
        for batch in batches(turns):
            if progress:
                progress(report.turns + len(unlearned), len(turns))
            if not model_for(self._asker.model, batch[0].route, on_request=True):
                report.on_other_accounts += len(batch)
                unlearned += batch
            elif failures < FAILURES_IN_A_ROW and self._round(batch, self._asker, erasures + report.erasures):
                failures = 0
            else:
                failures += 1
                unlearned += batch
        report.failed = len(unlearned) - report.on_other_accounts
        return unlearned

    def store_queued_requests(self) -> None:
        """`store_requests` for the queued turns whose requests have not been seen to."""
        erasures = self._services.sessions.erasures()
        asking = self._queue.load(item.key for item in self._queue.waiting() if not item.requests_done)
        self.store_requests(asking, erasures)

    def store_requests(self, turns: Sequence[Turn], erasures: int) -> None:
        """Store the plain requests. With no model to come, suggest the others, and unqueue what is spent."""
        report, is_last_word = self._report, not self._asker
        report.turns += len(turns) if is_last_word else 0
        for turn in (turn for turn in turns if turn.requests):
            try:
                Round(self._services, [turn], erasures, report).store_requests(suggest=is_last_word)
                if not report.dry_run:
                    is_spent = is_last_word and all(request.is_plain for request in turn.requests)
                    (self._queue.remove if is_spent else self._queue.note_requests_done)([turn])
            except VaultError as error:
                report.note_problem(problem_of(error))
                return

    def _store_overdue_requests(self) -> None:
        with suppress(VaultError):  # the round that is under way meets the same trouble, and reports it
            if not self._report.dry_run:
                self.store_queued_requests()

    def _readable(self, asker: Asker) -> list[Waiting]:
        return readable(self._queue.waiting(), asker.model, on_request=asker.on_request)

    def _set_aside(self, asker: Asker) -> None:
        """See to the turns that this model may not read. They stay queued, but their plain requests don't wait."""
        erasures, waiting = self._services.sessions.erasures(), self._queue.waiting()
        others = set(waiting) - set(readable(waiting, asker.model, on_request=asker.on_request))
        self._report.on_other_accounts = len(others)
        self.store_requests(self._queue.load(item.key for item in others if not item.requests_done), erasures)
        if any(not read_route(item.route).account for item in others):
            cause = "Some turns came from no agent's account, so no borrowed model reads them unasked."
            self._services.failures.set("borrow", cause, "Run `memvault learn`, or set llm_url.")
        else:
            self._services.failures.clear("borrow")

    def _drain(self, asker: Asker, progress: Progress | None, *, on_time: bool) -> None:
        tried: set[str] = set()
        due: set[str] = set()  # a turn that was due stays so, though a round makes the others wait again
        failures = 0
        while failures < (FAILURES_IN_A_ROW if asker.on_request else 1):
            erasures, waiting = self._services.sessions.erasures(), self._readable(asker)
            due |= self._schedule.ready(
                waiting, on_time=on_time, retry_all=asker.on_request, model_works=self._report.turns > 0
            )
            if not (ready := [item for item in waiting if item.key in due and item.key not in tried]):
                return
            if progress:
                progress(len(tried), len(tried) + len(ready))
            keys = next_together(ready)
            batch = next(batches(self._queue.load(keys)), [])
            tried.update([turn.id for turn in batch] or keys)
            failures = 0 if not batch or self._round(batch, asker, erasures) else failures + 1

    def _round(self, batch: Sequence[Turn], asker: Asker, erasures: int) -> bool:
        report = self._report
        try:
            if not (model := model_for(asker.model, batch[0].route, on_request=asker.on_request)):
                raise ModelError("the account has changed")
            Round(self._services, batch, erasures, report).learn(replace(asker, model=model))
        except BudgetSpent as error:
            self._services.failures.set(
                "learning", problem_of(error), "Raise `daily_tokens` if this is often."
            )
            raise  # the turns are not at fault, so they keep their attempts
        except VaultError as error:
            report.note_problem(problem_of(error))
            report.failed += len(batch)
            if isinstance(error, ModelError):
                self._services.failures.set("learning", problem_of(error), ASK_THE_DOCTOR)
            if not report.dry_run:
                self._queue.note_failure(batch)
            return False
        report.turns += len(batch)
        self._services.failures.clear("learning")
        if not report.dry_run:
            self._queue.remove(batch)
            self._schedule.note_round()
        return True


def readable(waiting: Sequence[Waiting], model: Model, *, on_request: bool = False) -> list[Waiting]:
    """The queued turns that a model may read. A borrowed one reads only those from its own account."""
    routes = {
        route for route in {item.route for item in waiting} if model_for(model, route, on_request=on_request)
    }
    return [item for item in waiting if item.route in routes]


def problem_of(error: VaultError) -> str:
    """An error as a line of a report."""
    if isinstance(error, BudgetSpent):
        return f"Learning is paused: {error}."
    return f"Learning failed: {error}." if isinstance(error, ModelError) else str(error)
