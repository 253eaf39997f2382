"""A host's background work: learning from the queue, writing cues, and consolidation."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from vault.core import Vault
from vault.errors import Conflict, VaultError
from vault.tools import Caller

# A host may run for days, and another process may queue turns, so it looks again without being woken.
_LOOK_AGAIN_SECONDS = 600
_SHORTEST_PAUSE_SECONDS = 0.5
_POLL_SECONDS = 2

# Does what is due, and gives the seconds until more will be; `None` if that takes another turn.
_Job = Callable[[], float | None]


def capture(caller: Caller, messages: Sequence[Mapping[str, str]]) -> int:
    """Goes once the hosts call `learning.capture` themselves."""
    return caller.vault.learning.capture(messages, caller.situation)


class Learner:
    """Runs the work that is due, in threads or in the caller's own. `report` hears what went wrong."""

    def __init__(self, vault: Vault, report: Callable[[str], None]) -> None:
        self._vault = vault
        self._learning = vault.learning
        self._report = report
        self._draining = threading.Lock()
        self._is_stopped = False
        # Two threads, so that a long call for cues never holds up a "remember that …".
        self._alarms = {job: threading.Event() for job in (self._learn, self._keep_up)}
        for job, alarm in self._alarms.items():
            threading.Thread(
                target=self._repeat, args=(job, alarm), name="memvault-learner", daemon=True
            ).start()

    def wake(self) -> None:
        """Do in the background whatever is due, now and from now on."""
        self._alarms[self._learn].set()

    def stop(self) -> None:
        """End the background threads, each after the step that it has in hand."""
        self._is_stopped = True
        for alarm in self._alarms.values():
            alarm.set()

    def finish(self) -> None:
        """Learn from all that is queued before returning, as a session has ended."""
        self._attempt(lambda: self._learn(wait_for_cooldown=False))
        self._attempt(self._consolidate)

    def catch_up(self, *, wait_for_cooldown: bool) -> None:
        """Goes once the hosts call `finish` and `work_until_done`."""
        self.finish()

    def work_until_done(self) -> None:
        """Do what is due, for a host that has no lasting process. One process a vault stays for the rest."""
        self._attempt(self._learn)
        with suppress(Conflict):
            while True:
                with self._learning.alone("wait"):
                    self._stay()
                # A turn's process may have found the lock taken just as this one was leaving.
                if not self._is_worth_waiting(self._attempt(self._learn)):
                    return

    def _stay(self) -> None:
        while True:
            dues = [due for job in self._alarms if self._is_worth_waiting(due := self._attempt(job))]
            if not dues:
                return
            # Short naps, since another process may end the session and leave nothing to wait for.
            time.sleep(min(*filter(None, dues), _POLL_SECONDS) if all(dues) else 0)

    def _is_worth_waiting(self, due: float | None) -> bool:
        return due is not None and due <= self._vault.settings.learn_cooldown

    def _learn(self, *, wait_for_cooldown: bool = True) -> float | None:
        if not self._vault.settings.capture:
            return None
        with self._draining:
            self._tell(self._learning.drain(wait_for_cooldown=wait_for_cooldown).problems)
        return self._learning.seconds_until_due() if self._vault.model else None

    def _keep_up(self) -> float | None:
        self._consolidate()
        report = self._learning.cues.write_next()
        self._tell(report.problems)
        return 0 if report.written and report.waiting else None

    def _consolidate(self) -> None:
        if self._learning.consolidation_due():
            self._tell(self._learning.consolidate().problems)

    def _attempt(self, job: _Job) -> float | None:
        try:
            return job()
        except VaultError as error:
            self._report(f"Learning stopped for now: {error}")
            return None

    def _tell(self, problems: Sequence[str]) -> None:
        for problem in problems:
            self._report(problem)

    def _repeat(self, job: _Job, alarm: threading.Event) -> None:
        alarm.wait()
        while True:
            alarm.clear()
            if self._is_stopped:
                return
            due = self._attempt(job)
            if job == self._learn:
                self._alarms[self._keep_up].set()
            alarm.wait(_LOOK_AGAIN_SECONDS if due is None else max(due, _SHORTEST_PAUSE_SECONDS))
