"""Giving a project's files another name, which its history follows."""

from contextlib import suppress

from msgspec.structs import replace

from vault.entries.change import Edit, Review
from vault.entries.entry import Entry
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
    # A project whose file was deleted is still known, for an undo to write again.
    remembered = {} if old in present else {new: FileState(project=project), old: FileState()}
    with recorder.recording(Delta(files=remembered), durable=True):
        for name, new_name in names.items():
            recorder.history.rename_file(name, new_name)
            recorder.state_db.rename_file(name, new_name)
        recorder.history.drop_empty_changes()
        for status in ("open", "accepted", "rejected"):
            for review in recorder.reviews.listed(status):
                recorder.reviews.revise(_renamed(review, names))
        recorder.update_sidecars([new])
    for name in present:
        remove_if_empty(draft, name)
    recorder.project_finder.rename(old, new)


def remove_if_empty(draft: Draft, name: str) -> None:
    """Delete a file that a write has emptied. A link stays, as the user made it."""
    path = draft.recorder.folder.path(name)
    with suppress(OSError):
        if not (path.is_symlink() or path.stat().st_size):
            path.unlink()
    draft.recorder.record_edits()


def _renamed(review: Review, names: dict[str, str]) -> Review:
    def moved(entry: Entry | None) -> Entry | None:
        return entry and replace(entry, file=names.get(entry.file, entry.file))

    edits = (Edit(moved(edit.before), moved(edit.after), edit.place) for edit in review.edits)
    return replace(review, edits=tuple(edits))
