"""The background work of sessions: learning from the queue, and upkeep, which is sync, consolidation and cues."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from vault.errors import Conflict, VaultError

if TYPE_CHECKING:
    from vault.core import Vault

# A host may run for days, and another process may queue turns, so it looks again without being woken.
_LOOK_AGAIN_SECONDS = 600
_SHORTEST_PAUSE_SECONDS = 0.5
_POLL_SECONDS = 2
_REPEAT_NOTICE_SECONDS = 3_600

# Does what is due, and gives the seconds until more will be; `None` if that takes another turn.
_Job = Callable[[], float | None]


class Learner:
    """Runs the work that is due, in its own threads or in the caller's."""

    def __init__(self, vault: "Vault") -> None:
        self._vault = vault
        self._learning = vault.learning
        self._reported: dict[str, float] = {}
        self._draining = threading.Lock()
        self._is_stopped = False
        self._fetching: tuple[threading.Thread, float] | None = None  # and since when
        # Two threads, so that a long call for cues never holds up a "remember that …".
        self._alarms = {job: threading.Event() for job in (self._learn, self._keep_up_and_sync)}
        self._threads: list[threading.Thread] = []
        self._starting_threads = threading.Lock()

    def wake(self, *, starting: bool = False) -> None:
        """Do in the background whatever is due, now and from now on. A session that is `starting` fetches."""
        with self._starting_threads:
            if starting and not (self._fetching and self._fetching[0].is_alive()):
                self._fetching = _started(partial(self._sync, starting=True)), time.monotonic()
            self._threads = self._threads or [_started(partial(self._repeat, job)) for job in self._alarms]
        for alarm in self._alarms.values():
            alarm.set()

    def wait_for_fetch(self, seconds: float | None = None) -> None:
        """Return once a starting session has what other machines know, or its fetch has taken this long."""
        if self._fetching:
            thread, began = self._fetching
            thread.join(None if seconds is None else max(began + seconds - time.monotonic(), 0))

    def stop(self, *, wait: bool) -> None:
        """End the background threads, each after the step that it has in hand."""
        self._is_stopped = True
        for alarm in self._alarms.values():
            alarm.set()
        if wait:
            self.wait_for_fetch()
            for thread in self._threads:
                thread.join()

    def finish(self) -> None:
        """Learn from all that is queued, and send it on, before returning, as a session has ended."""
        self._attempt(lambda: self._learn(wait_for_cooldown=False))
        self._attempt(self._consolidate)
        self._sync(ending=True)

    def work_until_done(self) -> None:
        """Do what is due, for a host that has no lasting process. One process a vault stays for the rest."""
        self._attempt(self._learn)
        self._sync()
        with suppress(Conflict):
            while True:
                with self._learning.alone("wait"):
                    self._stay()
                # Another turn's process may have found the lock taken just as this one was leaving.
                if not self._is_worth_waiting(self._attempt(self._learn)):
                    break
            self._sync(ending=True)

    def _stay(self) -> None:
        while dues := [
            d for job in (self._learn, self._keep_up) if self._is_worth_waiting(d := self._attempt(job))
        ]:
            # Short naps, since another process may end the session and leave nothing to wait for.
            time.sleep(min(due or 0 for due in (*dues, _POLL_SECONDS)))

    def _is_worth_waiting(self, due: float | None) -> bool:
        return due is not None and due <= self._vault.settings.learn_cooldown

    def _learn(self, *, wait_for_cooldown: bool = True) -> float | None:
        if not self._vault.settings.capture:
            return None
        with self._draining:
            self._tell(self._learning.drain(wait_for_cooldown=wait_for_cooldown).problems, "learning")
        return self._learning.seconds_until_due() if self._vault.model else None

    def _sync(self, *, starting: bool = False, ending: bool = False) -> None:
        self._tell(self._vault.sync.run_if_due(starting=starting, ending=ending), "sync")

    def _keep_up(self) -> float | None:
        # Sync comes first, so that nothing is paid for that another machine has done.
        self.wait_for_fetch()
        self._sync()
        self._consolidate()
        report = self._learning.cues.write_next()
        self._tell(report.problems, "cues")
        return 0 if report.written and report.waiting else None

    def _keep_up_and_sync(self) -> float | None:
        dues = (self._keep_up(), self._vault.sync.seconds_until_due())
        return min((due for due in dues if due is not None), default=None)

    def _consolidate(self) -> None:
        if self._learning.consolidation_due():
            self._tell(self._learning.consolidate().problems, "consolidate")

    def _attempt(self, job: _Job) -> float | None:
        try:
            return job()
        except VaultError as error:
            self._tell([f"Learning stopped for now: {error}"])
            return None

    def _tell(self, problems: Sequence[str], subject: str = "") -> None:
        """A failure that is on record is reported in the words of its notice, so that a host shows only one."""
        recorded = self._vault.failures.get(subject) if problems else None
        for problem in [str(recorded)] if recorded else problems:
            if (now := time.monotonic()) >= self._reported.get(problem, now):
                self._reported[problem] = now + _REPEAT_NOTICE_SECONDS
                self._vault.report(problem)

    def _repeat(self, job: _Job) -> None:
        alarm = self._alarms[job]
        alarm.wait()
        while not self._is_stopped:
            alarm.clear()
            due = self._attempt(job)
            if job == self._learn:  # what it has stored may need cues, and has to be sent on
                self._alarms[self._keep_up_and_sync].set()
            if not self._is_stopped:
                alarm.wait(_LOOK_AGAIN_SECONDS if due is None else max(due, _SHORTEST_PAUSE_SECONDS))


def _started(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, name="memvault-learner", daemon=True)
    thread.start()
    return thread
