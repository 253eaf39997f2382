"""Deciding which project each imported item is for."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from vault.entries.location import ARCHIVE, ARCHIVES, SKILLS, WORK, locate
from vault.entries.project import Project
from vault.errors import InvalidInput
from vault.importers.batch import ImportBatch, Item
from vault.importers.places import hermes_homes
from vault.projects import paths
from vault.projects.finder import ProjectFinder
from vault.projects.remotes import without_credentials
from vault.store.write.draft import Draft


class Placing:
    """Gives items their project files. `workspace` and `everywhere` are what the user asked for, if anything."""

    def __init__(self, finder: ProjectFinder, workspace: str, *, everywhere: bool) -> None:
        if workspace and everywhere:
            raise InvalidInput("An import is for one project or for everywhere: give only one of the two.")
        self._finder = finder
        self._workspace = workspace and paths.absolute(workspace)
        self._everywhere = everywhere
        self._is_project = cache(finder.is_project)
        self._repository_around = cache(self._find_repository)
        self.target = self._workspace or "everywhere" * everywhere
        if workspace:
            finder.require_project(self._workspace)

    def choose_folders(self, batch: ImportBatch) -> None:
        """Set each item's `workspace`, or leave it empty for one that stays in its `file`."""
        for item in (item for item in batch.items if item.file != SKILLS):
            if item.workspace and not self._is_project(item.workspace):
                batch.remarks.add(
                    "The home folder is no project, so these are for everywhere: the notes of", item.workspace
                )
                item.workspace = ""
            is_unplaced = not batch.is_ours and batch.projects.get(item.file) == Project()
            if self._workspace and (is_unplaced or item.location.kind == "notes"):
                # A record that names a folder of its own keeps it, while that folder is there.
                if not (item.workspace and os.path.isdir(paths.absolute(item.workspace))):  # noqa: PTH112 - never raises
                    item.workspace = self._workspace
            elif is_unplaced:
                what = "The project's folder is not here, so put `workspace: FOLDER` in the front matter of"
                batch.remarks.add(what, f"{item.file}.md")
            elif item.found_in and not (item.workspace or item.location.project or self._everywhere):
                # Also a `USER.md`: what lies in a repository may be anybody's, and does not speak for the user.
                repository = self._repository_around(item.found_in)
                item.workspace = repository and (self._workspace or repository)

    def choose_files(self, draft: Draft, batch: ImportBatch, items: Sequence[Item]) -> None:
        """Set each item's `file` to the one that its project has in this vault, or gets."""

        @cache
        def file_of(named: str) -> str:
            project = replace(
                batch.projects[named], repository=without_credentials(batch.projects[named].repository)
            )
            file = self._finder.file_of(draft.projects, project, locate(named).project)
            draft.projects.setdefault(file, project)
            return file

        file_for = cache(draft.project)
        for item in items:
            location = item.location
            if item.workspace or location.project_file:
                home = file_for(item.workspace) if item.workspace else file_of(location.project_file)
                home = WORK + locate(home).name if location.kind == "work" else home
                if location.project and item.file == ARCHIVE:
                    item.fields["archived_from"] = home
                else:
                    item.file = ARCHIVES + home if location.archived else home
                    item.fields.pop("archived_from", None)

    def _find_repository(self, folder: Path) -> str:
        """The repository that a folder is in, unless that only keeps a program's settings or installs it."""
        top = self._finder.repository_of(str(folder))
        is_programs = Path(top).name.startswith(".") or "node_modules" in folder.parts
        return "" if is_programs or folder.parent in hermes_homes() else top
