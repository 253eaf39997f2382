"""What to put before the model at one step of a session: the opener, changes, notes about files, and recall."""

import contextvars
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from vault.entries.change import Edit
from vault.entries.entry import Entry
from vault.recall.inject.blocks import block_of, fitting, recall_block, room_in
from vault.recall.inject.seen import Seen
from vault.recall.inject.selection import Recall
from vault.recall.inject.wording import forgotten
from vault.session.files import notes_about_files
from vault.session.receipts import Delivery
from vault.situation import Situation
from vault.text.fence import blocks_in, without_memory

if TYPE_CHECKING:
    from vault.core import Vault

_RECENT_CHANGES = 50
_RUNS_MATCHED = 4
_CHANGED = "Memory changed since it was shown above; where the two differ, this is current:"


class View(msgspec.Struct, frozen=True, kw_only=True):
    """What a host knows of its model's context, and how much it can take."""

    visible: Sequence[str] | None = None  # the model's messages; without them, the receipts say what it has
    host_entries: Sequence[str] = ()  # the texts that the host itself has put in its prompt
    is_compacted: bool = False
    patience: float | None = None  # the seconds after which recall is given up
    limit: int = sys.maxsize  # the most characters in all


class Briefing:
    """Works out the steps of all the sessions of a vault."""

    def __init__(self, vault: "Vault") -> None:
        self._vault = vault
        self._as_of_change = lru_cache(maxsize=8)(self._look)

    def text(self, situation: Situation, view: View, report: Callable[[str], None]) -> str:
        """Fenced blocks, none of which repeats what the model can see. `report` hears why it is poorer."""
        vault = self._vault
        if not vault.settings.inject:
            return ""
        step = _Step(vault, situation, view, report)
        # Between tools, only a host that shows us the model's messages can tell that the opener is missing.
        is_between_tools = situation.work and not situation.text
        if "opener" not in step.kinds and not (view.visible is None and is_between_tools):
            is_compacted = view.is_compacted or bool(vault.receipts.opened(situation))
            opener = vault.opening(situation, exclude=step.seen, compacted=is_compacted)
            step.give(Delivery(opener.block, "start"))
        if situation.text.strip() and not situation.is_subagent:
            step.give(self._changes(situation, step.seen, is_opener_new=bool(step.deliveries)))
        step.give_notes_about_files()
        if not situation.is_subagent:
            step.give_recall()
        vault.receipts.record(situation, step.deliveries)
        return "\n".join(delivery.block.text for delivery in step.deliveries)

    def _changes(self, now: Situation, seen: Seen, *, is_opener_new: bool) -> Delivery:
        """A corrected preference must hold from the next turn on, whatever that turn is about."""
        vault = self._vault
        setting = Situation(person=now.person, chat=now.chat, session=now.session, workspace=now.workspace)
        latest = [(change.id, change.time) for change in vault.log(1, edits_each=0)]
        recent, standing = self._as_of_change(tuple(latest), setting)
        changed, gone = seen.outdated(recent)
        if not is_opener_new:
            # What was learned in this session is in the conversation already.
            is_news = (e for e in standing if not (e.learned_in and e.learned_in == now.session))
            unseen = [entry for entry in is_news if entry.id not in seen]
            # A hand-off is news only if the opener should have had it, and it was still on another machine.
            changed += [e for e in unseen if e.kind != "hand-off" or e.updated < vault.receipts.opened(now)]
        wording = vault.wording(now)
        parts = [forgotten(entry_id, text) for entry_id, text in gone.items()]
        parts += [wording.part(entry) for entry in dict.fromkeys(filter(vault.scope(now), changed))]
        parts.sort(key=lambda part: len(part.text))
        room = room_in("changes", vault.settings.recall_chars, _CHANGED)
        return Delivery(block_of("changes", fitting(parts, room), _CHANGED), "changed")

    def _look(self, _latest_change: object, situation: Situation) -> tuple[list[Edit], list[Entry]]:
        """The latest edits, and what of them an opener would hold now, plain notes apart."""
        vault = self._vault
        changes = vault.log(_RECENT_CHANGES, edits_each=_RECENT_CHANGES)
        edits = [edit for change in changes for edit in change.edits if edit.before and edit.files]
        touched = {
            edit.entry.id for change in changes for edit in change.edits if edit.files or not change.upkeep
        }
        situation = replace(situation, time=vault.now())
        opening = vault.opening(situation, preview=True).entries if touched else []
        authority = vault.wording(situation).authority
        return edits, [
            entry
            for entry in opening
            if entry.id in touched and (entry.in_profile or entry.pinned or authority(entry) != "note")
        ]


