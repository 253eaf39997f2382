"""Changes that may not be meant, which stay on this machine until their review is answered."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from vault.entries.change import EDITOR, PURGE, SYNC, Edit, Review
from vault.entries.entry import Entry
from vault.store.format.blocks import JOINT, label_of
from vault.store.format.sidecar import merge_marks, read_sidecar, render_sidecar, sidecar_of
from vault.store.write.draft import Draft
from vault.sync.merge.files import merge_file
from vault.sync.merge.version import Version, without_use
from vault.text.digest import text_digest

# A sync removes much if it removes this many entries, or at least a few and more than half of them.
_MANY, _A_FEW = 25, 5


def in_doubt(reviews: Iterable[Review], was_here: Callable[[str], bool]) -> dict[str, Entry | None]:
    """The entries that an old copy or a large removal changed, as accepting its review would leave them."""
    return {
        edit.entry.id: edit.after and without_use(edit.after)
        for review in reviews
        for edit in review.edits
        if _casts_doubt(review, edit) and (edit.before or was_here(edit.entry.id))
    }


def _casts_doubt(review: Review, edit: Edit) -> bool:
    if review.kind == "restore":
        return review.source in (EDITOR, SYNC)
    return review.source == PURGE or ((review.source, review.kind) == (SYNC, "suggestion") and not edit.after)


def large_removal(
    before: Mapping[str, Entry], after: Mapping[str, Entry], meant: Collection[str]
) -> list[Entry]:
    """The entries that go, if they are many. Hand-offs expire, and what was merged into another lives on."""
    gone = [
        entry for i, entry in before.items() if i not in after and i not in meant and entry.kind != "hand-off"
    ]
    if len(gone) < _A_FEW:
        return []
    absorbed = {entry_id for entry in after.values() for entry_id in entry.absorbed}
    gone = [entry for entry in gone if entry.id not in absorbed]
    return gone if len(gone) >= _MANY or len(gone) >= max(_A_FEW, len(before) // 2 + 1) else []


def ask_before_sending(draft: Draft, removed: Sequence[Entry]) -> None:
    """Open the review of a large removal that was made here."""
    reason = (
        f"Syncing would delete {len(removed):,} entries on your other machines too. "
        "Accept to have them back here, or reject to delete them everywhere."
    )
    edits = tuple(Edit(None, entry) for entry in removed)
    draft.suggestions.append(Review(time=draft.now, kind="restore", reason=reason, source=SYNC, edits=edits))


def ask_before_removing(draft: Draft, kept: Sequence[Entry], machines: str) -> None:
    """Open the review of entries that one side has removed, though perhaps not on purpose, or not these."""
    if kept:
        reason = f"These were removed here or on {machines}. Accept to delete them, or reject to keep them."
        draft.suggest([Edit(entry, None) for entry in kept], reason)


def ask_before_erasing(draft: Draft, entries: Sequence[Entry]) -> None:
    """Open the review of entries that have the words of one that was purged on another machine."""
    if edits := tuple(Edit(entry, None) for entry in entries):
        reason = "An import or an old copy has words that were purged. Accept to erase them again, for good."
        draft.suggestions.append(
            Review(time=draft.now, kind="conflict", reason=reason, source=PURGE, edits=edits)
        )


def without(
    doubts: Mapping[str, Entry | None], ours: Version, theirs: Version, sidecars: Mapping[str, bytes]
) -> tuple[Version, dict[str, bytes], int]:
    """Our version and its sidecars, less the changes in doubt; and how many of those the remote lacks."""
    deleted = {mark.id for mark in theirs.marks}
    instead = {i: theirs.entries.get(i) or (None if i in deleted else entry) for i, entry in doubts.items()}
    if not (instead := {i: entry for i, entry in instead.items() if entry != ours.entries.get(i)}):
        return ours, dict(sidecars), 0
    waiting = len(instead)
    # A bullet's words are also in the headings of those below it.
    labels = {label_of(entry.text) for i in instead if (entry := ours.entries.get(i))}
    below = (i for i, entry in ours.entries.items() if not labels.isdisjoint(entry.heading.split(JOINT)))
    instead = {i: theirs.entries.get(i) for i in below} | instead
    entries = {i: entry for i, entry in (ours.entries | instead).items() if entry}
    wanted: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
    for entry in entries.values():
        wanted[entry.file][entry.id] = entry
    files = dict(ours.files)
    for name in {entry.file for i in instead for entry in (instead[i], ours.entries.get(i)) if entry}:
        # The headings and comments of an old copy are as doubtful as its entries, so the remote's stay.
        files[name] = merge_file(
            name, (ours.file(name), ours.file(name), theirs.file(name)), wanted[name], {}
        )
    marks = merge_marks([*ours.marks, *(mark for mark in theirs.marks if mark.id in instead)], entries)
    version = Version({name: file for name, file in files.items() if file.data}, marks, ours.other_keys)
    return version, {name: _sidecar(name, data, version) for name, data in sidecars.items()}, waiting


def _sidecar(name: str, recorded: bytes, version: Version) -> bytes:
    """The `recorded` sidecar, made to describe another version."""
    files = {file: whole for file, whole in version.files.items() if sidecar_of(file) == name}
    sidecar = replace(
        read_sidecar(recorded),
        records=[replace(e, text=text_digest(e.text)) for whole in files.values() for e in whole.entries],
        layouts={file: whole.document.layout for file, whole in files.items() if whole.document.layout},
        marks=[mark for mark in version.marks if sidecar_of(mark.file) == name],
    )
    return render_sidecar(sidecar)
