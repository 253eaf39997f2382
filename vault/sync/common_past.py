"""What both sides last had in common, where no commit says so: after a restore, or with a remote made anew.

Taking the last synced commit for it would make an old state look like an edit. So it is worked out entry by
entry: an entry as the other side's history once had it is behind, and the other side's version stands.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from operator import ne
from typing import NamedTuple

from msgspec.structs import astuple, replace

from vault.entries.change import ADOPTION, EDITOR, HERMES_OR_EDITOR, Change, Mark
from vault.entries.entry import Entry
from vault.store.db.state_db import Synced
from vault.sync.merge.entries import Side
from vault.sync.merge.version import Version, without_use
from vault.sync.versions import Commits
from vault.text.digest import text_digest


class MergeBase(NamedTuple):
    """The base of a merge."""

    layout: Version  # for what lies around the entries
    known: Side
    outdated: Sequence[Entry] = ()  # ours, with no past but words that the remote has given up in that place


def of_a_restored_vault(
    base: Version, ours: Version, theirs: Version, commits: Commits, commit: str
) -> MergeBase:
    """The past of files of unknown age, as the history up to the remote's `commit` shows it.

    With no sign that they are older than `base`, they are taken to come from it.
    """
    changed = {i: e for i, e in ours.entries.items() if e not in (base.entries.get(i), theirs.entries.get(i))}
    undone = {mark for mark in ours.marks if mark.id in theirs.entries and not mark.purged} - set(base.marks)
    records, marks = _remote_history(commits, commit, changed, undone)
    states = {i: state for i, entry in changed.items() if (state := _nearest_record(entry, records[i]))}
    outdated = _outdated(changed.values(), theirs, records)
    is_behind = (
        _lacks_part_of(base, ours)
        or any(state == changed[i] or _was_reworded(state, base, theirs) for i, state in states.items())
        or undone & marks
        or outdated
    )
    if not is_behind:
        return MergeBase(base, Side(base.entries, base.marks))
    files = {
        name: file
        for name, file in ours.files.items()
        if file.data == base.file(name).data or commits.once_had(commit, name, file.data)
    }
    # What is missing here, and has no mark, was never here: so the base has nothing that we lack.
    entries = {i: entry for i, entry in ours.entries.items() if entry == base.entries.get(i)} | states
    return MergeBase(
        Version(files), Side(entries, marks.union(base.marks).intersection(ours.marks)), outdated
    )


def of_a_new_remote(
    shared: Version,
    ours: Version,
    theirs: Version,
    log: Sequence[Change],
    synced: Synced,
    seen: Mapping[str, int],
) -> MergeBase:
    """The past of a remote that lacks our last commit, as this machine's `log`, newest first, shows it.

    `seen` counts the commits that went into the remote, and `shared` is the last that we have too, if any.
    """
    reached = [
        change for change, counts in synced.levels if all(seen.get(m, 0) >= n for m, n in counts.items())
    ]
    later = [change for change in log if not reached or change.id > reached[-1]]
    entries, marks = _rewound(ours, later) if reached else (dict(shared.entries), list(shared.marks))
    # The remote may have more of what came later than its counts prove.
    states: defaultdict[str, list[Entry]] = defaultdict(list)
    for edit in (edit for change in later for edit in change.edits):
        states[edit.entry.id] += map(without_use, filter(None, (edit.after, edit.before)))
    for entry_id, entry in theirs.entries.items():
        if past := [s for s in states[entry_id] if (s.text, s.created) == (entry.text, entry.created)]:
            # A history that was squashed by hand counts no commits, and is taken to be up to date.
            entries[entry_id] = _nearest(entry, reversed(past)) if seen else past[0]
    deleted_once = {edit.entry.id for change in log for edit in change.edits if not edit.after}
    marks += (mark for mark in theirs.marks if mark.id in deleted_once and mark.id in ours.entries)
    return MergeBase(shared, Side(entries, marks))


def _rewound(ours: Version, changes: Iterable[Change]) -> tuple[dict[str, Entry], list[Mark]]:
    """Our entries, and the marks of those that we once had, as they were before these changes, newest first."""
    then: dict[str, Entry | None] = dict(ours.entries)
    touched = set()
    for edit in (edit for change in changes for edit in change.edits):
        then[edit.entry.id] = edit.before and without_use(edit.before)
        touched.add(edit.entry.id)
    # The machine that filled the remote may not sync other people, so their absence there says nothing.
    entries = {i: entry for i, entry in then.items() if entry and not entry.location.person}
    return entries, [mark for mark in ours.marks if mark.id not in touched]


def _remote_history(
    commits: Commits, commit: str, changed: Mapping[str, Entry], undone: set[Mark]
) -> tuple[defaultdict[str, list[Entry]], set[Mark]]:
    """The remote's past records by id, and its past marks, back to where it had these entries and marks."""
    records: defaultdict[str, list[Entry]] = defaultdict(list)
    marks: set[Mark] = set()
    missing: set[Entry | Mark] = {*map(_as_record, changed.values()), *undone}
    for sidecar in commits.past_sidecars(commit) if missing else ():
        for record in sidecar.records:
            records[record.id].append(record)
        marks.update(sidecar.marks)
        missing.difference_update(sidecar.records, sidecar.marks)
        if not missing:
            break
    return records, marks


def _nearest_record(entry: Entry, records: Iterable[Entry]) -> Entry | None:
    """The entry as the remote once had it with these words."""
    own = _as_record(entry)
    alike = [record for record in records if (record.text, record.created) == (own.text, own.created)]
    return replace(_nearest(own, alike), text=entry.text, heading=entry.heading) if alike else None


def _nearest(entry: Entry, states: Iterable[Entry]) -> Entry:
    """The first of the states that differ least from an entry."""
    return min(
        states, key=lambda state: (state.text != entry.text, sum(map(ne, astuple(state), astuple(entry))))
    )


def _lacks_part_of(base: Version, ours: Version) -> bool:
    """Whether we lack an entry, a deletion or a rewording of the base's, with nothing to show that we undid it."""
    marked = {mark.id for mark in ours.marks}

    def is_missed(old: Entry) -> bool:
        if not (entry := ours.entries.get(old.id)):
            return old.id not in marked
        # The times can only make us more careful: they never choose between two wordings here.
        return entry.updated < old.updated and entry.text != old.text

    return any(mark.id not in marked for mark in base.marks) or any(map(is_missed, base.entries.values()))


def _was_reworded(state: Entry, base: Version, theirs: Version) -> bool:
    later = base.entries.get(state.id) or theirs.entries.get(state.id)
    return not later or later.text != state.text


def _outdated(changed: Iterable[Entry], theirs: Version, records: Mapping[str, list[Entry]]) -> list[Entry]:
    """Of entries that came with no sidecar, those whose words the remote had in that file, and gave up."""
    adopted = [
        e for e in changed if e.source in (ADOPTION, EDITOR, HERMES_OR_EDITOR) and e.id not in theirs.entries
    ]
    if not adopted:
        return []
    given_up = {(record.text, record.file) for listed in records.values() for record in listed}
    given_up -= {(text_digest(entry.text), entry.file) for entry in theirs.entries.values()}
    is_known = {(record.id, record.created) for listed in records.values() for record in listed}
    return [
        entry
        for entry in adopted
        if (text_digest(entry.text), entry.file) in given_up and (entry.id, entry.created) not in is_known
    ]


def _as_record(entry: Entry) -> Entry:
    return replace(entry, text=text_digest(entry.text), heading="")
