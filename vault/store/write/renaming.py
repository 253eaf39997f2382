"""Giving a project another file name, or an entry another id, which the history follows."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from vault.entries.change import Edit
from vault.entries.entry import Entry, new_id
from vault.entries.file_names import files_of_project
from vault.store.db.state import Delta, FileState
from vault.store.format import markdown
from vault.store.write.commit import commit
from vault.store.write.draft import Draft


def rename_project(draft: Draft, old: str, new: str) -> None:
    """Rename a project's file, its hand-offs and their archives, to a name that no file has.

    Another project may then take the old name, and no undo or review leads into that one's file.
    """
    recorder, project = draft.recorder, draft.projects[old]
    names = dict(zip(files_of_project(old), files_of_project(new), strict=True))
    present = [name for name in names if name in draft.file_names()]
    for name in present:
        data, document, entries = draft.read_file(name)
        draft.put_file(names[name], data, document, [replace(entry, file=names[name]) for entry in entries])
        draft.put_file(name, b"", markdown.parse(""), [])
    commit(recorder, draft)
    draft.edits, draft.files = {}, {}  # they are written
    # A project whose file was deleted is still known, for an undo to write again.
    remembered = {} if old in present else {new: FileState(project=project), old: FileState()}
    with recorder.recording(Delta(files=remembered), durable=True):
        for name, new_name in names.items():
            recorder.history.rename_file(name, new_name)
            recorder.state_db.rename_file(name, new_name)
        recorder.history.drop_empty_changes()
        _revise_reviews(draft, lambda entry: replace(entry, file=names.get(entry.file, entry.file)))
        recorder.update_sidecars([new])
    for name in present:
        remove_if_empty(draft, name)
    recorder.project_finder.rename(old, new)


def give_new_ids(draft: Draft, ids: Iterable[str], theirs: Mapping[str, Entry]) -> None:
    """Have entries, live or deleted, give up their ids, to which entries from another machine have a claim.

    The new id follows from the old, so every machine gives an entry the same one.
    """
    recorder, state = draft.recorder, draft.recorder.state
    new: dict[str, str] = {}

    def is_taken(created: float, entry_id: str) -> bool:
        is_here = (
            entry_id in state.entries or recorder.state_db.was_used(entry_id) or entry_id in new.values()
        )
        return is_here or (entry_id in theirs and theirs[entry_id].created != created)

    for old in ids:
        (entry,) = [state.entries[old]] if old in state.entries else recorder.state_db.deleted_among([old])
        new[old] = new_id(old, partial(is_taken, entry.created), {})
    live = [state.entries[old] for old in new if old in state.entries]
    files = {entry.file: state.file(entry.file) for entry in live}
    delta = Delta(
        [replace(entry, id=new[entry.id]) for entry in live],
        [entry.id for entry in live],
        {name: replace(file, ids=[new.get(i, i) for i in file.ids]) for name, file in files.items()},
    )
    with recorder.recording(delta, durable=True):
        for old, entry_id in new.items():
            recorder.history.rename_entry(old, entry_id)
            recorder.state_db.rename_entry(old, entry_id)
        _revise_reviews(draft, lambda entry: replace(entry, id=new.get(entry.id, entry.id)))
        recorder.update_sidecars(files)


def remove_if_empty(draft: Draft, name: str) -> None:
    """Delete a file that a write has emptied. A link stays, as the user made it."""
    path = draft.recorder.folder.path(name)
    with suppress(OSError):
        if not (path.is_symlink() or path.stat().st_size):
            path.unlink()
    draft.recorder.record_edits()


def _revise_reviews(draft: Draft, renamed: Callable[[Entry], Entry]) -> None:
    reviews = draft.recorder.reviews
    for review in (*reviews.listed("open"), *reviews.listed("accepted"), *reviews.listed("rejected")):
        edits = (
            Edit(e.before and renamed(e.before), e.after and renamed(e.after), e.place) for e in review.edits
        )
        reviews.revise(replace(review, edits=tuple(edits)))
