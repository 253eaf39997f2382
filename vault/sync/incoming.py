"""Bringing the remote's changes into a draft."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import chain

from msgspec.structs import replace

from vault.entries.change import Edit
from vault.entries.entry import Entry
from vault.entries.merge import merged_mapping
from vault.store.write.draft import Draft, WholeFile
from vault.sync.merge.entries import Clash, Knowledge, Merged, Side, merge_entries
from vault.sync.merge.files import as_hermes_accepts, merge_file
from vault.sync.merge.projects import with_free_names
from vault.sync.merge.version import Version

_REASONS = {
    "both kept": "This entry was reworded here and on {}, and both wordings are kept. Accept to keep only: {!r}",
    "reworded": "This entry was reworded here and on {}. Accept to take the other wording.",
    "kept": "This entry was reworded on one machine and deleted on the other (here and {}). Accept to delete it.",
    "deleted": "A model reworded this entry on one machine, and you deleted it on the other (here and {}). "
    "Accept to have it back.",
}
_QUOTED_CHARS = 200


def caught_up(base: Side, taken: Version, edits: Iterable[Edit]) -> Side:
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


def merge_into(
    draft: Draft,
    versions: tuple[Version, Version, Version],
    known: Side,
    is_in_use: Callable[[Entry], bool],
    machines: str,
) -> tuple[dict[str, WholeFile], Merged]:
    """Put the merge of the base, our and their versions in a draft. Gives back the files that it changes.

    `known` is the base's entries and marks, as far as this machine has them.
    """
    base, local, theirs = versions
    ours = with_free_names(base, local, theirs)
    knowledge = Knowledge(can_review=True, is_in_use=is_in_use)
    merged = merge_entries(
        known, Side(ours.entries, ours.marks), Side(theirs.entries, theirs.marks), knowledge
    )
    wanted = _by_file(draft, local, merged)
    changed = {}
    for name in dict.fromkeys(chain(local.files, ours.files, theirs.files, wanted)):
        sides = base.file(name), ours.file(name), theirs.file(name)
        file, current = merge_file(name, sides, wanted[name], merged.beside), local.file(name)
        if name in draft.room.limits and file.data != current.data:
            file = as_hermes_accepts(file)
        if (file.data, file.entries) != (current.data, current.entries):
            changed[name] = file
            draft.put_file(name, *file)
    draft.marks += {*theirs.marks, *merged.marks}.difference(ours.marks)
    for sidecar, keys in theirs.other_keys.items():
        old, here = (version.other_keys.get(sidecar, {}) for version in (base, ours))
        if (keys := merged_mapping(old, here, keys)) != here:
            draft.other_keys[sidecar] = keys
    placed = (
        {entry.id: entry for file in changed.values() for entry in file.entries} if merged.clashes else {}
    )
    for clash in merged.clashes:
        _open_review(draft, clash, placed, machines)
    return changed, merged


def _by_file(draft: Draft, ours: Version, merged: Merged) -> defaultdict[str, dict[str, Entry]]:
    """The merged entries of each file. What Hermes has no room for goes to the overflow file."""
    for entry_id in ours.entries.keys() - merged.entries.keys():
        draft.room.place(ours.entries[entry_id], None)
    files: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
    for entry_id, entry in merged.entries.items():
        file = draft.room.place(ours.entries.get(entry_id), entry) if draft.room.limits else entry.file
        files[file][entry_id] = entry if file == entry.file else replace(entry, file=file)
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
