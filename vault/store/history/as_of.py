"""The vault as it was at an earlier time."""

from vault.entries.change import ADOPTION, SYNC, Edit
from vault.entries.entry import Entry
from vault.entries.file_names import file_order
from vault.entries.location import SKILLS
from vault.store.reconcile.recorder import Recorder


def entries_as_of(recorder: Recorder, time: float) -> list[Entry]:
    """The entries of the Markdown files at a time, file by file. What was purged since is not among them."""
    state = recorder.state
    then: dict[str, Entry | None] = {e.id: e for name in state.files for e in state.entries_in(name)}
    for source, edit in recorder.history.edits_since(time):
        then[edit.entry.id] = edit.after if _was_made_by(time, source, edit) else edit.before
    entries = (entry for entry in then.values() if entry and entry.file != SKILLS)
    return sorted(entries, key=lambda entry: file_order(entry.file))


def _was_made_by(time: float, source: str, edit: Edit) -> bool:
    """Whether an edit only brought here, with a sidecar's times, what existed elsewhere by then."""
    if source not in (ADOPTION, SYNC) or not edit.after:
        return False
    if not edit.before:
        return edit.after.created <= time
    return edit.before.text != edit.after.text and edit.after.updated <= time
