"""Taking turns at the folder: which locks a reader and a writer hold, and for how long they wait."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from vault.entries.location import MEMORY, USER
from vault.errors import VaultError, WriteFailed
from vault.store.format.sidecar import SIDECAR
from vault.store.reconcile.recorder import Recorder
from vault.store.write.commit import finish_leftovers
from vault.system.atomic import make_private_folder
from vault.system.database import is_corrupt
from vault.system.locks import locked

_READER_PATIENCE_SECONDS = 0.5
_RECORD_AGAIN_SECONDS = 5
_SIDECAR_DELAY_SECONDS = 0.5


class Locking:
    """Hands out the recorder, under the locks that a job needs.

    Locks are taken in one order: Hermes's two, the vault's own, then the mutex over the recorder.
    So a reader never waits behind Hermes, and threads queue on the file locks as processes do.
    """

    def __init__(self, recorder: Recorder, lock_timeout: float) -> None:
        self._recording_problem = ""  # why hand edits that memory shows are not in the history yet
        self._recorder = recorder
        self._folder = recorder.folder
        self._lock_timeout = lock_timeout
        self._mutex = threading.RLock()
        self._frozen = False
        self._tidied = 0  # the opening of the folder whose first write has tidied up
        self._record_again_at = 0.0
        self._sidecar_timer: threading.Timer | None = None
        self._schedule_sidecar()

    @property
    def problem(self) -> str:
        """Why hand edits that memory shows are not in the history yet, if that is so."""
        return self._recording_problem if self._recorder.unrecorded else ""

    def refresh(self) -> None:
        """Take in other processes' changes, and hand edits even if they can't be recorded now."""
        with self.reading() as recorder:
            if self._frozen:
                return
            recorder.catch_up()
            is_behind = recorder.is_behind()
            is_owed = (
                recorder.unrecorded and not recorder.refusal and time.monotonic() > self._record_again_at
            )
        if not (is_behind or is_owed):
            return
        try:
            with self._recording(0 if recorder.unrecorded else _READER_PATIENCE_SECONDS):
                pass
        except WriteFailed as error:
            with self.reading():
                self._recording_problem = (
                    "" if recorder.refusal else f"Hand edits are not recorded yet. {error}"
                )
                self._record_again_at = time.monotonic() + _RECORD_AGAIN_SECONDS
                recorder.catch_up()
                recorder.show_edits()

    @contextmanager
    def reading(self) -> Iterator[Recorder]:
        """The recorder, to this thread alone."""
        with self._mutex, self._explained():
            yield self._recorder

    @contextmanager
    def frozen(self) -> Iterator[Recorder]:
        """`reading`, during which a refresh does nothing, so that the ground does not move under a draft."""
        with self.reading() as recorder:
            was_frozen, self._frozen = self._frozen, True
            try:
                yield recorder
            finally:
                self._frozen = was_frozen

    @contextmanager
    def writing(self) -> Iterator[Recorder]:
        """The recorder, up to date and with every lock held."""
        with self._explained(), ExitStack() as held:
            make_private_folder(self._folder.root)
            with self.reading() as recorder:
                recorder.catch_up(reopen=bool(recorder.connection.problem))
                self._require_writable()
            if is_first := self._tidied != recorder.connection.openings:
                self._folder.keep_locks_out_of_git()
            for name in (MEMORY, USER):
                held.enter_context(locked(self._folder.root / f"{name}.md.lock", self._lock_timeout))
            held.enter_context(self._recording(self._lock_timeout))
            held.enter_context(self.frozen())
            if is_first:
                self._folder.sweep()
                self._tidied = recorder.connection.openings
            finish_leftovers(recorder)
            yield recorder

    def close(self) -> None:
        """Bring the sidecar up to date, and release the history file."""
        if timer := self._sidecar_timer:
            timer.cancel()
            timer.join()
        self._write_due_sidecar()
        with self._mutex:
            self._recorder.connection.close()

    @contextmanager
    def _recording(self, timeout: float) -> Iterator[None]:
        """Hold the vault's own lock, with hand edits recorded."""
        with self.reading():
            self._require_writable()
        with self._explained(), locked(self._folder.private / "lock", timeout), self._mutex:
            self._recorder.record_edits()
            try:
                yield
            finally:
                self._schedule_sidecar()

    def _require_writable(self) -> None:
        if refusal := self._recorder.refusal:
            raise WriteFailed(refusal)

    def _schedule_sidecar(self) -> None:
        if self._recorder.head.sidecar_due and not (self._sidecar_timer and self._sidecar_timer.is_alive()):
            self._sidecar_timer = threading.Timer(_SIDECAR_DELAY_SECONDS, self._write_due_sidecar)
            self._sidecar_timer.daemon = False  # so that a program that just ends still leaves it current
            self._sidecar_timer.start()

    def _write_due_sidecar(self) -> None:
        """If this fails it stays due, for the next write or the next process."""
        if self._recorder.head.sidecar_due:
            with (
                suppress(VaultError),
                self._explained(),
                locked(self._folder.private / "lock", _READER_PATIENCE_SECONDS),
                self._mutex,
            ):
                self._require_writable()
                self._recorder.record_edits()
                self._recorder.write_sidecars([SIDECAR])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            if isinstance(error, sqlite3.Error) and is_corrupt(error):
                self._recorder.connection.note_damage()
                raise WriteFailed(
                    f"The history of {self._folder.root} is damaged, and starts anew: try again."
                ) from error
            cause = getattr(error, "strerror", None) or error
            # A rename names its target second. Windows refuses it while another program has that file open.
            if isinstance(error, PermissionError) and error.filename2:
                raise WriteFailed(
                    f"Can't replace {error.filename2}: {cause}. If another program has it open, close that."
                ) from error
            raise WriteFailed(f"Can't write to {self._folder.root}: {cause}.") from error
