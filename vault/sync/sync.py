"""`Sync`, through which the commands, the hosts and the panel reach syncing."""

from collections.abc import Callable, Collection
from pathlib import Path

from vault.entries.change import SYNC, Author
from vault.entries.location import PEOPLE
from vault.errors import InvalidInput, VaultError, WriteFailed
from vault.failures import Failures
from vault.settings import Settings
from vault.store.health import Finding
from vault.store.store import Store
from vault.sync.git.home import WorkTree, checkout_around, git_folder_of
from vault.sync.paths import fingerprint
from vault.sync.state import Counts, SyncReport, SyncState, SyncStatus, delete_state, load_state, save_state
from vault.system.locks import locked
from vault.text.counts import counted
from vault.text.dates import SECONDS_A_DAY

_LOCK_NAME = "memvault-sync.lock"
_WAIT_FOR_ANOTHER_SECONDS = 90
# Between two syncs in the background: at least, after a change, at a session's start, and when nothing happens.
_AFTER_CHANGES_SECONDS, _AT_A_START_SECONDS, _IDLE_SECONDS = 10, 30, 600
_LONGEST_OUTAGE_SECONDS = 3 * SECONDS_A_DAY  # after which a wrong address is likelier than a journey


class Sync:
    """A vault's syncing with a git remote. `purge` erases entries from everything that this machine keeps."""

    def __init__(self, store: Store, settings: Settings, purge: Callable[[Collection[str]], None]) -> None:
        self._store, self._settings, self._purge = store, settings, purge
        self._root = store.folder.root
        self._failures = Failures(store.folder.private, store.now)

    def start(self, url: str, *, around: Path | None = None, may_prompt: bool = False) -> SyncReport:
        """Start syncing with a remote, or join the vault that it holds; both may have memories already.

        `around` is a bare repository for the home folder, whose filter, such as git-crypt, encrypts the vault.
        """
        from vault.sync.git.urls import checked_url
        from vault.sync.setup import connect

        is_at_home = Path.home().resolve() in self._root.resolve().parents
        if around and not (is_at_home and (around / "HEAD").exists()):
            raise InvalidInput(f"{around} is no repository for a home folder that holds {self._root}.")
        git_folder, is_work_tree = git_folder_of(self._root)
        state = connect(
            git_folder, self._root, checked_url(url), is_work_tree=is_work_tree, may_prompt=may_prompt
        )
        state.around = str(around.resolve()) if around else ""
        self._begin(git_folder, state)
        return self.run(may_prompt=may_prompt)

    def run(self, *, may_prompt: bool = False) -> SyncReport:
        """Sync now; a clone, with where it came from.

        Being offline, and a secret or a review that keeps changes here, are in the report and not errors.
        """
        git_folder, is_work_tree = git_folder_of(self._root)
        if not load_state(git_folder):
            from vault.sync.setup import switch_off_driver, upstream

            if checkout := checkout_around(self._root):
                switch_off_driver(checkout)
            state = (
                upstream(git_folder, self._root, may_prompt=may_prompt) if checkout and is_work_tree else None
            )
            if not state:
                raise InvalidInput("This vault is not synced yet. Give a git remote: memvault sync URL")
            self._begin(git_folder, state)
        with locked(git_folder / _LOCK_NAME, _WAIT_FOR_ANOTHER_SECONDS):
            return self._run(may_prompt=may_prompt)

    def stop(self) -> SyncReport:
        """Stop syncing on this machine. The repository stays, so starting again loses nothing."""
        git_folder, _ = git_folder_of(self._root)
        if load_state(git_folder):
            with locked(git_folder / _LOCK_NAME, _WAIT_FOR_ANOTHER_SECONDS):
                delete_state(git_folder)
        self._failures.clear(SYNC)
        return SyncReport(notes=["This vault is not synced now."])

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
            backed_off = _AFTER_CHANGES_SECONDS * 2 ** min(state.failures, 6)
            pause = 0 if ending and not state.offline else backed_off
        else:
            pause = _IDLE_SECONDS
        pause = min(pause, _AT_A_START_SECONDS if starting else _IDLE_SECONDS)
        elapsed = self._store.now() - state.tried
        return max(pause - elapsed, 0) if elapsed >= 0 else 0  # the clock may have been set back

    def run_if_due(self, *, starting: bool = False, ending: bool = False) -> list[str]:
        """Sync if it is time, for a background thread, at a session's start or end or after changes.

        It never prompts, and gives back problems in place of raising them. Being offline is none.
        """
        try:
            if starting and (owed := self._store.purges_owed()):  # whose marks a plain `git pull` has brought
                self._purge(owed)
            if self.seconds_until_due(starting=starting, ending=ending) != 0:
                return []
            with locked(git_folder_of(self._root)[0] / _LOCK_NAME, _WAIT_FOR_ANOTHER_SECONDS):
                # Another process may have synced while we waited.
                is_due = self.seconds_until_due(starting=starting, ending=ending) == 0
                return self._run(may_prompt=False).withheld if is_due else []
        except VaultError as error:
            return [f"Sync failed: {error}"]

    def status(self) -> SyncStatus | None:
        """How the vault stands with its remote; `None` if sync is not set up. It starts no process."""
        if not (state := load_state(git_folder_of(self._root)[0])):
            return None
        self._store.refresh()
        return SyncStatus(
            remote=state.address,
            synced=state.synced,
            tried=state.tried,
            unsent=self._unsent(state),
            offline=state.offline,
            problem=state.problem,
        )

    def findings(self) -> list[Finding]:
        """For `doctor`: how far behind this machine is, for which it asks the remote."""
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

    def _unsent(self, state: SyncState) -> int:
        """How many changes the remote lacks. The history may be lost or restored, so the files decide."""
        store = self._store
        logged = sum(change.source != SYNC for change in store.log(after=state.sent[0], edits_each=0))
        if state.noted is None:
            return logged or int(store.purges > state.sent[1])
        differs = state.sent_files != fingerprint(store.folder, with_people=self._settings.sync_people)
        return max(logged if store.synced().commit == state.noted else 0, int(differs))

    def _progress(self) -> tuple[int, int]:
        return self._store.newest_change(), self._store.purges

    def _begin(self, git_folder: Path, state: SyncState) -> None:
        from vault.sync.setup import keep_people_out, switch_off_driver

        with locked(git_folder / _LOCK_NAME, _WAIT_FOR_ANOTHER_SECONDS):
            if earlier := load_state(git_folder):
                earlier.remote, earlier.branch, earlier.follows_default = state.remote, state.branch, True
                earlier.around = state.around or earlier.around
            state.merged_change, state.noted = self._store.newest_change(), ""
            save_state(git_folder, earlier or state)
        keep_people_out(git_folder, with_people=self._settings.sync_people)
        checkout = WorkTree(Path.home(), Path(state.around)) if state.around else checkout_around(self._root)
        if checkout:
            switch_off_driver(checkout)

    def _run(self, *, may_prompt: bool) -> SyncReport:
        """Sync with the lock held, and note how it went."""
        from vault.sync.exchange import Exchange
        from vault.sync.git.remote import Offline

        git_folder, _ = git_folder_of(self._root)
        if not (state := load_state(git_folder)):
            raise InvalidInput("Syncing was switched off just now.")
        report = SyncReport(remote=state.address)
        state.offline_since = state.offline_since if state.offline else 0
        state.tried, state.offline, problem = self._store.now(), False, "The sync was interrupted."
        try:
            Exchange(self._store, self._settings, state, report, may_prompt=may_prompt).run(self._purge)
            problem = next(iter(report.withheld), "") or waiting_note(report)
            report.notes += self._left_with_the_gateway()
        except Offline as error:
            state.offline, report.went, report.files_went = True, Counts(), []
            problem = report.offline = str(error)
            state.offline_since = state.offline_since or state.tried
        except (VaultError, OSError) as error:
            problem = str(error)
            raise error if isinstance(error, VaultError) else WriteFailed(f"Can't sync: {error}") from None
        finally:
            state.problem, state.failures = problem, state.failures + 1 if problem else 0
            state.synced = state.synced if problem else state.tried
            state.seen = self._progress() if problem else state.sent
            save_state(git_folder, state)
            self._record(state)
        return report

    def _record(self, state: SyncState) -> None:
        """Have the user told of a problem that waiting does not mend."""
        if not state.problem:
            self._failures.clear(SYNC)
        elif not state.offline:
            self._failures.set(SYNC, f"Sync is held up. {state.problem}", "`memvault sync` tries again.")
        elif state.tried - state.offline_since > _LONGEST_OUTAGE_SECONDS:
            self._failures.set(
                SYNC, f"Sync has failed for days. {state.problem}", "Check the remote's address."
            )

    def _left_with_the_gateway(self) -> list[str]:
        """A note for each id that the settings call the owner's, and whose entries are not synced."""
        ids = () if self._settings.sync_people else self._settings.owner_ids
        return [
            f"{PEOPLE}{person}.md is yours, but is not synced. To move it to your own memory: "
            f"memvault people --owner {person}"
            for person in ids
            if self._store.entries(PEOPLE + person)
        ]


def waiting_note(report: SyncReport) -> str:
    """What to say of the changes that a review keeps here; empty if there are none."""
    if not report.waiting:
        return ""
    entries = counted(report.waiting, "entry", "entries")
    return f"Changes to {entries} may not be meant, and are not sent until you answer: `memvault review`."
