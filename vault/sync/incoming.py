"""Bringing the remote's changes into the vault."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import chain
from typing import Literal, NamedTuple

from msgspec.structs import replace

from vault.entries.change import ADOPTION, EDITOR, HERMES_OR_EDITOR, SYNC, Author, Edit, Mark
from vault.entries.entry import Entry
from vault.entries.file_names import files_of_project
from vault.entries.location import OVERFLOW, locate
from vault.entries.merge import merged_mapping
from vault.errors import Conflict
from vault.store.db.state_db import Synced
from vault.store.disk.folder import path_of
from vault.store.store import Store
from vault.store.write.draft import Draft, WholeFile
from vault.store.write.renaming import give_new_ids, remove_if_empty, rename_project
from vault.sync import common_past, doubts
from vault.sync.common_past import MergeBase
from vault.sync.merge.entries import Clash, Merged, Side, are_namesakes, merge_entries
from vault.sync.merge.files import as_hermes_accepts, merge_file
from vault.sync.merge.projects import renames
from vault.sync.merge.version import Version
from vault.sync.paths import name_at
from vault.sync.state import SyncReport, SyncState
from vault.sync.versions import Commits, local_version
from vault.text.dates import SECONDS_A_DAY
from vault.text.digest import words_digest

_AUTHOR = Author(SYNC)
_IN_USE_SECONDS = 60 * SECONDS_A_DAY  # longer than any entry lasts unused
_REASONS = {
    "both kept": "This entry was reworded here and on {}, and both wordings are kept. Accept to keep only: {!r}",
    "reworded": "This entry was reworded here and on {}. Accept to take the other wording.",
    "kept": "This entry was reworded on one machine and deleted on the other (here and {}). Accept to delete it.",
    "deleted": "A model reworded this entry on one machine, and you deleted it on the other (here and {}). "
    "Accept to have it back.",
}
_QUOTED_CHARS = 200


class Arrival(NamedTuple):
    """A commit of the remote's, and how it stands to the vault.

    As a rule both come from `base`. But the files may have been "restored" from a backup of any age, and a
    "new remote" lacks the last commit that the vault took in.
    """

    kind: Literal["usual", "restored", "new remote"]
    base: str
    commit: str
    seen: Mapping[str, int]  # how many of each machine's commits went into it


class Incoming:
    """Merges a commit into the vault, and fills in `report`. `purge` erases from all that this machine keeps."""

    def __init__(
        self,
        store: Store,
        commits: Commits,
        state: SyncState,
        report: SyncReport,
        purge: Callable[[Collection[str]], None],
    ) -> None:
        self._store, self._commits, self._purge = store, commits, purge
        self._state, self._report = state, report
        self._erased: set[str] = set()
        self._renamed: dict[str, str] = {}  # our files that have made way for the remote's

    def purge_owed(self, arriving: Iterable[Mark] = ()) -> list[str]:
        """Erase the entries that were purged on another machine, and give back their ids."""
        self._erase(ids := self._store.purges_owed(arriving))
        return ids

    def complete_marks(self, commit: str) -> None:
        """Have the marks that release 0.2 made since a commit say which of its entries they were made on."""
        if marks := [mark for mark in self._store.marks() if not mark.born]:
            known = self._commits.version_of(commit, self._ours(), self._store.now()).entries
            with self._store.change(_AUTHOR, upkeep=True) as draft:
                draft.marks += (
                    replace(m, born=(float(known[m.id].created),)) for m in marks if m.id in known
                )

    def merge(self, arrival: Arrival, synced: Synced) -> None:
        """Write the merge. Raises `Conflict` if it has to start over, as when a save got in between."""
        store, report = self._store, self._report
        # Reading takes longer than merging, so it is done before writers are made to wait.
        base, theirs = self._read(arrival, self._ours())
        self._erased.update(self.purge_owed(theirs.marks))
        self._make_way(base if arrival.kind == "usual" else Version(), theirs)
        past = self._past(arrival, base, theirs, synced)
        machines = ", ".join(report.machines) or self._state.address
        with store.change(_AUTHOR, f"from {machines}", upkeep=True) as draft:
            ours = local_version(store, draft)
            known = past.known
            # What this sync has just purged was the other side's doing, and no verdict of ours.
            marks = [mark for mark in ours.marks if mark.id not in self._erased]
            sides = known, Side(ours.entries, marks), Side(theirs.entries, theirs.marks)
            merged = merge_entries(*sides, self._is_in_use)
            namesakes = [*merged.namesakes, *_deleted_namesakes(draft, known, theirs)]
            if not (merged.purged or namesakes):
                self._ask(draft, merged, past, (ours, theirs), machines)
                files = _write_merge(draft, (past.layout, ours, theirs), merged, machines)
            elif not merged.purged:
                give_new_ids(draft, namesakes, theirs.entries)
        if merged.purged or namesakes:
            self._erase(merged.purged)
            raise Conflict
        if change := draft.change:
            report.change, report.came = change.id, report.came.plus(change.edits)
        report.reviews += len(draft.suggestions)
        report.conflicts += len(merged.clashes)
        report.files_came = sorted({*report.files_came, *map(path_of, files)})
        if any((store.folder.snapshot(name).data or b"") != file.data for name, file in files.items()):
            raise Conflict
        for name in (name for name, file in files.items() if not file.data and locate(name).name):
            with store.change(_AUTHOR, upkeep=True) as draft:
                remove_if_empty(draft, name)
        self.purge_owed()

    def _ours(self) -> Version:
        with self._store.rehearsal(_AUTHOR) as draft:
            return local_version(self._store, draft)

    def _read(self, arrival: Arrival, like: Version) -> tuple[Version, Version]:
        """The base's version and the remote's."""
        commits, now = self._commits, self._store.now()
        base_files, their_files = commits.files(arrival.base), commits.files(arrival.commit)
        for name in commits.odd_names(arrival.commit):
            note = f"{path_of(name)} on the remote is a link or a submodule, and is passed over."
            self._report.notes += [note] * (note not in self._report.notes)
            their_files |= {name: base_files[name]} if name in base_files else {}
        if not self._state.has_people:  # then their absence here is no deletion
            base_files = {n: data for n, data in base_files.items() if name_at(path_of(n), with_people=False)}
        base = commits.version(base_files, like, now)
        commits.read[arrival.commit] = commits.version(their_files, base if base.files else like, now)
        return base, commits.read[arrival.commit]

    def _past(self, arrival: Arrival, base: Version, theirs: Version, synced: Synced) -> MergeBase:
        store, commits = self._store, self._commits
        if arrival.kind == "restored":
            return common_past.of_a_restored_vault(base, self._ours(), theirs, commits, arrival.commit)
        if arrival.kind == "new remote":
            return common_past.of_a_new_remote(base, self._ours(), theirs, store.log(), synced, arrival.seen)
        # A sync that was cut short may have brought some entries further than the base.
        known = Side(base.entries, base.marks)
        changes = store.log(after=self._state.merged_change, edits_each=0)
        edits = [edit for change in changes[::-1] if change.source == SYNC for edit in store.edits(change.id)]
        for commit in filter(commits.has, self._state.merging) if edits else ():
            known = _caught_up(known, commits.version_of(commit, base, store.now()), edits)
        return MergeBase(base, Side(_in_files(known.entries, self._renamed), known.marks))

    def _make_way(self, base: Version, theirs: Version) -> None:
        """Rename each project here whose name the remote has for another."""
        if not any(locate(name).project for name in theirs.files):
            return
        with self._store.rehearsal(_AUTHOR) as draft:
            routes = renames(draft.projects, base, local_version(self._store, draft), theirs)
        # All leave their names before any takes its last one, as two may be changing places.
        for old, new in [*(route[:2] for route in routes), *(route[1:] for route in routes if route[2:])]:
            with self._store.change(_AUTHOR, upkeep=True) as draft:
                rename_project(draft, old, new)
        for old, *_, new in routes:
            self._renamed |= zip(files_of_project(old), files_of_project(new), strict=True)
            self._report.notes.append(f"{path_of(old)} is now {path_of(new)}, to agree with the remote.")

    def _ask(
        self, draft: Draft, merged: Merged, past: MergeBase, sides: tuple[Version, Version], machines: str
    ) -> None:
        """Open the reviews of what is in doubt. What the remote has lost wholesale stays meanwhile."""
        ours, theirs = sides
        meant = {mark.id for mark in theirs.marks}
        kept = doubts.large_removal(ours.entries, merged.entries, meant)
        merged.entries |= {entry.id: entry for entry in kept}
        doubtful = {e.id: e for e in (*past.outdated, *merged.doubtful) if e.id in merged.entries}
        purges = (mark for mark in (*ours.marks, *theirs.marks) if mark.purged and doubtful)
        erased = {words for mark in purges for words in mark.words}
        purged = [
            doubtful.pop(i) for i, entry in list(doubtful.items()) if words_digest(entry.text) in erased
        ]
        doubts.ask_before_removing(draft, [*kept, *doubtful.values()], machines)
        doubts.ask_before_erasing(draft, purged)

    def _erase(self, ids: Collection[str]) -> None:
        if ids:
            self._purge(ids)
            self._report.purged += len(set(ids))

    def _is_in_use(self, entry: Entry) -> bool:
        here = self._store.get(entry.id)
        return bool(here and here.last_used and self._store.now() - here.last_used < _IN_USE_SECONDS)


def _deleted_namesakes(draft: Draft, known: Side, theirs: Version) -> list[str]:
    """The ids of entries that were deleted here, and that other entries are about to take."""
    gone = draft.recorder.state_db.deleted_among(theirs.entries.keys() - known.entries.keys())
    return [entry.id for entry in gone if are_namesakes(entry, theirs.entries[entry.id])]


def _in_files(entries: Mapping[str, Entry], names: Mapping[str, str]) -> Mapping[str, Entry]:
    """Entries in files that have been renamed, so that renaming counts as no move."""
    if not names:
        return entries
    return {i: replace(entry, file=names.get(entry.file, entry.file)) for i, entry in entries.items()}


def _caught_up(base: Side, taken: Version, edits: Iterable[Edit]) -> Side:
    """The base, moved on for each entry that an interrupted merge of `taken` has brought here."""
    entries, marks = dict(base.entries), list(base.marks)
    their_marks = {mark.id: mark for mark in taken.marks}
    for edit in edits:
        theirs = taken.entries.get(entry_id := edit.entry.id)
        if theirs and edit.after and theirs.text == edit.after.text:
            entries[entry_id] = theirs
        elif not (theirs or edit.after):
            entries.pop(entry_id, None)
            marks += [their_marks[entry_id]] if entry_id in their_marks else []
    return Side(entries, marks)


def _write_merge(
    draft: Draft, versions: tuple[Version, Version, Version], merged: Merged, machines: str
) -> dict[str, WholeFile]:
    """Put the merge of the base, our and their versions in a draft. Gives back the files that it changes."""
    base, ours, theirs = versions
    wanted = _by_file(draft, ours, theirs, merged)
    # A project's hand-offs need its file for the front matter, though it may hold no note.
    needed = {locate(name).project_file for name, entries in wanted.items() if entries}
    changed = {}
    for name in dict.fromkeys(chain(ours.files, theirs.files, wanted)):
        old, current, other = (version.file(name) for version in versions)
        is_kept = (
            locate(name).project and not (current.data and other.data) and (name in needed or not old.data)
        )
        if is_kept and not wanted[name]:
            file = merge_file(name, (current if current.data else other,) * 3, {}, {})
        else:
            file = merge_file(name, (old, current, other), wanted[name], merged.beside)
        if name in draft.room.limits and file.data != current.data:
            file = as_hermes_accepts(file)
        if (file.data, file.entries) != (current.data, current.entries):
            changed[name] = file
            draft.put_file(name, *file)
    draft.marks += {*theirs.marks, *merged.marks}.difference(ours.marks)
    for sidecar, keys in theirs.other_keys.items():
        had, here = (version.other_keys.get(sidecar, {}) for version in (base, ours))
        if (keys := merged_mapping(had, here, keys)) != here:
            draft.other_keys[sidecar] = keys
    placed = (
        {entry.id: entry for file in changed.values() for entry in file.entries} if merged.clashes else {}
    )
    for clash in merged.clashes:
        _open_review(draft, clash, placed, machines)
    return changed


def _by_file(
    draft: Draft, ours: Version, theirs: Version, merged: Merged
) -> defaultdict[str, dict[str, Entry]]:
    """The merged entries of each file. What Hermes has no room for goes to the overflow file."""
    for entry_id in ours.entries.keys() - merged.entries.keys():
        draft.room.place(ours.entries[entry_id], None)
    files: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
    for entry_id, entry in merged.entries.items():
        file = draft.room.place(ours.entries.get(entry_id), entry) if draft.room.limits else entry.file
        placed = entry if file == entry.file else replace(entry, file=file)
        if draft.room.limits and file.endswith(OVERFLOW) and entry.source in (ADOPTION, EDITOR):
            here, there = (
                ours.entries.get(entry_id) or ours.entries.get(entry.wording_of),
                theirs.entries.get(entry_id),
            )
            there = there or theirs.entries.get(entry.wording_of)
            if here and not (there and there.text == entry.text) and draft.is_of_unsure_hand(here):
                placed = replace(placed, source=HERMES_OR_EDITOR)
        files[file][entry_id] = placed
    return files


def _open_review(draft: Draft, clash: Clash, placed: dict[str, Entry], machines: str) -> None:
    before, after = clash.edit.before, clash.edit.after
    before = before and placed.get(before.id, before)
    after = replace(after, file=before.file, heading=before.heading) if before and after else after
    quoted = "".join(entry.text[:_QUOTED_CHARS] for entry in clash.relies_on)
    reason = _REASONS[clash.kind].format(machines, quoted)
    draft.suggest([Edit(before, after)], reason, "conflict" if before else "suggestion", clash.relies_on)
    if before and clash.kind == "both kept":
        draft.suggestions[-1] = replace(draft.suggestions[-1], wordings=(clash.relies_on[0].id, before.id))
