"""`Sync`, through which the commands, the hosts and the panel reach syncing."""

from collections.abc import Callable, Collection
from pathlib import Path

from vault.entries.change import SYNC, Author
from vault.errors import InvalidInput, VaultError, WriteFailed
from vault.settings import Settings
from vault.store.health import Finding
from vault.store.store import Store
from vault.sync.git.home import Checkout, checkout_around, git_folder_of
from vault.sync.state import Counts, Report, State, Status, delete_state, load_state, save_state
from vault.system.locks import locked

_LOCK_NAME = "memvault-sync.lock"
_WAIT_FOR_ANOTHER_SECONDS = 90
# Between two syncs in the background: at least, after a change, at a session's start, and when nothing happens.
_AFTER_CHANGES_SECONDS, _AT_A_START_SECONDS, _IDLE_SECONDS = 10, 30, 600


class Sync:
    """A vault's syncing with a git remote. `purge` erases entries from everything that this machine keeps."""

    def __init__(self, store: Store, settings: Settings, purge: Callable[[Collection[str]], None]) -> None:
        self._store, self._settings, self._purge = store, settings, purge
        self._root = store.folder.root

    def start(self, url: str, *, may_prompt: bool = False) -> Report:
        """Start syncing with a remote, or join the vault that it holds; both may have memories already."""
        from vault.sync.git.urls import checked_url
        from vault.sync.setup import connect

        git_folder, is_work_tree = git_folder_of(self._root)
        state = connect(
            git_folder, self._root, checked_url(url), is_work_tree=is_work_tree, may_prompt=may_prompt
        )
        self._begin(git_folder, state)
        return self.run(may_prompt=may_prompt)

    def run(self, *, may_prompt: bool = False) -> Report:
        """Sync now. Being offline, and a secret that keeps changes here, are in the report and not errors.

        A clone syncs with where it came from. A vault inside another repository only gets the merge driver.
        """
        git_folder, is_work_tree = git_folder_of(self._root)
        if not load_state(git_folder):
            from vault.sync.setup import upstream

            if not checkout_around(self._root):
                raise InvalidInput("This vault is not synced yet. Give a git remote: memvault sync URL")
            if not (
                state := upstream(git_folder, self._root, may_prompt=may_prompt) if is_work_tree else None
            ):
                return self.switch_on_merge_driver()
            self._begin(git_folder, state)
        with locked(git_folder / _LOCK_NAME, _WAIT_FOR_ANOTHER_SECONDS):
            return self._run(may_prompt=may_prompt)

    def switch_on_merge_driver(self, git_folder: Path | None = None) -> Report:
        """Have plain `git pull` merge by entry, in the repository around the vault or in a bare one for `~`."""
        from vault.sync.git.plain_git import switch_on_driver

        checkout = (
            Checkout(Path.home().resolve(), git_folder.resolve())
            if git_folder
            else checkout_around(self._root)
        )
        if not (
            checkout
            and (checkout.git_folder / "HEAD").exists()
            and self._root.resolve().is_relative_to(checkout.top)
        ):
            raise InvalidInput(f"{self._root} is not inside {'that' if git_folder else 'a'} git repository.")
        switch_on_driver(checkout, self._store.folder, with_people=self._settings.sync_people)
        return Report(notes=[f"`git pull` in {checkout.top} now merges this vault entry by entry."])

    def stop(self) -> Report:
        """Stop syncing on this machine. The repository stays, so starting again loses nothing."""
        git_folder, _ = git_folder_of(self._root)
        if load_state(git_folder):
            with locked(git_folder / _LOCK_NAME, _WAIT_FOR_ANOTHER_SECONDS):
                delete_state(git_folder)
        return Report(notes=["This vault is not synced now."])

    def vouch(self, author: Author, entry_id: str) -> None:
        """Let an entry or a skill that only looks like a secret be sent, until its text changes."""
        with self._store.change(author) as draft:
            draft.update(self._store.resolve(entry_id).id, not_secret=True)

    def seconds_until_due(self, *, starting: bool = False, ending: bool = False) -> float | None:
        """When `run_if_due` will next sync; `None` if sync is not set up. It starts no process."""
        if not (state := load_state(git_folder_of(self._root)[0])):
            return None
        self._store.refresh()
        progress = self._progress()
        if progress != state.seen or (state.offline and progress != state.sent):
            pause = (
                0 if ending and not state.offline else _AFTER_CHANGES_SECONDS * 2 ** min(state.failures, 6)
            )
        else:
            pause = _IDLE_SECONDS
        pause = min(pause, _AT_A_START_SECONDS if starting else _IDLE_SECONDS)
        elapsed = self._store.now() - state.tried
        return max(pause - elapsed, 0) if elapsed >= 0 else 0  # the clock may have been set back

    def run_if_due(self, *, starting: bool = False, ending: bool = False) -> list[str]:
        """Sync if it is time, for a background thread, at a session's start or end or after changes.

        It never prompts, and gives back problems in place of raising them. Being offline is none.
        """
        if self.seconds_until_due(starting=starting, ending=ending) != 0:
            return []
        try:
            with locked(git_folder_of(self._root)[0] / _LOCK_NAME, _WAIT_FOR_ANOTHER_SECONDS):
                # Another process may have synced while we waited.
                is_due = self.seconds_until_due(starting=starting, ending=ending) == 0
                return self._run(may_prompt=False).withheld if is_due else []
        except VaultError as error:
            return [f"Sync failed: {error}"]

    def status(self) -> Status | None:
        """How the vault stands with its remote; `None` if sync is not set up. It starts no process."""
        if not (state := load_state(git_folder_of(self._root)[0])):
            return None
        self._store.refresh()
        changes = self._store.log(after=state.sent[0], edits_each=0)
        return Status(
            remote=state.address,
            synced=state.synced,
            tried=state.tried,
            unsent=sum(change.source != SYNC for change in changes)
            or int(self._store.purges > state.sent[1]),
            offline=state.offline,
            problem=state.problem,
        )

    def findings(self) -> list[Finding]:
        """For `doctor`: how far behind this machine is, for which it asks the remote, and the merge driver."""
        from vault.sync.findings import findings

        return list(findings(self._store, self.status())) if checkout_around(self._root) else []

    def purge_note(self) -> str:
        """What a purge can't reach in git, to be said after one; empty if the vault is in no repository."""
        if not checkout_around(self._root):
            return ""
        others = "Your other machines erase their copies at their next sync. " if self.status() else ""
        return (
            f"{others}Git's history still holds any text that was committed, on the remote and in every clone: "
            "change a secret that was in it."
        )

    def _progress(self) -> tuple[int, int]:
        return self._store.newest_change(), self._store.purges

    def _begin(self, git_folder: Path, state: State) -> None:
        with locked(git_folder / _LOCK_NAME, _WAIT_FOR_ANOTHER_SECONDS):
            if earlier := load_state(git_folder):
                earlier.remote, earlier.branch = state.remote, state.branch
            state.merged_change = self._store.newest_change()
            save_state(git_folder, earlier or state)
        self.switch_on_merge_driver()

    def _run(self, *, may_prompt: bool) -> Report:
        """Sync with the lock held, and note how it went."""
        from vault.sync.exchange import Exchange
        from vault.sync.git.remote import Offline

        git_folder, _ = git_folder_of(self._root)
        if not (state := load_state(git_folder)):
            raise InvalidInput("Syncing was switched off just now.")
        report = Report(remote=state.address)
        state.tried, state.offline, problem = self._store.now(), False, "The sync was interrupted."
        try:
            Exchange(self._store, self._settings, state, report, may_prompt=may_prompt).run(self._purge)
            problem = " ".join(report.withheld[:1])
        except Offline as error:
            state.offline, report.went, report.files_went = True, Counts(), []
            problem = report.offline = str(error)
        except (VaultError, OSError) as error:
            problem = str(error)
            raise error if isinstance(error, VaultError) else WriteFailed(f"Can't sync: {error}") from None
        finally:
            state.problem, state.failures = problem, state.failures + 1 if problem else 0
            state.synced = state.synced if problem else state.tried
            state.seen = self._progress() if problem else state.sent
            save_state(git_folder, state)
        return report
