"""Where the repository that carries a vault is. This starts no process, as hosts ask before every session."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vault.text.digest import digest_of


class WorkTree(NamedTuple):
    """A git working tree that a vault is, or lies in."""

    top: Path
    git_folder: Path


def checkout_around(root: Path) -> WorkTree | None:
    """The nearest working tree of this user's at or above a folder."""
    real = root.resolve()
    for top in (real, *real.parents):
        marker = top / ".git"
        with suppress(OSError):
            # Another user's repository, such as one in /tmp, could name commands.
            if sys.platform != "win32" and marker.stat().st_uid != os.geteuid():
                continue
            if marker.is_file():  # a worktree or a submodule
                marker = top / os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()
            if (marker / "HEAD").exists():
                return WorkTree(top, marker)
    return None


def git_folder_of(root: Path) -> tuple[Path, bool]:
    """The git folder that a vault syncs through, which need not exist, and whether the vault is its working tree.

    It is always under a `.git`, which no clone can fill, so a vault from someone else never names a remote.
    A vault inside another repository gets a repository of its own, hidden in that one's git folder.
    """
    real, around = root.resolve(), checkout_around(root)
    if around is None:
        return real / ".git", True
    if around.top == real:
        return around.git_folder, True
    return around.git_folder / "memvault" / digest_of(os.fsencode(real.relative_to(around.top))), False
