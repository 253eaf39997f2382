"""Reading a vault: its entries, its history, and what is wrong with its files."""

import time
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from vault.entries.change import ADOPTION, SYNC, Change, Deletion, Edit, Mark, Review
from vault.entries.entry import Entry
from vault.entries.file_names import file_order
from vault.entries.location import SKILLS
from vault.entries.project import Project
from vault.errors import InvalidInput, NotFound
from vault.store import health
from vault.store.db.history import LogQuery
from vault.store.db.state_db import Synced
from vault.store.disk.folder import Folder
from vault.store.disk.hermes_limits import hermes_home
from vault.store.format.sidecar import SIDECAR
from vault.store.history import reviews
from vault.store.locking import Locking
from vault.store.reconcile.recorder import Recorder
from vault.text.digest import words_digest

if TYPE_CHECKING:
    from vault.projects.finder import ProjectFinder

# One or two characters are more likely a position in a list than the start of an id.
_SHORTEST_ID = 3


class StoreView:
    """The reading half of `Store`. It answers from the last `refresh`."""

    def __init__(
        self,
        root: Path,
        *,
        lock_timeout: float = 10,
        clock: Callable[[], float] = time.time,
        timezone: str = "",
    ) -> None:
        if root.exists() and not root.is_dir():
            raise InvalidInput(f"{root} is a file: name the folder that holds MEMORY.md.")
        self.folder = Folder(root)
        self._recorder = Recorder(self.folder, clock, timezone)
        self._locking = Locking(self._recorder, lock_timeout)
        self._reviews: tuple[int, list[Review]] = (-1, [])
        self._marks: tuple[int, dict[str, Mark]] = (-1, {})

    def refresh(self) -> int:
        """Take in hand edits and other processes' changes. The result moves whenever anything has changed."""
        self._locking.refresh()
        return self._recorder.generation

    @property
    def project_finder(self) -> "ProjectFinder":
        """Which project a folder is part of."""
        return self._recorder.project_finder

    @property
    def generation(self) -> int:
        """A count that has moved if the entries in memory have."""
        return self._recorder.generation

    def now(self) -> float:
        """The time by the store's clock."""
        return self._recorder.now()

    @property
    def purges(self) -> int:
        """How many purges there have been; when it moves, caches must be erased."""
        return self._recorder.head.purges

    @property
    def openings(self) -> int:
        """Moves when the history is another one, whose changes have numbers of their own."""
        return self._recorder.connection.openings

    @property
    def is_writable(self) -> bool:
        """Whether the folder exists and may be written, as far as is known."""
        return not self._recorder.connection.problem

    @property
    def is_shared_with_hermes(self) -> bool:
        """Whether the folder is Hermes's `memories`."""
        return hermes_home(self.folder.root) is not None

    def problems(self) -> list[str]:
        """One line for each thing that is wrong with the folder."""
        with self._locking.reading() as recorder:
            found = [
                *recorder.reader.problems.values(),
                *recorder.sidecars.problems().values(),
                self._locking.problem,
            ]
            found += health.damage(recorder)
            found.append(recorder.refusal if recorder.refusal and self.folder.root.exists() else "")
        return [problem for problem in found if problem]

    def findings(self, linked: Collection[Path] = ()) -> list[health.Finding]:
        """What else `doctor` should say about the files: copies, misnamed ones, and how Hermes's two stand."""
        with self._locking.reading() as recorder:
            return list(health.findings(recorder, linked))

    def unreadable(self) -> list[str]:
        """A line for each file whose entries, or their details, can't be read."""
        return list(filter(None, self._faults().values()))

    def problem_with(self, file: str) -> str:
        """Why one file can't be read, if that is so."""
        return self._faults().get(file, "")

    def entries(self, file: str | None = None) -> list[Entry]:
        """The entries of one file, or of all the Markdown files, in order."""
        found: list[Entry] = []
        with self._locking.reading() as recorder:
            for name in [file] if file else [name for name in recorder.state.files if name != SKILLS]:
                found += recorder.state.entries_in(name)
        return found

    def entries_as_of(self, time: float) -> list[Entry]:
        """The entries of all the Markdown files as they were at a time, by the history."""
        with self._locking.reading() as recorder:
            return _entries_as_of(recorder, time)

    def get(self, entry_id: str) -> Entry | None:
        """The entry with exactly this id."""
        return self._recorder.state.entries.get(entry_id)

    def resolve(self, prefix: str, *, deleted: bool = False) -> Entry:
        """The entry whose id is or starts with `prefix`; with `deleted`, also one that is gone."""
        found, gone = [], []
        with self._locking.reading() as recorder:
            if entry := self.get(prefix):
                return entry
            if len(prefix) >= _SHORTEST_ID and prefix.isascii():
                gone = recorder.state_db.deleted_with_prefix(prefix)
                if not (gone and gone[0].id == prefix):
                    found = [
                        e for entry_id, e in recorder.state.entries.items() if entry_id.startswith(prefix)
                    ]
        found += gone if deleted else []
        if not found:
            hint = "it was forgotten; `memvault log` shows when" if gone else "`memvault list` shows the ids"
            raise NotFound(f"There is no entry {prefix[:40]!r}: {hint}.")
        if len(found) > 1:
            raise InvalidInput(f"Several ids start with {prefix!r}: give more of it.")
        return found[0]

    def projects(self) -> dict[str, Project]:
        """The project files that are there, each with what its front matter names."""
        with self._locking.reading() as recorder:
            state = recorder.state
            return {name: project for name, project in state.projects().items() if state.file(name).digest}

    def log(self, **asked: Unpack[LogQuery]) -> list[Change]:
        """Changes, newest first."""
        with self._locking.reading() as recorder:
            return recorder.history.changes(**asked)

    def came_by_sync(self, entry_id: str) -> bool:
        """Whether an entry's present words came from another machine."""
        with self._locking.reading() as recorder:
            return recorder.history.came_by_sync(entry_id)

    def edits(self, number: int, start: int = 0, limit: int = -1) -> list[Edit]:
        """A stretch of one change's edits."""
        with self._locking.reading() as recorder:
            return recorder.history.edits(
                recorder.history.change(number, edits_each=0).id, start=start, limit=limit
            )

    def use_revision(self) -> int:
        """A number that moves whenever any process counts a use."""
        with self._locking.reading() as recorder:
            return recorder.head.use_revision

    def newest_change(self) -> int:
        """The id of the newest change, or 0."""
        with self._locking.reading() as recorder:
            return recorder.history.last_id()

    def reviews(self) -> list[Review]:
        """What waits for a person, oldest first, less whatever later changes have overtaken."""
        with self._locking.reading() as recorder:
            if self._reviews[0] != recorder.generation:
                self._reviews = (recorder.generation, reviews.waiting(recorder))
            return list(self._reviews[1])

    def rejected_reviews(self) -> list[Review]:
        """What a person turned down."""
        with self._locking.reading() as recorder:
            return recorder.reviews.listed("rejected")

    def deletions(self, *, in_doubt: bool = False) -> list[Deletion]:
        """Entries that are gone, newest first; only with `in_doubt`, those that wait in a review to be restored."""
        with self._locking.reading() as recorder:
            restores = [] if in_doubt else [review for review in self.reviews() if review.kind == "restore"]
            waiting = {edit.entry.id for review in restores for edit in review.edits}
            return [gone for gone in recorder.state_db.deletions() if gone.entry.id not in waiting]

    def marks(self) -> list[Mark]:
        """What is left of the entries that a person deleted or purged, on any machine."""
        with self._locking.reading() as recorder:
            return recorder.state_db.marks()

    def mark_of(self, text: str) -> Mark | None:
        """The mark of an entry that said this, whatever its case and spacing; that of a purge if there is one."""
        with self._locking.reading() as recorder:
            if self._marks[0] != recorder.generation:
                ranked = sorted(self.marks(), key=lambda mark: (mark.purged, mark.time))
                self._marks = (recorder.generation, {words: mark for mark in ranked for words in mark.words})
            return self._marks[1].get(words_digest(text)) if self._marks[1] else None

    def was_erased(self, text: str) -> bool:
        """Whether an entry that once said this was purged, on any machine."""
        return (mark := self.mark_of(text)) is not None and mark.purged

    def purges_owed(self, arriving: Iterable[Mark] = ()) -> list[str]:
        """The ids of entries that are still known here, though a mark, kept or arriving, says they were purged."""
        with self._locking.reading() as recorder:
            return recorder.state_db.purges_owed(arriving)

    def synced(self) -> Synced:
        """How far this history has followed the remote."""
        with self._locking.reading() as recorder:
            return recorder.state_db.synced()

    def days_used(self, project: str = "") -> list[int]:
        """The days, counted from the epoch in UTC, on which memory was used, in one project file or at all."""
        with self._locking.reading() as recorder:
            return recorder.state_db.days_used(project)

    def has_imemory_sidecar(self) -> bool:
        """Whether the sidecar is still imemory's, which is read but never written."""
        with self._locking.reading() as recorder:
            return (sidecar := recorder.sidecars.foreign()) is not None and sidecar.kind == "imemory"

    def close(self) -> None:
        """Bring the sidecar up to date, and release the history file."""
        self._locking.close()

    def _faults(self) -> dict[str, str]:
        with self._locking.reading() as recorder:
            return recorder.reader.problems | {SIDECAR: recorder.newer_format()}


def _entries_as_of(recorder: Recorder, time: float) -> list[Entry]:
    """The entries of the Markdown files at a time, file by file. What was purged since is not among them."""
    state = recorder.state
    then: dict[str, Entry | None] = {e.id: e for name in state.files for e in state.entries_in(name)}
    for source, edit in recorder.history.edits_since(time):
        then[edit.entry.id] = edit.after if _was_made_by(time, source, edit) else edit.before
    entries = (entry for entry in then.values() if entry and entry.file != SKILLS)
    return sorted(entries, key=lambda entry: file_order(entry.file))


def _was_made_by(time: float, source: str, edit: Edit) -> bool:
    """Whether an edit only brought here, with a sidecar's times, what existed elsewhere by then."""
    if source not in (ADOPTION, SYNC) or not edit.after:
        return False
    if not edit.before:
        return edit.after.created <= time
    return edit.before.text != edit.after.text and edit.after.updated <= time
