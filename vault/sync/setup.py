"""Connecting a vault's repository with its remote, and finding the remote's branch in each sync."""

from pathlib import Path

from vault.entries.location import ARCHIVES, PEOPLE
from vault.errors import InvalidInput
from vault.projects.remotes import is_same_remote
from vault.store.disk.swap import content
from vault.store.format.sidecar import SIDECAR
from vault.sync.git.branch import branch_here, track
from vault.sync.git.command import Git
from vault.sync.git.home import WorkTree, checkout_around
from vault.sync.git.remote import Offline, Remote
from vault.sync.git.repository import VaultRepository
from vault.sync.git.urls import without_credentials
from vault.sync.paths import name_at
from vault.sync.state import SyncState
from vault.system.atomic import make_private_folder, write_atomically

DRIVER = "merge.memvault.driver"  # release 0.2 set it, and it would now fail every merge of a vault's file


def connect(git_folder: Path, root: Path, url: str, *, is_work_tree: bool, may_prompt: bool) -> SyncState:
    """The state for syncing with a URL. The repository is made if need be, once the remote has answered."""
    make_private_folder(root)
    git, label = Git(git_folder, root), without_credentials(url)
    if not is_work_tree and (around := checkout_around(root)):
        others = _remotes(VaultRepository(Git(around.git_folder, around.top)).config).values()
        if any(is_same_remote(url, other) for other in others):
            raise InvalidInput(
                f"{label} holds the repository around the vault. Give memory an empty one of its own."
            )
    try:
        branch, is_sha256 = Remote(git, url, label, may_prompt=may_prompt).setup()
    except Offline as error:
        raise InvalidInput(f"{error} Check the URL: the repository must exist, and may be empty.") from None
    if not (git_folder / "HEAD").exists():
        make_private_folder(git_folder)
        place = [str(root)] if is_work_tree else ["--bare", str(git_folder)]
        git.run("init", "--quiet", "--template=", *["--object-format=sha256"] * is_sha256, *place)
        git.run("symbolic-ref", "HEAD", f"refs/heads/{branch}")
    config = VaultRepository(git).config
    remotes = _remotes(config)
    name = next((name for name, known in remotes.items() if known == url), "")
    if not name:
        # An `origin` that the user has set stays as it is.
        name = "memvault" if "origin" in remotes and config.get("memvault.remote") != "origin" else "origin"
        git.run("remote", "set-url" if name in remotes else "add", "--", name, url)
        git.run("config", "memvault.remote", name)
    if config.get(f"branch.{branch_here(git)}.remote", name) == name:
        track(git, name, branch)
    return SyncState(remote=name, branch=branch, follows_default=True)


def upstream(git_folder: Path, root: Path, *, may_prompt: bool) -> SyncState | None:
    """The state for syncing a vault that is a clone with where it came from; `None` if it has no remote."""
    git = Git(git_folder, root)
    config, here = VaultRepository(git).config, branch_here(git)
    name = config.get(f"branch.{here}.remote", "origin")
    if not (url := config.get(f"remote.{name}.url")):
        return None
    branch = config.get(f"branch.{here}.merge", "").removeprefix("refs/heads/")
    default = (
        Remote(git, name, without_credentials(url), may_prompt=may_prompt).setup(branch or "main").branch
    )
    return SyncState(remote=name, branch=branch or default, follows_default=branch in ("", default))


def fetch(repository: VaultRepository, remote: Remote, state: SyncState) -> tuple[str, dict[str, str]]:
    """Fetch, and give back the commit of the branch that holds the memory, and every ref.

    If that branch has been renamed, `state` follows it.
    """
    remote.fetch()
    refs = repository.refs()
    heads = {ref.removeprefix(remote.tracking): refs[ref] for ref in refs if ref.startswith(remote.tracking)}
    heads.pop("HEAD", "")
    follows = state.follows_default or (state.noted is None and "memvault.remote" in repository.config)
    state.follows_default = follows
    if state.branch not in heads or (follows and len(heads) > 1):
        default = remote.setup(state.branch).branch
        # A machine that had not heard of the new name may have pushed the old one again.
        is_gone = state.branch not in heads
        if default != state.branch and (is_gone or _has_memory(repository, heads.get(default))):
            state.branch = default
    return heads.get(state.branch, ""), refs


def keep_people_out(git_folder: Path, *, with_people: bool) -> None:
    """Have a plain `git add` pass over other people's files, also where the `.gitignore` is older than they are."""
    path, ours = git_folder / "info" / "exclude", [f"/{PEOPLE}".encode(), f"/{ARCHIVES}{PEOPLE}".encode()]
    old = (content(path) or b"").splitlines()
    new = [line for line in old if line not in ours] + ours * (not with_people)
    if set(new) != set(old):
        write_atomically(path, b"".join(line + b"\n" for line in new))


def switch_off_driver(checkout: WorkTree) -> None:
    """Have git merge the vault's files line by line again."""
    Git(checkout.git_folder, checkout.top).attempt("config", "--remove-section", DRIVER.rpartition(".")[0])


def _has_memory(repository: VaultRepository, commit: str | None) -> bool:
    return any(name_at(path, with_people=False) == SIDECAR for path in repository.tree(commit or ""))


def _remotes(config: dict[str, str]) -> dict[str, str]:
    """The URL of each remote, by name."""
    keys = (key for key in config if key.startswith("remote.") and key.endswith(".url"))
    return {key.removeprefix("remote.").removesuffix(".url"): config[key] for key in keys}
