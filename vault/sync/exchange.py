"""One sync: fetch, merge into the vault, commit on top of what was fetched, and push.

Nothing is committed until it can be pushed. So the remote's history is a line, and never gets a text that was
purged, or a secret that was taken out, while this machine was offline.
"""

import secrets
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from vault.entries.change import ADOPTION, EDITOR, HERMES_OR_EDITOR, SYNC, Author, Edit
from vault.entries.entry import Entry
from vault.entries.location import MEMORY, USER, locate
from vault.errors import Conflict, InvalidInput, WriteFailed
from vault.settings import Settings
from vault.store.db.state_db import Synced
from vault.store.disk.folder import path_of
from vault.store.format.sidecar import SIDECAR, SIDECAR_FOR
from vault.store.store import Store
from vault.sync import doubts
from vault.sync.git.branch import follow, is_tracking, require_at_rest, track
from vault.sync.git.command import Git
from vault.sync.git.filters import GitFilters
from vault.sync.git.home import WorkTree, checkout_around, git_folder_of
from vault.sync.git.remote import Remote
from vault.sync.git.repository import MERGED, SENDING, VaultRepository, message
from vault.sync.git.urls import without_credentials
from vault.sync.incoming import Arrival, Incoming
from vault.sync.merge.version import Version
from vault.sync.paths import fingerprint, name_at
from vault.sync.secrets import secrets_among
from vault.sync.setup import fetch, switch_off_driver
from vault.sync.state import Counts, SyncReport, SyncState, save_state
from vault.sync.versions import Commits, local_version

T = TypeVar("T")

_AUTHOR = Author(SYNC)
_ATTEMPTS = 8
_KEPT_LEVELS = 200


class _Progress(NamedTuple):
    """How far the vault was when a commit was made of it."""

    change: int
    purges: int
    files: str  # their `fingerprint`


