"""Which of the files that a note names were in a checkout and are gone, and where git says that they went.

Only git can tell such a file from one that is generated, belongs to another branch or was never one.
"""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache

from vault.projects import git, paths

# This runs for each note that a model is given, on strings: pathlib is several times slower.
# ruff: noqa: PTH118

_COMMITS = 2_000  # how far back a deletion is looked for
_MOST_NAMES, _MOST_RENAMES = 20, 10
_STAGED = ""  # in place of a commit


def gone_files(folder: str, top: str, names: Sequence[str]) -> dict[str, str]:
    """Each of these names that is gone from the checkout at `top`, with the file's new path if it was renamed.

    A name is taken from `folder`, and may be a path's end.
    """
    absent = [name for name in names[:_MOST_NAMES] if not os.path.lexists(paths.absolute(name, folder))]
    fates = ((name, _fate(top, name)) for name in absent if not os.path.lexists(paths.absolute(name, top)))
    return {name: new for name, new in fates if new is not None}


def _fate(top: str, name: str) -> str | None:
    """A file's new path; empty if it was deleted; `None` if it is not known to be gone."""
    index, head = git.work_stamps(top)
    if tracked := list(_ending_with(_tracked(top, index), name)):
        # A sparse checkout leaves files out on purpose, and marks them with S.
        return None if any(path[0] == "S" or _is_there(top, path[3:]) for path in tracked) else ""
    staged = _changes(top, _STAGED, (index, head))
    committed, listing = _deletions(top, head)
    path = next(_ending_with(_listing(staged) + listing, name), "")[3:]
    if not path or _is_there(top, path) or _is_ignored(top, path, index):
        return None
    for _ in range(_MOST_RENAMES):
        moves = staged if path in staged else _changes(top, committed[path]) if path in committed else {}
        if not (path := moves.get(path, "")) or _is_there(top, path):
            return path
    return ""


def _is_there(top: str, path: str) -> bool:
    return os.path.lexists(os.path.join(top, path))


def _listing(files: dict[str, str]) -> str:
    return "".join(f"D /{path}\0" for path in files)


def _ending_with(listing: str, name: str) -> Iterator[str]:
    """The rows, such as `H /src/a.py`, of a listing whose paths end with a name."""
    wanted, at = f"/{name}\0", 0
    while (at := listing.find(wanted, at)) >= 0:
        start, at = listing.rfind("\0", 0, at) + 1, at + len(wanted)
        yield listing[start : at - 1]


@lru_cache(maxsize=4)
def _tracked(top: str, _index: object) -> str:
    rows = git.query(top, "ls-files", "-t", "-z").split("\0")[:-1]
    return "".join(f"{row[:2]}/{row[2:]}\0" for row in rows)


@lru_cache(maxsize=4)
def _deletions(top: str, _head: object) -> tuple[dict[str, str], str]:
    """Each path that this branch has lately deleted, with the last commit to do so; and their listing."""
    commits = git.query(top, "rev-list", "--no-merges", f"--max-count={_COMMITS}", "HEAD", "--")
    options = ("--stdin", "-r", "-z", "--name-status", "--no-renames", "--diff-filter=D")
    words, commit = iter(git.query(top, "diff-tree", *options, given=commits).split("\0")), ""
    found: dict[str, str] = {}
    for word in words:
        if word == "D":
            found.setdefault(next(words), commit)
        else:
            commit = word
    return found, _listing(found)


@lru_cache(maxsize=64)
def _changes(top: str, commit: str, _stamps: object = None) -> dict[str, str]:
    """The paths that a commit, or what is staged, takes away, each with its new one if it is renamed."""
    command = ("diff-tree", "-r", "--no-commit-id", commit) if commit else ("diff-index", "--cached", "HEAD")
    output = git.query(top, *command, "-M", "-z", "--name-status", "--diff-filter=DR", "--")
    words, found = iter(output.split("\0")[:-1]), {}
    for status in words:
        old = next(words)
        found[old] = next(words) if status.startswith("R") else ""
    return found


@lru_cache(maxsize=256)
def _is_ignored(top: str, path: str, _index: object) -> bool:
    return bool(git.query(top, "check-ignore", "--", path))
