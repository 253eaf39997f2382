"""Reading the folder's files into documents, and waiting for an editor to finish saving one."""

import time
from contextlib import suppress

from vault.entries.location import MEMORY, USER
from vault.errors import InvalidInput, UnreadableFile
from vault.store.db.state import State
from vault.store.disk.folder import Folder, Snapshot
from vault.store.disk.hermes_limits import hermes_home
from vault.store.format.document import Document
from vault.store.format.sidecar import Sidecar
from vault.store.reconcile.parsing import parse_file

# Vim takes the file away while it writes the new one, and others empty it and write it in pieces.
_QUIET_SECONDS = 0.3
_LONGEST_WAIT_SECONDS = 1.0
_POLL_SECONDS = 0.01


class Reader:
    """Parsed files, each kept until its bytes change."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._parsed: dict[str, tuple[str, Document]] = {}
        self._refused: dict[str, tuple[str, str]] = {}
        self.problems: dict[str, str] = {}

    def changed(self, state: State) -> dict[str, Snapshot]:
        """The files that differ from the recorded state, apart from those known to be unreadable."""
        found, problems = {}, {}
        listed = dict.fromkeys(self._folder.names())
        for name in listed | dict.fromkeys(state.files):
            snapshot = self._folder.snapshot(name)
            # Where the disk ignores case, a file renamed from Shop.md to shop.md still answers to its old name.
            snapshot = snapshot if name in listed or snapshot.error else Snapshot()
            if cause := self._known_fault(name, snapshot):
                problems[name] = self._complaint(name, cause)
            elif snapshot.digest != state.file(name).digest:
                found[name] = snapshot
        self.problems = problems
        return found

    def document(
        self, name: str, snapshot: Snapshot, state: State, sidecar: Sidecar | None = None
    ) -> Document:
        """A snapshot, parsed. Raises `UnreadableFile`, and notes the problem, if it can't be."""
        if not (cause := self._known_fault(name, snapshot)):
            digest, document = self._parsed.get(name, ("", None))
            if document and digest == snapshot.digest:
                return document
            try:
                is_hermess = name in (MEMORY, USER) and hermes_home(self._folder.root) is not None
                document = parse_file(name, snapshot, state, sidecar, document, is_hermess=is_hermess)
            except (ValueError, InvalidInput) as error:
                cause = str(error)
                self._refused[name] = (snapshot.digest, cause)
            else:
                self.remember(name, snapshot.digest, document)
                return document
        self.problems[name] = self._complaint(name, cause)
        raise UnreadableFile(self.problems[name])

    def remember(self, name: str, digest: str, document: Document) -> None:
        """Keep a document for as long as the file has this digest."""
        self._parsed[name] = (digest, document)

    def forget(self) -> None:
        """Drop every parsed document."""
        self._parsed.clear()

    def settled(self, state: State, sidecar: Sidecar) -> dict[str, tuple[str, Document]]:
        """The digest and document of each changed file that can be read.

        A file that was touched a moment ago and looks cut short is waited for, so that half a save is not
        taken for a deletion.
        """
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        while True:
            # Taken before the files are read, as on a busy machine a half-written one could age in between.
            looked_at = time.time()
            changed = self.changed(state)
            if time.monotonic() > deadline or not any(
                looked_at - _QUIET_SECONDS < self._folder.touched_at(name) < time.time() + _QUIET_SECONDS
                and self._cut_short(name, snapshot, state, sidecar)
                for name, snapshot in changed.items()
            ):
                break
            time.sleep(_POLL_SECONDS)
        documents = {}
        for name, snapshot in changed.items():
            with suppress(UnreadableFile):
                documents[name] = (snapshot.digest, self.document(name, snapshot, state, sidecar))
        return documents

    def _cut_short(self, name: str, snapshot: Snapshot, state: State, sidecar: Sidecar) -> bool:
        ids = state.file(name).ids
        if not ids:
            return False
        try:
            document = self.document(name, snapshot, state, sidecar)
        except UnreadableFile:
            return True
        last = state.entries[ids[-1]].text
        if not document.texts:
            return True
        stops_midway = (
            not document.tail and last != document.texts[-1] and last.startswith(document.texts[-1])
        )
        return stops_midway or (len(document.texts) < len(ids) and last not in document.texts)

    def _known_fault(self, name: str, snapshot: Snapshot) -> str:
        digest, cause = self._refused.get(name, ("", ""))
        return snapshot.error or (cause if digest == snapshot.digest else "")

    def _complaint(self, name: str, cause: str) -> str:
        return f"Can't read {self._folder.path(name)}: {cause}. It is left as it is."
