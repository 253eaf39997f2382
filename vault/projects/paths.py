"""Folders as front matter and settings write them, and as they are compared."""

import os
import sys
import unicodedata
from functools import lru_cache

from vault.system.os_names import from_os, to_os

# These run before every answer, on strings: pathlib is several times slower, and raises on an unknown `~name`.
# ruff: noqa: PTH100, PTH111, PTH116, PTH118, PTH120

AnyPath = str | os.PathLike[str]


def absolute(written: AnyPath, base: AnyPath = "") -> str:
    """The path that was written, perhaps with `~` or from `base`. Symlinks stay."""
    # Windows programs may name a folder in the long form, which compares equal to no other.
    plain = os.fspath(written).replace("\0", "").replace("\\\\?\\UNC\\", "\\\\").removeprefix("\\\\?\\")
    typed = os.path.expanduser(to_os(plain))
    return os.path.abspath(os.path.join(base, typed))


def real(written: AnyPath, base: AnyPath = "") -> str:
    """`absolute`, with symlinks followed."""
    return os.path.realpath(absolute(written, base))


def home() -> str:
    """The user's home folder, with symlinks followed."""
    return _real_home(os.path.expanduser("~"))


def portable(path: str) -> str:
    """An absolute path as it is written down: with `~`, so that it also holds under another home."""
    for top in (home(), os.path.expanduser("~")):
        if top != os.path.dirname(top) and is_within(path, top):
            return from_os("~" + path[len(top) :].replace(os.sep, "/"))
    return from_os(path)


def comparable(path: str) -> str:
    """A path in a form that is equal for all spellings that the disk takes for one."""
    composed = path if path.isascii() else unicodedata.normalize("NFC", from_os(path))
    return composed.casefold() if sys.platform in ("darwin", "win32") else composed


def is_within(path: str, folder: str) -> bool:
    """Whether an absolute path is `folder` or lies below it."""
    return (comparable(path) + os.sep).startswith(comparable(folder).rstrip(os.sep) + os.sep)


def upwards(path: str) -> list[str]:
    """An absolute path and each folder above it, the nearest first."""
    found = [path]
    while (parent := os.path.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found


def holds_everything(folder: str) -> bool:
    """Whether a folder is the home folder or a disk's top, neither of which is a project."""
    return comparable(folder) == comparable(home()) or folder == os.path.dirname(folder)


def stamp(path: AnyPath) -> tuple[int, ...]:
    """A file's inode, size and time of change, which move when it is written; empty if it is not there."""
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns


@lru_cache(maxsize=4)
def _real_home(named: str) -> str:
    return os.path.realpath(named)
