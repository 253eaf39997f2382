"""Which deleted entries live on inside others, so that a purge has to take them along."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from vault.entries.change import Edit
from vault.entries.entry import Entry
from vault.store.db.history import HistoryTables
from vault.store.reconcile.recorder import Recorder
from vault.store.write.eraser import TELLING_BYTES, Eraser
from vault.text.digest import words_in

_MOST_JOINED = 50  # a change that removes more entries than this is a clear-out, and no join


def with_absorbed(recorder: Recorder, ids: Collection[str]) -> dict[str, list[Entry]]:
    """Every version of these entries, by id, and of the deleted entries that were merged or joined into them.

    So are the deleted other wordings that a sync had kept beside them.
    """
    deleted = {gone.entry.id: gone.entry for gone in recorder.state_db.deletions()}
    by_text = defaultdict(list)
    for entry in deleted.values():
        if entry.id not in ids and len(entry.text.encode()) >= TELLING_BYTES:
            by_text[_plain(entry.text)].append(entry.id)
    quoted = Eraser(by_text)
    versions: dict[str, list[Entry]] = {}
    wanted = set(ids)
    while wanted:
        edits = recorder.history.edits_to(wanted)
        found = [entry for _, edit in edits for entry in (edit.before, edit.after) if entry]
        versions |= {entry_id: [deleted[entry_id]] if entry_id in deleted else [] for entry_id in wanted}
        for entry in found:
            versions[entry.id].append(entry)
        inside = (
            text for whole in {entry.text for entry in found} for text in quoted.found_whole_in(_plain(whole))
        )
        # The same words in another project, or of another person, were another entry.
        places = {_place(entry) for entry in found}
        wanted = {i for text in inside for i in by_text[text] if _place(deleted[i]) in places}
        wanted |= {entry_id for entry in found for entry_id in entry.absorbed}
        wanted |= {entry.wording_of for entry in found if entry.wording_of}
        wanted |= {entry.id for entry in deleted.values() if entry.wording_of in versions}
        wanted |= set(_joined(recorder.history, edits))
        wanted = {i for i in wanted - versions.keys() if i not in recorder.state.entries}
    return versions


def _joined(history: HistoryTables, edits: Iterable[tuple[int, Edit]]) -> Iterator[str]:
    """The entries that went in a change in which one of these edits took on most of their words."""
    removed: dict[int, list[Entry]] = {}
    for change, edit in edits:
        if not (edit.after and edit.files):
            continue
        if change not in removed:
            gone = history.removed_by(change, _MOST_JOINED + 1)
            removed[change] = gone if len(gone) <= _MOST_JOINED else []
        for other in removed[change]:
            own = _words(other.text) - _words(edit.before.text if edit.before else "")
            if own and len(own & _words(edit.after.text)) >= 0.6 * len(own):
                yield other.id


def _place(entry: Entry) -> tuple[str, str]:
    return entry.location.project_file, entry.location.person


def _plain(text: str) -> str:
    """A text less what joining it to another changes: capitals, line ends and the final stop."""
    return " ".join(text.casefold().split()).rstrip(".。")


def _words(text: str) -> set[str]:
    return set(words_in(text.casefold()))
