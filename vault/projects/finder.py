"""Which project a working folder is part of, and which project files belong to it."""

import unicodedata
from collections.abc import Mapping
from pathlib import Path, PurePath

from msgspec.structs import replace

from vault.entries.file_names import project_name
from vault.entries.location import PROJECTS, locate
from vault.entries.project import Project
from vault.errors import InvalidInput
from vault.projects import git, paths
from vault.projects.git import Repository
from vault.projects.remotes import are_one_project, is_same_remote
from vault.projects.sightings import Sighting
from vault.projects.tracker import Tracker
from vault.system.os_names import from_os

_NO_FILE = ""  # stands for the file of a project that is kept elsewhere, as with a past turn


class ProjectFinder:
    """Matches working folders with the projects of the vault at `root`.

    A project is a git repository, known by its remote or by having been seen here, or a folder outside git.
    """

    def __init__(self, root: Path) -> None:
        self._root = str(root)
        self._tracker = Tracker(root)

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
        with self._tracker.looking():
            if not (found := git.checkouts(here)):
                return Project(paths.portable(here))
            # So that `covers` still knows it once the repository has another remote.
            project = self._tracker.describe(found[0].repository)
            self._tracker.note(_NO_FILE, project, project, found[0].repository)
            return project

    def covers(self, project: Project, folder: str) -> bool:
        """Whether a folder is part of the project."""
        return project != Project() and bool(self.in_reach({_NO_FILE: project}, folder))

    def in_reach(self, projects: Mapping[str, Project], folder: str) -> list[str]:
        """The project files that a folder is part of, the nearest first.

        A file whose front matter names nothing covers folders and repositories that are called as it is.
        """
        here = self._real(folder)
        with self._tracker.looking():
            places = self._places(projects, here, git.checkouts(here))
        return sorted(places, key=lambda file: -len(places[file]))

    def file_for(self, projects: Mapping[str, Project], folder: str) -> tuple[str, Project]:
        """The file for notes written in a folder, perhaps a new one, and what its front matter should say."""
        self.require_project(folder)
        here = self._real(folder)
        with self._tracker.looking():
            checkouts = git.checkouts(here)[:1]
            if file := self._own_file(projects, here, checkouts):
                return file, self._tracker.up_to_date(file, projects[file])
            project = self.identify(here)
            file = _free_name(PurePath(checkouts[0].repository.folder if checkouts else here).name, projects)
            for checkout in checkouts:
                self._tracker.note(file, project, project, checkout.repository)
            return file, project

    def file_of(self, projects: Mapping[str, Project], project: Project, name: str) -> str:
        """The file for a project that was named elsewhere, as in an export. A new one is called `name`."""
        if project == Project():
            found = (file for file in projects if file.casefold() == (PROJECTS + name).casefold())
        else:
            known = (
                (file, written, self.whereabouts(file, written)[0]) for file, written in projects.items()
            )
            found = (file for file, *forms in known if any(self._is_same(project, form) for form in forms))
        return next(found, "") or _free_name(name, projects)

    def in_doubt(self, projects: Mapping[str, Project], folder: str) -> list[str]:
        """The project files that may or may not be for a folder's repository. They are not in its reach."""
        in_reach = self.in_reach(projects, folder)
        with self._tracker.looking():
            return [
                file
                for _, repository in git.checkouts(self._real(folder))[:1]
                for file, written in projects.items()
                if file not in in_reach and self._tracker.is_in_doubt(file, written, repository)
            ]

    def decide(self, file: str, project: Project, folder: str, *, is_it: bool) -> None:
        """Take the user's word for whether a folder's repository is a file's project, on this machine."""
        if not (checkouts := git.checkouts(self._real(folder))):
            raise InvalidInput(
                f"{folder} is in no git repository: correct `workspace:` in {file}.md instead."
            )
        if not is_it and is_same_remote(project.repository, checkouts[0].repository.remote):
            raise InvalidInput(f"{folder} has the remote that {file}.md names: give it one of its own first.")
        with self._tracker.looking():
            self._tracker.decide(file, project, checkouts[0].repository, is_it=is_it)

    def rename(self, old: str, new: str) -> None:
        """Follow a project whose file has got another name."""
        with self._tracker.looking():
            self._tracker.rename(old, new)

    def whereabouts(self, file: str, project: Project) -> tuple[Project, str]:
        """A file's project as it was last seen on this machine, and its folder if it is still there."""
        with self._tracker.looking():
            seen, is_there = self._tracker.look_for(file, project)
        return seen.project, self._tracker.folder(seen.project) if is_there else ""

    def _own_file(self, projects: Mapping[str, Project], here: str, checkouts: list[git.Checkout]) -> str:
        """The file whose project starts at this very checkout or plain folder, if there is one."""
        top = paths.comparable(checkouts[0].top if checkouts else here)
        named = {file: project for file, project in projects.items() if project != Project()}
        places = self._places(named, here, checkouts)
        folders = {
            file: self._tracker.folder(named[file])
            for file in places
            if paths.comparable(places[file]) == top
        }
        # A repository may have several files, written for its subfolders or on two machines.
        return max(
            folders, key=lambda file: paths.is_within(here, folders[file]) * len(folders[file]), default=""
        )

    def _places(
        self, projects: Mapping[str, Project], here: str, checkouts: list[git.Checkout]
    ) -> dict[str, str]:
        """For each project that `here` is part of, the folder at or above it where that project starts."""
        above = {paths.comparable(place): place for place in paths.upwards(here)}
        nearby = [folder for top, repository in checkouts for folder in (top, repository.folder)]
        seen = {file: self._tracker.last_seen(file, project, nearby) for file, project in projects.items()}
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
        for project in (seen, written):
            if place := above.get(paths.comparable(self._tracker.folder(project))):
                is_taken = any(paths.is_within(place, checkout.top) for checkout in checkouts)
                return "" if is_taken and seen.is_repository else place
        return ""

    def _of_repository(
        self, projects: Mapping[str, Project], seen: Mapping[str, Sighting], repository: Repository
    ) -> list[str]:
        """The files that are for this repository."""
        own, tracker = [], self._tracker
        for file, sighting in seen.items():
            written = projects[file]
            if sighting.stamp == repository.stamp:
                latest, is_there = sighting, False
            elif tracker.resembles(sighting.project, repository):
                # Its own folder may have been given another remote since.
                latest, is_there = tracker.look_for(file, written)
            else:
                continue
            if tracker.is_it(file, written, latest, repository):
                own.append(file)
                if not is_there:
                    tracker.note(file, written, latest.project, repository)
        return own

    def _is_same(self, one: Project, other: Project) -> bool:
        is_one_folder = self._tracker.folder(one) == self._tracker.folder(other)
        return are_one_project(one, replace(other, workspace=one.workspace) if is_one_folder else other)

    def _real(self, folder: str) -> str:
        """A relative folder is taken from the vault, as when a vault is kept inside its project."""
        return paths.real(folder, self._root)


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
