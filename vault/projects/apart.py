"""The folders of the `keep_apart` setting, whose sessions get and write only their own project's memory."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from vault.entries.entry import Entry
from vault.entries.project import Project
from vault.projects.listed import is_listed
from vault.settings.schema import EVERY_FOLDER
from vault.situation import Situation

if TYPE_CHECKING:
    from vault.store.store import Store


class Apart:
    """Says which sessions, projects and entries are kept apart. A repository is, as a whole, if a part of it is."""

    def __init__(self, store: "Store", listed: Sequence[str]) -> None:
        self._store = store
        self._finder = store.project_finder
        self._listed = listed
        self._files_at = lru_cache(maxsize=1)(self._find_files)

    def __bool__(self) -> bool:
        return bool(self._listed)

    def holds(self, situation: Situation) -> bool:
        """Whether a session is kept apart. A gateway user's is not: it has only their own file to begin with."""
        return not situation.person and self.holds_folder(situation.workspace)

    def holds_folder(self, folder: str) -> bool:
        """Whether a folder lies in a listed one, or is part of a project that does, as another clone is."""
        if not self._listed:
            return False
        if self._is_listed(folder):
            return True
        return not self.files().isdisjoint(self._finder.in_reach(self._store.projects(), folder))

    def holds_project(self, project: Project) -> bool:
        """Whether a project is kept apart, such as that of a past turn."""
        if project.workspace and self.holds_folder(project.workspace):
            return True
        return project.is_repository and any(self._finder.covers(project, folder) for folder in self._listed)

    def project_of(self, entry: Entry) -> str:
        """The file of the entry's project if that is kept apart; else empty."""
        file = entry.location.project_file
        return file if file and file in self.files() else ""

    def files(self) -> frozenset[str]:
        """The project files that are kept apart, as of the store's last refresh."""
        return self._files_at(self._store.generation) if self._listed else frozenset()

    def _find_files(self, _generation: int) -> frozenset[str]:
        projects, finder = self._store.projects(), self._finder
        found = set()
        for file, project in projects.items():
            folders = filter(None, (project.workspace, finder.whereabouts(file, project)[1]))
            if EVERY_FOLDER in self._listed or any(map(self._is_listed, folders)):
                found.add(file)
        # A project that another machine began has that machine's folder, and is known here by its repository.
        repositories = {file: project for file, project in projects.items() if project.is_repository}
        return frozenset(found.union(*(finder.in_reach(repositories, folder) for folder in self._listed)))

    def _is_listed(self, folder: str) -> bool:
        if EVERY_FOLDER in self._listed:
            return True
        tops = [self._finder.repository_of(listed) or listed for listed in self._listed]
        return is_listed(folder, tops, str(self._store.folder.root))
