"""Writing a draft: new file contents, the intent, the swaps, then the record."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from vault.atomic import stage
from vault.errors import WriteFailed
from vault.osnames import from_os
from vault.store import markdown
from vault.store.change import Change, Edit, Place
from vault.store.database import transaction
from vault.store.document import Document, splice
from vault.store.draft import Draft
from vault.store.entry import SKILLS, Entry
from vault.store.folder import MAX_FILE_BYTES, digest_of
from vault.store.intent import Intent, Swap, has_landed
from vault.store.mirror import Mirror
from vault.store.outline import MAX_ENTRIES, Insertion
from vault.store.state import FileState
from vault.store.swap import swap_in


@dataclass(slots=True)
class _Rewrite:
    """One file's next version."""

    name: str
    target: Path
    old_data: bytes | None
    old_digest: str
    data: bytes
    document: Document
    ids: list[str]
    places: dict[str, Place]  # where the entries that leave it stood


def commit(mirror: Mirror, draft: Draft) -> bool:
    """Write a draft, and set its `change`. `False` means that a file was saved meanwhile, and nothing was done."""
    by_file: defaultdict[str, list[Edit]] = defaultdict(list)
    for edit in draft.edits.values():
        for name in edit.files:
            by_file[name].append(edit)
    rewrites = []
    # Files that gain entries go first, so that a crash in between leaves a copy too many, not one too few.
    for name in sorted(by_file, key=lambda n: (not any(_arrives(e, n) for e in by_file[n]), n)):
        if (rewrite := _rewrite(mirror, draft, name, by_file[name])) is None:
            return False
        rewrites.append(rewrite)

    intent, number = _announce(mirror, draft, rewrites)
    landed = []
    try:
        for rewrite in rewrites:
            swap = intent.swaps[rewrite.name]
            if not swap_in(rewrite.target.with_name(swap.temp), rewrite.target, rewrite.old_data):
                break
            landed.append(rewrite.name)
            mirror.folder.wrote(rewrite.name, rewrite.data, swap.after.digest)
            mirror.reader.remember(rewrite.name, swap.after.digest, rewrite.document)
    except OSError:
        mirror.conclude(
            intent, number, [n for n, s in intent.swaps.items() if has_landed(mirror.folder, n, s)]
        )
        raise
    if rewrites and len(landed) == len(rewrites):
        # The files and the intent are on disk, so the write stands even if there is no room to record more.
        draft.change = intent.change
        with suppress(sqlite3.Error, OSError):
            draft.change = mirror.conclude(intent, number, landed)
        return True
    draft.change = mirror.conclude(intent, number, landed)
    return bool(landed) or not rewrites


def _announce(mirror: Mirror, draft: Draft, rewrites: Sequence[_Rewrite]) -> tuple[Intent, int]:
    """Stage the new files and record the intent; gives back the intent and its number."""
    edits, reheaded = _final_edits(mirror, draft, rewrites)
    author = draft.author
    intent = Intent(
        change=Change(
            time=draft.now,
            source=author.source,
            by=author.by,
            session=author.session,
            note=draft.note,
            undoes=draft.undoes,
            size=len(edits),
            edits=edits,
        ),
        reheaded=reheaded,
        opens=draft.suggestions,
        accepts=draft.accepts,
        finishes=draft.finishes,
    )
    if not rewrites:
        return intent, 0
    temps = []
    try:
        for new in rewrites:
            temps.append(stage(new.target, new.data))
            after = FileState(digest_of(new.data), new.ids, new.document.layout, new.document.workspace)
            intent.swaps[new.name] = Swap(temps[-1].name, new.old_digest, after)
        with transaction(mirror.journal.database, durable=True):
            return intent, mirror.journal.begin(intent)
    except (OSError, sqlite3.Error):
        for temp in temps:
            temp.unlink(missing_ok=True)
        raise


def _final_edits(
    mirror: Mirror, draft: Draft, rewrites: Sequence[_Rewrite]
) -> tuple[tuple[Edit, ...], list[Entry]]:
    """The edits with their places and headings, and the other entries whose heading changes."""
    places = {entry_id: place for rewrite in rewrites for entry_id, place in rewrite.places.items()}
    headings: dict[str, str] = {}
    for rewrite in rewrites:
        if rewrite.document.outline:
            headings.update(zip(rewrite.ids, rewrite.document.headings(), strict=True))
    edits = []
    for entry_id, edit in draft.edits.items():
        after = edit.after
        if after and (edit.files or entry_id in headings):
            after = replace(after, heading=headings.pop(entry_id, ""))
        edits.append(Edit(edit.before, after, places.get(entry_id)))
    others = ((mirror.state.entries[entry_id], heading) for entry_id, heading in headings.items())
    return tuple(edits), [
        replace(entry, heading=heading) for entry, heading in others if entry.heading != heading
    ]