class Exchange:
    """One sync of a vault, which brings `state` up to date and fills in `report`."""

    def __init__(
        self, store: Store, settings: Settings, state: SyncState, report: SyncReport, *, may_prompt: bool
    ) -> None:
        self._timezone = settings.timezone
        self.store, self.state, self.report, self.with_people = store, state, report, settings.sync_people
        self.git_folder, self.is_work_tree = git_folder_of(store.folder.root)
        self.repository = VaultRepository(Git(self.git_folder, store.folder.root))
        if not (url := self.repository.config.get(f"remote.{state.remote}.url")):
            raise InvalidInput(f"Git has no remote {state.remote!r} any more. Give one: memvault sync URL")
        state.address = report.remote = without_credentials(url)
        self.remote = Remote(self.repository.git, state.remote, state.address, may_prompt=may_prompt)
        self._synced = Synced()
        self._merged = ""  # what `MERGED` names

    @cached_property
    def commits(self) -> Commits:
        """The vault's files in commits, read and written through the user's filter if there is one."""
        root, home = self.store.folder.root, Path.home().resolve()
        paths = [path_of(name) for name in (*self.store.folder.names(), SIDECAR)]
        checkout = WorkTree(home, Path(self.state.around)) if self.state.around else checkout_around(root)
        filters = GitFilters(
            self.repository, checkout or WorkTree(root.resolve(), self.git_folder), root, paths
        )
        is_at_home = home in root.resolve().parents and (home / ".gitattributes").is_file()
        if is_at_home and not (filters.name or self.state.around):
            # A bare repository for the home folder may encrypt the vault. We lack its filter, so this then raises.
            GitFilters(self.repository, WorkTree(home, self.git_folder), root, paths)
        if self.state.filter and not filters.name:
            raise InvalidInput(
                f"This vault was synced through the filter {self.state.filter!r}, which git no longer gives it. "
                "Restore .gitattributes; or, to send it in the clear, run `memvault sync --off` and start again."
            )
        self.state.filter = filters.name
        return Commits(
            self.repository,
            filters,
            self.state.address,
            with_people=self.with_people,
            timezone=self._timezone,
        )

    def run(self, purge: Callable[[Collection[str]], None]) -> None:
        """Sync, starting over whenever another machine pushes first."""
        require_at_rest(self.git_folder)
        if self.state.noted is None and (checkout := checkout_around(self.store.folder.root)):
            switch_off_driver(checkout)
        refusal, last = None, None
        for _ in range(_ATTEMPTS):
            theirs, refs = self._fetch()
            if refusal and theirs == last:
                raise refusal
            last, head = theirs, refs.get("HEAD", "") if self.is_work_tree else ""
            self._load_synced(refs)
            commit = theirs
            if not self._is_level(theirs):
                self._take_in(theirs, [self._merged, refs.get(SENDING, ""), head], purge)
                self._mark_what_hermes_may_have_written()
                commit, progress = self._between_saves(partial(self._commit, theirs))
                if commit != theirs and (refusal := self.remote.push(commit, self.state.branch)):
                    self.report.went, self.report.files_went = Counts(), []
                    continue
                self._note_sent(theirs, commit, progress)
            if self.is_work_tree and commit:
                self._follow(head, commit)
            return
        raise WriteFailed(f"Other machines kept pushing to {self.state.address} first. Try again.")

    def _mark_what_hermes_may_have_written(self) -> None:
        """On a machine with no Hermes, such words would pass for the user's own, and their rules instruct."""
        store = self.store
        unsure = [
            entry
            for entry in (store.entries() if store.is_shared_with_hermes else ())
            if entry.file in (USER, MEMORY)
            and entry.source in (EDITOR, ADOPTION)
            and not store.came_by_sync(entry.id)
        ]
        if unsure:
            note = "marked what Hermes may have written"
            with store.change(Author(SYNC, "auto"), note, upkeep=True) as draft:
                for entry in unsure:
                    if (current := draft.get(entry.id)) and current.text == entry.text:
                        draft.update(entry.id, source=HERMES_OR_EDITOR)

    def _fetch(self) -> tuple[str, dict[str, str]]:
        """`fetch`, after which plain git too follows a branch that was renamed."""
        state, branch = self.state, self.state.branch
        fetched = fetch(self.repository, self.remote, state)
        if state.branch != branch and is_tracking(self.repository, state.remote):
            track(self.repository.git, state.remote, state.branch)
        return fetched

    def _load_synced(self, refs: Mapping[str, str]) -> None:
        self.store.refresh()
        synced, self._merged = self.store.synced(), refs.get(MERGED, "")
        # Release 0.2 noted nothing in the history, which is then trusted if it is as long as it was.
        if self.state.noted is None and self.store.newest_change() >= max(self.state.merged_change, 1):
            synced = replace(synced, commit=synced.commit or self._merged)
        self._synced = replace(synced, machine=synced.machine or secrets.token_hex(4))

    def _is_level(self, theirs: str) -> bool:
        """Whether nothing has changed on either side since the last sync."""
        state, store = self.state, self.store
        return (
            theirs == self._merged == self._synced.commit == state.noted
            and (state.sent, state.has_people) == ((store.newest_change(), store.purges), self.with_people)
            and state.sent_files == fingerprint(store.folder, with_people=self.with_people)
            and not store.purges_owed()
        )

    def _take_in(self, theirs: str, known: list[str], purge: Callable[[Collection[str]], None]) -> None:
        """Merge what the remote has gained, and note that the vault has it."""
        state, repository, synced = self.state, self.repository, self._synced
        incoming = Incoming(self.store, self.commits, state, self.report, purge)
        if state.noted is None and self._merged:
            incoming.complete_marks(self._merged)
        incoming.purge_owed()
        if theirs:
            since = "" if self._merged == theirs else self._merged
            news = [] if theirs == synced.commit else repository.commits(since, theirs)
            seen = next((commit.seen for commit in news if commit.seen), {})
            arrival = self._arrival(theirs, known, seen)
            if arrival.base != theirs or arrival.kind != "usual" or self.with_people > state.has_people:
                self.report.machines = list(dict.fromkeys(commit.machine for commit in news))
                state.merging = list(dict.fromkeys([*state.merging, theirs]))
                save_state(self.git_folder, state)
                self._between_saves(partial(incoming.merge, arrival, synced))
            counts = {
                name: max(synced.seen.get(name, 0), seen.get(name, 0)) for name in {*synced.seen, *seen}
            }
            self._synced = replace(synced, seen=counts)
            if theirs != synced.commit and not (news and news[0].seen):
                self._synced = self._with_one_more()  # for the commits that count none
            if not theirs == self._merged == synced.commit:
                self._note(theirs)
        state.merging, state.merged_change = [], self.store.newest_change()
        state.has_people = self.with_people

    def _arrival(self, theirs: str, known: list[str], seen: dict[str, int]) -> Arrival:
        """How the remote's commit stands to the vault, given the `known` commits that its repository has had."""
        repository, ours = self.repository, self._synced.commit
        shared = repository.common_ancestor(theirs, known)
        if ours and ours != shared and not repository.is_ancestor(ours, theirs):
            seen = seen or next((commit.seen for commit in repository.commits("", theirs) if commit.seen), {})
            shared = repository.common_ancestor(theirs, [ours]) if repository.has(ours) else ""
            return Arrival("new remote", shared, theirs, seen)
        if ours and ours in (*known, *self.state.merging):
            return Arrival("usual", shared, theirs, seen)
        return Arrival("restored", ours or shared, theirs, seen)

    def _between_saves(self, work: Callable[[], T]) -> T:
        """Do something that starts over when an editor's save gets in between."""
        for _ in range(_ATTEMPTS):
            with suppress(Conflict):
                return work()
        raise WriteFailed(f"The files in {self.store.folder.root} keep changing. Try again.")

    def _commit(self, parent: str) -> tuple[str, _Progress]:
        """A commit with the vault's files, or `parent` if there is nothing to send."""
        store, report, commits = self.store, self.report, self.commits
        there = commits.files(parent)
        store.flush()
        with store.change(_AUTHOR, upkeep=True) as draft:
            progress = _Progress(
                store.newest_change(), store.purges, fingerprint(store.folder, with_people=self.with_people)
            )
            ours, sidecars = local_version(store, draft), draft.sidecars()
            in_doubt = doubts.in_doubt(store.reviews(), draft.recorder.state_db.was_used)
            if not (ours.files or ours.marks or there):
                return parent, progress
        theirs = commits.version_of(parent, ours, store.now())
        in_doubt |= self._ask_if_much_goes(ours, theirs, in_doubt)
        ours, sidecars, report.waiting = doubts.without(in_doubt, ours, theirs, sidecars)
        files = self._travelling({name: file.data for name, file in ours.files.items()} | sidecars, there)
        changes = {name: files.get(name) for name in {*files, *there} if files.get(name) != there.get(name)}
        report.withheld = list(secrets_among(ours, theirs, files)) if changes else []
        if report.withheld or not changes:
            return parent, progress
        sent = {i: entry for i, entry in ours.entries.items() if entry.file in files}
        pairs = ((theirs.entries.get(i), sent.get(i)) for i in sent.keys() | theirs.entries.keys())
        went = Counts().plus(Edit(old, new) for old, new in pairs if old != new)
        # A mark that this machine can't hold is no news, and the others would only put it back.
        if went == Counts() and changes.keys() == {SIDECAR} and set(ours.marks) < set(theirs.marks):
            return parent, progress
        stored = commits.filters.stored({path_of(name): data for name, data in changes.items()})
        report.went, report.files_went = went, sorted(stored)
        summary = f"{went.added} added, {went.changed} changed, {went.deleted} deleted"
        described = message(summary, self._with_one_more().seen)
        return self.repository.commit([parent], stored, described, store.now()), progress

    def _ask_if_much_goes(
        self, ours: Version, theirs: Version, in_doubt: Collection[str]
    ) -> dict[str, Entry]:
        """Open a review if sending would remove much that nobody was asked about, and give those entries back."""
        meant = {*in_doubt, *(mark.id for mark in ours.marks if mark.purged)}
        if doubts.large_removal(theirs.entries, ours.entries, meant):
            answered = (review for review in self.store.rejected_reviews() if review.kind == "restore")
            meant.update(edit.entry.id for review in answered for edit in review.edits)
        if removed := doubts.large_removal(theirs.entries, ours.entries, meant):
            with self.store.change(_AUTHOR, upkeep=True) as draft:
                doubts.ask_before_sending(draft, removed)
            self.report.reviews += 1
        return {entry.id: entry for entry in removed}

    def _travelling(self, files: Mapping[str, bytes], there: Mapping[str, bytes]) -> dict[str, bytes]:
        for name in files:
            is_a_guests = locate(name.removeprefix(SIDECAR_FOR)).person
            if not (is_a_guests or name_at(path_of(name), with_people=True)):
                raise WriteFailed(
                    f"Not every system can hold a file named {path_of(name)}: rename it, then sync."
                )
        return {
            name: self.commits.filters.with_line_ends(path_of(name), data, there.get(name, b""))
            for name, data in files.items()
            if self.commits.name_at(path_of(name))
        }

    def _note_sent(self, parent: str, commit: str, progress: _Progress) -> None:
        state, report = self.state, self.report
        if commit != parent:
            self._synced = self._with_one_more()
        if report.withheld or report.waiting:
            state.sent_files = ""
        else:
            state.sent, state.sent_files = (progress.change, progress.purges), progress.files
            levels = [level for level in self._synced.levels if level[1] != self._synced.seen]
            levels += [(progress.change, self._synced.seen)] * bool(commit)
            self._synced = replace(self._synced, levels=levels[-_KEPT_LEVELS:])
        self._note(commit)
        if commit and not parent and not self.remote.has_default_branch():
            report.notes.append(
                f"The remote's default branch is not {state.branch}, so a plain clone would be empty. "
                f"On the remote, run: git symbolic-ref HEAD refs/heads/{state.branch}"
            )

    def _with_one_more(self) -> Synced:
        """How far the history has synced, counting one more commit of this machine's."""
        machine, seen = self._synced.machine, self._synced.seen
        return replace(self._synced, seen=seen | {machine: seen.get(machine, 0) + 1})

    def _note(self, commit: str) -> None:
        """Record that the vault has every change up to a commit: in its history first, then in its repository."""
        self._synced = replace(self._synced, commit=commit or self._synced.commit)
        self.store.note_synced(self._synced)
        if commit and commit != self._merged:
            self.repository.note_merged(commit)
        self.state.noted, self._merged = self._synced.commit, commit

    def _follow(self, head: str, commit: str) -> None:
        def is_synced(path: str) -> bool:
            return bool(name_at(path, with_people=self.with_people))

        if stale := follow(self.repository, self.state.remote, head, commit, is_synced, self.store.now()):
            named = ", ".join(stale[:5])
            self.report.notes.append(
                f"Sync leaves {named} alone, which changed on the remote: use plain git for that."
            )
