"""What `doctor` says about syncing."""

from collections.abc import Iterator

from vault.errors import VaultError
from vault.store.health import Finding
from vault.store.store import Store
from vault.sync.git.command import Git
from vault.sync.git.home import checkout_around, git_folder_of
from vault.sync.git.remote import Offline, Remote
from vault.sync.git.repository import MERGED, VaultRepository
from vault.sync.setup import DRIVER, fetch
from vault.sync.state import SyncStatus, load_state
from vault.text.counts import counted

_FETCH_SECONDS = 10
_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60))


def findings(store: Store, status: SyncStatus | None) -> Iterator[Finding]:
    """How far this machine and the remote are apart, and whether git still names the merge driver."""
    try:
        if status:
            yield _distance(store, status)
        checkout = checkout_around(store.folder.root)
        if checkout and DRIVER in VaultRepository(Git(checkout.git_folder, checkout.top)).config:
            advice = "run `memvault sync`, which takes it out and says how to sync."
            yield Finding(
                "warn", "sync", f"Git in {checkout.top} names a merge driver that is gone: {advice}"
            )
    except VaultError as error:
        yield Finding("warn", "sync", str(error))


def _distance(store: Store, status: SyncStatus) -> Finding:
    since = (
        f"Last synced with {status.remote} {_ago(store.now() - status.synced) if status.synced else 'never'}"
    )
    gaps = [f"{counted(status.unsent, 'change')} not sent"] if status.unsent else []
    try:
        machines = _machines_ahead(store, status)
    except Offline as error:
        return Finding("warn", "sync", f"{'; '.join([since, *gaps])}. {error}")
    if machines is None:
        gaps.append("the remote has lost what was sent")
    elif machines:
        gaps.append(f"{counted(len(machines), 'commit')} behind {', '.join(dict.fromkeys(machines))}")
    if status.problem and not status.offline:
        return Finding("warn", "sync", f"{'; '.join([since, *gaps])}. {status.problem}")
    summary = "; ".join([since, *(gaps or ["up to date"])])
    if gaps:
        return Finding("warn", "sync", f"{summary}: run `memvault sync`.")
    return Finding("ok", "sync", summary)


def _machines_ahead(store: Store, status: SyncStatus) -> list[str] | None:
    """The author of each commit on the remote that this machine has not merged; `None` if it has lost ours."""
    git_folder, is_work_tree = git_folder_of(store.folder.root)
    state, repository = load_state(git_folder), VaultRepository(Git(git_folder, store.folder.root))
    assert state
    remote = Remote(repository.git, state.remote, status.remote, may_prompt=False, seconds=_FETCH_SECONDS)
    theirs, refs = fetch(repository, remote, state)
    if not theirs:
        return None if MERGED in refs else []
    base = repository.common_ancestor(theirs, [refs.get(MERGED, ""), refs.get("HEAD", "") * is_work_tree])
    is_rewound = base == theirs != refs.get(MERGED, theirs) and repository.is_ancestor(theirs, refs[MERGED])
    return None if is_rewound else [commit.machine for commit in repository.commits(base, theirs)]


def _ago(seconds: float) -> str:
    return next(
        (f"{counted(int(seconds // size), unit)} ago" for unit, size in _UNITS if seconds >= size),
        "just now",
    )
