"""Which deleted entries live on inside others, so that a purge has to take them along."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from vault.entries.change import Edit
from vault.entries.entry import Entry
from vault.store.db.history import HistoryTables
from vault.store.reconcile.recorder import Recorder
from vault.store.write.eraser import TELLING_BYTES, Eraser
from vault.text.digest import plain_form, words_in

_MOST_JOINED = 50  # a change that removes more entries than this is a clear-out, and no join


class Taken(NamedTuple):
    """What a purge takes along."""

    versions: dict[str, list[Entry]]  # every one of each entry, by id, and its last state first
    guessed: set[str]  # the ids of those that only their words connect with the purged entries


def with_absorbed(recorder: Recorder, ids: Collection[str]) -> Taken:
    """These entries, and the deleted ones that were merged or joined into them or were their other wordings."""
    # What a review offers back may not have been deleted on purpose.
    offered = {edit.entry.id for review in recorder.reviews.listed("open") for edit in review.edits}
    deleted = {gone.entry.id: gone.entry for gone in recorder.state_db.deletions()}
    by_text, second_wordings = defaultdict(list), defaultdict(list)
    for entry in deleted.values():
        second_wordings[entry.wording_of].append(entry.id)
        if entry.id not in ids and len(entry.text.encode()) >= TELLING_BYTES:
            by_text[plain_form(entry.text)].append(entry.id)
    quoted = Eraser(by_text)
    versions: dict[str, list[Entry]] = {}
    wanted, sure = set(ids), set(ids)
    while wanted:
        edits = recorder.history.edits_to(wanted)
        found = [entry for _, edit in edits for entry in (edit.before, edit.after) if entry]
        versions |= {entry_id: [deleted[entry_id]] if entry_id in deleted else [] for entry_id in wanted}
        for entry in found:
            versions[entry.id].append(entry)
        inside = (
            text
            for whole in {entry.text for entry in found}
            for text in quoted.found_whole_in(plain_form(whole))
        )
        # The same words in another project, or of another person, were another entry.
        places = {place_of(entry) for entry in found}
        wanted = {i for text in inside for i in by_text[text] if place_of(deleted[i]) in places}
        wanted = wanted.union(_joined(recorder.history, edits)) - offered
        for entry in found:
            named = {*entry.absorbed, *filter(None, [entry.wording_of]), *second_wordings[entry.id]}
            wanted |= named
            sure |= named if entry.id in sure else set()
        wanted = {i for i in wanted - versions.keys() if i not in recorder.state.entries}
    return Taken(versions, versions.keys() - sure)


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


def place_of(entry: Entry) -> tuple[str, str]:
    """An entry's project and person."""
    return entry.location.project_file, entry.location.person


def _words(text: str) -> set[str]:
    return set(words_in(text.casefold()))
