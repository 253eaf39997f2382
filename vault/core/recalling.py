"""Searching, and putting memory before a model."""

import datetime
from collections.abc import Container, Iterable
from typing import TYPE_CHECKING, Any, get_args

from msgspec.structs import replace

from vault.core.base import VaultBase
from vault.entries.scope import Scope
from vault.errors import InvalidInput
from vault.llm.model import Model, model_for
from vault.projects.paths import AnyPath
from vault.situation import Moment, Situation
from vault.system.lazy import lazy

if TYPE_CHECKING:
    from vault.core.openers import Openers
    from vault.entries.entry import Entry
    from vault.recall.explanation import Explanation
    from vault.recall.inject.authority import Authority
    from vault.recall.inject.opener import Opener
    from vault.recall.inject.selection import Hit, Recall
    from vault.recall.inject.wording import Wording
    from vault.recall.match import Mode, Progress


class Recalling(VaultBase):
    """`Vault`'s methods for search, recall and the opener."""

    def warm(self, progress: "Progress | None" = None) -> None:
        """Return once the indexes, embeddings included, are ready, or the model proved unavailable."""
        self.retriever.index().warm(progress)

    def search(
        self,
        query: str,
        limit: int = 6,
        *,
        before: str = "",
        mode: "Mode" = "hybrid",
        file: str = "",
        tag: str = "",
        owner: str = "",
        workspace: AnyPath | None = None,
        everywhere: bool = False,
        archived: bool = False,
        as_of: datetime.date | str | None = None,
    ) -> "list[Hit]":
        """The best matches, best first; it changes nothing. Other workspaces' notes need `everywhere` or `file`.

        With `as_of`, it searches what the vault held at the end of that day.
        """
        if mode != "keyword":
            self.retriever.expect(query, before)
        self.refresh()
        situation = self.situation(workspace=workspace, said=query, before=before)
        reach = Scope() if everywhere or file else replace(self.scope(situation), people=None, session=None)
        scope = replace(reach, file=self._file(file), tag=tag, owner=owner, archived=archived)
        held = self.store.entries_as_of(self._end_of(as_of)) if as_of else None
        return self.retriever.search(situation, limit, scope, mode, among=held)

    def recall(
        self,
        message: str | Situation,
        *,
        before: str = "",
        moment: Moment = "message",
        workspace: AnyPath | None = None,
        session: str = "",
        exclude: Container[str] = (),
        model: Model | None = None,
    ) -> "Recall":
        """The hits worth injecting for a message or a whole situation, often none, less the ids in `exclude`.

        `before` is the assistant's previous reply. It counts hits.
        """
        situation = self._about(message, before=before, moment=moment, workspace=workspace, session=session)
        self.retriever.expect(situation.text, situation.before)
        self.refresh()
        scope = self.scope(situation)
        if isinstance(message, str) and (model or self.model):
            situation = self.gate.screen(situation)
        judge = None if situation.confidential else model_for(model or self.model, situation.route)
        if situation.moment != "message" and self.project_finder.repository_of(situation.workspace):
            exclude = _WithPrivateLife(exclude, self)
        recall = self.retriever.recall(situation, scope, judge, exclude)
        self.count_hits([hit.entry for hit in recall], situation)
        if isinstance(message, str) and session:  # a host that passes a situation records whole steps itself
            from vault.session.receipts import Delivery

            self.receipts.record(situation, [Delivery(recall.block, situation.moment, recall.probabilities)])
        return recall

    def count_hits(self, entries: "Iterable[Entry]", situation: Situation) -> None:
        """Count that these entries were needed in a situation."""
        stored = [entry for entry in entries if entry.location.is_writable]
        self.store.count_use(stored, hits=1, projects=self.scope(situation).projects)

    def why(
        self,
        message: str,
        entry_id: str = "",
        *,
        before: str = "",
        moment: Moment = "message",
        workspace: AnyPath | None = None,
    ) -> "Explanation":
        """Each stage of a recall, and what became of a named entry. It counts no hits."""
        self.refresh()
        situation = self._about(message, before=before, moment=moment, workspace=workspace)
        entry = self.get(entry_id) if entry_id else None
        situation = self.gate.screen(situation) if self.model else situation
        judge = None if situation.confidential else self.model
        return self.retriever.explain(situation, self.scope(situation), judge, entry)

    def opener(self, *, workspace: AnyPath | None = None, session: str = "") -> str:
        """The text that a session starts with."""
        situation = self.situation(workspace=workspace, session=session)
        block = self.opening(situation).block
        if session:
            from vault.session.receipts import Delivery

            self.receipts.record(situation, [Delivery(block, "start")])
        return block.text

    def opening(
        self,
        situation: Situation,
        *,
        exclude: Container[str] = (),
        preview: bool = False,
        compacted: bool = False,
    ) -> "Opener":
        """The opener with what is in it and what was left out. Unless it is a `preview`, this counts as use.

        A subagent's holds only the user's rules. That of a `compacted` session has its own hand-off too.
        """
        self.refresh()
        scope = self.scope(situation)
        opener = self.openers.compose(situation, scope, exclude, compacted=compacted)
        if not preview:
            stored = [entry for entry in opener.entries if entry.location.is_writable]
            self.store.count_use(stored, hits=0, projects=scope.projects)
        return opener

    def authority(self, entry: "Entry") -> "Authority":
        """Whether a model is given an entry as an instruction, a default, a note or history."""
        from vault.recall.inject.authority import authority

        return authority(entry, is_shared_with_hermes=self.store.is_shared_with_hermes)

    def wording(self, situation: Situation) -> "Wording":
        """How entries are worded for a model in a situation."""
        from vault.recall.inject.wording import Wording

        return Wording.of(self.store, situation)

    @lazy
    def openers(self) -> "Openers":
        """What sessions start out knowing."""
        from vault.core.openers import Openers

        return Openers(self)

    def _about(self, message: str | Situation, *, moment: Moment, **known: Any) -> Situation:
        if isinstance(message, Situation):
            return message
        if moment not in get_args(Moment):
            raise InvalidInput(f"There is no moment {moment!r}: use message, command or error.")
        return self.situation(
            moment=moment, **known, **{"said" if moment == "message" else "attached": message}
        )


class _WithPrivateLife:
    """Some ids, and those of private life, which at work only the user's message brings up, never a command."""

    def __init__(self, ids: Container[str], vault: Recalling) -> None:
        self._ids, self._vault = ids, vault

    def __contains__(self, entry_id: object) -> bool:
        entry = self._vault.lookup(str(entry_id))
        return entry_id in self._ids or (entry is not None and self._vault.openers.stays_out_of_work(entry))
