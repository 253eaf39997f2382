"""Background work: when queued turns are due, the locks by which processes take turns, and what has failed."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from vault.errors import BudgetSpent, Conflict, ModelError, VaultError, WriteFailed
from vault.failures import ASK_THE_DOCTOR
from vault.learn.capture.database import LearningDatabase
from vault.learn.capture.queue import Waiting
from vault.learn.extract.batch import BATCH_TURNS
from vault.learn.services import Services
from vault.llm.model import Model, model_for
from vault.system.locks import locked

# The wait after each failure. A turn that has used them up is tried again only when the model is seen to work.
RETRY_SECONDS = (0, 60, 300, 1_800, 7_200)
MAX_ATTEMPTS = 8
FAILURES_IN_A_ROW = 3  # after so many, work that the user has asked for is given up
_BREAK_IN_COOLDOWNS = 12
_LEARNED, _SESSION_START = "learned", "session-start"


class Schedule:
    """Turns wait until their session is idle, since one call for several costs far less than one for each."""

    def __init__(self, services: Services) -> None:
        self._now = services.store.now
        self._cooldown = services.settings.learn_cooldown
        self._database = LearningDatabase(services.store.folder)

    def note_round(self) -> None:
        """Record that some turns have just been learned from."""
        self._database.set_mark(_LEARNED, self._now())

    def note_session_start(self) -> None:
        """Make the turns that are queued now due."""
        self._database.set_mark(_SESSION_START, self._now())

    def waits(self, waiting: Sequence[Waiting]) -> dict[str, float]:
        """The seconds until each turn is due, by its key. One that has used up its retries is left out."""
        conversations: defaultdict[object, list[Waiting]] = defaultdict(list)
        for item in waiting:
            if item.attempts < len(RETRY_SECONDS):
                conversations[item.conversation].append(item)
        if not conversations:
            return {}
        now, waits = self._now(), {}
        session_start = self._database.mark(_SESSION_START) or 0
        # The first turn after a break does not wait, so that somebody who tries memory out sees it work.
        is_after_a_break = not time_left(
            self._cooldown * _BREAK_IN_COOLDOWNS, self._database.mark(_LEARNED), now
        )
        for items in conversations.values():
            fresh = [item for item in items if not item.attempts]
            may_wait = 0 < len(fresh) < BATCH_TURNS and all(item.requests_done for item in fresh)
            is_due = is_after_a_break or not may_wait or fresh[0].kept <= session_start <= now
            idle = 0 if is_due else time_left(self._cooldown, fresh[-1].kept, now)
            for item in items:
                waits[item.key] = (
                    time_left(RETRY_SECONDS[item.attempts], item.tried, now) if item.attempts else idle
                )
        return waits

    def ready(
        self, waiting: Sequence[Waiting], *, on_time: bool, retry_all: bool, model_works: bool = False
    ) -> set[str]:
        """The keys of the turns to learn from now: `on_time`, only those that are due."""
        waits = self.waits(waiting)

        def is_ready(item: Waiting) -> bool:
            if item.key not in waits:
                return retry_all or (model_works and item.attempts < MAX_ATTEMPTS)
            return not (on_time and waits[item.key])

        return {item.key for item in waiting if is_ready(item)}


def next_together(ready: Sequence[Waiting]) -> list[str]:
    """The keys of the turns for the next round. One that keeps failing goes alone, to spare the rest."""
    asking = {item.conversation for item in ready if not item.requests_done}
    first = min(ready, key=lambda item: item.conversation not in asking)
    if first.attempts > 1:
        return [first.key]
    same = (item for item in ready if item.conversation == first.conversation)
    return [item.key for item in same if item.attempts <= 1][:BATCH_TURNS]


def time_left(interval: float, since: float | None, now: float) -> float:
    """What remains of an interval. A clock that was set back counts as time gone by."""
    return 0 if since is None else max(interval - abs(now - since), 0)


@contextmanager
def alone(services: Services, job: str, *, patient: bool) -> Iterator[None]:
    """Hold a job's lock. Raises `Conflict` if another thread or process has it, at once unless `patient`."""
    folder, timeout = services.store.folder.private, services.settings.lock_timeout if patient else 0
    with ExitStack() as held:
        try:
            held.enter_context(locked(folder / f"{job}.lock", timeout))
        except WriteFailed:
            raise Conflict(f"Another program is running `{job}` on this vault; try again later.") from None
        except OSError as error:
            raise WriteFailed(f"Can't write to {folder}: {error.strerror}.") from None
        yield


@contextmanager
def meanwhile(seconds: float, job: Callable[[], None]) -> Iterator[None]:
    """Do a job at this interval in another thread, for as long as the block takes."""
    is_over = threading.Event()

    def repeat() -> None:
        while not is_over.wait(seconds):
            job()

    thread = threading.Thread(target=repeat, name="memvault-meanwhile", daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()


def record_failure(services: Services, job: str, model: Model | None, error: VaultError, cause: str) -> None:
    """Record why a job failed, unless it only has to wait for tomorrow's budget, a lock or a model to borrow."""
    # A lender that has no model says why in a failure of its own.
    has_no_model = isinstance(error, ModelError) and not model_for(model, "", on_request=True)
    if not (has_no_model or isinstance(error, BudgetSpent | Conflict)):
        services.failures.set(job, cause, ASK_THE_DOCTOR)
