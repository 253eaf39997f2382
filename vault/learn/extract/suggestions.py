"""Leaving a doubtful fact for a person to decide, without piling such suggestions up."""

from contextlib import suppress
from itertools import chain

from vault.entries.change import Edit, Review
from vault.errors import NotFound
from vault.learn.compare import normal_form
from vault.learn.reports import Unfounded
from vault.store.store import Store
from vault.store.write.draft import Draft

MAX_SUGGESTED_FACTS = 5


def suggest_once(store: Store, draft: Draft, edit: Edit) -> None:
    """Suggest an edit, with the draft's note as the reason. Raises `Unfounded` if it was suggested before."""
    earlier = chain(draft.suggestions, store.reviews(), store.rejected_reviews())
    if any(_gist(other) == _gist(edit) for review in earlier for other in review.edits):
        raise Unfounded("it was suggested before")
    draft.suggest([edit], draft.note, "conflict" if edit.before else "suggestion")


def close_stale_suggestions(store: Store, source: str) -> None:
    """Close the suggestions to add a fact whose turn has given an entry since, and all but the latest few."""
    waiting = [review for review in store.reviews() if review.source == source and _only_adds(review)]
    if not waiting:
        return
    entries = [entry for entry in store.entries() if entry.source == source]
    granted = {entry.turn for entry in entries if entry.requested}
    stored = {(entry.file, normal_form(entry.text)) for entry in entries}

    def is_stored(review: Review) -> bool:
        fact = review.edits[0].entry
        return (fact.requested and fact.turn in granted) or (fact.file, normal_form(fact.text)) in stored

    kept = [review for review in waiting if not is_stored(review)][-MAX_SUGGESTED_FACTS:]
    for review in waiting:
        if review not in kept:
            with suppress(NotFound):  # another process got there first
                store.reject(review.id)


def _only_adds(review: Review) -> bool:
    return all(edit.before is None for edit in review.edits)


def _gist(edit: Edit) -> tuple[str, str, str]:
    before, after = (normal_form(entry.text) if entry else "" for entry in (edit.before, edit.after))
    return edit.entry.location.home, before, after
