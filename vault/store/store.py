"""The vault's files and history behind one object that threads and processes can share."""

import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from vault.atomic import make_private_folder
from vault.errors import Conflict, InvalidInput, NotFound, VaultError, WriteFailed
from vault.store.change import ADOPTION, Author, Change, Deletion, Edit, Review
from vault.store.commit import commit
from vault.store.database import transaction
from vault.store.draft import Draft
from vault.store.entry import MEMORY, PROJECTS, SKILLS, USER, Entry
from vault.store.folder import SIDECAR, Folder
from vault.store.intent import Leftover
from vault.store.locks import locked
from vault.store.mirror import Mirror
from vault.store.purge import Eraser, purge

_READER_PATIENCE_SECONDS = 0.5
_RECORD_AGAIN_SECONDS = 5
_ATTEMPTS = 20


class Store:
    """Reads answer from the last `refresh`; writes always start from the files as they are."""

    def __init__(
        self, root: Path, *, lock_timeout: float = 10, clock: Callable[[], float] = time.time
    ) -> None:
        if root.exists() and not root.is_dir():
            raise InvalidInput(f"{root} is a file: name the folder that holds MEMORY.md.")
        self.folder = Folder(root)
        self._lock_timeout = lock_timeout
        self._mutex = threading.RLock()
        self._mirror = Mirror(self.folder, clock)
        self._writing = False
        self._swept = False
        self._record_again_at = 0.0
        self._recording_problem = ""
        self._reviews: tuple[int, list[Review]] = (-1, [])

    def refresh(self) -> int:
        """Take in hand edits and other processes' changes. The result moves whenever anything has changed."""
        mirror = self._mirror
        with self._mutex, self._explained():
            if self._writing:
                return mirror.generation
            mirror.catch_up()
            is_due = mirror.unrecorded and not mirror.refusal and time.monotonic() > self._record_again_at
            if not (mirror.is_behind() or is_due or not (mirror.head.revision or mirror.unrecorded)):
                return mirror.generation
        try:
            with self._explained(), self._recording(_READER_PATIENCE_SECONDS):
                pass
        except WriteFailed as error:
            with self._mutex, self._explained():
                self._recording_problem = (
                    "" if mirror.refusal else f"Hand edits are not recorded yet. {error}"
                )
                self._record_again_at = time.monotonic() + _RECORD_AGAIN_SECONDS
                mirror.show_edits()
        return mirror.generation

    def now(self) -> float:
        """The time by the store's clock."""
        return self._mirror.now()

    @property
    def purges(self) -> int:
        """How many purges there have been; when it moves, caches must be erased."""
        return self._mirror.head.purges

    @property
    def openings(self) -> int:
        """Moves when the history is another one, whose changes have numbers of their own."""
        return self._mirror.openings

    @property
    def is_writable(self) -> bool:
        """Whether the folder exists and may be written, as far as is known."""
        return not self._mirror.journal_problem

    def problems(self) -> list[str]:
        """One line for each thing that is wrong with the folder."""
        mirror = self._mirror
        with self._mutex:
            found = [*mirror.reader.problems.values(), mirror.sidecar_problem]
            found.append(self._recording_problem if mirror.unrecorded else "")
            found.append(mirror.refusal if self.folder.root.exists() else "")
        return [problem for problem in found if problem]

    def unreadable(self) -> list[str]:
        """One line for each file whose entries or their details can't be read."""
        with self._mutex:
            is_newer = self._mirror.foreign_sidecar().kind == "newer"
            return [*self._mirror.reader.problems.values(), *([self._mirror.refusal] if is_newer else [])]

    def entries(self, file: str | None = None) -> list[Entry]:
        """The entries of one file, or of all the Markdown files, in order."""
        with self._mutex:
            state = self._mirror.state
            names = [file] if file else [name for name in state.files if name != SKILLS]
            return [entry for name in names for entry in state.entries_in(name)]

    def get(self, entry_id: str) -> Entry | None:
        """The entry with exactly this id."""
        with self._mutex:
            return self._mirror.state.entries.get(entry_id)

    def resolve(self, prefix: str, *, deleted: bool = False) -> Entry:
        """The entry whose id is or starts with `prefix`; with `deleted`, also one that is gone."""
        with self._mutex, self._explained():
            entries = self._mirror.state.entries
            if prefix in entries:
                return entries[prefix]
            found = [entry for entry_id, entry in entries.items() if entry_id.startswith(prefix)]
            gone = self._mirror.journal.deleted_with_prefix(prefix) if prefix.isascii() else []
        found += gone if deleted else []
        # One or two characters are more likely a position in a list than an id.
        if len(prefix) < 3 or not found:
            hint = (
                "it was forgotten; `memvault log` shows when"
                if gone and len(prefix) > 2
                else ("`memvault list` shows the ids")
            )
            raise NotFound(f"There is no entry {prefix[:40]!r}: {hint}.")
        if len(found) > 1:
            raise InvalidInput(f"Several ids start with {prefix!r}: give more of it.")
        return found[0]

    def workspaces(self) -> dict[str, str]:
        """Each project file's workspace, empty if it names none."""
        with self._mutex:
            files = self._mirror.state.files.items()
            return {name: file.workspace for name, file in files if name.startswith(PROJECTS) and file.digest}

    @contextmanager
    def change(self, author: Author, note: str = "", *, on_request: bool = False) -> Iterator[Draft]:
        """Lock the vault and give a draft, which is written as one change unless the block raises.

        Other writers wait meanwhile, so keep slow work such as a model call outside the block.
        """
        with self._exclusive():
            draft = Draft(self._mirror, author, note, on_request=on_request)
            yield draft
            if draft.edits or draft.suggestions or draft.accepts or draft.undoes:
                self._commit(draft)
                self._finish_leftovers()

    @contextmanager
    def rehearsal(self, author: Author) -> Iterator[Draft]:
        """A draft that is never written, for a dry run. It takes no lock on the folder."""
        self.refresh()
        with self._mutex, self._explained():
            self._writing = True  # a refresh inside the block must not move the ground under the draft
            try:
                yield Draft(self._mirror, author)
            finally:
                self._writing = False

    def undo(self, author: Author, number: int | None = None, entry_id: str = "") -> Change:
        """Take back one change, or its edit to one entry, keeping later changes. Gives back what was undone."""
        with self.change(author) as draft:
            history = self._mirror.history
            change = history.last_undoable() if number is None else history.change(number)
            edits = tuple(edit for edit in change.edits if entry_id in ("", edit.entry.id))
            if change.source == ADOPTION:
                raise InvalidInput("Adopting changed no file, so there is nothing to undo.")
            if change.undone:
                raise Conflict(f"Change {change.id} is undone already.")
            if not edits:
                raise NotFound(f"Change {change.id} did not touch entry {entry_id}.")
            draft.note = f"undo of change {change.id}"
            draft.undoes = change.id if len(edits) == len(change.edits) else 0
            draft.replay(edit.inverse() for edit in edits)
        return replace(change, edits=edits)

    def log(
        self, *, limit: int = -1, before: int = 0, after: int = 0, entry: str = "", edits_each: int = -1
    ) -> list[Change]:
        """Changes, newest first. A negative count means all."""
        with self._mutex, self._explained():
            history = self._mirror.history
            return history.changes(
                limit=limit, before=before, after=after, entry=entry, edits_each=edits_each
            )

    def reviews(self) -> list[Review]:
        """What waits for a person, oldest first, less whatever later changes have overtaken."""
        with self._mutex, self._explained():
            if self._reviews[0] != self._mirror.generation:
                current = (self._still_open(review) for review in self._mirror.history.reviews())
                self._reviews = (self._mirror.generation, [review for review in current if review.edits])
            return list(self._reviews[1])

    def rejected_reviews(self) -> list[Review]:
        """What a person turned down."""
        with self._mutex, self._explained():
            return self._mirror.history.reviews("rejected")

    def accept(self, author: Author, number: int) -> Review:
        """Carry out a review, as one change."""
        with self.change(author, f"accepted review {number}") as draft:
            review = self._review(number)
            draft.accepts = number
            draft.replay(review.edits)
        return review

    def reject(self, number: int) -> Review:
        """Turn a review down for good."""
        with self._exclusive():
            review = self._review(number)
            self._mirror.reject(number)
        return review

    def deletions(self, *, in_doubt: bool = False) -> list[Deletion]:
        """Entries that are gone, newest first; only with `in_doubt`, those that wait in a review to be restored."""
        with self._mutex, self._explained():
            restores = [] if in_doubt else [review for review in self.reviews() if review.kind == "restore"]
            waiting = {edit.entry.id for review in restores for edit in review.edits}
            return [gone for gone in self._mirror.journal.deletions() if gone.entry.id not in waiting]

    def purge(self, author: Author, ids: Collection[str]) -> Eraser:
        """Forget entries, live or deleted, and erase them from the history. Gives back their texts."""
        with self._exclusive():
            draft = Draft(self._mirror, author)
            for entry_id in ids:
                if draft.get(entry_id):
                    draft.remove(entry_id)
            self._commit(draft)
            self._finish_leftovers()
            self._mirror.record_edits()
            return purge(self._mirror, ids)

    def count_use(self, entries: Collection[Entry], *, hits: int) -> None:
        """Note that memory was put before a model today. It is not worth waiting or failing for."""
        with self._mutex, suppress(sqlite3.Error):
            if not self._mirror.refusal:
                self._mirror.count_use(entries, hits)

    def days_used(self) -> list[int]:
        """The days, counted from the epoch in UTC, on which memory was put before a model."""
        with self._mutex, self._explained():
            return self._mirror.journal.days_used()

    def fold_in(self, *, replace_imemory: bool = False) -> Path | None:
        """Write hits to the sidecar. With `replace_imemory`, keep its sidecar aside and say where."""
        with self._exclusive():
            kept = None
            if replace_imemory and self._mirror.foreign_sidecar().kind == "imemory":
                kept = self.folder.keep_aside(
                    self.folder.label(SIDECAR), self.folder.path(SIDECAR).read_bytes()
                )
                self.folder.path(SIDECAR).unlink()
            with transaction(self._mirror.journal.database):
                self._mirror.write_sidecar()
            return kept

    def has_imemory_sidecar(self) -> bool:
        """Whether the sidecar is still imemory's, which is read but never written."""
        with self._mutex:
            return self._mirror.foreign_sidecar().kind == "imemory"

    def close(self) -> None:
        """Release the history file."""
        with self._mutex:
            self._mirror.close()

    def _review(self, number: int) -> Review:
        for review in self.reviews():
            if review.id == number:
                return review
        raise NotFound(f"Review {number} is not waiting, or its entries have changed: see `memvault review`.")

    def _still_open(self, review: Review) -> Review:
        edits = tuple(edit for edit in review.edits if self._applies(edit))
        if review.kind == "restore":  # an entry that came back and was deleted again was deleted on purpose
            went_at = self._mirror.journal.deleted_at
            edits = tuple(edit for edit in edits if edit.before or went_at(edit.entry.id) == review.time)
        # Half a merge would lose words, but each restored entry is worth having by itself.
        return replace(review, edits=edits if review.kind == "restore" or edits == review.edits else ())

    def _applies(self, edit: Edit) -> bool:
        current = self._mirror.state.entries.get(edit.entry.id)
        return (current and current.text) == (edit.before and edit.before.text)

    def _commit(self, draft: Draft) -> None:
        for _ in range(_ATTEMPTS):
            if commit(self._mirror, draft):
                return
            self._mirror.record_edits()
            for entry_id, edit in draft.edits.items():
                current = self.get(entry_id)
                if not self._applies(edit) or (current and edit.before and current.file != edit.before.file):
                    raise Conflict(f"Entry {entry_id} was edited by hand just now, and that edit stands.")
        raise WriteFailed(
            f"The files in {self.folder.root} keep changing, so nothing was written. Try again."
        )

    def _finish_leftovers(self) -> None:
        for number, leftover in self._mirror.journal.pending(Leftover):
            change = leftover.change
            draft = Draft(
                self._mirror, Author(change.source, change.by, change.session), change.note, on_request=True
            )
            draft.finishes = number
            for edit in change.edits:
                with suppress(Conflict):
                    draft.replay([edit])
            # A file that can't be written now must not hold up writes to the others.
            with suppress(VaultError):
                self._commit(draft)

    @contextmanager
    def _recording(self, timeout: float) -> Iterator[None]:
        """Hold the vault's own lock, with hand edits recorded. Threads queue on the file lock like processes."""
        with self._mutex:
            if refusal := self._mirror.refusal:
                raise WriteFailed(refusal)
        with locked(self.folder.private / "lock", timeout), self._mutex:
            self._mirror.record_edits()
            yield

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        """Hold every lock that a writer needs: Hermes's first, so that readers never wait behind Hermes."""
        with self._explained(), ExitStack() as held:
            make_private_folder(self.folder.root)
            with self._mutex:
                self._mirror.catch_up(reopen=bool(self._mirror.journal_problem))
                if refusal := self._mirror.refusal:
                    raise WriteFailed(refusal)
            for name in (MEMORY, USER):
                held.enter_context(locked(self.folder.root / f"{name}.md.lock", self._lock_timeout))
            held.enter_context(self._recording(self._lock_timeout))
            self._writing = True
            held.callback(setattr, self, "_writing", False)
            if not self._swept:
                self.folder.sweep()
                self._swept = True
            self._finish_leftovers()
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", None) or error
            raise WriteFailed(f"Can't write to {self.folder.root}: {cause}.") from error
