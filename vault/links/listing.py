"""Finding the Markdown files of a link, and telling whether each has changed."""

import os
import stat
import time
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from vault.errors import InvalidInput
from vault.links.exclusions import Exclusions, Filter, is_excluded
from vault.projects import git, paths
from vault.system.os_names import from_os

# ruff: noqa: PTH116, PTH120 - pathlib is several times slower, and this runs for thousands of files

MAX_FILES = 10_000
MAX_FOLDERS = 20_000
MAX_BYTES = 32 * 2**20
MAX_FILE_BYTES = 2**20
# A second save within one tick of the file system's clock leaves the times alone. FAT ticks in seconds.
_FINE_TICK_NS = 30_000_000
_COARSE_TICK_NS = 2_100_000_000
_MARKS_OF_TOOLS = {"pyvenv.cfg", "CACHEDIR.TAG"}  # in folders of installed packages and build output


class Stamp(NamedTuple):
    """What moves when a file is saved."""

    inode: int
    size: int
    modified: int
    changed: int

    @property
    def is_settled(self) -> bool:
        """Whether another save would be sure to move it."""
        tick = _FINE_TICK_NS if self.modified % 10**7 else _COARSE_TICK_NS
        return abs(time.time_ns() - max(self.modified, self.changed)) > tick


@dataclass(slots=True)
class Contents:
    """What is in a linked folder, by real path."""

    stamps: dict[str, Stamp] = field(default_factory=dict)
    repositories: dict[str, str] = field(default_factory=dict)  # the top of each file's checkout, or ""
    problems: list[str] = field(default_factory=list)
    size: int = 0
    settings: dict[str, tuple[int, ...]] = field(default_factory=dict)  # the stamps of files that exclude


class _Folder(NamedTuple):
    """A folder that is yet to be read."""

    path: str
    repository: str  # the checkout around it
    filters: list[Filter]


def is_markdown(name: str) -> bool:
    """Whether a file's name says that it is Markdown."""
    return name.lower().endswith((".md", ".markdown", ".mdc"))


def is_note(name: str) -> bool:
    """Whether a file in a folder is Markdown that a person wrote, and not an editor's leftover or a drawing."""
    return is_markdown(name) and name[0] not in ".#~" and not name.endswith(".excalidraw.md")


def is_searched(folder_name: str) -> bool:
    """Whether a subfolder may hold a person's notes."""
    return folder_name[0] != "." and folder_name != "node_modules"


def resolve(written: str) -> str:
    """The real path of a link. A symlink in a repository may be anybody's, so it may not lead out of it."""
    path = paths.absolute(written)
    for step in filter(os.path.islink, paths.upwards(path)):
        around, target = git.checkouts(paths.real(os.path.dirname(step))), paths.real(step)
        if around and not paths.is_within(target, around[0].top):
            raise InvalidInput(
                f"{from_os(step)} leads out of its repository, to {from_os(target)}. To read that, name it."
            )
    return paths.real(path)


def list_notes(
    top: str, repository: str, own: Container[str], globs: Sequence[str], watch: Callable[[str], None]
) -> Contents:
    """The notes at or below a real path, less the vault's `own` and the excluded ones. No symlink is followed.

    `watch` hears of each folder before it is read. Raises `InvalidInput` past a limit.
    """
    contents = Contents()
    if not stat.S_ISDIR((status := os.stat(top)).st_mode):
        if not (stat.S_ISREG(status.st_mode) and is_markdown(top)):
            raise InvalidInput(f"{from_os(top)} is not a Markdown file (.md) or a folder.")
        _take(contents, top, status, repository)
        return contents
    exclusions = Exclusions(contents.problems)
    contents.settings = exclusions.consulted
    folders = [_Folder(top, repository, exclusions.at_top(top, repository, globs))]
    for folder in folders:  # which grows meanwhile
        watch(folder.path)
        try:
            folders += _read_folder(contents, folder, own, exclusions)
        except OSError as error:
            if folder.path == top:
                raise
            contents.problems.append(f"Can't read {from_os(folder.path)}: {error.strerror}.")
        if len(contents.stamps) > MAX_FILES or len(folders) > MAX_FOLDERS or contents.size > MAX_BYTES:
            raise InvalidInput(
                f"{from_os(top)} passes the limit for one link, which is {MAX_FILES:,} Markdown files, "
                f"{MAX_BYTES // 2**20} MiB of them and {MAX_FOLDERS:,} folders: link the subfolders that matter."
            )
    return contents


def _read_folder(
    contents: Contents, folder: _Folder, own: Container[str], exclusions: Exclusions
) -> list[_Folder]:
    """Take a folder's notes, and give back its subfolders."""
    with os.scandir(folder.path) as found:
        children = {child.name: child for child in found}
    if not _MARKS_OF_TOOLS.isdisjoint(children):
        return []
    repository, filters = folder.repository, exclusions.within(folder.path, children, folder.filters)
    if ".git" in children:
        repository = next((checkout.top for checkout in git.checkouts(folder.path)), "")
    subfolders = []
    for name in sorted(children):
        if (child := children[name]).path in own:
            continue
        if child.is_dir(follow_symlinks=False):
            if is_searched(name) and not (filters and is_excluded(child.path + os.sep, filters)):
                subfolders.append(_Folder(child.path, repository, filters))
        elif is_note(name) and child.is_file(follow_symlinks=False):
            with suppress(FileNotFoundError):  # an editor is saving it
                if not (filters and is_excluded(child.path, filters)):
                    _take(contents, child.path, child.stat(follow_symlinks=False), repository)
    return subfolders


def _take(contents: Contents, path: str, status: os.stat_result, repository: str) -> None:
    if status.st_size > MAX_FILE_BYTES:
        limit = MAX_FILE_BYTES // 2**20
        contents.problems.append(
            f"{from_os(path)} is not read, as it passes the limit of {limit} MiB for a linked file."
        )
        return
    contents.stamps[path] = Stamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    contents.repositories[path] = repository
    contents.size += status.st_size
