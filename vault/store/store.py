"""The vault's files and history behind one object that threads and processes can share."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from vault.entries.change import Author, Review
from vault.entries.entry import Entry
from vault.errors import WriteFailed
from vault.store import health
from vault.store.db.reviews import ReviewStatus
from vault.store.db.state_db import Synced
from vault.store.disk.folder import path_of
from vault.store.format.sidecar import SIDECAR
from vault.store.history import reviews
from vault.store.view import StoreView
from vault.store.write.commit import commit
from vault.store.write.draft import Draft
from vault.system.database import transaction

if TYPE_CHECKING:
    from vault.store.write.purge import Purged


class Store(StoreView):
    """The entries, history and reviews of one folder. A write always starts from the files as they are."""

    def repair(self, author: Author) -> list[str]:
        """Mend what a formatter or git did to the files, and what keeps Hermes from writing. Gives their names."""
        if not self.folder.root.exists():
            return []
        with self.change(author, "repair") as draft:
            names = [*self._recorder.sidecars.conflicted(), *health.mend(self._recorder, draft)]
        with self.change(author, "made room for Hermes") as draft:
            names += health.make_room(self._recorder, draft)
        self.flush()
        return sorted(set(map(path_of, names)))

    @contextmanager
    def change(
        self, author: Author, note: str = "", *, on_request: bool = False, upkeep: bool = False
    ) -> Iterator[Draft]:
        """Lock the vault and give a draft, which is written as one change unless the block raises.

        Other writers wait meanwhile, so keep slow work such as a model call outside the block.
        A bare undo passes over `upkeep`.
        """
        with self._locking.writing() as recorder:
            draft = Draft(recorder, author, note, on_request=on_request, upkeep=upkeep)
            yield draft
            if not draft.is_empty:
                commit(recorder, draft)

    @contextmanager
    def rehearsal(self, author: Author, *, on_request: bool = False) -> Iterator[Draft]:
        """A draft that is never written, for a dry run. It takes no lock on the folder."""
        self.refresh()
        with self._locking.frozen() as recorder:
            yield Draft(recorder, author, on_request=on_request)

    def reject(self, number: int) -> Review:
        """Turn a review down, so that it is not proposed again."""
        with self._locking.writing() as recorder:
            return reviews.reject(recorder, number)

    def withdraw(self, is_affected: Callable[[Review], bool]) -> None:
        """Erase some reviews, which unlike rejecting them says nothing of what the user wants."""
        with self._locking.writing() as recorder:
            known = (
                review for status in get_args(ReviewStatus) for review in recorder.reviews.listed(status)
            )
            if any(map(is_affected, known)):
                reviews.withdraw(recorder, is_affected)

    def purge(self, author: Author, ids: Collection[str]) -> "Purged":
        """Forget entries, live or deleted, and erase them from the history, with those that they absorbed."""
        from vault.store.write.purge import purge

        with self._locking.writing() as recorder:
            draft = Draft(recorder, author)
            for entry_id in filter(draft.get, ids):
                draft.remove(entry_id)
            commit(recorder, draft)
            recorder.record_edits()
            return purge(recorder, ids)

    def count_use(
        self, entries: Collection[Entry], *, hits: int, projects: Iterable[str] | None = None
    ) -> None:
        """Note that memory was put before a model today, in these project files. It never waits or fails."""
        with suppress(WriteFailed), self._locking.reading() as recorder:
            if not recorder.refusal:
                recorder.count_use(entries, hits, projects or ())

    def note_synced(self, synced: Synced) -> None:
        """Record how far this history has followed the remote."""
        with self._locking.writing() as recorder, transaction(recorder.state_db.database):
            recorder.state_db.note_synced(synced)

    def flush(self) -> None:
        """Finish any interrupted write, and bring a sidecar that lags or holds a conflict up to date."""
        with self._locking.writing() as recorder:
            recorder.write_sidecars([*recorder.sidecars.conflicted(), *[SIDECAR] * recorder.head.sidecar_due])

    def replace_imemory_sidecar(self) -> Path | None:
        """Put our sidecar in place of imemory's, and say where that is kept."""
        with self._locking.writing() as recorder:
            if not self.has_imemory_sidecar():
                return None
            path = self.folder.path(SIDECAR)
            kept = self.folder.keep_aside(path.name, path.read_bytes())
            path.unlink()
            recorder.record_edits()
            recorder.write_sidecars([SIDECAR])
            return kept
