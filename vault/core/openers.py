"""Gathering what a situation's opener is made of: the entries in reach, the hand-offs and the notices."""

from collections.abc import Container, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec.structs import replace

from vault.entries.entry import Entry
from vault.entries.location import FOLDER_OF_NOTES
from vault.entries.scope import Scope
from vault.projects import git, paths
from vault.recall.inject import hand_offs
from vault.recall.inject.opener import Candidates, Opener, Ranked, compose_opener, is_pressing
from vault.recall.inject.standing import is_personal
from vault.recall.inject.wording import Wording
from vault.situation import Situation

if TYPE_CHECKING:
    from vault.core.base import VaultBase

_STAND_IN_SESSIONS = 4  # one more than are shown, as one may be the session's own


class Openers:
    """Makes a vault's openers. The ranking of a scope's entries is kept until the vault changes."""

    def __init__(self, vault: "VaultBase") -> None:
        self._vault = vault
        self._store = vault.store
        self._ranked = lru_cache(maxsize=4)(self._rank)
        self._known: dict[str, Ranked] = {}
        self._with_sessions = lru_cache(maxsize=1)(self._sessions_with_entries)
        self._put_away = lru_cache(maxsize=1)(self._sessions_put_away)
        if self._has_turns():
            from vault.learn.old_quotes import check_old_quotes

            check_old_quotes(vault)

    def compose(
        self, situation: Situation, scope: Scope, exclude: Container[str], *, compacted: bool
    ) -> Opener:
        """The opener as of the last refresh, less the entries in `exclude`."""
        candidates, wording = self._candidates(situation, scope), Wording.of(self._store, situation)
        is_for_owner = situation.is_owner_alone and not situation.is_subagent
        return compose_opener(
            candidates,
            self._vault.settings.opener_chars,
            wording,
            hand_offs=self._hand_offs(candidates, situation, compacted) if is_for_owner else (),
            notices=self._notices() if is_for_owner else (),
            is_known=lambda entry: entry.id in exclude,
            all_entries=self._store.entries,
        )

    def hand_offs(self, situation: Situation) -> list[Entry]:
        """The hand-offs that a new session would start with, stand-ins included."""
        return self._hand_offs(self._candidates(situation, self._vault.scope(situation)), situation, False)

    def _candidates(self, situation: Situation, scope: Scope) -> Candidates:
        store = self._store
        version = store.generation, self._vault.links.refresh()
        # Sessions share a ranking, unless one has entries that only it may see.
        if scope.session not in self._with_sessions(version):
            scope = replace(scope, session="")
        wording = Wording(situation.today, is_shared_with_hermes=store.is_shared_with_hermes)
        is_at_work = bool(store.project_finder.repository_of(situation.workspace))
        return self._ranked(version, scope, wording, is_at_work, situation.is_subagent)

    def _sessions_with_entries(self, _version: object) -> set[str]:
        return {entry.session for entry in self._store.entries()}

    def _rank(
        self, _version: object, scope: Scope, wording: Wording, is_at_work: bool, only_rules: bool
    ) -> Candidates:
        linked = self._vault.links.entries() if scope.linked else ()
        at_hand = (entry for entry in linked if entry.source != FOLDER_OF_NOTES)
        entries = list(filter(scope, [*self._store.entries(), *at_hand]))
        if only_rules:
            entries = [entry for entry in entries if wording.authority(entry) == "instruction"]
        if is_at_work:
            entries = [entry for entry in entries if not self.stays_out_of_work(entry)]
        return Candidates(entries, wording, self._known, is_at_work=is_at_work)

    def stays_out_of_work(self, entry: Entry) -> bool:
        """Private life comes into a repository only with a message or a pin. A project's own notes are its work."""
        location = entry.location
        if location.project_file or entry.pinned or not is_personal(entry):
            return False
        return location.is_writable or entry.file in self._vault.links.for_all()

    def _hand_offs(self, candidates: Candidates, situation: Situation, compacted: bool) -> list[Entry]:
        written = candidates.hand_offs
        # Only the newest few can be displaced by a stand-in, so the rest are not sorted again.
        newest = [*written[:_STAND_IN_SESSIONS], *self.stand_ins(written, situation)]
        every = [*hand_offs.newest_first(newest), *written[_STAND_IN_SESSIONS:]]
        branch = git.branch_of(paths.real(situation.workspace)) if every else ""
        return hand_offs.latest(every, branch, situation.session, compacted=compacted)

    def stand_ins(self, written: Sequence[Entry], situation: Situation) -> list[Entry]:
        """The last turns of the project's latest sessions that none of the `written` hand-offs covers."""
        vault = self._vault
        if not self._has_turns() or not self._store.project_finder.is_project(situation.workspace):
            return []
        turns = vault.sessions.last_turns(situation, _STAND_IN_SESSIONS)
        if vault.settings.scope == "session":
            turns = [turn for turn in turns if turn.session == situation.session]
        put_away = self._put_away(self._store.generation) if turns else ()
        return hand_offs.stand_ins(turns, written, put_away, situation.timezone)

    def _has_turns(self) -> bool:
        """Asked without importing what reads them."""
        return (self._store.folder.private / "learning.db").exists()

    def _sessions_put_away(self, _generation: int) -> set[str]:
        """The sessions whose hand-off a person has deleted or archived."""
        deleted = (gone.entry for gone in self._store.deletions() if gone.by == "human")
        archived = (entry for entry in self._store.entries() if entry.location.archived)
        return {entry.learned_in for entry in (*deleted, *archived) if entry.kind == "hand-off"}

    def _notices(self) -> list[str]:
        notices = []
        if waiting := sum(map(is_pressing, self._store.reviews())):
            notices.append(
                f"{waiting} {'review is' if waiting == 1 else 'reviews are'} waiting: `memvault review`."
            )
        if self._store.unreadable():
            notices.append("The memory folder has a problem, so this may be incomplete: `memvault doctor`.")
        return notices
