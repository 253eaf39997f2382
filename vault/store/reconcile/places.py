"""Noting with each edit where its entry stood and what became of its heading, so that it can be undone."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from msgspec.structs import replace

from vault.entries.change import Edit, Place
from vault.store.db.state import FileState, State
from vault.store.format.blocks import JOINT, label_of


def with_places(edits: Sequence[Edit], state: State, files: Mapping[str, FileState]) -> list[Edit]:
    """The edits that lead from `state` to these files, each with its place."""

    @cache
    def positions(name: str) -> dict[str, int]:
        ids = state.file(name).ids
        return dict(zip(ids, range(len(ids)), strict=True))

    made = {name: file.headings_beyond(state.file(name)) for name, file in files.items()}
    has_headings = any(edit.entry.heading or (edit.before and edit.before.heading) for edit in edits)
    labels = labels_of(edits) if has_headings else set()
    placed = []
    for edit in edits:
        before, after, place = edit.before, edit.after, None
        changed_heading = changes_heading(edit, labels)
        if before and before.file in files and (edit.files or changed_heading):
            stood_at = state.file(before.file).place_of(positions(before.file)[before.id])
            if stood_at.frame or edit.action != "update" or changed_heading:
                place = replace(stood_at, changed_heading=changed_heading)
        if after and after.heading in made.get(after.file, ()) and (edit.files or changed_heading):
            place = replace(place or Place(0), made_heading=True)
        placed.append(Edit(before, after, place))
    return placed


def labels_of(edits: Iterable[Edit]) -> set[str]:
    """What the entries that come, go or are reworded give to the headings of the bullets nested in them."""
    rewritten = (
        e for e in edits if not (e.action == "update" and e.before and e.before.text == e.entry.text)
    )
    entries = (entry for edit in rewritten for entry in (edit.before, edit.after) if entry)
    return {part for entry in entries for part in label_of(entry.text).split(JOINT)}


def changes_heading(edit: Edit, labels: set[str]) -> bool:
    """Whether an edit puts its entry under other words, apart from these `labels` of its parents."""
    if not (edit.before and edit.action == "update" and edit.before.heading != edit.entry.heading):
        return False
    old, new = (
        [part for part in entry.heading.split(JOINT) if part and part not in labels]
        for entry in (edit.before, edit.entry)
    )
    return old != new
