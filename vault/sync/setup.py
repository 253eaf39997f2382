"""Connecting a vault's repository with its remote."""

from pathlib import Path

from vault.errors import InvalidInput
from vault.sync.git.command import Git
from vault.sync.git.remote import Offline, Remote
from vault.sync.git.repository import Repository
from vault.sync.git.urls import without_credentials
from vault.sync.state import State
from vault.system.atomic import make_private_folder


def connect(git_folder: Path, root: Path, url: str, *, is_work_tree: bool, may_prompt: bool) -> State:
    """The state for syncing with a URL. The repository is made if need be, once the remote has answered."""
    make_private_folder(root)
    git, label = Git(git_folder, root), without_credentials(url)
    try:
        branch = Remote(git, url, label, may_prompt=may_prompt).default_branch()
    except Offline as error:
        raise InvalidInput(f"{error} Check the URL: the repository must exist, and may be empty.") from None
    if not (git_folder / "HEAD").exists():
        make_private_folder(git_folder)
        place = [str(root)] if is_work_tree else ["--bare", str(git_folder)]
        git.run("init", "--quiet", "--template=", *place)
        git.run("symbolic-ref", "HEAD", f"refs/heads/{branch}")
    config = Repository(git).config
    _refuse_filters(git, config)
    remotes = {key[len("remote.") : -len(".url")]: to for key, to in config.items() if _is_url(key)}
    name = next((name for name, known in remotes.items() if known == url), "")
    if not name:
        # An `origin` that the user has set stays as it is.
        name = "memvault" if "origin" in remotes and config.get("memvault.remote") != "origin" else "origin"
        git.run("remote", "set-url" if name in remotes else "add", "--", name, url)
        git.run("config", "memvault.remote", name)
    if (here := _branch_here(git)) and f"branch.{here}.remote" not in config:  # for a plain `git pull`
        git.run("config", f"branch.{here}.remote", name)
        git.run("config", f"branch.{here}.merge", f"refs/heads/{branch}")
    return State(remote=name, branch=branch)


def upstream(git_folder: Path, root: Path, *, may_prompt: bool) -> State | None:
    """The state for syncing a vault that is a clone with where it came from; `None` if it has no remote."""
    git = Git(git_folder, root)
    config, here = Repository(git).config, _branch_here(git)
    name = config.get(f"branch.{here}.remote", "origin")
    if not (url := config.get(f"remote.{name}.url")):
        return None
    _refuse_filters(git, config)
    branch = config.get(f"branch.{here}.merge", "").removeprefix("refs/heads/")
    remote = Remote(git, name, without_credentials(url), may_prompt=may_prompt)
    return State(remote=name, branch=branch or remote.default_branch())


def _is_url(key: str) -> bool:
    return key.startswith("remote.") and key.endswith(".url")


def _branch_here(git: Git) -> str:
    return git.attempt("symbolic-ref", "--quiet", "HEAD").text.removeprefix("refs/heads/")


def _refuse_filters(git: Git, config: dict[str, str]) -> None:
    """We commit files as they are, which would undo the likes of git-crypt."""
    name = git.attempt("check-attr", "filter", "--", "MEMORY.md").text.rpartition(": ")[2]
    if f"filter.{name}.clean" in config:
        raise InvalidInput(
            f"Git passes this vault through the filter {name!r}, and `memvault sync` would not. "
            "Use plain git here, after `memvault sync --merge-driver`."
        )
