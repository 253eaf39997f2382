"""Writing a draft: new file contents, the intent, the swaps, then the record."""

import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from vault.entries.change import Author, Change, Edit
from vault.entries.entry import Entry
from vault.errors import Conflict, VaultError, WriteFailed
from vault.store.db.intent import Intent, Leftover, Swap, has_landed
from vault.store.db.state import FileState
from vault.store.disk.swap import swap_in
from vault.store.format.labels import own_words
from vault.store.reconcile.places import with_places
from vault.store.reconcile.recorder import Recorder
from vault.store.write.draft import Draft
from vault.store.write.rewrite import Rewrite, arrives_in, rewrite_of
from vault.system.atomic import stage
from vault.text.digest import digest_of

_ATTEMPTS = 20


def commit(recorder: Recorder, draft: Draft) -> None:
    """Write a draft, and set its `change`. Raises `Conflict` if a save has just changed the same entries."""
    _write(recorder, draft)
    finish_leftovers(recorder)


def finish_leftovers(recorder: Recorder) -> None:
    """Make the edits that an interrupted write left, apart from any that a hand edit has overtaken."""
    for number, leftover in recorder.state_db.pending(Leftover):
        change = leftover.change
        draft = Draft(
            recorder,
            Author(change.source, change.by, change.session),
            change.note,
            on_request=True,
            upkeep=change.upkeep,
        )
        draft.finishes = number
        for edit in change.edits:
            with suppress(Conflict):
                draft.replay([edit])
        # A file that can't be written now must not hold up writes to the others.
        with suppress(VaultError):
            _write(recorder, draft)


def _write(recorder: Recorder, draft: Draft) -> None:
    for _ in range(_ATTEMPTS):
        if _attempt(recorder, draft):
            return
        recorder.record_edits()
        if draft.files:
            raise Conflict("A file was saved just now, and that save stands: try again.")
        for entry_id, edit in draft.edits.items():
            is_unchanged = recorder.state.is_as_before(edit)
            if not is_unchanged or (
                edit.before and recorder.state.entries[entry_id].file != edit.before.file
            ):
                raise Conflict(f"Entry {entry_id} was edited by hand just now, and that edit stands.")
    raise WriteFailed(
        f"The files in {recorder.folder.root} keep changing, so nothing was written. Try again."
    )


def _attempt(recorder: Recorder, draft: Draft) -> bool:
    """`False` means that a file was saved meanwhile, and nothing was done."""
    by_file: defaultdict[str, list[Edit]] = defaultdict(list, {name: [] for name in draft.files})
    for edit in draft.edits.values():
        for name in edit.files:
            by_file[name].append(edit)
    # Only a project file's front matter can say which project a hand-off or a suggestion is for.
    hand_offs = (edit for edit in draft.edits.values() if edit.entry.kind == "hand-off")
    for edit in (*hand_offs, *(edit for review in draft.suggestions for edit in review.edits)):
        project = edit.after.location.project_file if edit.after else ""
        if project in draft.projects and not recorder.state.file(project).digest:
            by_file.setdefault(project, [])
    rewrites = []
    # Files that gain entries go first, so that a crash in between leaves a copy too many, not one too few.
    for name in sorted(by_file, key=lambda n: (not any(arrives_in(e, n) for e in by_file[n]), n)):
        if (rewrite := rewrite_of(recorder, draft, name, by_file[name])) is None:
            return False
        has_new_bytes = rewrite.data != (rewrite.old.data or b"")
        if by_file[name] or has_new_bytes or rewrite.ids != recorder.state.file(name).ids:
            rewrites.append(rewrite)

    intent, number = _announce(recorder, draft, rewrites)
    landed = []
    try:
        for rewrite in rewrites:
            swap = intent.swaps[rewrite.name]
            if not swap_in(rewrite.target.with_name(swap.temp), rewrite.target, rewrite.old.data):
                break
            landed.append(rewrite.name)
            recorder.wrote(rewrite.name, rewrite.data, swap.after.digest, rewrite.document)
    except OSError:
        recorder.conclude(
            intent, number, [n for n, s in intent.swaps.items() if has_landed(recorder.folder, n, s)]
        )
        raise
    if rewrites and len(landed) == len(rewrites):
        # The files and the intent are on disk, so the write stands even if there is no room to record more.
        draft.change = intent.change
        with suppress(sqlite3.Error, OSError):
            draft.change = recorder.conclude(intent, number, landed, went_smoothly=True)
        return True
    draft.change = recorder.conclude(intent, number, landed)
    return bool(landed) or not rewrites


