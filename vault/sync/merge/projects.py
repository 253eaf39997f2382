"""Keeping two projects apart when each machine has given its own the same file name."""

from itertools import count
from unicodedata import normalize

from msgspec.structs import replace

from vault.entries.location import locate
from vault.entries.project import Project
from vault.projects.remotes import comparable_remote
from vault.sync.merge.version import Version


def are_one_project(ours: Project, theirs: Project) -> bool:
    """Whether two files' front matter names one project. In doubt they are two, so that no note strays."""
    if ours.repository and theirs.repository:
        return comparable_remote(ours.repository) == comparable_remote(theirs.repository)
    # Repositories made from one template share a first commit, so that counts only once one has a remote.
    got_a_remote = ours.first_commit == theirs.first_commit != "" and bool(
        ours.repository or theirs.repository
    )
    return got_a_remote or ours.workspace == theirs.workspace or Project() in (ours, theirs)


def with_free_names(base: Version, ours: Version, theirs: Version) -> Version:
    """Our version, with each new project file renamed whose name they have used for another project."""
    their_names = {_folded(name): name for name in theirs.files}
    taken = {*their_names, *map(_folded, ours.files)}
    files = dict(ours.files)
    for name, file in ours.files.items():
        location, other = locate(name), their_names.get(_folded(name))
        if not (other and location.project) or location.archived or name in base.files:
            continue
        # Names that differ only in case would be one file on many disks.
        if other == name and are_one_project(file.document.project, theirs.files[other].document.project):
            continue
        free = next(each for number in count(2) if _folded(each := f"{name}-{number}") not in taken)
        taken.add(_folded(free))
        for old, new in ((name, free), (location.archive, locate(free).archive)):
            if moved := files.pop(old, None):
                files[new] = moved._replace(entries=[replace(entry, file=new) for entry in moved.entries])
    return ours if files.keys() == ours.files.keys() else Version(files, ours.marks, ours.other_keys)


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()
