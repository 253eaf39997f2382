"""A write, recorded before any file is replaced, so that whoever comes next can see it through.

Files are replaced one at a time. If a crash or an editor gets in between, what did land is recorded
truthfully, and the next writer finishes the rest.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from vault.entries.change import Change, Edit, Mark, Review
from vault.entries.entry import Entry, new_id
from vault.store.db.state import Delta, FileState, State
from vault.store.disk.folder import Folder, path_of
from vault.store.disk.swap import content, swap_back
from vault.text.digest import digest_of


class Swap(msgspec.Struct, frozen=True):
    """One file's replacement: the temporary file beside it, and the digests before and after."""

    temp: str
    before: str
    after: FileState


class Intent(msgspec.Struct, frozen=True, kw_only=True):
    """Everything that a write records once its files are in place."""

    change: Change
    swaps: dict[str, Swap] = {}
    reheaded: list[Entry] = []  # neighbours whose heading changes with it
    opens: list[Review] = []
    marks: list[Mark] = []
    other_keys: dict[str, dict[str, Any]] = {}
    takes_back: list[str] = []  # the entries whose edits in the change that it undoes are then undone
    finishes: int = 0  # the `Leftover` that it makes up for


class Leftover(msgspec.Struct, frozen=True):
    """The part of a write that did not land."""

    change: Change


def temp_path(folder: Folder, name: str, swap: Swap) -> Path:
    """Where a swap's temporary file is."""
    return folder.path(name).resolve().with_name(Path(swap.temp).name)


def has_landed(folder: Folder, name: str, swap: Swap) -> bool:
    """Whether an interrupted swap took place, putting back a hand edit that it displaced."""
    temp = temp_path(folder, name, swap)
    left = content(temp)
    if left is None or digest_of(left) == swap.before:
        return True
    if digest_of(left) == swap.after.digest:
        return False
    if folder.snapshot(name).digest == swap.after.digest:
        swap_back(temp, folder.path(name).resolve())
        return False
    return True


def clear_temps(folder: Folder, intent: Intent, *, went_smoothly: bool) -> None:
    """Delete a write's temporary files, keeping aside any that holds someone else's save."""
    for name, swap in intent.swaps.items():
        temp = temp_path(folder, name, swap)
        left = None if went_smoothly else content(temp)
        if left and digest_of(left) not in (swap.before, swap.after.digest):
            folder.keep_aside(path_of(name), left)
        temp.unlink(missing_ok=True)


def outcome(intent: Intent, landed: Collection[str], state: State) -> tuple[Delta, list[Edit], list[Edit]]:
    """The delta, the edits that took effect and those still to make, given the files that were replaced."""
    delta = Delta(
        [entry for entry in intent.reheaded if entry.file in landed],
        files={name: intent.swaps[name].after for name in landed},
        marks=list(intent.marks),
    )
    done: list[Edit] = []
    left: list[Edit] = []
    for edit in intent.change.edits:
        missed = edit.files.difference(landed)
        if not missed:
            done.append(edit)
        elif missed == edit.files or not edit.before or not edit.after:
            left.append(edit)
        elif edit.after.file in missed:
            done.append(replace(edit, after=None))
            left.append(Edit(None, edit.after))
        else:
            # A move that arrived but did not leave: the copy left behind needs an id until it is removed.
            copy = replace(edit.before, id=new_id(edit.before.id, state.entries.__contains__, {}))
            file = delta.files.get(copy.file) or state.file(copy.file)
            delta.files[copy.file] = replace(
                file, ids=[copy.id if i == edit.before.id else i for i in file.ids]
            )
            delta.entries.append(copy)
            done.append(edit)
            left.append(Edit(copy, None))
    delta.include(done)
    return delta, done, left
