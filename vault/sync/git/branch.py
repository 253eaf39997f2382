"""Keeping the vault's own branch level with what was synced, so that plain git works there too."""

import os
from collections.abc import Callable
from pathlib import Path

from vault.errors import Conflict
from vault.sync.git.command import Git
from vault.sync.git.repository import TreeItem, VaultRepository
from vault.system.os_names import to_os

_LOCAL_MERGE = "refs/memvault/local"
_EARLIER = "refs/memvault/earlier/"
_UNDER_WAY = ("MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD")


def require_at_rest(git_folder: Path) -> None:
    """Raise `Conflict` while plain git is halfway through changing the files."""
    if any((git_folder / name).exists() for name in _UNDER_WAY):
        raise Conflict("A git merge or rebase is under way in the vault: finish or abort it, then sync.")


def branch_here(git: Git) -> str:
    """The name of the branch that is checked out; empty if none is."""
    return git.attempt("symbolic-ref", "--quiet", "HEAD").text.removeprefix("refs/heads/")


def track(git: Git, remote: str, branch: str) -> None:
    """Have a plain `git pull` and `git push` go to this branch of the remote."""
    if (here := branch_here(git)) and here != branch:
        git.attempt("branch", "--move", "--", here, branch)  # or a plain push would bring back the old name
    if here := branch_here(git):
        git.run("config", f"branch.{here}.remote", remote)
        git.run("config", f"branch.{here}.merge", f"refs/heads/{branch}")


def is_tracking(repository: VaultRepository, remote: str) -> bool:
    """Whether a plain `git push` goes to this remote."""
    return repository.config.get(f"branch.{branch_here(repository.git)}.remote") == remote


def follow(
    repository: VaultRepository,
    remote: str,
    head: str,
    commit: str,
    is_synced: Callable[[str], bool],
    time: float,
) -> list[str]:
    """Move the branch and the index from `head` to a commit, and write no file.

    The user's own commits are kept by a merge that we never push. An earlier remote's commits are not, as a plain
    `git push` would then send whatever was purged from them: they move to a ref of their own.
    Gives back the other files that changed on the remote, and that are now out of date here.
    """
    if (shared := repository.common_ancestor(commit, [head])) == commit:
        return []
    old, ours, theirs = (repository.tree(each) for each in (shared, head, commit))
    changes: dict[str, TreeItem | None] = {
        path: theirs.get(path)
        for path in ours.keys() | theirs.keys()
        if ours.get(path) != theirs.get(path) and (is_synced(path) or old.get(path) != theirs.get(path))
    }
    others = sorted(path for path in changes if not is_synced(path))
    if clashing := [path for path in others if ours.get(path) != old.get(path)]:
        return clashing  # which only the user can merge
    if shared != head and repository.has_syncs_beyond(head, commit) and is_tracking(repository, remote):
        repository.git.run("update-ref", _EARLIER + head, head)
        if own := {
            path: ours.get(path) for path in ours.keys() - changes.keys() if ours[path] != theirs.get(path)
        }:
            commit = repository.commit([commit], own, "Keep your own files", time, _LOCAL_MERGE)
    elif shared != head:
        commit = repository.commit([head, commit], changes, "Merge what memvault synced", time, _LOCAL_MERGE)
    git, gone = repository.git, TreeItem("0", "0" * len(commit))
    listed = (f"{(item or gone).mode} {(item or gone).id}\t{path}\0" for path, item in changes.items())
    # The user's own git may hold the index just now, and then the next sync catches up.
    if not git.attempt("update-index", "-z", "--index-info", stdin=_encoded("".join(listed))).ok:
        return []
    stale = [path for path in others if os.path.lexists(git.folder / to_os(path))]
    # Or a README that we never wrote would count as deleted, and the user's next commit would delete it.
    if unwritten := "".join(f"{path}\0" for path in set(others).difference(stale) if changes[path]):
        git.attempt("update-index", "-z", "--skip-worktree", "--stdin", stdin=_encoded(unwritten))
    git.attempt("update-ref", "-m", "memvault sync", "HEAD", commit, head)
    return stale


def _encoded(paths: str) -> bytes:
    return paths.encode(errors="surrogateescape")
