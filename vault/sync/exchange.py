"""One sync: fetch, merge into the vault, commit on top of what was fetched, and push.

Nothing is committed until it can be pushed. So the remote's history is a line, and never gets a text that was
purged, or a secret that was taken out, while this machine was offline.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from vault.entries.change import SYNC, Author, Edit
from vault.entries.entry import Entry
from vault.entries.location import SKILLS, locate
from vault.errors import Conflict, InvalidInput, WriteFailed
from vault.settings import Settings
from vault.store.disk.folder import path_of
from vault.store.format.sidecar import SIDECAR, SIDECAR_FOR
from vault.store.store import Store
from vault.store.write.draft import Draft
from vault.sync.git.branch import follow, require_at_rest
from vault.sync.git.command import Git
from vault.sync.git.home import git_folder_of
from vault.sync.git.remote import Remote
from vault.sync.git.repository import MERGED, SENDING, Repository
from vault.sync.git.urls import without_credentials
from vault.sync.incoming import caught_up, merge_into
from vault.sync.merge.entries import Side
from vault.sync.merge.version import Version
from vault.sync.paths import name_at
from vault.sync.secrets import secrets_among
from vault.sync.state import Counts, Report, State, save_state
from vault.sync.versions import Commits, local_version
from vault.text.dates import SECONDS_A_DAY

T = TypeVar("T")

_AUTHOR = Author(SYNC)
_ATTEMPTS = 8
_IN_USE_SECONDS = 60 * SECONDS_A_DAY  # longer than any entry lasts unused


class Exchange:
    """One sync of a vault, which brings `state` up to date and fills in `report`."""

    def __init__(
        self, store: Store, settings: Settings, state: State, report: Report, *, may_prompt: bool
    ) -> None:
        self.store, self.state, self.report = store, state, report
        self.git_folder, self.is_work_tree = git_folder_of(store.folder.root)
        self.repository = Repository(Git(self.git_folder, store.folder.root))
        if not (url := self.repository.config.get(f"remote.{state.remote}.url")):
            raise InvalidInput(f"Git has no remote {state.remote!r} any more. Give one: memvault sync URL")
        state.address = report.remote = without_credentials(url)
        self.remote = Remote(self.repository.git, state.remote, state.address, may_prompt=may_prompt)
        self.commits = Commits(self.repository, state.address, with_people=settings.sync_people)
        self._read: dict[str, Version] = {}

    def run(self, purge: Callable[[Collection[str]], None]) -> None:
        """Sync, starting over whenever another machine pushes first."""
        require_at_rest(self.git_folder)
        refusal, last = "", None
        for _ in range(_ATTEMPTS):
            refs = (self.remote.fetch(self.state.branch), MERGED, SENDING, "HEAD")
            theirs, merged, sending, head = self.repository.resolve(*refs)
            if theirs == last:
                raise WriteFailed(f"{self.state.address} refused the push: {refusal}")
            last, head = theirs, head if self.is_work_tree else ""
            if purged := self._take_in(
                self.repository.common_ancestor(theirs, [merged, sending, head]), theirs
            ):
                purge(purged)
                self.report.purged += len(purged)
            if theirs and theirs != merged:
                self.repository.note_merged(theirs)
            self.state.merging, self.state.merged_change = [], self.store.newest_change()
            self.state.has_people = self.commits.with_people
            commit, progress = self._between_saves(partial(self._commit, theirs))
            if commit != theirs and (refusal := self.remote.push(commit, self.state.branch)):
                continue
            if commit != theirs:
                self.repository.note_merged(commit)
            if not self.report.withheld:
                self.state.sent = progress
            if self.is_work_tree and commit:
                self._follow(head, commit)
            return
        raise WriteFailed(f"Other machines kept pushing to {self.state.address} first. Try again.")

    def _take_in(self, base: str, theirs: str) -> set[str]:
        """Merge what the remote has gained since `base`, and give back the ids to purge."""
        state, store = self.state, self.store
        store.refresh()
        is_wider = self.commits.with_people and not state.has_people
        # An emptied folder is a machine to fill again, not a wish to delete everything.
        is_empty = not (store.entries() or store.entries(SKILLS) or store.newest_change())
        if not theirs or (theirs == base and not (is_wider or is_empty)):
            return set(store.purges_owed())
        state.merging = list(dict.fromkeys([*state.merging, theirs]))
        save_state(self.git_folder, state)
        base = "" if is_empty else base
        self.report.machines = list(dict.fromkeys(self.repository.machines(base, theirs)))
        return self._between_saves(lambda: self._merge(base, theirs)).union(store.purges_owed())

    def _between_saves(self, work: Callable[[], T]) -> T:
        """Do something that starts over when an editor's save gets in between."""
        for _ in range(_ATTEMPTS):
            with suppress(Conflict):
                return work()
        raise WriteFailed(f"The files in {self.store.folder.root} keep changing. Try again.")

    def _merge(self, base_commit: str, commit: str) -> set[str]:
        """Write the merge, and give back the ids to purge. Raises `Conflict` if a save got in between."""
        store, commits, report = self.store, self.commits, self.report
        base_files, their_files = commits.files(base_commit), commits.files(commit)
        for name in commits.odd_names(commit):
            report.notes.append(
                f"{path_of(name)} on the remote is a link or a submodule, and is passed over."
            )
            their_files |= {name: base_files[name]} if name in base_files else {}
        if not self.state.has_people:  # then their absence here is no deletion
            base_files = {n: data for n, data in base_files.items() if name_at(path_of(n), with_people=False)}
        # Reading takes longer than merging, so it is done before writers are made to wait.
        with store.rehearsal(_AUTHOR) as draft:
            like = local_version(store, draft)
        base = commits.version(base_files, like, store.now())
        theirs = self._read[commit] = commits.version(their_files, base, store.now())
        machines = ", ".join(report.machines) or self.state.address
        with store.change(_AUTHOR, f"from {machines}", upkeep=True) as draft:
            versions = base, local_version(store, draft), theirs
            files, merged = merge_into(draft, versions, self._known(base), self._is_in_use, machines)
        if change := draft.change:
            report.change, report.came = change.id, _counts(change.edits, report.came)
        report.reviews += len(merged.clashes)
        report.conflicts += len(merged.clashes)
        report.files_came = sorted({*report.files_came, *map(path_of, files)})
        if any((store.folder.snapshot(name).data or b"") != file.data for name, file in files.items()):
            raise Conflict
        return set(merged.purged)

    def _known(self, base: Version) -> Side:
        """The base's entries, and those that an interrupted sync has brought since."""
        known = Side(base.entries, base.marks)
        changes = self.store.log(after=self.state.merged_change, edits_each=0)
        edits = [
            edit for change in changes[::-1] if change.source == SYNC for edit in self.store.edits(change.id)
        ]
        for commit in filter(None, self.repository.resolve(*self.state.merging)) if edits else ():
            known = caught_up(known, self._version(commit, base), edits)
        return known

    def _is_in_use(self, entry: Entry) -> bool:
        here = self.store.get(entry.id)
        return bool(here and here.last_used and self.store.now() - here.last_used < _IN_USE_SECONDS)

    def _commit(self, parent: str) -> tuple[str, tuple[int, int]]:
        """A commit with the vault's files, or `parent` if there is nothing to send; and how far the log was."""
        store, report = self.store, self.report
        store.flush()
        with store.change(_AUTHOR, upkeep=True) as draft:
            ours, progress = local_version(store, draft), (store.newest_change(), store.purges)
            files = self._travelling(ours, draft)
        there = self.commits.files(parent)
        changes = {name: files.get(name) for name in {*files, *there} if files.get(name) != there.get(name)}
        if not changes or not (ours.files or ours.marks or there):
            return parent, progress
        theirs = self._version(parent, ours)
        report.withheld = list(secrets_among(ours, theirs, files))
        if report.withheld:
            return parent, progress
        sent = {i: entry for i, entry in ours.entries.items() if entry.file in files}
        pairs = ((theirs.entries.get(i), sent.get(i)) for i in sent.keys() | theirs.entries.keys())
        report.went = went = _counts(Edit(old, new) for old, new in pairs if old != new)
        # A mark that this machine can't hold is no news, and the others would only put it back.
        if went == Counts() and changes.keys() == {SIDECAR} and set(ours.marks) < set(theirs.marks):
            return parent, progress
        report.files_went = sorted(map(path_of, changes))
        # It quotes no entry, so that a purge has only the files to worry about.
        message = f"Sync memory: {went.added} added, {went.changed} changed, {went.deleted} deleted\n"
        paths = {path_of(name): data for name, data in changes.items()}
        return self.repository.commit([parent], paths, message, store.now()), progress

    def _travelling(self, ours: Version, draft: Draft) -> dict[str, bytes]:
        files = {name: file.data for name, file in ours.files.items()} | draft.sidecars()
        for name in files:
            if not (
                name_at(path_of(name), with_people=True) or locate(name.removeprefix(SIDECAR_FOR)).person
            ):
                raise WriteFailed(
                    f"Not every system can hold a file named {path_of(name)}: rename it, then sync."
                )
        return {name: data for name, data in files.items() if self.commits.name_at(path_of(name))}

    def _version(self, commit: str, like: Version) -> Version:
        if commit not in self._read:
            self._read[commit] = self.commits.version(self.commits.files(commit), like, self.store.now())
        return self._read[commit]

    def _follow(self, head: str, commit: str) -> None:
        stale = follow(
            self.repository, head, commit, lambda path: bool(self.commits.name_at(path)), self.store.now()
        )
        if stale:
            named = ", ".join(stale[:5])
            self.report.notes.append(
                f"Sync leaves {named} alone, which changed on the remote: use plain git for that."
            )


def _counts(edits: Iterable[Edit], earlier: Counts = Counts()) -> Counts:  # noqa: B008 - frozen
    actions = Counter(edit.action for edit in edits)
    return Counts(
        earlier.added + actions["add"],
        earlier.changed + actions["update"] + actions["move"],
        earlier.deleted + actions["forget"],
    )
