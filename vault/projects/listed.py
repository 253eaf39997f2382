"""Whether a working folder is among those that a setting lists, by its path or by its project."""

import os
from collections.abc import Sequence

from vault.projects import git, paths
from vault.projects.remotes import is_same_remote


def is_listed(folder: str, listed: Sequence[str], base: str = "") -> bool:
    """Whether a folder lies in a listed one, or is the same place in another checkout of that repository.

    Relative folders are taken from `base`.
    """
    if not listed:
        return False
    here, tops = paths.real(folder, base), [paths.real(top, base) for top in listed]
    if any(paths.is_within(here, top) for top in tops):
        return True
    others = [(top, checkout) for top in tops for checkout in git.checkouts(top)[:1]]
    for checkout in git.checkouts(here):
        inside = here[len(checkout.top) :]
        if any(paths.is_within(checkout.repository.folder + inside, top) for top in tops):
            return True
        for top, other in others:
            if _is_one(checkout.repository, other.repository) and paths.is_within(other.top + inside, top):
                return True
    return False


def _is_one(first: git.Repository, second: git.Repository) -> bool:
    is_same_copy = os.path.normcase(first.git_folder) == os.path.normcase(second.git_folder)
    return is_same_copy or bool(first.remote and is_same_remote(first.remote, second.remote))
