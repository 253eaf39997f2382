"""What to put before the model at one step of a session, in any host: the opener, changes and recall."""

import queue
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from msgspec.structs import replace

from vault.core import Vault
from vault.entries.change import Edit
from vault.entries.entry import Entry
from vault.llm.model import Model
from vault.recall.inject.blocks import block_of, fitting, room_in
from vault.recall.inject.opener import is_rule
from vault.recall.inject.receipts import Delivery
from vault.recall.inject.selection import Recall
from vault.recall.inject.shown import Shown
from vault.recall.inject.wording import forgotten
from vault.situation import Situation
from vault.text.fence import blocks_in, without_memory
from vault.tools import Caller

_RECENT_CHANGES = 50
_RUNS_MATCHED = 4
_CHANGED = "Memory changed since it was shown above; where the two differ, this is current:"


class Briefing:
    """Works out each step's blocks. `report` hears why an answer was poorer than it could have been."""

    def __init__(self, vault: Vault, report: Callable[[str], None]) -> None:
        self._vault = vault
        self._report = report
        self._as_of_change = lru_cache(maxsize=8)(self._look)

    def blocks(
        self,
        caller: Caller,
        visible: Sequence[str] | None,
        host_entries: Sequence[str] = (),
        *,
        patience: float,
        limit: int = sys.maxsize,
    ) -> list[str]:
        """Fenced blocks, none of which repeats what the model can see. Recall is given up after `patience` seconds.

        `visible` are the model's messages. Where the host can't tell, the session's receipts stand in for them.
        `limit` is the most characters that the host takes in all.
        """
        vault, situation = self._vault, caller.situation
        if not vault.settings.inject or situation.is_subagent:
            return []
        vault.refresh()
        situation = replace(
            situation, said=without_memory(situation.said), attached=without_memory(situation.attached)
        )
        seen = Shown(vault.lookup, vault.wording(situation), host_entries, situation.text)
        kinds = self._take_in(seen, situation.session, visible)
        deliveries: list[Delivery] = []

        def give(delivery: Delivery) -> None:
            block = delivery.block.without_notice() if deliveries or kinds - {"tool"} else delivery.block
            if sum(len(given.block.text) + 1 for given in deliveries) + len(block.text) > limit:
                self._report(f"This host takes {limit:,} characters at once, so some memory was left out.")
            elif block.body:
                deliveries.append(replace(delivery, block=block))
                seen.add(block.parts)

        if "opener" not in kinds and not (visible is None and situation.work):
            give(Delivery(vault.opening(situation, exclude=seen).block, "start"))
        if situation.text.strip():
            give(self._changes(caller, seen, is_opener_new=bool(deliveries)))
        deadline = time.monotonic() + patience
        for moment in _moments(situation):
            if (recall := self._recall(moment, caller.model, seen, deadline)) is None:
                break
            give(Delivery(recall.block, moment.moment, recall.probabilities))
        vault.receipts.record(situation, deliveries)
        return [delivery.block.text for delivery in deliveries]

    def already_known(self, caller: Caller, written: Iterable[Entry], removed: Iterable[str]) -> str:
        """A block to count as visible, for entries that the model has itself written or removed by other means."""
        block = block_of("tool", [*map(caller.wording.part, written), *map(forgotten, removed)])
        self._vault.receipts.record(caller.situation, [Delivery(block, "tool")])
        return block.text

    def start_over(self, session: str) -> None:
        """Note that the model no longer sees the session's earlier blocks, as after a compaction."""
        self._vault.receipts.start_over(session)

    def _take_in(self, seen: Shown, session: str, visible: Sequence[str] | None) -> set[str]:
        """Tell `seen` what the model has had, and give back the kinds of those blocks."""
        if visible is None:
            kinds, parts = self._vault.receipts.in_view(session)
        else:
            found = [block for message in visible for block in blocks_in(message)]
            kinds, parts = (
                {kind for kind, _ in found},
                self._vault.receipts.parts_in(text for _, text in found),
            )
        seen.add(parts)
        return kinds

    def _changes(self, caller: Caller, seen: Shown, *, is_opener_new: bool) -> Delivery:
        """A corrected preference must hold from the next turn on, whatever that turn is about."""
        vault, now = self._vault, caller.situation
        setting = Situation(person=now.person, chat=now.chat, session=now.session, workspace=now.workspace)
        latest = [(change.id, change.time) for change in vault.log(1, edits_each=0)]
        recent, standing = self._as_of_change(tuple(latest), setting)
        changed, gone = seen.outdated(recent)
        if not is_opener_new:
            # What was learned in this session is in the conversation already.
            is_news = (e for e in standing if not (e.learned_in and e.learned_in == now.session))
            changed += [entry for entry in is_news if entry.id not in seen]
        wording = vault.wording(now)
        parts = [forgotten(entry_id, text) for entry_id, text in gone.items()]
        parts += [wording.part(entry) for entry in dict.fromkeys(filter(caller.scope, changed))]
        parts.sort(key=lambda part: len(part.text))
        room = room_in("changes", vault.settings.recall_chars, _CHANGED)
        return Delivery(block_of("changes", fitting(parts, room), _CHANGED), "changed")

    def _look(self, _latest_change: object, situation: Situation) -> tuple[list[Edit], list[Entry]]:
        """The latest edits, and the profile, rules and pinned entries that an opener would hold now."""
        vault = self._vault
        changes = vault.log(_RECENT_CHANGES, edits_each=_RECENT_CHANGES)
        edits = [edit for change in changes for edit in change.edits if edit.before and edit.files]
        touched = {
            edit.entry.id for change in changes for edit in change.edits if edit.files or not change.upkeep
        }
        opening = vault.opening(replace(situation, time=vault.now()), preview=True).entries if touched else []
        return edits, [e for e in opening if e.id in touched and (e.in_profile or e.pinned or is_rule(e))]

    def _recall(
        self, situation: Situation, model: Model | None, seen: Shown, deadline: float
    ) -> Recall | None:
        """On a thread, so that a large vault's first indexing costs one recall and not the turn or the opener."""
        outcome: queue.SimpleQueue[Recall | Exception] = queue.SimpleQueue()

        def recall() -> None:
            try:
                outcome.put(self._vault.recall(situation, exclude=seen, model=model))
            except Exception as error:  # noqa: BLE001 - reported below, where the opener is still delivered
                outcome.put(error)

        threading.Thread(target=recall, name="memvault-recall", daemon=True).start()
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
    for text in list(dict.fromkeys(filter(str.strip, errors)))[-_RUNS_MATCHED:]:
        yield replace(quiet, moment="error", attached=text)
    for text in list(dict.fromkeys(filter(str.strip, (run.command for run in situation.work))))[
        -_RUNS_MATCHED:
    ]:
        yield replace(quiet, moment="command", attached=text)
