"""Keeping the state in memory, the database and the sidecar in step with the Markdown."""

import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress

import msgspec
from msgspec.structs import replace

from vault.entries.change import ADOPTION, EDITOR, Change, Deletion, Review
from vault.entries.entry import Entry
from vault.errors import UnreadableFile
from vault.projects.finder import ProjectFinder
from vault.store.db import state_db
from vault.store.db.history import History
from vault.store.db.intent import Intent, Leftover, clear_temps, has_landed, outcome
from vault.store.db.state import Delta, State
from vault.store.db.state_db import Head, StateDatabase
from vault.store.disk.folder import SIDECAR, Folder
from vault.store.format.sidecar import Sidecar
from vault.store.reconcile.hand_edits import Reconciliation
from vault.store.reconcile.reader import Reader
from vault.store.reconcile.sidecar_file import SidecarFile
from vault.store.reconcile.stale_saves import restorations
from vault.system.database import copy_in_memory, impatient, is_corrupt, open_database, set_aside, transaction


class Recorder:
    """Not thread-safe. Whatever records needs the vault's lock."""

    state_db: StateDatabase
    history: History

    def __init__(self, folder: Folder, clock: Callable[[], float]) -> None:
        self.folder = folder
        self.reader = Reader(folder)
        self.project_finder = ProjectFinder(folder.root)
        self.sidecar_file = SidecarFile(folder)
        self.state = State()
        self.head = Head()
        self.generation = 0  # moves whenever the entries may have changed
        self.openings = 0  # moves when the database is another one, as after the folder was swapped
        self.unrecorded = False  # memory shows edits that the database has not got
        self.database_problem = ""  # why the database is only a copy in memory
        self.is_damaged = False  # a query found the database corrupt, so it is to be set aside
        self._clock = clock
        self._path = folder.private / state_db.FILE_NAME
        self._open()

    @property
    def refusal(self) -> str:
        """Why nothing may be written, if that is so."""
        if self.foreign_sidecar().kind == "newer":
            return f"{self.folder.path(SIDECAR)} has a newer format: upgrade memvault to change this vault."
        return self.database_problem

    def catch_up(self, *, reopen: bool = False) -> None:
        """Take in what other processes recorded, and follow the folder if it was deleted or swapped."""
        is_another = self._identity() != self._opened
        self.is_damaged &= not is_another
        if reopen or is_another or self.is_damaged:
            self.close()
            self._open()
        elif self.state_db.head() != self.head:
            self._load()

    def is_behind(self) -> bool:
        """Whether the folder holds something that memory does not show yet."""
        sidecar_differs = not self.unrecorded and self.sidecar_file.needs_attention(self.head.sidecar)
        return bool(self.reader.changed(self.state)) or sidecar_differs

    def foreign_sidecar(self) -> Sidecar:
        """The sidecar, unless it is the one that we wrote."""
        return self.sidecar_file.foreign(self.head.sidecar)

    def show_edits(self) -> None:
        """Show hand edits without recording them, for when the vault can't be locked or written."""
        self._apply(self._reconcile().delta)

    def record_edits(self) -> None:
        """Settle any interrupted write, then record hand edits."""
        self.catch_up()
        if self.unrecorded:
            self._load(afresh=True)
        for number, intent in self.state_db.pending(Intent):
            landed = [name for name, swap in intent.swaps.items() if has_landed(self.folder, name, swap)]
            self.conclude(intent, number, landed)
        if not self.is_behind() and self.head.revision:
            return
        found = self._reconcile()
        change = Change(time=self.now(), source=self._hand(), by="human", edits=tuple(found.edits))
        with self._recording(found.delta, change):
            if change.source == EDITOR and (lost := restorations(found.edits, self.state, self.history)):
                files = ", ".join(sorted({self.folder.label(edit.entry.file) for edit in lost}))
                reason = f"A save of {files} took back recent changes; the editor may have held an old copy."
                self.history.open_review(
                    Review(time=change.time, kind="restore", reason=reason, source=EDITOR, edits=tuple(lost))
                )
            if change.edits:
                self.history.record(change)
            self.sidecar_file.update(self.head.sidecar, self.state, self.state_db)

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
            with self._recording(delta, change, durable=not intent.swaps):
                self.state_db.finish(number)
                self.state_db.finish(intent.finishes)
                if left:
                    self.state_db.begin(Leftover(replace(change, edits=tuple(left), undoes=0)))
                for review in intent.opens:
                    self.history.open_review(review)
                self.history.close_review(intent.accepts, "accepted")
                recorded = (
                    self.history.record(change, undoes_all=intent.undoes_all)
                    if done or change.undoes
                    else None
                )
                # A sidecar that came from outside in the meantime is read first, with the hand edits.
                if self.foreign_sidecar().kind != "ours":
                    self.sidecar_file.update(self.head.sidecar, self.state, self.state_db)
        clear_temps(self.folder, intent, went_smoothly=went_smoothly)
        return recorded

    def reject(self, review: int) -> None:
        """Record that a review was turned down."""
        with self._recording(Delta(), durable=True):
            self.history.close_review(review, "rejected")

    def count_use(self, entries: Collection[Entry], hits: int) -> None:
        """Record use. This alone needs no lock, and gives up at once if the database is busy."""
        with impatient(self.state_db.database), transaction(self.state_db.database):
            self.state_db.count_uses(entries, hits, self.now())
        self._load()

    def refresh_sidecar(self) -> None:
        """Bring the sidecar up to date now, hits included."""
        with transaction(self.state_db.database):
            self.sidecar_file.write(self.head.sidecar, self.state, self.state_db)
        self.catch_up()

    def now(self) -> float:
        """The time, to the millisecond."""
        return round(self._clock(), 3)

    def close(self) -> None:
        """Close the state_db."""
        self.state_db.database.close()

    def _hand(self) -> str:
        return EDITOR if self.head.revision else ADOPTION

    def _reconcile(self) -> Reconciliation:
        sidecar = self.foreign_sidecar()
        documents = self.reader.settled(self.state, sidecar)
        return Reconciliation(self.state, self.state_db, documents, sidecar, self._hand(), self.now())

    def _apply(self, delta: Delta) -> None:
        self.state.apply(delta)
        self.generation += 1
        self.unrecorded = True

    @contextmanager
    def _recording(
        self, delta: Delta, change: Change | None = None, *, durable: bool = False
    ) -> Iterator[None]:
        """Memory takes the delta even if the database then can't, because the Markdown has it already."""
        self._apply(delta)
        with transaction(self.state_db.database, durable=durable):
            self.state_db.save(delta, _deletions(change) if change else ())
            yield
            head = self.state_db.head()._replace(use_revision=self.head.use_revision)
        self.head, self.unrecorded = head, False

    def _identity(self) -> tuple[int, ...]:
        found = []
        with suppress(OSError):
            found.append(self.folder.root.stat().st_ino)
            found.append(self._path.stat().st_ino)
        return tuple(found)

    def _open(self) -> None:
        self.openings += 1
        self.head = Head()
        try:
            self._open_database()
        except (OSError, sqlite3.Error, UnreadableFile) as error:
            cause = getattr(error, "strerror", None) or error
            self.database_problem = (
                str(error)
                if isinstance(error, UnreadableFile)
                else (f"Can't write to {self.folder.root}: {cause}.")
            )
            self._use(copy_in_memory(self._path, state_db.MIGRATIONS))
        self._opened = self._identity()

    def _open_database(self) -> None:
        self.database_problem = ""
        if not self._path.exists():
            self.folder.root.stat()  # reading never creates the vault
            if self.refusal:
                raise UnreadableFile(self.refusal)
        if not self.is_damaged:
            try:
                return self._use(open_database(self._path, state_db.MIGRATIONS))
            except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
                if isinstance(error, sqlite3.Error) and not is_corrupt(error):
                    raise
        self.is_damaged = False
        set_aside(self._path)
        return self._use(open_database(self._path, state_db.MIGRATIONS))

    def _use(self, database: sqlite3.Connection) -> None:
        self.state_db, self.history = StateDatabase(database), History(database)
        try:
            self._load(afresh=True)
        except BaseException:
            database.close()
            raise

    def _load(self, *, afresh: bool = False) -> None:
        self.state_db.database.execute("BEGIN")
        with self.state_db.database:
            head, known, state = self.state_db.head(), self.head, self.state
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


def _deletions(change: Change) -> Sequence[Deletion]:
    return [Deletion(edit.entry, change.time, change.by) for edit in change.edits if edit.after is None]
