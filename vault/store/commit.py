"""Writing a draft: new file contents, the intent, the swaps, then the record."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from vault.atomic import stage
from vault.errors import Conflict, VaultError, WriteFailed
from vault.store.change import Author, Change, Edit
from vault.store.database import transaction
from vault.store.draft import Draft
from vault.store.entry import Entry
from vault.store.folder import digest_of
from vault.store.intent import Intent, Leftover, Swap, has_landed
from vault.store.mirror import Mirror
from vault.store.rewrite import Rewrite, arrives_in, rewrite_of
from vault.store.state import FileState
from vault.store.swap import swap_in

_ATTEMPTS = 20


def commit(mirror: Mirror, draft: Draft) -> None:
    """Write a draft, and set its `change`. Raises `Conflict` if a save has just changed the same entries."""
    _write(mirror, draft)
    finish_leftovers(mirror)


def finish_leftovers(mirror: Mirror) -> None:
    """Make the edits that an interrupted write left, apart from any that a hand edit has overtaken."""
    for number, leftover in mirror.journal.pending(Leftover):
        change = leftover.change
        draft = Draft(mirror, Author(change.source, change.by, change.session), change.note, on_request=True)
        draft.finishes = number
        for edit in change.edits:
            with suppress(Conflict):
                draft.replay([edit])
        # A file that can't be written now must not hold up writes to the others.
        with suppress(VaultError):
            _write(mirror, draft)


def _write(mirror: Mirror, draft: Draft) -> None:
    for _ in range(_ATTEMPTS):
        if _attempt(mirror, draft):
            return
        mirror.record_edits()
        for entry_id, edit in draft.edits.items():
            is_unchanged = mirror.state.is_as_before(edit)
            if not is_unchanged or (edit.before and mirror.state.entries[entry_id].file != edit.before.file):
                raise Conflict(f"Entry {entry_id} was edited by hand just now, and that edit stands.")
    raise WriteFailed(f"The files in {mirror.folder.root} keep changing, so nothing was written. Try again.")


def _attempt(mirror: Mirror, draft: Draft) -> bool:
    """`False` means that a file was saved meanwhile, and nothing was done."""
    by_file: defaultdict[str, list[Edit]] = defaultdict(list)
    for edit in draft.edits.values():
        for name in edit.files:
            by_file[name].append(edit)
    rewrites = []
    # Files that gain entries go first, so that a crash in between leaves a copy too many, not one too few.
    for name in sorted(by_file, key=lambda n: (not any(arrives_in(e, n) for e in by_file[n]), n)):
        if (rewrite := rewrite_of(mirror, draft, name, by_file[name])) is None:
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
            draft.change = mirror.conclude(intent, number, landed, went_smoothly=True)
        return True
    draft.change = mirror.conclude(intent, number, landed)
    return bool(landed) or not rewrites


def _announce(mirror: Mirror, draft: Draft, rewrites: Sequence[Rewrite]) -> tuple[Intent, int]:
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
        undoes_all=draft.undoes_all,
        accepts=draft.accepts,
        finishes=draft.finishes,
    )
    if not rewrites:
        return intent, 0
    temps = []
    try:
        for new in rewrites:
            temps.append(stage(new.target, new.data))
            after = FileState.of(digest_of(new.data), new.ids, new.document)
            intent.swaps[new.name] = Swap(temps[-1].name, new.old_digest, after)
        with transaction(mirror.journal.database, durable=True):
            return intent, mirror.journal.begin(intent)
    except (OSError, sqlite3.Error):
        for temp in temps:
            temp.unlink(missing_ok=True)
        raise


def _final_edits(
    mirror: Mirror, draft: Draft, rewrites: Sequence[Rewrite]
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
            heading = headings.pop(entry_id, "")
            # Where there are no headings, a bullet's become its title, or "peanuts" would mean little.
            after = replace(after, heading=heading, title=after.title or ("" if heading else after.heading))
        edits.append(Edit(edit.before, after, places.get(entry_id)))
    others = ((mirror.state.entries[entry_id], heading) for entry_id, heading in headings.items())
    return tuple(edits), [
        replace(entry, heading=heading) for entry, heading in others if entry.heading != heading
    ]
