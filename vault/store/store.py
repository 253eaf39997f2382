"""The vault's files and history behind one object that threads and processes can share."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from vault.entries.change import ADOPTION, Author, Change, Deletion, Review
from vault.entries.entry import Entry
from vault.entries.location import SKILLS
from vault.entries.project import Project
from vault.errors import Conflict, InvalidInput, NotFound, WriteFailed
from vault.store.disk.folder import SIDECAR, Folder
from vault.store.locking import Locking
from vault.store.reconcile.recorder import Recorder
from vault.store.write.commit import commit
from vault.store.write.draft import Draft
from vault.store.write.purge import Eraser, purge

# One or two characters are more likely a position in a list than the start of an id.
_SHORTEST_ID = 3


class Store:
    """Reads answer from the last `refresh`; writes always start from the files as they are."""

    def __init__(
        self, root: Path, *, lock_timeout: float = 10, clock: Callable[[], float] = time.time
    ) -> None:
        if root.exists() and not root.is_dir():
            raise InvalidInput(f"{root} is a file: name the folder that holds MEMORY.md.")
        self.folder = Folder(root)
        self._recorder = Recorder(self.folder, clock)
        self.project_finder = self._recorder.project_finder
        self._locking = Locking(self._recorder, lock_timeout)
        self._reviews: tuple[int, list[Review]] = (-1, [])

    def refresh(self) -> int:
        """Take in hand edits and other processes' changes. The result moves whenever anything has changed."""
        self._locking.refresh()
        return self._recorder.generation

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
        return self._recorder.openings

    @property
    def is_writable(self) -> bool:
        """Whether the folder exists and may be written, as far as is known."""
        return not self._recorder.database_problem

    def problems(self) -> list[str]:
        """One line for each thing that is wrong with the folder."""
        with self._locking.reading() as recorder:
            found = [*recorder.reader.problems.values(), recorder.sidecar_file.problem]
            found.append(self._locking.recording_problem if recorder.unrecorded else "")
            found.append(recorder.refusal if recorder.refusal and self.folder.root.exists() else "")
        return [problem for problem in found if problem]

    def unreadable(self) -> list[str]:
        """One line for each file whose entries or their details can't be read."""
        with self._locking.reading() as recorder:
            is_newer = recorder.foreign_sidecar().kind == "newer"
            return [*recorder.reader.problems.values(), *([recorder.refusal] if is_newer else [])]

    def entries(self, file: str | None = None) -> list[Entry]:
        """The entries of one file, or of all the Markdown files, in order."""
        found: list[Entry] = []
        with self._locking.reading() as recorder:
            for name in [file] if file else [name for name in recorder.state.files if name != SKILLS]:
                found += recorder.state.entries_in(name)
        return found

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
                found = [
                    entry for entry_id, entry in recorder.state.entries.items() if entry_id.startswith(prefix)
                ]
                gone = recorder.state_db.deleted_with_prefix(prefix)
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

    @contextmanager
    def change(self, author: Author, note: str = "", *, on_request: bool = False) -> Iterator[Draft]:
        """Lock the vault and give a draft, which is written as one change unless the block raises.

        Other writers wait meanwhile, so keep slow work such as a model call outside the block.
        """
        with self._locking.writing() as recorder:
            draft = Draft(recorder, author, note, on_request=on_request)
            yield draft
            if draft.edits or draft.suggestions or draft.accepts or draft.undoes:
                commit(recorder, draft)

    @contextmanager
    def rehearsal(self, author: Author) -> Iterator[Draft]:
        """A draft that is never written, for a dry run. It takes no lock on the folder."""
        self.refresh()
        with self._locking.frozen() as recorder:
            yield Draft(recorder, author)

    def undo(self, author: Author, number: int | None = None, entry_id: str = "") -> Change:
        """Take back one change, or its edit to one entry, keeping later changes. Gives back what was undone."""
        with self.change(author) as draft:
            history = self._recorder.history
            change = history.last_undoable() if number is None else history.change(number)
            edits = tuple(edit for edit in change.edits if entry_id in ("", edit.entry.id))
            if change.source == ADOPTION:
                raise InvalidInput("Adopting changed no file, so there is nothing to undo.")
            if change.undone:
                raise Conflict(f"Change {change.id} is undone already.")
            if entry_id and not edits:
                raise NotFound(f"Change {change.id} did not touch entry {entry_id}.")
            draft.note = f"undo of change {change.id}"
            draft.undoes, draft.undoes_all = change.id, len(edits) == len(change.edits)
            draft.replay(edit.inverse() for edit in edits)
        return replace(change, edits=edits)

    def log(
        self, *, limit: int = -1, before: int = 0, after: int = 0, entry: str = "", edits_each: int = -1
    ) -> list[Change]:
        """Changes, newest first. A negative count means all."""
        with self._locking.reading() as recorder:
            return recorder.history.changes(
                limit=limit, before=before, after=after, entry=entry, edits_each=edits_each
            )

    def newest_change(self) -> int:
        """The id of the newest change, or 0."""
        with self._locking.reading() as recorder:
            return recorder.history.last_id()

    def reviews(self) -> list[Review]:
        """What waits for a person, oldest first, less whatever later changes have overtaken."""
        with self._locking.reading() as recorder:
            if self._reviews[0] != recorder.generation:
                current = map(self._still_open, recorder.history.reviews())
                self._reviews = (recorder.generation, [review for review in current if review.edits])
            return list(self._reviews[1])

    def rejected_reviews(self) -> list[Review]:
        """What a person turned down."""
        with self._locking.reading() as recorder:
            return recorder.history.reviews("rejected")

    def accept(self, author: Author, number: int) -> Review:
        """Carry out a review, as one change."""
        with self.change(author, f"accepted review {number}") as draft:
            review = self._review(number)
            draft.accepts = number
            draft.replay(review.edits)
        return review

    def reject(self, number: int) -> Review:
        """Turn a review down for good."""
        with self._locking.writing() as recorder:
            review = self._review(number)
            recorder.reject(number)
        return review

    def deletions(self, *, in_doubt: bool = False) -> list[Deletion]:
        """Entries that are gone, newest first; only with `in_doubt`, those that wait in a review to be restored."""
        with self._locking.reading() as recorder:
            restores = [] if in_doubt else [review for review in self.reviews() if review.kind == "restore"]
            waiting = {edit.entry.id for review in restores for edit in review.edits}
            return [gone for gone in recorder.state_db.deletions() if gone.entry.id not in waiting]

    def purge(self, author: Author, ids: Collection[str]) -> Eraser:
        """Forget entries, live or deleted, and erase them from the history. Gives back their texts."""
        with self._locking.writing() as recorder:
            draft = Draft(recorder, author)
            for entry_id in filter(draft.get, ids):
                draft.remove(entry_id)
            commit(recorder, draft)
            recorder.record_edits()
            return purge(recorder, ids)

    def count_use(self, entries: Collection[Entry], *, hits: int) -> None:
        """Note that memory was put before a model today. It is not worth waiting or failing for."""
        with suppress(WriteFailed), self._locking.reading() as recorder:
            if not recorder.refusal:
                recorder.count_use(entries, hits)

    def days_used(self) -> list[int]:
        """The days, counted from the epoch in UTC, on which memory was put before a model."""
        with self._locking.reading() as recorder:
            return recorder.state_db.days_used()

    def fold_in(self, *, replace_imemory: bool = False) -> Path | None:
        """Write hits to the sidecar. With `replace_imemory`, keep its sidecar aside and say where."""
        with self._locking.writing() as recorder:
            kept = None
            if replace_imemory and self.has_imemory_sidecar():
                sidecar = self.folder.path(SIDECAR)
                kept = self.folder.keep_aside(sidecar.name, sidecar.read_bytes())
                sidecar.unlink()
            recorder.refresh_sidecar()
            return kept

    def has_imemory_sidecar(self) -> bool:
        """Whether the sidecar is still imemory's, which is read but never written."""
        with self._locking.reading() as recorder:
            return recorder.foreign_sidecar().kind == "imemory"

    def close(self) -> None:
        """Bring the sidecar up to date, and release the history file."""
        self._locking.close()

    def _review(self, number: int) -> Review:
        for review in self.reviews():
            if review.id == number:
                return review
        raise NotFound(f"Review {number} is not waiting, or its entries have changed: see `memvault review`.")

    def _still_open(self, review: Review) -> Review:
        edits = tuple(filter(self._recorder.state.is_as_before, review.edits))
        if review.kind == "restore":  # an entry that came back and was deleted again was deleted on purpose
            went_at = self._recorder.state_db.deleted_at
            edits = tuple(
                edit for edit in edits if edit.before or went_at(edit.entry.id) in (None, review.time)
            )
        # Half a merge would lose words, but each restored entry is worth having by itself.
        return replace(review, edits=edits if review.kind == "restore" or edits == review.edits else ())
