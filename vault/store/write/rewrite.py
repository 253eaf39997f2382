"""Working out one file's next version from a draft's edits."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from vault.entries.change import Edit, Place
from vault.entries.location import SKILLS, locate
from vault.entries.project import Project
from vault.errors import WriteFailed
from vault.store.db.state import FileState
from vault.store.disk.folder import MAX_FILE_BYTES, Snapshot
from vault.store.format import headings, markdown
from vault.store.format.blocks import JOINT
from vault.store.format.chapters import common_ends, splice
from vault.store.format.document import Document
from vault.store.format.labels import is_neutral
from vault.store.format.outline import MAX_ENTRIES, Insertion
from vault.store.reconcile.recorder import Recorder
from vault.store.write.draft import Draft
from vault.store.write.filing import UNDER_ITS_HEADING


class Rewrite(msgspec.Struct):
    """One file's next version."""

    name: str
    target: Path
    old: Snapshot
    data: bytes
    document: Document
    ids: list[str]


def arrives_in(edit: Edit, name: str) -> bool:
    """Whether the edit adds its entry to this file, or moves it there."""
    return edit.after is not None and edit.after.file == name and edit.action != "update"


def rewrite_of(recorder: Recorder, draft: Draft, name: str, edits: Sequence[Edit]) -> Rewrite | None:
    """The file with these edits made, or `None` if it was saved since it was last recorded."""
    if not (found := recorder.as_recorded(name)):
        return None
    (snapshot, document), path = found, recorder.folder.path(name)
    if whole := draft.files.get(name):
        data, edited, ids = whole.data, whole.document, [entry.id for entry in whole.entries]
    else:
        recorded = recorder.state.file(name)
        is_blank = not document.sections and not document.lead.strip()
        if is_blank and (snapshot.data is None or draft.projects.get(name, Project()) != Project()):
            document = replace(
                markdown.new_document(draft.projects.get(name)), is_hermess=document.is_hermess
            )
        elif name in draft.projects and draft.projects[name] != recorded.project:
            document = markdown.with_project(document, draft.projects[name])
        edited, ids = _edited(document, recorded, name, edits)
        if name in draft.rearranged:
            left = {edit.before.heading for edit in edits if edit.before}
            emptied = [path for path in left - {edited.title()} if is_neutral(path.rpartition(JOINT)[2])]
            edited = headings.without_empty(edited, emptied)
        if name in draft.room.limits:
            edited = markdown.as_hermes_accepts(edited)
        elif edited.damage == "formatter":
            edited = markdown.spaced_out(edited)
        data, edited = edited.source().encode(edited.codec), replace(edited, damage="")
    if snapshot.read_only:
        raise WriteFailed(f"{path} is read-only, so nothing was changed.")
    if len(data) > MAX_FILE_BYTES or len(ids) > MAX_ENTRIES:
        limits = f"{MAX_FILE_BYTES // 2**20} MiB or {MAX_ENTRIES:,} entries"
        raise WriteFailed(f"{path} would pass the limit of {limits}, so nothing was changed.")
    return Rewrite(name, path.resolve(), snapshot, data, edited, ids)


