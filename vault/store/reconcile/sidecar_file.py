"""When the sidecar on disk is read, rewritten, or left alone."""

from vault.store.db.state import State
from vault.store.db.state_db import StateDatabase
from vault.store.disk.folder import SIDECAR, Folder
from vault.store.format.sidecar import Salvage, Sidecar, describes, read_sidecar
from vault.system.atomic import write_atomically
from vault.text.digest import digest_of

_NOT_OURS_TO_WRITE = ("imemory", "newer")
# Above this it would double a write's time, so it is left for `Locking` to write shortly after.
_PROMPT_ENTRIES = 2_000


class SidecarFile:
    """`ours` is the digest of the sidecar that we last wrote. What writes needs a transaction on the state_db."""

    def __init__(self, folder: Folder) -> None:
        self.problem = ""
        self._folder = folder
        self._read = ("", Sidecar("missing"))

    def foreign(self, ours: str) -> Sidecar:
        """The sidecar, unless it is the one that we wrote."""
        snapshot = self._folder.snapshot(SIDECAR)
        if snapshot.digest == ours:
            self._read = ("", Sidecar("missing"))
        elif snapshot.digest != self._read[0]:
            self._read = (snapshot.digest, read_sidecar(snapshot.data))
        return self._read[1]

    def needs_attention(self, ours: str) -> bool:
        """Whether it has changed under us, and is not just another program's."""
        return (
            self._folder.snapshot(SIDECAR).digest != ours
            and self.foreign(ours).kind not in _NOT_OURS_TO_WRITE
        )

    def update(self, ours: str, state: State, state_db: StateDatabase) -> None:
        """See that it comes to describe `state`, now or shortly."""
        foreign, entries = self.foreign(ours), state.entries
        is_complete = foreign.kind == "ours" and len(foreign.records) == len(entries)
        if is_complete and all(r.id in entries and describes(r, entries[r.id]) for r in foreign.records):
            # One that git just checked out is taken as it is, or reading would leave the work tree dirty.
            state_db.note_sidecar(self._read[0])
        elif len(entries) > _PROMPT_ENTRIES and ours and self._folder.snapshot(SIDECAR).digest == ours:
            state_db.note_sidecar(ours, due=True)
        else:
            self.write(ours, state, state_db)

    def write(self, ours: str, state: State, state_db: StateDatabase) -> None:
        """Rewrite it now. A failure is only noted, as the database can always rebuild it."""
        folder, path = self._folder, self._folder.path(SIDECAR)
        foreign, snapshot = self.foreign(ours), folder.snapshot(SIDECAR)
        if foreign.kind in _NOT_OURS_TO_WRITE or not (state.files or snapshot.digest or ours):
            return
        data = state.sidecar()
        digest = digest_of(data)
        self.problem = ""
        try:
            if foreign.kind == "broken":
                kept = folder.keep_aside(path.name, snapshot.data or b"")
                state_db.begin(
                    Salvage([record for record in foreign.records if record.id not in state.entries])
                )
                self.problem = f"{path} was damaged and is rebuilt; see {kept}."
            if digest != snapshot.digest:
                write_atomically(path, data, durable=False)
                folder.wrote(SIDECAR, data, digest)
        except OSError as error:
            self.problem = f"Can't write {path}: {error.strerror}."
            digest = snapshot.digest
        state_db.note_sidecar(digest)