def _arrives(edit: Edit, name: str) -> bool:
    return edit.after is not None and edit.after.file == name and edit.action != "update"


def _rewrite(mirror: Mirror, draft: Draft, name: str, edits: Sequence[Edit]) -> _Rewrite | None:
    path, recorded = mirror.folder.path(name), mirror.state.file(name)
    snapshot = mirror.folder.snapshot(name)
    document = mirror.reader.document(name, snapshot, mirror.state)
    if snapshot.digest != recorded.digest:
        return None
    if snapshot.data is None and name != SKILLS:
        document = markdown.new_document(from_os(draft.workspaces.get(name, "")))
    elif snapshot.data is not None and not os.access(path, os.W_OK):
        raise WriteFailed(f"{path} is read-only, so nothing was changed.")

    replaced, inserted, places = _locate(edits, name, recorded.ids, document)
    insertions = {
        at: [Insertion(e.entry.text, e.entry.heading, e.place.frame if e.place else None) for e in arriving]
        for at, arriving in inserted.items()
    }
    ids = splice(
        recorded.ids,
        {at: None for at, text in replaced.items() if text is None},
        {at: [edit.entry.id for edit in arriving] for at, arriving in inserted.items()},
    )
    if name == SKILLS:
        edited = document.edited(replaced, insertions)
    else:
        edited = markdown.edit(document, replaced, insertions)
    if document.outline:
        planned = splice(
            document.texts, replaced, {at: [i.text for i in new] for at, new in insertions.items()}
        )
        ids = _follow_texts(ids, planned, edited.texts)
    if name in draft.room.limits:
        edited = markdown.as_hermes_accepts(edited)
    data = edited.source().encode(edited.codec)
    if len(data) > MAX_FILE_BYTES or len(ids) > MAX_ENTRIES:
        limits = f"{MAX_FILE_BYTES // 2**20} MiB or {MAX_ENTRIES:,} entries"
        raise WriteFailed(f"{path} would pass the limit of {limits}, so nothing was changed.")
    return _Rewrite(name, path.resolve(), snapshot.data, snapshot.digest, data, edited, ids, places)


def _locate(
    edits: Sequence[Edit], name: str, ids: Sequence[str], document: Document
) -> tuple[dict[int, str | None], dict[int, list[Edit]], dict[str, Place]]:
    """What is replaced or removed at which position, what arrives before which, and where leavers stood."""
    only_appends = all(_arrives(edit, name) and not edit.place for edit in edits)
    positions = {} if only_appends else dict(zip(ids, range(len(ids)), strict=True))
    replaced: dict[int, str | None] = {}
    inserted: defaultdict[int, list[Edit]] = defaultdict(list)
    places: dict[str, Place] = {}
    arrivals: dict[str, int] = {}
    for edit in edits:
        entry, arrives = edit.entry, _arrives(edit, name)
        if not arrives:
            at = positions[entry.id]
            frame = document.frame(at)
            # A bullet whose new text could not be a bullet went below the others; undoing that brings it back up.
            arrives = edit.action == "update" and bool(edit.place and edit.place.frame and not frame)
            replaced[at] = entry.text if edit.action == "update" and not arrives else None
            if frame or replaced[at] is None:
                places[entry.id] = Place(at, ids[at - 1] if at else "", frame)
        if arrives:
            place = edit.place or Place(len(ids), "")
            at = positions[place.after] + 1 if place.after in positions else min(place.position, len(ids))
            arrivals[entry.id] = at = arrivals.get(place.after, at)
            inserted[at].append(edit)
    return replaced, inserted, places


def _follow_texts(ids: Sequence[str], planned: Sequence[str], actual: Sequence[str]) -> list[str]:
    """Ids in the order that the texts ended up in: one that can't be a bullet goes below the bullets."""
    waiting: defaultdict[str, list[str]] = defaultdict(list)
    for entry_id, text in zip(reversed(ids), reversed(planned), strict=True):
        waiting[text].append(entry_id)
    return [waiting[text].pop() for text in actual]
