"""When the sidecars on disk are read, rewritten, or left alone."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from vault.store.db.state import State
from vault.store.db.state_db import SeenSidecar, StateDatabase
from vault.store.disk.folder import Folder
from vault.store.format.document import Layout
from vault.store.format.sidecar import (
    SIDECAR,
    Salvage,
    Sidecar,
    describes,
    read_sidecar,
    render_sidecar,
    sidecar_of,
)
from vault.system.atomic import write_atomically
from vault.text.digest import digest_of

_NOT_OURS_TO_WRITE = ("imemory", "newer")
# Above this, writing the main sidecar would take longer than the rest of a write, so it follows shortly after.
_PROMPT_ENTRIES = 2_000
_UNSEEN = SeenSidecar()


class SidecarFiles:
    """Knows which sidecars came from outside, and writes ours. What records needs a transaction."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._seen: dict[str, SeenSidecar] = {}
        self._read: dict[str, tuple[str, Sidecar]] = {}
        self._problems: dict[str, str] = {}

    def load(self, state_db: StateDatabase) -> None:
        """Learn which sidecars have been written or taken in, by any process."""
        self._seen = state_db.seen_sidecars()

    def problems(self) -> dict[str, str]:
        """What is wrong with each sidecar, by name."""
        advice = "holds git's conflict markers. Both sides are read; `memvault repair` merges them."
        return self._problems | {name: f"{self._folder.path(name)} {advice}" for name in self.conflicted()}

    def conflicted(self) -> list[str]:
        """The names of the sidecars that hold conflict markers."""
        return [name for name, seen in self._seen.items() if seen.is_conflicted]

    def other_keys(self) -> dict[str, dict[str, Any]]:
        """By sidecar, a copy of the keys that this release does not know."""
        return {name: dict(seen.other_keys) for name, seen in self._seen.items() if seen.other_keys}

    def foreign(self, name: str = SIDECAR) -> Sidecar | None:
        """A sidecar that is not as we last wrote it or took it in."""
        snapshot = self._folder.snapshot(name)
        if snapshot.digest == self._seen.get(name, _UNSEEN).digest:
            self._read.pop(name, None)
            return None
        if name not in self._read or self._read[name][0] != snapshot.digest:
            self._read[name] = (snapshot.digest, read_sidecar(snapshot.data))
        return self._read[name][1]

    def arrived(self, files: Iterable[str] = ()) -> dict[str, Sidecar]:
        """Every foreign sidecar among those that we know and those of these memory files."""
        found = ((name, self.foreign(name)) for name in {SIDECAR, *self._seen, *map(sidecar_of, files)})
        return {name: sidecar for name, sidecar in found if sidecar}

    def needs_taking_in(self) -> bool:
        """Whether one has changed under us, and is not just another program's."""
        return any(sidecar.kind not in _NOT_OURS_TO_WRITE for sidecar in self.arrived().values())

    def take_in(
        self, arrived: Mapping[str, Sidecar], state: State, state_db: StateDatabase
    ) -> dict[str, bool]:
        """Record sidecars whose records `state` now has. Gives, for each, whether it describes `state` as it is."""
        complete = {}
        for name, sidecar in arrived.items():
            if sidecar.kind in _NOT_OURS_TO_WRITE or sidecar is not self.foreign(name):
                continue
            snapshot, path = self._folder.snapshot(name), self._folder.path(name)
            self._problems.pop(name, None)
            complete[name] = sidecar.kind == "ours" and _is_complete(name, sidecar, state)
            if sidecar.kind == "broken":
                kept = self._folder.keep_aside(path.name, snapshot.data or b"")
                self._problems[name] = f"{path} was damaged and is rebuilt; see {kept}."
            if sidecar.kind != "ours" and (
                absent := [r for r in sidecar.records if r.id not in state.entries]
            ):
                state_db.begin(Salvage(absent))
            state_db.add_marks(sidecar.marks)
            kept_keys = {} if sidecar.kind == "ours" else self._seen.get(name, _UNSEEN).other_keys
            seen = SeenSidecar(snapshot.digest, sidecar.kind == "conflicted", kept_keys | sidecar.other_keys)
            self._note(name, seen, state_db)
        return complete

    def keep_keys(self, name: str, other_keys: Mapping[str, Any], state_db: StateDatabase) -> None:
        """Have a sidecar hold these unknown keys from its next write on."""
        self._note(name, replace(self._seen.get(name, _UNSEEN), other_keys=dict(other_keys)), state_db)

    def update(self, names: Iterable[str], state: State, state_db: StateDatabase) -> None:
        """See that these sidecars come to describe `state`, now or shortly."""
        for name in names:
            seen = self._seen.get(name, _UNSEEN)
            can_wait = name == SIDECAR and seen.digest and not (seen.is_conflicted or name in self._problems)
            if can_wait and len(state.entries) > _PROMPT_ENTRIES:
                state_db.set_sidecar_due(True)
            else:
                self.write(name, state, state_db)

    def render(self, name: str, state: State, state_db: StateDatabase) -> bytes:
        """The sidecar that describes `state`."""
        files = {file: known for file, known in state.files.items() if sidecar_of(file) == name}
        layouts: dict[str, Layout] = {file: known.layout for file, known in files.items() if known.layout}
        content = Sidecar("ours", [], layouts, state_db.marks(name), self._seen.get(name, _UNSEEN).other_keys)
        return render_sidecar(content, {file: state.record_lines(file) for file in files})

    def write(self, name: str, state: State, state_db: StateDatabase) -> None:
        """Rewrite a sidecar now, unless it is foreign. A failure is only noted, as the database can rebuild it."""
        if self.foreign(name):
            return
        seen, data = self._seen.get(name, _UNSEEN), self.render(name, state, state_db)
        digest, path = digest_of(data), self._folder.path(name)
        if name == SIDECAR:
            state_db.set_sidecar_due(False)
        if digest == seen.digest:
            return
        try:
            write_atomically(path, data, durable=False)
        except OSError as error:
            self._problems[name] = f"Can't write {path}: {error.strerror}."
        else:
            self._folder.wrote(name, data, digest)
            self._note(name, SeenSidecar(digest, False, seen.other_keys), state_db)

    def forget_problems(self) -> None:
        """Stop reporting past troubles, as a new write begins."""
        self._problems.clear()

    def _note(self, name: str, seen: SeenSidecar, state_db: StateDatabase) -> None:
        self._seen[name] = seen
        state_db.note_sidecar(name, seen)


def _is_complete(name: str, sidecar: Sidecar, state: State) -> bool:
    count = sum(len(known.ids) for file, known in state.files.items() if sidecar_of(file) == name)
    entries = state.entries
    return len(sidecar.records) == count and all(
        record.id in entries and describes(record, entries[record.id]) for record in sidecar.records
    )
