"""Following each project's repository on this machine, through renames and new remotes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path, PurePath

from msgspec.structs import astuple, replace

from vault.entries.project import Project
from vault.projects import git, paths
from vault.projects.git import Repository
from vault.projects.remotes import is_same_remote, without_credentials, without_home
from vault.projects.sightings import FORGOTTEN, Sighting, Sightings
from vault.system.os_names import from_os


class Tracker:
    """Knows where the projects of the vault at `root` were last seen.

    A method takes a project as its `file` has it `written`. Calls belong in a `looking` block.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._sightings = Sightings(root / ".memvault" / "projects.json")
        self._folders: dict[str, str] = {}  # each `workspace` as a real path
        self._looked_for: set[str] = set()

    @contextmanager
    def looking(self) -> Iterator[None]:
        """Start from what any process has seen, and keep what is seen meanwhile."""
        self._sightings.refresh()
        yield
        self._sightings.save()

    def describe(self, repository: Repository) -> Project:
        """The project that a repository is."""
        commit = "" if repository.remote else self._sightings.first_commit(repository)
        return Project(paths.portable(repository.folder), from_os(repository.remote), commit)

    def resembles(self, project: Project, repository: Repository) -> bool:
        """Whether the two have had one remote or, if either has none, one first commit.

        That is only a hint, as it also holds for all the repositories that were made from one template.
        """
        if project.repository and repository.remote:
            return without_home(repository.remote) in _comparable_remotes(project)
        commit = project.first_commit.lower()
        return bool(commit) and self._sightings.first_commit(repository).startswith(commit)

    def is_it(self, file: str, written: Project, known: Sighting, repository: Repository) -> bool:
        """Whether a repository is surely a file's project."""
        project, remote = known.project, repository.remote
        if known.stamp == repository.stamp:
            # Two copies that have each gone on to a remote of their own were two uses of a template.
            return known.lags_at in (None, remote) or self.resembles(written, repository)
        if not self.resembles(project, repository):
            return False
        if is_same_remote(project.repository, remote):
            return True
        if not (project.repository or remote) and self.folder(project) == repository.folder:
            return True
        # A hint is enough for a repository that was this project before its front matter changed.
        earlier = self._sightings.of_file(file).values() if file else ()
        return any(seen.stamp == repository.stamp for seen in earlier)

    def is_in_doubt(self, file: str, written: Project, repository: Repository) -> bool:
        """Whether a repository resembles a project whose own folder is not here, and the user has not said."""
        if self._sightings.is_apart(file, repository):
            return False
        known = self._sightings.get(_key(file, written)) or Sighting(written)
        return self.resembles(known.project, repository) and not self.look_for(file, written)[1]

    def decide(self, file: str, written: Project, repository: Repository, *, is_it: bool) -> None:
        """Record the user's word on whether a repository is a file's project."""
        self._sightings.set_apart(file, repository, not is_it)
        for key, seen in self._sightings.of_file(file).items():
            if seen.stamp == repository.stamp:
                self._sightings.put(key, FORGOTTEN)
        if is_it:
            self._sightings.put(_key(file, written), FORGOTTEN)
            self.note(file, written, written, repository)

    def rename(self, old: str, new: str) -> None:
        """Have what was seen of a project go by its file's new name."""
        for key, seen in self._sightings.of_file(old).items():
            self._sightings.put(new + key.removeprefix(old), seen)
            self._sightings.put(key, FORGOTTEN)

    def folder(self, project: Project) -> str:
        """The real path of a project's `workspace`; empty if it has none."""
        workspace = project.workspace
        if (folder := self._folders.get(workspace)) is None:
            folder = self._folders[workspace] = workspace and paths.real(workspace, self._root)
        return folder

    def last_seen(self, file: str, written: Project, nearby: list[str]) -> Sighting:
        """A project's last sighting. With none, it is looked for once, and again if it lies `nearby`."""
        if known := self._sightings.get(key := _key(file, written)):
            return known
        if key in self._looked_for and not any(paths.is_within(self.folder(written), top) for top in nearby):
            return Sighting(written)
        self._looked_for.add(key)
        return self.look_for(file, written)[0]

    def look_for(self, file: str, written: Project) -> tuple[Sighting, bool]:
        """A project as it is now in its own folder, or else as it was last seen; and whether it is there."""
        known = self._sightings.get(_key(file, written)) or Sighting(written)
        self._folders.pop(known.project.workspace, None)
        if not os.path.isdir(folder := self.folder(known.project)):  # noqa: PTH112 - never raises
            return known, False
        if not (found := git.checkouts(folder)):
            return known, not known.project.is_repository
        repository = found[0].repository
        if not known.project.is_repository or self.is_it(file, written, known, repository):
            return self.note(file, written, known.project, repository), True
        return known, False

    def note(self, file: str, written: Project, last: Project, repository: Repository) -> Sighting:
        """Record that a project is now this repository.

        What is still true of the `last` sighting stays.
        """
        now, key = self.describe(repository), _key(file, written)
        if last.workspace.startswith(".") and self.folder(last) == repository.folder:
            now = replace(now, workspace=last.workspace)  # a vault inside its project moves with it
        if is_same_remote(last.repository, now.repository):
            now = replace(now, repository=without_credentials(last.repository))
        if last.first_commit:  # the copy on another machine may still have no remote, or have one already
            now = Project(now.workspace, now.repository or last.repository, last.first_commit)
        earlier = (without_credentials(remote) for remote in last.remotes)
        now = replace(now, formerly=", ".join(r for r in earlier if not is_same_remote(r, now.repository)))
        if known := self._sightings.get(key):
            is_clone = known.is_clone
        else:
            is_clone = written.is_repository and self.folder(written) not in ("", repository.folder)
        if known and known.stamp == repository.stamp:
            # If it had the written remote, the project moves with it.
            lags = known.lags_at == repository.remote
        else:
            lags = bool(written.repository) and not is_same_remote(last.repository, repository.remote)
        sighting = Sighting(now, repository.stamp, is_clone, repository.remote if lags else None)
        self._sightings.put(key, sighting)
        return sighting

    def up_to_date(self, file: str, written: Project) -> Project:
        """What a file's front matter should say from now on. Two machines don't rewrite each other's words."""
        sighting = self.look_for(file, written)[0]
        if sighting.lags_at is not None:
            return written
        project = sighting.project
        if sighting.is_clone:
            project = replace(project, workspace=written.workspace)
        if project.repository in written.remotes[1:]:
            project = replace(project, repository=written.repository, formerly=written.formerly)
        if sighting.stamp:
            self._sightings.put(_key(file, project), sighting)
        elif PurePath(project.workspace).is_absolute():
            project = replace(project, workspace=paths.portable(paths.absolute(project.workspace)))
        return project


@lru_cache(maxsize=4096)
def _comparable_remotes(project: Project) -> set[str]:
    return set(map(without_home, project.remotes))


@lru_cache(maxsize=4096)
def _key(file: str, project: Project) -> str:
    """What a sighting is kept under. It holds what the front matter said, so that editing that takes effect."""
    return "\n".join([file, *astuple(project)])
