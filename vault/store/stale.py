"""Noticing a save that may have come from an editor opened before our last changes."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from vault.store.change import ADOPTION, EDITOR, Edit
from vault.store.entry import Entry
from vault.store.history import History
from vault.store.state import State

# Once this many entries are as our changes left them, the save plainly did not go back that far.
_GIVE_UP_AT = 200


def taken_back(save: Sequence[Edit], state: State, history: History) -> list[Edit]:
    """The edits of a save that return a file to how it was before our latest changes.

    `state` is the vault after the save, which is not in `history` yet.
    """
    reverting = [edit for edit in save if edit.files and edit.action != "move"]
    found: list[Edit] = []
    for file in sorted({edit.entry.file for edit in reverting}):
        edits = {edit.entry.id: edit for edit in reverting if edit.entry.file == file}
        ids = _reverted_ids(file, edits, state, history.recent_edits(file))
        found += [edit for entry_id, edit in edits.items() if entry_id in ids]
    return found


def _reverted_ids(
    file: str, save: dict[str, Edit], state: State, recent: Iterable[tuple[int, str, Edit]]
) -> set[str]:
    def text_here(entry: Entry | None) -> str | None:
        return entry.text if entry and entry.file == file else None

    added = {edit.entry.text: edit.entry.id for edit in save.values() if edit.action == "add"}
    differing: set[str] = set()  # entries that the save has otherwise than the version reached so far
    reverted: set[str] = set()
    confirmed: set[str] = set()
    for (_, source), rows in groupby(recent, key=lambda row: row[:2]):
        if source == ADOPTION:
            break
        for _, _, edit in rows:
            entry_id, earlier = edit.entry.id, text_here(edit.before)
            if not edit.files:
                continue
            if text_here(state.entries.get(entry_id)) == earlier:
                differing.discard(entry_id)
                reverted.add(entry_id)
            elif earlier in added and entry_id in state.entries and source != EDITOR:
                differing.discard(entry_id)  # we moved it out, and the save has it here again as a copy
                reverted.add(added[earlier])
            elif source == EDITOR or len(differing) > _GIVE_UP_AT + len(save):
                return confirmed  # the editor had seen this, so its buffer is no older
            elif entry_id not in save or earlier is None:
                differing.add(entry_id)
        if not differing and source != EDITOR:
            confirmed |= reverted
            reverted.clear()
    return confirmed