def _edited(
    document: Document, file: FileState, name: str, edits: Sequence[Edit]
) -> tuple[Document, list[str]]:
    """The document after the edits, and the ids of its entries."""
    only_appends = all(arrives_in(edit, name) and not edit.place for edit in edits)
    positions = {} if only_appends else dict(zip(file.ids, range(len(file.ids)), strict=True))
    here = [(positions[edit.entry.id], edit) for edit in edits if not arrives_in(edit, name)]
    wanted = {at: edit.entry.heading for at, edit in here if edit.place and edit.place.changed_heading}
    if wanted and all(edit.place != UNDER_ITS_HEADING for edit in edits):  # filing renames nothing
        document = headings.renamed(document, wanted, {at for at, edit in here if edit.action != "update"})
    old_headings = document.headings()
    misplaced = {at for at, heading in wanted.items() if old_headings[at] != heading}
    replaced, inserted = _locate(edits, name, file, positions, misplaced)
    insertions = document.headed({at: list(map(_insertion, arriving)) for at, arriving in inserted.items()})
    removed = {at: None for at, text in replaced.items() if text is None}
    ids = splice(file.ids, removed, {at: [edit.entry.id for edit in new] for at, new in inserted.items()})
    if name == SKILLS:
        return document.edited(replaced, insertions), ids
    # A project's notes read best as bullets, and no other program expects separators there.
    as_bullets = bool(locate(name).project) and not document.sections and any(map(_is_filed, edits))
    edited = markdown.edit(document, replaced, insertions, as_bullets=as_bullets)
    if document.outline or edited.outline or edited.heading_lines:
        texts = splice(
            document.texts, replaced, {at: [i.text for i in new] for at, new in insertions.items()}
        )
        under = splice(
            old_headings, removed, {at: [i.heading for i in new] for at, new in insertions.items()}
        )
        if (texts, under) != (edited.texts, edited.headings()):
            ids = _follow_texts(ids, list(zip(texts, under, strict=True)), edited)
    if made := {old_headings[at] for at, edit in here if edit.place and edit.place.made_heading}:
        edited = headings.without_empty(edited, made)
        edited = edited if edited.outline else markdown.edit(edited, {}, {})
    return edited, ids


def _is_filed(edit: Edit) -> bool:
    return bool(edit.entry.heading) and not edit.place


def _insertion(edit: Edit) -> Insertion:
    place = edit.place or UNDER_ITS_HEADING
    was_section = place.position != UNDER_ITS_HEADING.position and not place.frame
    return Insertion(edit.entry.text, edit.entry.heading, place.frame, was_section)


def _locate(
    edits: Sequence[Edit], name: str, file: FileState, positions: Mapping[str, int], misplaced: Container[int]
) -> tuple[dict[int, str | None], dict[int, list[Edit]]]:
    """What is replaced or removed at which position, and what arrives before which."""
    count = len(file.ids)
    replaced: dict[int, str | None] = {}
    inserted: defaultdict[int, list[Edit]] = defaultdict(list)
    arrivals: dict[str, int] = {}
    for edit in edits:
        entry, arrives = edit.entry, arrives_in(edit, name)
        if not arrives:
            here = positions[entry.id]
            # A bullet whose new text could not be a bullet went below the others; undoing that brings it back up.
            was_a_block = bool(edit.place and edit.place.frame) and here >= len(file.frames)
            arrives = edit.action == "update" and (was_a_block or here in misplaced)
            replaced[here] = entry.text if edit.action == "update" and not arrives else None
        if arrives:
            place = edit.place or Place(count)
            at = positions.get(place.before, min(place.position, count) if place.before else count)
            at = positions[place.after] + 1 if place.after in positions else at
            while place.frame and not place.after and replaced.get(at - 1, "") is None:
                at -= 1  # the top block goes above those that are leaving, where its headings are
            arrivals[entry.id] = at = arrivals.get(place.after, at)
            inserted[at].append(edit)
    return replaced, inserted


def _follow_texts(ids: list[str], planned: Sequence[tuple[str, str]], document: Document) -> list[str]:
    """Ids in the order that their texts ended up in, since a block goes where its heading is."""
    now = list(zip(document.texts, document.headings(), strict=True))
    top, bottom = common_ends(planned, now)
    waiting: defaultdict[tuple[str, str] | str, list[int]] = defaultdict(list)
    middle = range(top, len(ids) - bottom)
    for at in reversed(middle):
        waiting[planned[at]].append(at)
    found = [waiting[now[at]].pop() if waiting.get(now[at]) else None for at in middle]
    for at in sorted(set(middle).difference(found), reverse=True):
        waiting[planned[at][0]].append(at)
    order = (waiting[now[at][0]].pop() if old is None else old for at, old in zip(middle, found, strict=True))
    return [*ids[:top], *map(ids.__getitem__, order), *ids[len(ids) - bottom :]]
