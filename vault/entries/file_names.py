"""The names of a vault's files: as people type them, as every system accepts them, and in order."""

import re
from collections.abc import Collection
from unicodedata import normalize

from vault.entries.location import (
    ARCHIVE,
    ARCHIVES,
    MEMORY,
    OVERFLOW,
    PEOPLE,
    PROJECTS,
    SKILLS,
    USER,
    WORK,
    locate,
)
from vault.errors import InvalidInput

FIXED_FILES = (USER, USER + OVERFLOW, MEMORY, MEMORY + OVERFLOW, ARCHIVE, SKILLS)

# Each holds any number of memory files.
FOLDERS = (PROJECTS, WORK, PEOPLE, ARCHIVES + PROJECTS, ARCHIVES + WORK, ARCHIVES + PEOPLE)
STRAY_NAME = re.compile(r"^[.#~]|\.sync-conflict-|conflicted copy|\(conflict\b", re.I)

_UNSAFE_IN_A_NAME = re.compile(r'[\0-\x1f\\/:*?"<>|]|^(?:con|prn|aux|nul|com\d|lpt\d)(?=\.|$)', re.I)


def file_order(name: str) -> tuple[int, str]:
    """Sorts the profile first, then the notes, the projects and people, and the archives."""
    if name in FIXED_FILES:
        return FIXED_FILES.index(name) * 2, ""
    return FIXED_FILES.index(ARCHIVE) * 2 + (1 if locate(name).archived else -1), name


def file_name(typed: str, known: Collection[str] = ()) -> str:
    """The name of a memory file from the ways people type it, such as `user` or `projects/shop.md`."""
    name = re.sub(r"\.md$", "", typed.strip().replace("\\", "/"), flags=re.I)
    if name in known and name != SKILLS:
        return name
    # Where the disk ignores case and accents' form, another spelling would be the same file under two names.
    for other in (*FIXED_FILES, *known):
        if normalize("NFC", name).casefold() == normalize("NFC", other).casefold() and other != SKILLS:
            return other
    for folder in FOLDERS:
        own = name[len(folder) :]
        if name.lower().startswith(folder) and own == project_name(own):
            return folder + own
    raise InvalidInput(f"There is no memory file {typed!r}: use USER, MEMORY, ARCHIVE or projects/NAME.")


def files_of_project(file: str) -> tuple[str, ...]:
    """A project's file, that of its hand-offs, and their archives."""
    work = WORK + locate(file).name
    return file, work, ARCHIVES + file, ARCHIVES + work


def project_name(wanted: str) -> str:
    """The nearest name to `wanted` that every system accepts for a project file."""
    return STRAY_NAME.sub("-", _UNSAFE_IN_A_NAME.sub("-", wanted))[:60].strip() or "project"
