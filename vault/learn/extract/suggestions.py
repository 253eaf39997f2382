"""Leaving what was learned for a person to decide, and not asking them twice."""

from itertools import chain

from msgspec.structs import replace

from vault.entries.change import Edit, Review
from vault.learn.compare import normal_form, restates
from vault.learn.extract.sources import attributed
from vault.learn.reports import Report, Unfounded
from vault.store.store import Store
from vault.store.write.draft import Draft


def suggest_once(store: Store, draft: Draft, edit: Edit, reason: str) -> None:
    """Suggest an edit. Raises `Unfounded` if it waits already or was turned down, in whatever words."""
    earlier = chain(draft.suggestions, store.reviews(), store.rejected_reviews())
    if any(_is_same(edit, other) for review in earlier for other in review.edits):
        raise Unfounded("it was suggested before")
    if edit.after and edit.after.rule and not (edit.before and edit.before.rule):
        # Whoever worded it, it is the user's rule once they accept it.
        edit = replace(edit, after=replace(edit.after, kind_by_hand=True))
    old_text, new_text = _texts(edit)
    disputes = edit.before and edit.entry.kind != "hand-off" and old_text != new_text
    draft.suggest([edit], reason, "conflict" if disputes else "suggestion")


def hold_for_approval(store: Store, draft: Draft, report: Report) -> None:
    """Turn each edit that would change the Markdown, or make a rule, into a suggestion."""
    for entry_id, edit in list(draft.edits.items()):
        if edit.files or (edit.before and edit.before.kind != edit.entry.kind):
            del draft.edits[entry_id]
            with report.dropping(edit.entry.text):
                said_by = edit.after.said_by if edit.after else ""
                suggest_once(store, draft, edit, attributed(said_by, edit.entry.quote))


def withdraw_overtaken(store: Store, source: str) -> None:
    """Take back each suggestion to add what has been stored since, and each hand-off that has a later one."""
    waiting = [review for review in store.reviews() if review.source == source]
    if not waiting:
        return
    entries = [entry for entry in store.entries() if entry.source == source]
    granted = {entry.turn for entry in entries if entry.requested}
    stored = {(entry.file, normal_form(entry.text)) for entry in entries}
    suggested = ((review.id, review.edits[0].entry) for review in waiting)
    latest = {entry.learned_in: number for number, entry in suggested if entry.kind == "hand-off"}

    def is_overtaken(review: Review) -> bool:
        edit = review.edits[0]
        if edit.entry.kind == "hand-off":
            return latest[edit.entry.learned_in] != review.id
        was_granted = edit.entry.requested and edit.entry.turn in granted
        return edit.before is None and (
            was_granted or (edit.entry.file, normal_form(edit.entry.text)) in stored
        )

    if overtaken := {review.edits for review in waiting if is_overtaken(review)}:
        store.withdraw(lambda review: review.edits in overtaken)


def _is_same(edit: Edit, other: Edit) -> bool:
    """Whether two edits do the same to the same entry, or add the same for the same person and project."""
    one, two = edit.entry, other.entry
    if one.location.person != two.location.person or _texts(edit)[0] != _texts(other)[0]:
        return False
    if one.location.project and two.location.project and one.location.home != two.location.home:
        return False
    if _texts(edit) == _texts(other):
        return True
    if not (edit.after and other.after) or "hand-off" in (one.kind, two.kind):
        return False
    return restates(one.text, two.text) and (restates(two.text, one.text) or one.quote == two.quote)


def _texts(edit: Edit) -> list[str]:
    return [normal_form(entry.text) if entry else "" for entry in (edit.before, edit.after)]
