"""Noticing a save that may have come from an editor opened before our last changes."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from msgspec.structs import replace

from vault.entries.change import ADOPTION, EDITOR, Edit
from vault.entries.entry import Entry
from vault.entries.ids import new_id
from vault.entries.merge import carry_over
from vault.store.db.history import History, PastEdit
from vault.store.db.state import State
from vault.store.reconcile.matching import similarity

# Once this many entries are as our changes left them, the save plainly did not go back that far.
_GIVE_UP_AT = 200
# Below this, what passed for a rewording of our newest entry may be a line typed where it would have been.
_SURELY_A_REWORDING = 78


def restorations(save: Sequence[Edit], state: State, history: History) -> list[Edit]:
    """If a save returned a file to how it was before our latest changes, the edits that make those again.

    `state` is the vault after the save, which is not in `history` yet.
    """
    by_file: dict[str, dict[str, Edit]] = {}
    for edit in save:
        if edit.files and edit.action != "move":
            by_file.setdefault(edit.entry.file, {})[edit.entry.id] = edit
    found: list[Edit] = []
    for file, edits in by_file.items():
        repairs = _Walk(file, edits, state).back_through(history.recent_edits(file))
        found += [repair for entry_id in edits for repair in repairs.get(entry_id, ())]
    return found


class _Walk:
    """Goes back through a file's history, looking for the version that a save was made from."""

    def __init__(self, file: str, save: dict[str, Edit], state: State) -> None:
        self._file, self._save, self._state = file, save, state
        self._added = {edit.entry.text: edit for edit in save.values() if edit.action == "add"}

    def back_through(self, recent: Iterable[PastEdit]) -> dict[str, list[Edit]]:
        """For each entry of the save that takes one of our changes back, how to make that change again."""
        differing: set[str] = set()  # entries that the save has otherwise than the version reached so far
        reverted: dict[str, list[Edit]] = {}
        confirmed: dict[str, list[Edit]] = {}
        for (_, source), rows in groupby(recent, key=lambda row: row[:2]):
            if source == ADOPTION:
                break
            for edit in (row.edit for row in rows if row.edit.files):
                entry_id = edit.entry.id
                if (repairs := self._repairs(edit, is_ours=source != EDITOR)) is not None:
                    differing.discard(entry_id)
                    reverted |= {repairs[0].entry.id: repairs} if repairs else {}
                elif source == EDITOR or len(differing) > _GIVE_UP_AT + len(self._save):
                    return confirmed  # the editor had seen this, so its buffer is no older
                elif entry_id not in self._save or edit.before is None:
                    differing.add(entry_id)
            if not differing and source != EDITOR:
                confirmed |= reverted
                reverted.clear()
        return confirmed

    def _repairs(self, edit: Edit, *, is_ours: bool) -> list[Edit] | None:
        """`None` unless the save lacks this earlier edit."""
        now, saved = self._state.entries.get(edit.entry.id), self._save.get(edit.entry.id)
        earlier = self._text_here(edit.before)
        if self._text_here(now) == earlier:
            return [saved.inverse()] if saved else []
        if not (is_ours and now):
            return None
        holders = map(self._state.entries.get, self._state.ids_that_had(earlier)) if earlier else ()
        if now.file != self._file and earlier in map(self._text_here, holders):
            # We moved it out and a copy is here: the save's, or one that an interrupted move is about to remove.
            return [copy.inverse()] if earlier and (copy := self._added.get(earlier)) else []
        if not (saved and saved.before and edit.after and saved.before.text == edit.after.text):
            return None
        likeness = similarity(now.text, edit.after.text)
        if edit.before is None and likeness < _SURELY_A_REWORDING:
            own_id = new_id(now.text, self._state.entries.__contains__, {})
            typed = Entry(id=own_id, text=now.text, file=now.file, source=EDITOR, created=now.updated)
            return [saved.inverse(), Edit(None, replace(typed, updated=now.updated, heading=now.heading))]
        if edit.before and earlier and similarity(now.text, earlier) > likeness:  # it reworded the old text
            return [Edit(now, carry_over(edit.before, edit.after, now) or saved.before)]
        return None

    def _text_here(self, entry: Entry | None) -> str | None:
        return entry.text if entry and entry.file == self._file else None