def _announce(recorder: Recorder, draft: Draft, rewrites: Sequence[Rewrite]) -> tuple[Intent, int]:
    """Stage the new files and record the intent; gives back the intent and its number."""
    files = {new.name: FileState.of(digest_of(new.data), new.ids, new.document) for new in rewrites}
    edits, reheaded = _final_edits(recorder, draft, files, rewrites)
    author = draft.author
    intent = Intent(
        change=Change(
            time=draft.now,
            source=author.source,
            by=author.by,
            session=author.session,
            note=draft.note,
            undoes=draft.undoes,
            upkeep=draft.upkeep,
            accepts=draft.accepts,
            size=len(edits),
            edits=edits,
        ),
        reheaded=reheaded,
        opens=draft.suggestions,
        marks=draft.marks,
        other_keys=draft.new_keys(),
        takes_back=draft.takes_back,
        finishes=draft.finishes,
    )
    if not rewrites:
        return intent, 0
    temps = []
    try:
        for new in rewrites:
            temps.append(stage(new.target, new.data, new.old.status))
            intent.swaps[new.name] = Swap(temps[-1].name, new.old.digest, files[new.name])
        return intent, recorder.announce(intent)
    except (OSError, sqlite3.Error):
        for temp in temps:
            temp.unlink(missing_ok=True)
        raise


def _final_edits(
    recorder: Recorder, draft: Draft, files: Mapping[str, FileState], rewrites: Sequence[Rewrite]
) -> tuple[tuple[Edit, ...], list[Entry]]:
    """The edits with their places and headings, and the other entries whose heading changes."""
    headings: dict[str, str] = {}
    for rewrite in rewrites:
        if rewrite.document.outline or rewrite.document.heading_lines:
            headings.update(zip(rewrite.ids, rewrite.document.headings(), strict=True))
    edits = []
    for entry_id, edit in draft.edits.items():
        after = edit.after
        if after and (edit.files or entry_id in headings or after.file in draft.rearranged):
            heading = headings.pop(entry_id, "")
            # Where there are no headings, a bullet's become its title, or "peanuts" would mean little.
            is_left_behind = not (heading or (edit.place and edit.place.changed_heading))
            after = replace(
                after,
                heading=heading,
                title=after.title or (own_words(after.heading) if is_left_behind else ""),
            )
        edits.append(Edit(edit.before, after))
    known = recorder.state.entries
    reheaded = [
        replace(known[i], heading=heading) for i, heading in headings.items() if known[i].heading != heading
    ]
    placed = with_places(edits, recorder.state, files)
    for rewrite in (rewrite for rewrite in rewrites if rewrite.name in draft.rearranged):
        _note_arrangement(recorder, rewrite, files[rewrite.name].digest, placed)
    return tuple(placed), reheaded


def _note_arrangement(recorder: Recorder, rewrite: Rewrite, digest: str, edits: list[Edit]) -> None:
    """Have the file's first edit say how the file was laid out."""
    from vault.store.write.rearranging import arrangement_of

    old = recorder.reader.document(rewrite.name, rewrite.old, recorder.state)
    arrangement = arrangement_of(old, recorder.state.file(rewrite.name).ids, rewrite.document, digest)
    for at, edit in enumerate(edits):
        if edit.place and edit.entry.file == rewrite.name:
            edits[at] = replace(edit, place=replace(edit.place, arrangement=arrangement))
            return
