"""Keeping the state in memory, the database and the sidecars in step with the Markdown."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from vault.entries.change import ADOPTION, EDITOR, Change, Deletion, Edit, Mark
from vault.entries.entry import Entry
from vault.entries.location import MEMORY, SKILLS, USER
from vault.store.db.connection import Connection
from vault.store.db.history import HistoryTables
from vault.store.db.intent import Intent, Leftover, clear_temps, has_landed, outcome
from vault.store.db.reviews import ReviewTable
from vault.store.db.state import Delta, State
from vault.store.db.state_db import Head, StateDatabase, Synced
from vault.store.disk.folder import Folder, Snapshot
from vault.store.disk.hermes_limits import hermes_home
from vault.store.format.document import Document
from vault.store.format.sidecar import SIDECAR, Sidecar, sidecar_of
from vault.store.reconcile.conflict_copies import ConflictCopies
from vault.store.reconcile.hand_edits import Reconciliation
from vault.store.reconcile.reader import Reader
from vault.store.reconcile.sidecar_files import SidecarFiles
from vault.store.reconcile.stale_saves import PERHAPS_HERMES, reviews_of, taken_back
from vault.system.database import erase_free_space, impatient, transaction
from vault.system.lazy import lazy
from vault.text.digest import words_digest

if TYPE_CHECKING:
    from vault.projects.finder import ProjectFinder


class Recorder:
    """Holds the vault's `state` in memory, and alone changes it, recording each change in the database.

    Others read its attributes, and write to the tables only within `recording` or `erasing`. `Locking` hands it
    to one thread at a time, and whatever records also needs the vault's lock.
    """

    state_db: StateDatabase
    history: HistoryTables
    reviews: ReviewTable

    def __init__(self, folder: Folder, clock: Callable[[], float], timezone: str) -> None:
        self.folder = folder
        self.timezone = timezone
        self.reader = Reader(folder)
        self.sidecars = SidecarFiles(folder)
        self.connection = Connection(folder, self._use)
        self.state = State()
        self.head = Head()
        self.generation = 0  # moves whenever the entries may have changed
        self.unrecorded = False  # memory shows edits that the database has not got
        self._clock = clock
        self._copies = ConflictCopies(folder)
        self.connection.open(self.newer_format)

    @lazy
    def project_finder(self) -> "ProjectFinder":
        """Which project a folder is part of."""
        from vault.projects.finder import ProjectFinder

        return ProjectFinder(self.folder.root)

    @property
    def refusal(self) -> str:
        """Why nothing may be written, if that is so."""
        return self.newer_format() or self.connection.problem

    def newer_format(self) -> str:
        """What to say if the main sidecar is of a format that this release must not write."""
        if (sidecar := self.sidecars.foreign()) and sidecar.kind == "newer":
            return f"{self.folder.path(SIDECAR)} has a newer format: upgrade memvault to change this vault."
        return ""

    def now(self) -> float:
        """The time, to the millisecond."""
        return round(self._clock(), 3)

    def catch_up(self, *, reopen: bool = False) -> None:
        """Take in what other processes recorded, and follow the folder if it was deleted or swapped."""
        if self.connection.needs_reopening() or reopen:
            self.sidecars = SidecarFiles(self.folder)
            self.connection.open(self.newer_format)
        elif self.state_db.head() != self.head:
            self._load()

    def is_behind(self) -> bool:
        """Whether the folder holds something that memory does not show yet."""
        if self.reader.changed(self.state):
            return True
        return not self.unrecorded and bool(
            not self.head.revision or self.sidecars.needs_taking_in() or self._copies.unread()
        )

    def as_recorded(self, name: str) -> tuple[Snapshot, Document] | None:
        """A file and its document, unless it was saved since it was last recorded."""
        snapshot, recorded = self.folder.snapshot(name), self.state.file(name)
        document = self.reader.document(name, snapshot, self.state)
        if snapshot.digest != recorded.digest:
            return None
        if len(document.texts) != len(recorded.ids) or (
            recorded.damage and document.texts != [entry.text for entry in self.state.entries_in(name)]
        ):
            # The same bytes were once split otherwise, as by another release, so they count as changed.
            self.state.apply(Delta(files={name: replace(recorded, digest="")}))
            return None
        return snapshot, document

    def show_edits(self) -> None:
        """Show hand edits without recording them, for when the vault can't be locked or written."""
        self._apply(self._reconcile()[0].delta)

    def record_edits(self) -> None:
        """Settle any interrupted write, then record hand edits."""
        self.catch_up()
        if self.unrecorded:
            self._load(afresh=True)
        for number, intent in self.state_db.pending(Intent):
            landed = [name for name, swap in intent.swaps.items() if has_landed(self.folder, name, swap)]
            self.conclude(intent, number, landed)
        if not self.is_behind():
            return
        found, arrived, lost = self._reconcile()
        change = Change(
            time=self.now(),
            source=self._hand(),
            by="human",
            note=self._note_on(found),
            edits=tuple(found.edits),
        )
        with self.recording(found.delta, _deletions(change)):
            for review in reviews_of(change, lost, self.state_db.erased_words()):
                self.reviews.open(review)
            if change.edits:
                self.history.record(change)
            complete = self.sidecars.take_in(arrived, self.state, self.state_db)
            for name, keys in found.new_keys.items():
                self.sidecars.keep_keys(name, self.sidecars.other_keys().get(name, {}) | keys, self.state_db)
                complete.update({name: False} if name in complete else {})
            # Changes that come as a sidecar does, or goes, are those of a checkout or a backup, of any age.
            if change.edits and any(name == SIDECAR or arrived[name].kind == "ours" for name in complete):
                self.state_db.note_synced(Synced())
            # What goes as a sidecar comes was deleted elsewhere, and what waits in a review is in doubt.
            if not complete:
                in_doubt = {edit.entry.id for edit in lost}
                self.state_db.add_marks([mark for mark in _marks(change) if mark.id not in in_doubt])
            # A sidecar that git has just written stays as it is, or reading would leave the work tree dirty.
            behind = {name for name in (*_sidecars_of(found.delta), *complete) if not complete.get(name)}
            has_conflict = any(file.damage == "conflict" for file in self.state.files.values())
            if not (has_conflict or self.sidecars.conflicted()):
                self.sidecars.update(behind, self.state, self.state_db)
            for review in self._copies.reviews(
                self.state, self.state_db, self.history, self.reviews, change.time
            ):
                self.reviews.open(review)

    def announce(self, intent: Intent) -> int:
        """Record a write before its files are replaced, and give back the number that `conclude` takes."""
        with transaction(self.state_db.database, durable=True):
            return self.state_db.begin(intent)

    def wrote(self, name: str, data: bytes, digest: str, document: Document) -> None:
        """Note a file that has just been replaced, so that it need not be hashed and parsed again."""
        self.folder.wrote(name, data, digest)
        self.reader.remember(name, digest, document)

    def conclude(
        self, intent: Intent, number: int, landed: Collection[str], *, went_smoothly: bool = False
    ) -> Change | None:
        """Record as much of a write as has landed, and give back its change."""
        recorded = None
        if intent.swaps and not landed:
            with transaction(self.state_db.database):
                self.state_db.finish(number)
        else:
            delta, done, left = outcome(intent, landed, self.state)
            change = replace(intent.change, edits=tuple(done))
            delta.marks += _marks(change)
            with self.recording(delta, _deletions(change, delta.marks), durable=not intent.swaps):
                self.state_db.finish(number)
                self.state_db.finish(intent.finishes)
                if left:
                    self.state_db.begin(Leftover(replace(change, edits=tuple(left), undoes=0, accepts=0)))
                recorded = self.history.record(change) if done else None
                self._settle_reviews(intent)
                for name, other_keys in intent.other_keys.items():
                    self.sidecars.keep_keys(name, other_keys, self.state_db)
                self.sidecars.forget_problems()
                self.sidecars.update({*_sidecars_of(delta), *intent.other_keys}, self.state, self.state_db)
        clear_temps(self.folder, intent, went_smoothly=went_smoothly)
        return recorded

    @contextmanager
    def recording(
        self, delta: Delta, deletions: Iterable[Deletion] = (), *, durable: bool = False
    ) -> Iterator[None]:
        """Record a delta, in one transaction with what the block writes.

        Memory takes the delta even if the database then can't, because the Markdown has it already.
        """
        self._apply(delta)
        with transaction(self.state_db.database, durable=durable):
            self.state_db.save(delta, deletions)
            yield
            head = self.state_db.head()._replace(use_revision=self.head.use_revision)
        self.head, self.unrecorded = head, False

    @contextmanager
    def erasing(self, marks: Collection[Mark]) -> Iterator[None]:
        """Record a purge's marks, and leave no trace of what the block erases in a sidecar or a free page."""
        with transaction(self.state_db.database, durable=True):
            yield
            self.state_db.add_marks(marks)
        self.catch_up()
        self.write_sidecars(set(map(sidecar_of, [*self.state.files, *(mark.file for mark in marks)])))
        erase_free_space(self.state_db.database)

    def count_use(self, entries: Collection[Entry], hits: int, projects: Iterable[str]) -> None:
        """Record use. This alone needs no lock, and gives up at once if the database is busy."""
        with impatient(self.state_db.database), transaction(self.state_db.database):
            self.state_db.count_uses(entries, hits, self.now(), projects)
        self._load()

    def update_sidecars(self, files: Iterable[str]) -> None:
        """Within `recording`, see that the sidecars of these memory files follow."""
        self.sidecars.update(set(map(sidecar_of, files)), self.state, self.state_db)

    def write_sidecars(self, names: Iterable[str]) -> None:
        """Bring these sidecars up to date now."""
        with transaction(self.state_db.database):
            for name in names:
                self.sidecars.write(name, self.state, self.state_db)
        self.catch_up()

    def _settle_reviews(self, intent: Intent) -> None:
        """Open a write's suggestions, and close or reopen the review that it carries out or takes back."""
        change = intent.change
        for review in intent.opens:
            self.reviews.open(review)
        if change.accepts:
            self.reviews.set_status(change.accepts, "accepted")
        if change.undoes and (first := self.history.mark_undone(change.undoes, intent.takes_back)).accepts:
            self.reviews.set_status(first.accepts, "open" if first.undone else "accepted")
            if reopened := self.reviews.find(first.accepts, "open"):
                self.reviews.revise(replace(reopened, time=change.time))

    def _hand(self) -> str:
        return EDITOR if self.head.revision else ADOPTION

    def _note_on(self, found: Reconciliation) -> str:
        """Hermes ends its files without a line end, which few editors do."""
        ends = (
            (self.folder.snapshot(name).data or b"\n")[-1:]
            for name in (MEMORY, USER)
            if name in found.delta.files
        )
        is_alike = self.head.revision and any(end != b"\n" for end in ends) and hermes_home(self.folder.root)
        return PERHAPS_HERMES if is_alike else ""

    def _reconcile(self) -> tuple[Reconciliation, Mapping[str, Sidecar], list[Edit]]:
        """The hand edits, the sidecars that came with them, and the repairs for what an old copy took back."""
        arrived = self.sidecars.arrived(self.reader.changed(self.state))
        together = Sidecar("ours")
        for sidecar in arrived.values():
            together.include(sidecar)
        documents = self.reader.settled(self.state, together)
        keys = self.sidecars.other_keys()
        reconcile = partial(
            Reconciliation,
            self.state,
            self.state_db,
            documents,
            together,
            keys,
            self._hand(),
            self.now(),
            self.timezone,
        )
        found = reconcile()
        stale = taken_back(found.edits, self.state, self.history)
        if mistaken := stale.mistaken | self._reworded_to_erased(found.edits):
            found = reconcile(mistaken)
            stale = taken_back(found.edits, self.state, self.history)
        deleted_elsewhere = {mark.id for mark in together.marks}
        repairs = [edit for edit in stale.repairs if edit.before or edit.entry.id not in deleted_elsewhere]
        return found, arrived, repairs

    def _reworded_to_erased(self, edits: Iterable[Edit]) -> set[str]:
        """The entries for whose rewording some purged words passed, as when an old copy lacks their successor."""
        reworded = [e.entry for e in edits if e.before and e.after and e.before.text != e.after.text]
        erased = self.state_db.erased_words() if reworded else set()
        return {entry.id for entry in reworded if erased and words_digest(entry.text) in erased}

    def _apply(self, delta: Delta) -> None:
        self.state.apply(delta)
        self.generation += 1
        self.unrecorded = True

    def _use(self, database: sqlite3.Connection) -> None:
        self.state_db = StateDatabase(database)
        self.history = HistoryTables(database)
        self.reviews = ReviewTable(database)
        self._load(afresh=True)

    def _load(self, *, afresh: bool = False) -> None:
        self.state_db.database.execute("BEGIN")
        with self.state_db.database:
            head, known, state = self.state_db.head(), self.head, self.state
            if afresh or head.sidecar_revision != known.sidecar_revision:
                self.sidecars.load(self.state_db)
            is_overtaken = self.unrecorded and head.revision != known.revision
            if afresh or is_overtaken or head.purges != known.purges:
                known, state, self.unrecorded = Head(), State(), False
                self.reader.forget()
            if head.revision != known.revision:
                state.apply(self.state_db.since(known.revision))
            for use in self.state_db.uses_since(known.use_revision):
                state.count_use(*use)
        self.generation += state is not self.state or head.revision != known.revision
        # Only now is a fresh state put in place, as `Store.get` reads it without a lock.
        self.state, self.head = state, head


def _deletions(change: Change, marks: Iterable[Mark] = ()) -> list[Deletion]:
    """What a change removes. Upkeep carries out others' deletions, and a mark says that one was a person's."""
    marked = {mark.id for mark in marks}
    by = "auto" if change.upkeep else change.by
    gone = (edit.entry for edit in change.edits if edit.after is None)
    return [Deletion(entry, change.time, "human" if entry.id in marked else by) for entry in gone]


def _marks(change: Change) -> list[Mark]:
    """Marks for what a person deletes. Taking back one's own words is no verdict on them."""
    edits = change.edits if change.by == "human" and not change.upkeep else ()
    gone = (edit.entry for edit in edits if edit.after is None and edit.entry.file != SKILLS)
    return [
        Mark.of_deleted(entry, change.time) for entry in gone if not change.undoes or entry.owner == "auto"
    ]


def _sidecars_of(delta: Delta) -> set[str]:
    files = {*delta.files, *(entry.file for entry in delta.entries), *(mark.file for mark in delta.marks)}
    return set(map(sidecar_of, files))
