"""Which reviews still wait for a person, and turning one down or reopening it."""

from collections.abc import Callable
from itertools import islice

from msgspec.structs import replace

from vault.entries.change import EDITOR, PURGE, SYNC, Edit, Mark, Review
from vault.entries.merge import carry_over
from vault.errors import Conflict, InvalidInput, NotFound
from vault.store.db.state import Delta, State
from vault.store.history.undo import undo
from vault.store.reconcile.recorder import Recorder
from vault.store.write.draft import Draft
from vault.system.database import erase_free_space
from vault.text.digest import words_digest


def waiting(recorder: Recorder) -> list[Review]:
    """The open reviews, oldest first, less whatever later changes have overtaken."""
    current = (_what_is_left(recorder, review) for review in recorder.reviews.listed("open"))
    return [review for review in current if review.edits]


def accept(draft: Draft, number: int, keep: str = "") -> Review:
    """Put into the draft what a review proposes; or, of its two wordings, keep the one with this id."""
    review = _numbered(draft.recorder, number)
    draft.note, draft.accepts = f"accepted review {number}", number
    if keep and keep not in review.wordings:
        raise InvalidInput(f"Entry {keep} is not a wording that review {number} offers to keep.")
    if keep and keep != review.wordings[0] and (first := draft.get(review.wordings[0])):
        draft.remove(first.id)
        draft.update(keep, key=first.key)
    else:
        draft.replay(review.edits)
    return review


def reject(recorder: Recorder, number: int) -> Review:
    """Turn a review down. What a save dropped, and is not to be restored, was then deleted on purpose."""
    review = _numbered(recorder, number)
    dropped = [edit.entry for edit in review.edits if edit.before is None and review.source == EDITOR]
    marks = [
        Mark.of_deleted(entry, recorder.now()) for entry in dropped if recorder.state_db.was_used(entry.id)
    ]
    with recorder.recording(Delta(marks=marks), durable=True):
        recorder.reviews.set_status(review.id, "rejected")
        recorder.update_sidecars(mark.file for mark in marks)
    return review


def withdraw(recorder: Recorder, is_affected: Callable[[Review], bool]) -> None:
    """Erase reviews without a trace, whether they wait or are closed. Unlike rejected ones, they may return."""
    with recorder.recording(Delta(), durable=True):
        recorder.reviews.erase(is_affected)
    erase_free_space(recorder.state_db.database)


def reopen(draft: Draft, number: int) -> Review:
    """Take back a rejection, or put into the draft what takes back an acceptance."""
    recorder = draft.recorder
    if rejected := recorder.reviews.find(number, "rejected"):
        with recorder.recording(Delta(), durable=True):
            recorder.reviews.set_status(number, "open")
        return rejected
    if not (accepted := recorder.reviews.find(number, "accepted")):
        raise NotFound(f"Review {number} was neither accepted nor rejected.")
    if not (change := recorder.history.acceptance_of(number)):
        raise Conflict(f"Accepting review {number} changed nothing, so there is nothing to take back.")
    undo(draft, change, "")
    return accepted


def _numbered(recorder: Recorder, number: int) -> Review:
    review = recorder.reviews.find(number, "open")
    if review and (left := _what_is_left(recorder, review)).edits:
        return left
    raise NotFound(f"Review {number} is not waiting, or its entries have changed: see `memvault review`.")


def _what_is_left(recorder: Recorder, review: Review) -> Review:
    state = recorder.state
    edits = tuple(edit for edit in review.edits if state.is_as_before(edit))
    if review.kind == "restore":
        edits = tuple(edit for edit in edits if edit.before or not _was_deleted_again(recorder, edit, review))
        # Each restored entry is worth having by itself. One that is moved aside for another must still come.
        replaced = {edit.before.text for edit in edits if edit.before}
        return replace(
            review, edits=tuple(e for e in edits if e.entry.text in replaced or not _is_done(e, state))
        )
    if review.source == PURGE or (review.source, review.kind) == (SYNC, "suggestion"):
        # Each of its entries is in doubt by itself.
        return replace(review, edits=tuple(edit for edit in edits if not _is_done(edit, state)))
    # Half a merge would lose words, so a suggestion stands whole or not at all.
    stands = edits == review.edits and not all(_is_done(edit, state) for edit in edits)
    return review if stands and _has_grounds(review, state) else replace(review, edits=())


def _was_deleted_again(recorder: Recorder, edit: Edit, review: Review) -> bool:
    """Whether an entry came back and was then deleted on purpose, rather than as a stray copy in a review."""
    if recorder.state_db.deleted_at(edit.entry.id) in (None, review.time):
        return False
    if review.source == SYNC:  # it asks about deletions that were made before it
        return False
    changes = recorder.history.changes(entry=edit.entry.id)
    if not any(change.accepts for change in changes[:1]):
        return True
    # It may have been forgotten before an old copy left that stray. Any editor's save may be an old copy.
    meant = (change for change in changes if not (change.accepts or change.undone or change.source == EDITOR))
    return any(change.edits[0].after is None for change in islice(meant, 1))


def _is_done(edit: Edit, state: State) -> bool:
    if edit.before is None:
        return state.has_text(edit.entry.text, edit.entry.file)
    current = state.entries[edit.before.id]
    return edit.after is not None and carry_over(edit.before, edit.after, current) == current


def _has_grounds(review: Review, state: State) -> bool:
    others = ((state.entries.get(entry_id), words) for entry_id, words in review.relies_on.items())
    return all(
        entry and not entry.location.archived and words_digest(entry.text) == words for entry, words in others
    )
