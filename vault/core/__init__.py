"""`Vault`, which ties the store, recall and learning together. Each group of its methods has a module."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from vault.core.history import History
from vault.core.recalling import Recalling
from vault.projects.paths import AnyPath
from vault.system.lazy import lazy

if TYPE_CHECKING:
    from vault.core.status import StatusReport
    from vault.learn.capture.sessions import PastSession
    from vault.people import People
    from vault.session.briefing import Briefing
    from vault.session.guards import Guards
    from vault.session.learner import Learner
    from vault.session.session import Session
    from vault.sync.sync import Sync


class Vault(History, Recalling):
    """One memory folder. Every call sees the files as they are at that moment; threads may share it.

    `workspace` is the folder whose project notes are in reach, by default the current one. `source` is how
    the history names changes made through this object. `on_problem` hears once of each thing that is wrong
    with the folder; by default it is logged as a warning.
    """

    def session(
        self,
        name: str,
        *,
        workspace: AnyPath | None = None,
        agent: str = "",
        learn: Callable[[], object] | None = None,
        turn: str | None = None,
        subagent: str = "",
        **known: Any,
    ) -> "Session":
        """An agent's conversation of this name, which it briefs, captures and runs the tools for.

        The rest is for hosts: a way to `learn` other than in this process's threads, their own name for the
        `turn`, the `subagent` that is at work, and what else is `known` of a `Situation`, such as its `route`.
        """
        from vault.session.session import Session

        named = {"session": name, "agent": agent, "turn": turn or "", "subagent": subagent}
        setting = self.situation(workspace=workspace, is_subagent=bool(subagent), **named, **known)
        return Session(self, setting, names_turns=turn is None, learn=learn)

    def status(self, *, workspace: AnyPath | None = None) -> "StatusReport":
        """What was learned lately, what waits, a folder's open work, and what is failing."""
        from vault.core.status import report_on

        with self.snapshot():
            return report_on(self, self.situation(workspace=workspace))

    def recent_sessions(self, limit: int) -> "list[PastSession]":
        """The latest sessions, those included that were given memory and have no turn that is kept."""
        from vault.learn.capture.sessions import PastSession

        found = self.sessions.recent(limit)
        listed = {past.session for past in found}
        for name, time in list(self.receipts.sessions().items())[:limit]:
            if name not in listed and not self.sessions.turns(name):
                found.append(PastSession(session=name, time=time, turns=0, workspace="", opening=""))
        return sorted(found, key=lambda past: -past.time)[:limit]

    def close(self, *, wait: bool = True) -> None:
        """Save caches and release the folder. Unless it is to `wait`, background work is left where it is."""
        self.stop_background_work(wait=wait)
        if receipts := self.__dict__.get("receipts"):
            receipts.close()
        super().close()

    def stop_background_work(self, *, wait: bool) -> None:
        """End the learning and upkeep that sessions have started. The vault stays open."""
        if learner := self.__dict__.get("learner"):
            learner.stop(wait=wait)

    @lazy
    def briefing(self) -> "Briefing":
        """What sessions are given at each step."""
        from vault.session.briefing import Briefing

        return Briefing(self)

    @lazy
    def guards(self) -> "Guards":
        """The commands that sessions hold."""
        from vault.session.guards import Guards

        return Guards(self)

    @lazy
    def learner(self) -> "Learner":
        """The background work of sessions."""
        from vault.session.learner import Learner

        return Learner(self)

    @lazy
    def people(self) -> "People":
        """The users of a gateway, and which of them are the owner."""
        from vault.people import People

        return People(self)

    @lazy
    def sync(self) -> "Sync":
        """Syncing with other machines through git."""
        from vault.sync.sync import Sync

        return Sync(self.store, self.settings, self._purge)
