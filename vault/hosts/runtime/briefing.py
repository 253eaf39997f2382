"""What to put before the model at one step of a session, in any host: the opener, changes and recall."""

import queue
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache

from msgspec.structs import replace

from vault.core import Vault
from vault.entries.change import Edit
from vault.entries.entry import Entry
from vault.entries.scope import Scope
from vault.hosts.runtime.shown import Shown
from vault.recall.inject.entry_text import dispute_note, with_id
from vault.recall.inject.selection import Recall
from vault.text.fence import as_data, fenced, without_memory
from vault.tools import Caller
from vault.tools.result import fitting, forgotten

_RECENT_CHANGES = 50
_OPENING_WORDS = 60
_CHANGED = "Memory changed since it was shown above; where the two differ, this is current:"


class Briefing:
    """`report` hears why an answer was poorer than it could have been."""

    def __init__(self, vault: Vault, report: Callable[[str], None]) -> None:
        self._vault = vault
        self._report = report
        self._at_change = lru_cache(maxsize=8)(self._look)

    def blocks(
        self, caller: Caller, visible: Sequence[str], host_entries: Sequence[str] = (), *, patience: float
    ) -> list[str]:
        """Fenced blocks, none of which repeats what is `visible`. Recall is given up after `patience` seconds."""
        vault = self._vault
        if not vault.settings.inject or caller.situation.is_subagent:
            return []
        vault.refresh()
        disputes = vault.retriever.disputes()
        message = without_memory(caller.situation.text).strip()
        blocks: list[str] = []

        def shown() -> Shown:
            return Shown(vault.store, disputes, [*visible, *blocks], host_entries, message)

        seen = shown()
        if not seen.has_opener:
            opener = vault.opening(caller.situation, exclude=seen)
            blocks += filter(None, [opener.text])
            seen = shown()
        if message and (changes := self._changes(caller, seen, is_opener_new=bool(blocks))):
            blocks.append(changes)
            seen = shown()
        if message and (recalled := self._recall(caller, message, seen, patience)):
            blocks.append(recalled)
        return blocks

    def _changes(self, caller: Caller, seen: Shown, *, is_opener_new: bool) -> str:
        """A corrected preference must hold from the next turn on, whatever that turn is about."""
        latest = self._vault.store.log(limit=1, edits_each=0)
        if not latest:
            return ""
        recent, opening = self._at_change((latest[0].id, latest[0].time), caller.scope)
        changed, gone = seen.outdated(recent)
        if not is_opener_new:
            # What was learned in this session is in the conversation already.
            is_news = (e for e in opening if not (e.learned_in and e.learned_in == caller.situation.session))
            changed += [entry for entry in is_news if entry.id not in seen]
        disputes = self._vault.retriever.disputes()
        budget = self._vault.settings.recall_chars - len(fenced("changes", [_CHANGED]))
        parts = [forgotten(name, _opening_words(text)) for name, text in gone.items()]
        for entry in dict.fromkeys(filter(caller.scope, changed)):
            parts.append(as_data(with_id(entry) + dispute_note(disputes.get(entry.id))))
        parts = fitting(sorted(parts, key=len), budget)
        return fenced("changes", [_CHANGED, *parts]) if parts else ""

    def _look(self, _change: tuple[int, float], scope: Scope) -> tuple[list[Edit], list[Entry]]:
        """The latest edits, and the profile and pinned entries that an opener would hold now."""
        changes = self._vault.store.log(limit=_RECENT_CHANGES, edits_each=_RECENT_CHANGES)
        edits = [edit for change in changes for edit in change.edits if edit.before and edit.files]
        return edits, [e for e in self._vault.retriever.opener(scope).entries if e.in_profile or e.pinned]

    def _recall(self, caller: Caller, message: str, seen: Shown, patience: float) -> str:
        """On a thread, so that a large vault's first indexing costs one recall and not the turn or the opener."""
        outcome: queue.SimpleQueue[Recall | Exception] = queue.SimpleQueue()

        def recall() -> None:
            try:
                outcome.put(
                    self._vault.recall(
                        replace(caller.situation, said=message, attached=""),
                        exclude=seen,
                        model=caller.model,
                    )
                )
            except Exception as error:  # noqa: BLE001 - reported below, where the opener is still delivered
                outcome.put(error)

        threading.Thread(target=recall, name="memvault-recall", daemon=True).start()
        try:
            recalled = outcome.get(timeout=patience)
        except queue.Empty:
            self._report("Recall was not ready in time, so a message went without it.")
            return ""
        if isinstance(recalled, Exception):
            self._report(f"Recall failed: {recalled}")
            return ""
        for note in recalled.notes:
            self._report(note)
        return recalled.text


def _opening_words(text: str) -> str:
    return f"It began: {' '.join(as_data(text).split())[:_OPENING_WORDS]}" if text else ""
