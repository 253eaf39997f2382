"""Which project files belong to a working folder."""

import os
import sys
import time
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path, PurePath

from vault.entries.file_names import project_name
from vault.entries.location import PROJECTS, locate
from vault.entries.project import Project
from vault.system.os_names import from_os, to_os


class ProjectFinder:
    """Matches working folders with the project files of the vault at `root`."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def identify(self, folder: str) -> Project:
        """The project that a folder is part of."""
        return Project(from_os(folder))

    def covers(self, project: Project, folder: str) -> bool:
        """Whether a folder is part of the project."""
        return bool(project.workspace and self.in_reach({"": project}, folder))

    def in_reach(self, projects: Mapping[str, Project], folder: str) -> list[str]:
        """The project files whose workspace is `folder` or above it, the nearest first.

        A file that names no workspace covers folders that are called as it is.
        """
        here = _comparable(folder, self._root)
        places = [here, *here.parents]
        names = [place.name.casefold() for place in places]
        depths = {}
        for file, project in projects.items():
            called = unicodedata.normalize("NFC", locate(file).project).casefold()
            if project.workspace and (place := _comparable(project.workspace, self._root)) in places:
                depths[file] = places.index(place)
            elif not project.workspace and called in names:
                depths[file] = names.index(called)
        return sorted(depths, key=depths.__getitem__)

    def file_for(self, projects: Mapping[str, Project], folder: str) -> tuple[str, Project]:
        """The file for notes written in a folder, perhaps a new one, and what its front matter should say."""
        here = _comparable(folder, self._root)
        for file, project in projects.items():
            if project.workspace and _comparable(project.workspace, self._root) == here:
                return file, project
        taken = {file.casefold() for file in projects}
        base = PROJECTS + project_name(PurePath(from_os(folder)).name)
        candidates = (base if number == 1 else f"{base}-{number}" for number in range(1, len(taken) + 2))
        return next(file for file in candidates if file.casefold() not in taken), self.identify(folder)


def _comparable(folder: str, root: Path) -> PurePath:
    """Every recall resolves every workspace, so an answer is reused within the same second."""
    return _resolved(folder, root, int(time.monotonic()))


@lru_cache(maxsize=4096)
def _resolved(folder: str, root: Path, _second: int) -> PurePath:
    """A relative workspace is taken from the vault, as when a vault is kept inside its project."""
    typed = os.path.expanduser(to_os(folder.replace("\0", "")))  # noqa: PTH111 - unlike pathlib's, never raises
    path = unicodedata.normalize("NFC", from_os(os.path.realpath(root / typed)))
    return PurePath(path.casefold() if sys.platform in ("darwin", "win32") else path)
