"""Working out one file's next version from a draft's edits."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vault.entries.change import Edit, Place
from vault.entries.entry import Entry
from vault.entries.location import SKILLS
from vault.entries.project import Project
from vault.errors import WriteFailed
from vault.store.db.state import FileState
from vault.store.disk.folder import MAX_FILE_BYTES, Snapshot
from vault.store.format import markdown
from vault.store.format.document import Document, splice
from vault.store.format.outline import MAX_ENTRIES, Insertion
from vault.store.reconcile.matching import match_exact
from vault.store.reconcile.recorder import Recorder
from vault.store.write.draft import Draft


@dataclass(slots=True)
class Rewrite:
    """One file's next version."""

    name: str
    target: Path
    old: Snapshot
    data: bytes
    document: Document
    ids: list[str]
    places: dict[str, Place]  # where the entries that leave it stood


def arrives_in(edit: Edit, name: str) -> bool:
    """Whether the edit adds its entry to this file, or moves it there."""
    return edit.after is not None and edit.after.file == name and edit.action != "update"


def rewrite_of(recorder: Recorder, draft: Draft, name: str, edits: Sequence[Edit]) -> Rewrite | None:
    """The file with these edits made, or `None` if it was saved since it was last recorded."""
    path, recorded = recorder.folder.path(name), recorder.state.file(name)
    snapshot = recorder.folder.snapshot(name)
    document = recorder.reader.document(name, snapshot, recorder.state)
    if snapshot.digest != recorded.digest:
        return None
    if len(document.texts) != len(recorded.ids):  # another release split the same bytes otherwise
        recorder.read_again(name)
        return None
    is_blank = not document.sections and not document.lead.strip()
    if is_blank and (snapshot.data is None or draft.projects.get(name, Project()) != Project()):
        document = markdown.new_document(draft.projects.get(name))
    elif name in draft.projects and draft.projects[name] != recorded.project:
        document = markdown.with_project(document, draft.projects[name])
    if snapshot.read_only:
        raise WriteFailed(f"{path} is read-only, so nothing was changed.")

    replaced, inserted, places = _locate(edits, name, recorded)
    insertions = {at: list(map(_insertion, arriving)) for at, arriving in inserted.items()}
    ids = splice(
        recorded.ids,
        {at: None for at, text in replaced.items() if text is None},
        {at: [edit.entry.id for edit in arriving] for at, arriving in inserted.items()},
    )
    if name == SKILLS:
        edited = document.edited(replaced, insertions)
    else:
        edited = markdown.edit(document, replaced, insertions)
    if document.outline or edited.outline:
        planned = splice(
            list(zip(document.texts, document.headings(), strict=True)),
            {
                at: (text, recorder.state.entries[recorded.ids[at]].heading) if text else None
                for at, text in replaced.items()
            },
            {at: [(i.text, i.heading) for i in new] for at, new in insertions.items()},
        )
        ids = _follow_texts(ids, planned, edited)
    if name in draft.room.limits:
        edited = markdown.as_hermes_accepts(edited)
    data = edited.source().encode(edited.codec)
    if len(data) > MAX_FILE_BYTES or len(ids) > MAX_ENTRIES:
        limits = f"{MAX_FILE_BYTES // 2**20} MiB or {MAX_ENTRIES:,} entries"
        raise WriteFailed(f"{path} would pass the limit of {limits}, so nothing was changed.")
    return Rewrite(name, path.resolve(), snapshot, data, edited, ids, places)


def _insertion(edit: Edit) -> Insertion:
    frame = edit.place.frame if edit.place else None
    return Insertion(edit.entry.text, edit.entry.heading, frame, was_section=bool(edit.place and not frame))


def _locate(
    edits: Sequence[Edit], name: str, file: FileState
) -> tuple[dict[int, str | None], dict[int, list[Edit]], dict[str, Place]]:
    """What is replaced or removed at which position, what arrives before which, and where leavers stood."""
    ids = file.ids
    only_appends = all(arrives_in(edit, name) and not edit.place for edit in edits)
    positions = {} if only_appends else dict(zip(ids, range(len(ids)), strict=True))
    replaced: dict[int, str | None] = {}
    inserted: defaultdict[int, list[Edit]] = defaultdict(list)
    places: dict[str, Place] = {}
    arrivals: dict[str, int] = {}
    for edit in edits:
        entry, arrives = edit.entry, arrives_in(edit, name)
        if not arrives:
            here = file.place_of(positions[entry.id])
            # A bullet whose new text could not be a bullet went below the others; undoing that brings it back up.
            arrives = edit.action == "update" and bool(edit.place and edit.place.frame and not here.frame)
            replaced[here.position] = entry.text if edit.action == "update" and not arrives else None
            if here.frame or replaced[here.position] is None:
                places[entry.id] = here
        if arrives:
            place = edit.place or Place(len(ids))
            at = positions.get(place.before, min(place.position, len(ids)) if place.before else len(ids))
            at = positions[place.after] + 1 if place.after in positions else at
            arrivals[entry.id] = at = arrivals.get(place.after, at)
            inserted[at].append(edit)
    return replaced, inserted, places


def _follow_texts(ids: Sequence[str], planned: Sequence[tuple[str, str]], document: Document) -> list[str]:
    """Ids in the order that their texts ended up in, since a block goes where its heading is."""
    previous = [
        Entry(id=i, text=text, file="", heading=heading)
        for i, (text, heading) in zip(ids, planned, strict=True)
    ]
    matches = match_exact({"": previous}, {"": document})[""]
    return [entry.id for entry in matches if entry]
