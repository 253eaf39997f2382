"""Which project a working folder is part of, and which project files belong to it."""

import os
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePath

from msgspec.structs import replace

from vault.entries.file_names import project_name
from vault.entries.location import PROJECTS, locate
from vault.entries.project import Project
from vault.errors import InvalidInput
from vault.projects import git, paths
from vault.projects.git import Repository
from vault.projects.remotes import comparable_remote, without_credentials
from vault.projects.sightings import Sighting, Sightings
from vault.system.os_names import from_os


class ProjectFinder:
    """Matches working folders with the projects of the vault at `root`.

    A project is a git repository, known by its remote or else by its first commit, or a folder outside git.
    """

    def __init__(self, root: Path) -> None:
        self._root = str(root)
        self._sightings = Sightings(root / ".memvault" / "projects.json")
        self._folders: dict[str, str] = {}  # each `workspace` as a real path
        self._looked_for: set[str] = set()

    def is_project(self, folder: str) -> bool:
        """Whether a folder can have project notes. The home folder and a disk's top can't."""
        return not paths.holds_everything(self._real(folder))

    def require_project(self, folder: str) -> None:
        """Raise `InvalidInput` unless a folder can have project notes."""
        if not self.is_project(folder):
            raise InvalidInput(
                f"{from_os(self._real(folder))} is no project, as all your other folders lie in it: "
                "name the project's own folder, or keep this for everywhere."
            )

    def repository_of(self, folder: str) -> str:
        """The top folder of the git checkout that a file or folder lies in; empty outside git."""
        return next((checkout.top for checkout in git.checkouts(self._real(folder))), "")

    def identify(self, folder: str) -> Project:
        """The project that a folder is part of."""
        here = self._real(folder)
        with self._looking():
            found = git.checkouts(here)
            return self._describe(found[0].repository) if found else Project(paths.portable(here))

    def covers(self, project: Project, folder: str) -> bool:
        """Whether a folder is part of the project."""
        return project != Project() and bool(self.in_reach({"": project}, folder))

    def in_reach(self, projects: Mapping[str, Project], folder: str) -> list[str]:
        """The project files that a folder is part of, the nearest first.

        A file whose front matter names nothing covers folders and repositories that are called as it is.
        """
        here = self._real(folder)
        with self._looking():
            places = self._places(projects, here, git.checkouts(here))
        return sorted(places, key=lambda file: -len(places[file]))

    def file_for(self, projects: Mapping[str, Project], folder: str) -> tuple[str, Project]:
        """The file for notes written in a folder, perhaps a new one, and what its front matter should say."""
        self.require_project(folder)
        here = self._real(folder)
        with self._looking():
            checkouts = git.checkouts(here)[:1]
            top = paths.comparable(checkouts[0].top if checkouts else here)
            named = {f: p for f, p in projects.items() if p != Project()}
            files = [
                f
                for f, place in self._places(named, here, checkouts).items()
                if paths.comparable(place) == top
            ]
            # A repository may have several files, written for its subfolders or on two machines.
            around = {f: len(at) for f in files if paths.is_within(here, at := self._folder(projects[f]))}
            if file := max(files, key=lambda file: around.get(file, 0), default=""):
                return file, self._brought_up_to_date(file, projects[file])
            project = self.identify(here)
            file = _free_name(PurePath(checkouts[0].repository.folder if checkouts else here).name, projects)
            if checkouts:
                self._sightings.put(_key(file, project), Sighting(project, checkouts[0].repository.stamp))
            return file, project

    def file_of(self, projects: Mapping[str, Project], project: Project, name: str) -> str:
        """The file for a project that was named elsewhere, as in an export. A new one is called `name`."""
        for file, other in projects.items():
            if project == Project():
                is_it = file.casefold() == (PROJECTS + name).casefold()
            else:
                is_it = self._is_same(project, other) or self._is_same(
                    project, self.whereabouts(file, other)[0]
                )
            if is_it:
                return file
        return _free_name(name, projects)

    def whereabouts(self, file: str, project: Project) -> tuple[Project, str]:
        """A file's project as it was last seen on this machine, and its folder if it is still there."""
        with self._looking():
            seen, is_there = self._look_for(file, project)
        return seen.project, self._folder(seen.project) if is_there else ""

    @contextmanager
    def _looking(self) -> Iterator[None]:
        self._sightings.refresh()
        yield
        self._sightings.save()

    def _places(
        self, projects: Mapping[str, Project], here: str, checkouts: list[git.Checkout]
    ) -> dict[str, str]:
        """For each project that `here` is part of, the folder at or above it where that project starts."""
        above = {paths.comparable(place): place for place in paths.upwards(here)}
        nearby = [folder for top, repository in checkouts for folder in (top, repository.folder)]
        seen = {file: self._last_seen(file, project, nearby) for file, project in projects.items()}
        places: dict[str, str] = {}
        for checkout in reversed(checkouts):
            places |= dict.fromkeys(self._of_repository(projects, seen, checkout.repository), checkout.top)
        for file, sighting in seen.items():
            if file in places:
                continue
            if sighting.project == Project():
                place = _place_called(locate(file).project, here, checkouts)
            else:
                place = self._place_by_path(sighting.project, projects[file], above, checkouts)
            if place and (place == here or not paths.holds_everything(place)):
                places[file] = place
        return places

    def _place_by_path(
        self, seen: Project, written: Project, above: Mapping[str, str], checkouts: list[git.Checkout]
    ) -> str:
        """A repository's old path counts only while no other repository has taken it."""
        named = (self._folder(project) for project in (seen, written) if project.workspace)
        place = next(filter(None, (above.get(paths.comparable(folder)) for folder in named)), "")
        is_taken = any(paths.is_within(place, checkout.top) for checkout in checkouts)
        return "" if is_taken and (seen.repository or seen.first_commit) else place

    def _of_repository(
        self, projects: Mapping[str, Project], seen: Mapping[str, Sighting], repository: Repository
    ) -> list[str]:
        """The files that are for this repository."""
        own, strays = [], []
        for file, sighting in seen.items():
            if sighting.stamp == repository.stamp:
                self._note(file, projects[file], sighting.project, repository)
                own.append(file)
            elif self._could_be(sighting.project, repository):
                # Its own folder may have been given another remote since.
                latest, is_there = self._look_for(file, projects[file])
                if _is_same_remote(latest.project.repository, repository.remote):
                    own.append(file)
                elif not is_there and self._could_be(latest.project, repository):
                    strays.append(file)
        # Repositories made from one template share a first commit, so it decides only for want of anything better.
        name = PurePath(repository.folder).name
        namesakes = [file for file in strays if PurePath(seen[file].project.workspace).name == name]
        return own + namesakes if own or namesakes else strays

    def _could_be(self, project: Project, repository: Repository) -> bool:
        if project.repository and repository.remote:
            return _is_same_remote(project.repository, repository.remote)
        commit = project.first_commit.lower()
        return bool(commit) and self._sightings.first_commit(repository).startswith(commit)

    def _is_same(self, one: Project, other: Project) -> bool:
        if one.repository and other.repository:
            return _is_same_remote(one.repository, other.repository)
        if one.first_commit and other.first_commit and one.first_commit != other.first_commit:
            return False
        return bool(one.workspace) and self._folder(one) == self._folder(other)

    def _last_seen(self, file: str, project: Project, nearby: list[str]) -> Sighting:
        """With many projects there is no time to look for each, so far-off ones are looked for once."""
        if known := self._sightings.get(key := _key(file, project)):
            return known
        if key in self._looked_for and not any(paths.is_within(self._folder(project), top) for top in nearby):
            return Sighting(project)
        self._looked_for.add(key)
        return self._look_for(file, project)[0]

    def _look_for(self, file: str, project: Project) -> tuple[Sighting, bool]:
        """The project as it is in its own folder, or else as it was last seen; and whether it is there."""
        known = self._sightings.get(_key(file, project)) or Sighting(project)
        self._folders.pop(known.project.workspace, None)
        if not os.path.isdir(folder := self._folder(known.project)):  # noqa: PTH112 - never raises
            return known, False
        is_bare_path = not (known.project.repository or known.project.first_commit)
        if not (found := git.checkouts(folder)):
            return known, is_bare_path
        repository = found[0].repository
        if known.stamp == repository.stamp or is_bare_path or self._could_be(known.project, repository):
            return self._note(file, project, known.project, repository), True
        return known, False

    def _note(self, file: str, written: Project, last: Project, repository: Repository) -> Sighting:
        """What is still true stays as it was written, so that two machines don't rewrite each other's words."""
        now = self._describe(repository)
        if last.workspace.startswith(".") and self._folder(last) == repository.folder:
            now = replace(now, workspace=last.workspace)  # a vault inside its project moves with it
        if _is_same_remote(last.repository, now.repository):
            now = replace(now, repository=without_credentials(last.repository))
        if last.first_commit:  # the copy on another machine may still have no remote, or have one already
            now = Project(now.workspace, now.repository or last.repository, last.first_commit)
        self._sightings.put(_key(file, written), sighting := Sighting(now, repository.stamp))
        return sighting

    def _brought_up_to_date(self, file: str, written: Project) -> Project:
        sighting = self._look_for(file, written)[0]
        project = sighting.project
        if sighting.stamp:
            self._sightings.put(_key(file, project), sighting)
        elif (
            PurePath(project.workspace).is_absolute()
            and (short := paths.portable(self._folder(project)))[0] == "~"
        ):
            project = replace(project, workspace=short)
        return project

    def _describe(self, repository: Repository) -> Project:
        commit = "" if repository.remote else self._sightings.first_commit(repository)
        return Project(paths.portable(repository.folder), from_os(repository.remote), commit)

    def _folder(self, project: Project) -> str:
        if not (workspace := project.workspace):
            return ""
        if not (folder := self._folders.get(workspace)):
            folder = self._folders[workspace] = self._real(workspace)
        return folder

    def _real(self, folder: str) -> str:
        """A relative folder is taken from the vault, as when a vault is kept inside its project."""
        return paths.real(folder, self._root)


def _key(file: str, project: Project) -> str:
    """A sighting holds for what the front matter said, so that editing it takes effect."""
    return f"{file}\n{project.workspace}\n{project.repository}\n{project.first_commit}"


def _is_same_remote(one: str, other: str) -> bool:
    return bool(one and other) and comparable_remote(one) == comparable_remote(other)


def _place_called(name: str, here: str, checkouts: list[git.Checkout]) -> str:
    names = [(place, place) for place in paths.upwards(here)]
    names += [
        (other, top) for top, repository in checkouts for other in (repository.folder, repository.remote)
    ]
    return next((place for called, place in names if _folded(PurePath(called).name) == _folded(name)), "")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", from_os(name)).casefold()


def _free_name(wanted: str, projects: Mapping[str, Project]) -> str:
    taken = {file.casefold() for file in projects}
    base = PROJECTS + project_name(from_os(wanted))
    candidates = (base if number == 1 else f"{base}-{number}" for number in range(1, len(taken) + 2))
    return next(file for file in candidates if file.casefold() not in taken)
