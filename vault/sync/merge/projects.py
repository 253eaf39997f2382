"""Keeping two projects apart when each machine has given its own the same file name."""

from collections.abc import Mapping
from itertools import count
from unicodedata import normalize

from vault.entries.file_names import files_of_project
from vault.entries.location import locate
from vault.entries.project import Project
from vault.projects.remotes import are_one_project, is_same_remote
from vault.sync.merge.version import Version


def renames(
    projects: Mapping[str, Project], base: Version, ours: Version, theirs: Version
) -> list[list[str]]:
    """How our projects must be renamed, so that no name stands for two.

    Each goes from its name to a free one, and from there to the remote's name for it, if there is one.
    `projects` are ours, with those whose file was deleted, since an undo would write that again.
    """
    their_projects = {
        n: file.document.project for n, file in theirs.files.items() if locate(n).project_file == n
    }
    their_names = {_folded(name): name for name in their_projects}
    taken = {*map(_folded, theirs.files), *map(_folded, projects)}
    held = {name for name, project in projects.items() if name in ours.files or project != Project()}
    routes = []
    for name in sorted(held):
        # Names that differ only in case would be one file on many disks.
        other = name if name in their_projects else their_names.get(_folded(name))
        is_renamed_here = other != name and other in base.files and other not in ours.files
        if not other or is_renamed_here or (other != name and name not in ours.files):
            continue
        if other != name or not _are_one(projects[name], (name, other), base, ours, theirs):
            free = next(each for number in count(2) if _folded(each := f"{name}-{number}") not in taken)
            taken.add(_folded(free))
            routes.append([name, free])
    held -= {name for name, _ in routes}
    for route in routes:
        name = route[0]
        for other in sorted(their_projects.keys() - held):
            is_alike = _folded(other) == _folded(name) or their_projects[other] != Project() != projects[name]
            if is_alike and _are_one(projects[name], (name, other), base, ours, theirs):
                held.add(other)
                route.append(other)
                break
    return routes


def _are_one(project: Project, names: tuple[str, str], base: Version, ours: Version, theirs: Version) -> bool:
    """Whether our project and theirs, which have these file names, are the same."""
    name, other = names
    its, was = theirs.file(other).document.project, base.file(name).document.project
    if Project() in (project, its) or are_one_project(project, its):
        return True
    if _have_parted(was, project, its):
        return False
    here, there, before = _entries_of(ours, name), _entries_of(theirs, other), _entries_of(base, name)
    # Front matter changes when a project gets a remote or is moved, but its entries stay.
    goes_on = (
        now == was or not before or bool(entries & before) or _follows(now, was)
        for now, entries in ((project, here), (its, there))
    )
    return bool(here & there) or (name == other and name in base.files and all(goes_on))


def _have_parted(was: Project, one: Project, other: Project) -> bool:
    """Whether two copies of a repository, such as a template, have each got a remote of their own."""
    has_changed = (
        side.repository and not is_same_remote(side.repository, was.repository) for side in (one, other)
    )
    return all(has_changed) and not (_follows(one, other) or _follows(other, one))


def _follows(project: Project, earlier: Project) -> bool:
    return any(is_same_remote(remote, earlier.repository) for remote in project.remotes)


def _entries_of(version: Version, file: str) -> set[tuple[str, float]]:
    return {
        (entry.id, entry.created) for name in files_of_project(file) for entry in version.file(name).entries
    }


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()
