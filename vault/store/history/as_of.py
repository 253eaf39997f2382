"""The vault as it was at an earlier time."""

from vault.entries.change import ADOPTION
from vault.entries.entry import Entry
from vault.entries.file_names import file_order
from vault.entries.location import SKILLS
from vault.store.reconcile.recorder import Recorder


def entries_as_of(recorder: Recorder, time: float) -> list[Entry]:
    """The entries of the Markdown files at a time, file by file. What was purged since is not among them."""
    state = recorder.state
    then: dict[str, Entry | None] = {e.id: e for name in state.files for e in state.entries_in(name)}
    for source, edit in recorder.history.edits_since(time):
        # An entry may be older than this machine's history: a sidecar brings the time of its last rewording.
        was_there = source == ADOPTION and max(edit.entry.created, edit.entry.updated) <= time
        then[edit.entry.id] = edit.after if was_there else edit.before
    entries = (entry for entry in then.values() if entry and entry.file != SKILLS)
    return sorted(entries, key=lambda entry: file_order(entry.file))
