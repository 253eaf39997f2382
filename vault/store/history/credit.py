"""Crediting to another program the writes that reached us as hand edits."""

from collections.abc import Callable

from msgspec.structs import replace

from vault.entries.change import EDITOR, Author, Change, Edit
from vault.entries.entry import Entry
from vault.store.db.state import Delta
from vault.store.reconcile.recorder import Recorder

_RECENT_CHANGES = 50


def credit(recorder: Recorder, author: Author, is_theirs: Callable[[Edit], bool], since: float) -> list[Edit]:
    """Make each recent hand edit that `is_theirs` a change of the author's own, and give those edits back."""
    claimed = _claimed(recorder, author, is_theirs, since)
    if not claimed:
        return []
    written = {(edit.after.id, edit.after.text) for _, edit in claimed if edit.after}
    live = filter(None, (recorder.state.entries.get(entry_id) for entry_id, _ in written))
    entries = [_as_theirs(e, author) for e in live if (e.id, e.text) in written]
    with recorder.recording(Delta(entries), durable=True):
        # A change's last remaining edit keeps its number, so the first goes last and the writes stay in order.
        firsts = {change.id: edit for change, edit in reversed(claimed)}
        for change, edit in sorted(claimed, key=lambda pair: pair[1] is firsts[pair[0].id]):
            recorder.history.credit(change, edit, author)
            if edit.after is None:
                recorder.state_db.deleted_by(edit.entry.id, author.by)
        # It reads a file anew before each write, so what it takes back is meant, and no editor's old copy.
        meant = {(change.time, edit.entry.id) for change, edit in claimed}
        meant |= {(change.time, edit.entry.text) for change, edit in claimed}
        for review in recorder.reviews.listed("open"):
            left = [
                e
                for e in review.edits
                if meant.isdisjoint({(review.time, e.entry.id), (review.time, e.entry.text)})
            ]
            if review.kind == "restore" and len(left) < len(review.edits):
                recorder.reviews.revise(replace(review, edits=tuple(left)))
        recorder.update_sidecars(edit.entry.file for _, edit in claimed)
    return [edit for _, edit in claimed]


def _as_theirs(entry: Entry, author: Author) -> Entry:
    """A program's words do not inherit the authority that a person gave to the ones before them."""
    entry = replace(entry, owner=author.by, source=author.source)
    return replace(entry, kind_by_hand=False, guards_by_hand=False) if author.by == "auto" else entry


def _claimed(
    recorder: Recorder, author: Author, is_theirs: Callable[[Edit], bool], since: float
) -> list[tuple[Change, Edit]]:
    claimed = []
    for change in reversed(recorder.history.changes(limit=_RECENT_CHANGES, edits_each=0)):
        if change.source == EDITOR and change.time >= since:
            for edit in recorder.history.edits(change.id):
                if edit.files and not edit.undone and is_theirs(edit):
                    after = edit.after and _as_theirs(edit.after, author)
                    claimed.append((change, replace(edit, after=after)))
    return claimed
