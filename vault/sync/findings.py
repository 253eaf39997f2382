"""What `doctor` says about syncing."""

from collections.abc import Iterator

from vault.errors import VaultError
from vault.store.health import Finding
from vault.store.store import Store
from vault.sync.git.command import Git
from vault.sync.git.home import checkout_around, git_folder_of
from vault.sync.git.plain_git import lacks_driver
from vault.sync.git.remote import Offline, Remote
from vault.sync.git.repository import MERGED, Repository
from vault.sync.state import Status, load_state
from vault.text.counts import counted

_FETCH_SECONDS = 10
_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60))


def findings(store: Store, status: Status | None) -> Iterator[Finding]:
    """How far this machine and the remote are apart, and whether plain git would merge by entry."""
    try:
        if status:
            yield _distance(store, status)
        if (checkout := checkout_around(store.folder.root)) and lacks_driver(checkout, store.folder):
            advice = "run `memvault sync --merge-driver` on each machine."
            yield Finding(
                "warn", "sync", f"`git pull` in {checkout.top} would merge the vault line by line: {advice}"
            )
    except VaultError as error:
        yield Finding("warn", "sync", str(error))


def _distance(store: Store, status: Status) -> Finding:
    since = (
        f"Last synced with {status.remote} {_ago(store.now() - status.synced) if status.synced else 'never'}"
    )
    gaps = [f"{counted(status.unsent, 'change')} not sent"] if status.unsent else []
    try:
        machines = _machines_ahead(store, status)
    except Offline as error:
        return Finding("warn", "sync", f"{'; '.join([since, *gaps])}. {error}")
    if machines:
        gaps.append(f"{counted(len(machines), 'commit')} behind {', '.join(dict.fromkeys(machines))}")
    summary = "; ".join([since, *(gaps or ["up to date"])])
    if status.problem and not status.offline:
        return Finding("warn", "sync", f"{summary}. {status.problem}")
    return (
        Finding("warn", "sync", f"{summary}: run `memvault sync`.")
        if gaps
        else Finding("ok", "sync", summary)
    )


def _machines_ahead(store: Store, status: Status) -> list[str]:
    """The author of each commit on the remote that this machine has not merged."""
    git_folder, is_work_tree = git_folder_of(store.folder.root)
    state, repository = load_state(git_folder), Repository(Git(git_folder, store.folder.root))
    assert state
    remote = Remote(repository.git, state.remote, status.remote, may_prompt=False, seconds=_FETCH_SECONDS)
    theirs, merged, head = repository.resolve(remote.fetch(state.branch), MERGED, "HEAD")
    base = repository.common_ancestor(theirs, [merged, head * is_work_tree])
    return repository.machines(base, theirs) if theirs else []


def _ago(seconds: float) -> str:
    return next(
        (f"{counted(int(seconds // size), unit)} ago" for unit, size in _UNITS if seconds >= size),
        "just now",
    )
