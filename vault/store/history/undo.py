"""Taking a change back."""

from msgspec.structs import replace

from vault.entries.change import ADOPTION, Change
from vault.errors import Conflict, InvalidInput, NotFound
from vault.store.db.state import Delta
from vault.store.write.draft import Draft


def undo(draft: Draft, number: int | None, entry_id: str) -> Change:
    """Put into the draft what takes back a change, by default the last, or its edit to one entry."""
    recorder, history = draft.recorder, draft.recorder.history
    if number is None and not (number := history.last_undoable(entry_id)):
        raise NotFound(f"There is nothing to undo{' for that entry' * bool(entry_id)}.")
    change = history.change(number, entry=entry_id)
    edits = [edit for edit in change.edits if not edit.undone]
    if change.source == ADOPTION:
        raise InvalidInput("Adopting changed no file, so there is nothing to undo.")
    if not change.edits:
        raise NotFound(f"Change {change.id} did not touch entry {entry_id}.")
    if not edits:
        raise Conflict(f"{'That edit of change' if entry_id else 'Change'} {change.id} is undone already.")
    draft.note, draft.undoes = f"undo of change {change.id}", change.id
    draft.takes_back = [edit.entry.id for edit in edits]
    draft.replay(edit.inverse() for edit in edits)
    for edit in edits if len(edits) == change.size else ():
        if edit.place and edit.place.arrangement:
            from vault.store.write.rearranging import arrange

            arrange(draft, edit.entry.file, edit.place.arrangement)
    if not draft.edits:
        if not entry_id or change.size == 1:  # or a bare undo would stop at this change for ever
            with recorder.recording(Delta()):
                history.pass_over(change.id)
        raise Conflict(
            f"Later changes have left nothing of change {change.id} to undo, so nothing was changed."
        )
    return replace(change, edits=tuple(edit for edit in edits if edit.entry.id in draft.edits))


def redo(draft: Draft, number: int | None, entry_id: str) -> Change:
    """Put into the draft what takes back the last undo, of one change or of any. Gives what is made again."""
    if not (last := draft.recorder.history.last_undo(number or 0, entry_id)):
        raise NotFound(f"Change {number} is not undone." if number else "There is nothing to redo.")
    taken_back = undo(draft, last, entry_id)
    draft.note = f"redo of change {taken_back.undoes}"
    change = draft.recorder.history.change(taken_back.undoes, edits_each=0)
    return replace(change, undone=False, edits=tuple(edit.inverse() for edit in taken_back.edits))
