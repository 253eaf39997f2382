"""Capturing a host's turns, and learning from them when the cooldown allows."""

import threading
from collections.abc import Callable, Mapping, Sequence

from vault.core import Vault
from vault.errors import VaultError
from vault.tools import Caller

# A host may run for days, and another process may queue turns, so it looks again without being woken.
_LOOK_AGAIN_SECONDS = 600
_SHORTEST_PAUSE_SECONDS = 0.5


def capture(caller: Caller, messages: Sequence[Mapping[str, str]]) -> int:
    """Queue a root session's turn, durably and with no model call; how many turns that was."""
    if caller.situation.is_subagent:
        return 0
    return caller.vault.learning.capture(messages, caller.situation)


class Learner:
    """Works through the queue and consolidates when that is due. `report` hears what went wrong."""

    def __init__(self, vault: Vault, report: Callable[[str], None]) -> None:
        self._vault = vault
        self._learning = vault.learning
        self._report = report
        self._working = threading.Lock()
        self._woken = threading.Event()
        threading.Thread(target=self._run, name="memvault-learner", daemon=True).start()

    def wake(self) -> None:
        """Do in the background whatever is due, now and from now on."""
        self._woken.set()

    def catch_up(self, *, wait_for_cooldown: bool) -> float | None:
        """Do it now. Gives the seconds until more can be learned, if turns are left and there is a model."""
        learning, is_on = self._learning, self._vault.settings.capture
        with self._working:
            try:
                problems = learning.drain(wait_for_cooldown=wait_for_cooldown).problems if is_on else []
                problems += learning.consolidate().problems if learning.consolidation_due() else []
                due = learning.seconds_until_due() if is_on and self._vault.model else None
            except VaultError as error:
                problems, due = [f"Learning stopped for now: {error}"], None
        for problem in problems:
            self._report(problem)
        return due

    def _run(self) -> None:
        self._woken.wait()
        while True:
            self._woken.clear()
            due = self.catch_up(wait_for_cooldown=True)
            self._woken.wait(_LOOK_AGAIN_SECONDS if due is None else max(due, _SHORTEST_PAUSE_SECONDS))
