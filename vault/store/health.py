"""Finding what is amiss in a folder's files, and mending what one step can."""

import re
import shlex
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from vault.entries.location import OVERFLOW, PROJECTS
from vault.errors import InvalidInput, UnreadableFile
from vault.store.disk.folder import Folder
from vault.store.disk.hermes_limits import USABLE_SHARE, hermes_fill
from vault.store.format.markdown import as_hermes_accepts, hermes_form, spaced_out
from vault.store.reconcile.recorder import Recorder
from vault.store.write.draft import Draft
from vault.text.saved import decode, unix_lines

_NOTE_ENDING = re.compile(r"(?:\.(?:md|markdown|txt))+$", re.I)
_NOT_NOTES = ("README", "LICENSE", "AGENTS", "CLAUDE")  # which a repository has for other readers
_DAMAGE = {
    "conflict": "holds git's conflict markers. Both sides answer; `memvault repair` keeps both, or edit the file.",
    "formatter": "has had its separators or front matter run into the text by a formatter. "
    "Its entries still answer; `memvault repair` puts them back.",
}


class Finding(NamedTuple):
    """One line for `doctor`."""

    level: Literal["ok", "warn"]
    subject: str
    detail: str


def damage(recorder: Recorder) -> list[str]:
    """One line for each file that git or a formatter has left damaged."""
    files = recorder.state.files.items()
    return [f"{recorder.folder.path(name)} {_DAMAGE[file.damage]}" for name, file in files if file.damage]


def findings(recorder: Recorder, linked: Collection[Path]) -> Iterator[Finding]:
    """What is worth saying about the files, apart from the store's `problems`."""
    folder = recorder.folder
    if (sidecar := recorder.sidecars.foreign()) and sidecar.kind == "imemory":
        yield Finding(
            "warn", "files", "The sidecar is still imemory's: unmount imemory, then run `memvault adopt`."
        )
    for path in folder.conflict_copies():
        detail = (
            "is a sync tool's conflict copy. `memvault review` offers what only it holds; then delete it."
        )
        yield Finding("warn", "files", f"{path} {detail}")
    for path in sorted(folder.aside.glob("*")):
        yield Finding("ok", "files", f"A copy was kept aside at {path}")
    yield from _misnamed(folder, linked)
    for name, fill in hermes_fill(folder).items():
        if _is_untidy(folder, name):
            detail = "has a BOM or spacing around § that Hermes stumbles on: run `memvault repair`."
            yield Finding("warn", "Hermes", f"{name}.md {detail}")
        size = f"{name}.md has {fill.used:,} of {fill.limit:,} characters"
        if fill.used > fill.limit:
            advice = f"`memvault repair` moves its last entries to {name}{OVERFLOW}.md."
            yield Finding("warn", "Hermes", f"{size}, so Hermes can't add. {advice}")
        else:
            yield Finding("ok", "Hermes", size)


def mend(recorder: Recorder, draft: Draft) -> list[str]:
    """Put into the draft each damaged file as it is read, and Hermes's files in its form. Gives their names."""
    mended = []
    for name, file in recorder.state.files.items():
        is_hermess = name in draft.room.limits
        if file.damage or (is_hermess and _is_untidy(recorder.folder, name)):
            with suppress(UnreadableFile, InvalidInput):  # which `doctor` goes on reporting
                _, document, entries = draft.read_file(name)
                if is_hermess:
                    document = as_hermes_accepts(document)
                elif file.damage == "formatter":
                    document = spaced_out(document)
                draft.put_file(
                    name, document.source().encode(document.codec), replace(document, damage=""), entries
                )
                mended.append(name)
    return mended


def make_room(recorder: Recorder, draft: Draft) -> list[str]:
    """Move the last entries out of a file that is past Hermes's limit. Gives the names of such files."""
    full = {name: fill for name, fill in hermes_fill(recorder.folder).items() if fill.used > fill.limit}
    for name, fill in full.items():
        excess = fill.used - USABLE_SHARE * fill.limit
        entries, moving = recorder.state.entries_in(name), []
        while entries and excess > 0:
            moving.append(entries.pop())
            excess -= len(moving[-1].text)
        for entry in reversed(moving):
            draft.update(entry.id, file=name + OVERFLOW)
    return list(full)


def _is_untidy(folder: Folder, name: str) -> bool:
    with suppress(ValueError):
        text = decode(folder.snapshot(name).data or b"")[0]
        return unix_lines(text).strip() != hermes_form(text)
    return False


def _misnamed(folder: Folder, linked: Collection[Path]) -> Iterator[Finding]:
    """Files that look meant for the vault, but whose case, ending or folder keeps them from being read."""
    paths = [folder.path(name) for name in folder.names()]
    fixed = {path.stem.lower(): path for path in paths if path.parent == folder.root}
    # Compared as files, since some systems take `user.md` for `USER.md`.
    accounted = set(map(_identity, (*paths, *folder.conflict_copies()))) | {None}
    strays = []
    for path in sorted(
        {*folder.root.glob("*"), *folder.root.glob("[Pp]rojects/**/*"), *folder.root.glob("*/*.md")}
    ):
        stem = _NOTE_ENDING.sub("", path.name)
        if path.parent == folder.root:
            meant = fixed.get(stem.lower().removesuffix(".json"))
        elif path.relative_to(folder.root).parts[0].lower() + "/" == PROJECTS:
            meant = folder.root / PROJECTS / f"{stem}.md" if stem != path.name else None
        else:
            meant = None
        is_hidden = any(part[0] in ".#~" for part in path.relative_to(folder.root).parts)
        is_stray = path.suffix.lower() in (".md", ".markdown") and not (meant or is_hidden)
        if is_stray and stem.upper() not in _NOT_NOTES and _identity(path) not in accounted:
            strays.append(path)
        if meant and not is_hidden and path.is_file() and _identity(path) not in accounted:
            advice = "move what you need into" if meant.exists() else "rename it to"
            yield Finding("warn", "files", f"{path} is not read: {advice} {meant.relative_to(folder.root)}.")
    if strays := [path for path in strays if not any(map(path.resolve().is_relative_to, linked))]:
        yield _strays(strays)


def _strays(paths: list[Path]) -> Finding:
    first, more = paths[0], len(paths) - 1
    names = f"{first} and {more:,} more are" if more else f"{first} is"
    command = f"memvault link {shlex.quote(str(first))} --everywhere"
    return Finding("warn", "files", f"{names} not read: move the text into MEMORY.md, or run `{command}`.")


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None
