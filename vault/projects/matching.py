"""Which project files belong to a working folder."""

import os
import sys
import time
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path, PurePath

from vault.entries.file_names import project_name
from vault.entries.location import PROJECTS
from vault.system.os_names import from_os, to_os


def covering(workspaces: Mapping[str, str], folder: str, root: Path) -> list[str]:
    """The project files whose workspace is `folder` or above it, the nearest first.

    A file that names no workspace covers folders that are called as it is.
    """
    here = _comparable(folder, root)
    places = [here, *here.parents]
    names = [place.name.casefold() for place in places]
    depths = {}
    for name, workspace in workspaces.items():
        called = unicodedata.normalize("NFC", name.removeprefix(PROJECTS)).casefold()
        if workspace and (place := _comparable(workspace, root)) in places:
            depths[name] = places.index(place)
        elif not workspace and called in names:
            depths[name] = names.index(called)
    return sorted(depths, key=depths.__getitem__)


def file_for(workspaces: Mapping[str, str], folder: str, root: Path) -> str:
    """The project file for exactly this folder: the one there is, or an unused name."""
    here = _comparable(folder, root)
    for name, workspace in workspaces.items():
        if workspace and _comparable(workspace, root) == here:
            return name
    taken = {name.casefold() for name in workspaces}
    base = PROJECTS + project_name(PurePath(folder).name)
    candidates = (base if number == 1 else f"{base}-{number}" for number in range(1, len(taken) + 2))
    return next(name for name in candidates if name.casefold() not in taken)


def _comparable(folder: str, root: Path) -> PurePath:
    """Every recall resolves every workspace, so an answer is reused within the same second."""
    return _resolved(folder, root, int(time.monotonic()))


@lru_cache(maxsize=4096)
def _resolved(folder: str, root: Path, _second: int) -> PurePath:
    """A relative workspace is taken from the vault, as when a vault is kept inside its project."""
    typed = os.path.expanduser(to_os(folder.replace("\0", "")))  # noqa: PTH111 - unlike pathlib's, never raises
    path = unicodedata.normalize("NFC", from_os(os.path.realpath(root / typed)))
    return PurePath(path.casefold() if sys.platform in ("darwin", "win32") else path)