class _Step:
    """The blocks of one step while they are gathered, and what the model has had before."""

    def __init__(
        self, vault: "Vault", situation: Situation, view: View, report: Callable[[str], None]
    ) -> None:
        self._vault, self._situation, self._view, self._report = vault, situation, view, report
        self.deliveries: list[Delivery] = []
        self.seen = Seen(vault.lookup, vault.wording(situation), view.host_entries, situation.text)
        if view.visible is None:
            self.kinds, parts = vault.receipts.in_view(situation)
        else:
            found = [block for message in view.visible for block in blocks_in(message)]
            self.kinds = {kind for kind, _ in found}
            parts = vault.receipts.parts_in(text for _, text in found)
        self.seen.add(parts)

    def give(self, delivery: Delivery) -> bool:
        """Add a block, unless it is empty or too long; whether it was added."""
        has_had_notice = self.deliveries or self.kinds - {"tool"}
        block = delivery.block.without_notice() if has_had_notice else delivery.block
        if sum(len(given.block.text) + 1 for given in self.deliveries) + len(block.text) > self._view.limit:
            self._report(
                f"This host takes {self._view.limit:,} characters at once, so some memory was left out."
            )
            return False
        if block.body:
            self.deliveries.append(replace(delivery, block=block))
            self.seen.add(block.parts)
        return bool(block.body)

    def give_notes_about_files(self) -> None:
        """Add the entries that are about the files which the tools have read or written."""
        vault, situation = self._vault, self._situation
        if entries := [entry for entry in notes_about_files(vault, situation) if entry.id not in self.seen]:
            block = recall_block(entries, "", vault.wording(situation), vault.settings)
            if self.give(Delivery(block, "file")):
                given = {part.entry_id for part in block.parts}
                vault.count_hits([entry for entry in entries if entry.id in given], situation)

    def give_recall(self) -> None:
        """Add what bears on the message, and on the tools' errors and commands."""
        settings, patience = self._vault.settings, self._view.patience
        patience = settings.cold_start_timeout + settings.rerank_timeout if patience is None else patience
        deadline = time.monotonic() + patience
        for moment in _moments(self._situation):
            if (recall := self._recall(moment, deadline)) is None:
                break
            self.give(Delivery(recall.block, moment.moment, recall.probabilities))

    def _recall(self, situation: Situation, deadline: float) -> Recall | None:
        """On a thread, so that a large vault's first indexing costs one recall and not the turn or the opener."""
        outcome: queue.SimpleQueue[Recall | Exception] = queue.SimpleQueue()

        def recall() -> None:
            try:
                outcome.put(self._vault.recall(situation, exclude=self.seen))
            except Exception as error:  # noqa: BLE001 - reported below, where the opener is still delivered
                outcome.put(error)

        with_snapshot = contextvars.copy_context().run
        threading.Thread(target=with_snapshot, args=(recall,), name="memvault-recall", daemon=True).start()
        try:
            recalled = outcome.get(timeout=max(deadline - time.monotonic(), 0))
        except queue.Empty:
            self._report("Recall was not ready in time, so a message went without it.")
            return None
        if isinstance(recalled, Exception):
            self._report(f"Recall failed: {recalled}")
            return None
        for note in recalled.notes:
            self._report(note)
        return recalled


def _moments(situation: Situation) -> Iterator[Situation]:
    """Each thing to recall for: the message, then the latest failures' output, then the latest commands."""
    if situation.text.strip():
        yield situation
    quiet = replace(situation, said="", before="", work=())
    errors = [without_memory(run.output) for run in situation.work if run.failed]
    for text in _latest(errors):
        yield replace(quiet, moment="error", attached=text)
    for text in _latest([run.command for run in situation.work]):
        yield replace(quiet, moment="command", attached=text)


def _latest(texts: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(str.strip, texts)))[-_RUNS_MATCHED:]
