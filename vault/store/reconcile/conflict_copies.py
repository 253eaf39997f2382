"""Offering for review what only a sync tool's conflict copy of a file holds."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vault.entries.change import EDITOR, PURGED, Edit, Review
from vault.entries.entry import Entry, new_id
from vault.errors import InvalidInput
from vault.store.db.history import HistoryTables
from vault.store.db.reviews import ReviewTable
from vault.store.db.state import State
from vault.store.db.state_db import StateDatabase
from vault.store.disk.folder import Folder
from vault.store.format import markdown
from vault.store.format.dividing import divided
from vault.store.format.layouts import Past
from vault.text.digest import words_digest
from vault.text.saved import decode

CONFLICT_COPY = "conflict copy"  # as the source of a review


class ConflictCopies:
    """Reads each conflict copy, as Dropbox, Syncthing and Nextcloud leave them, once."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._read: dict[Path, str] = {}

    def unread(self) -> dict[Path, str]:
        """The copies that are new or changed, each with the name of the file that it is a copy of."""
        copies = self._folder.conflict_copies().items()
        return {
            path: name
            for path, name in copies
            if self._read.get(path) != self._folder.snapshot_at(path).digest
        }

    def reviews(
        self, state: State, state_db: StateDatabase, history: HistoryTables, reviews: ReviewTable, now: float
    ) -> Iterator[Review]:
        """A review for each unread copy that holds entries which the vault neither has nor has turned down."""
        if not (unread := self.unread()):
            return
        erased = state_db.erased_words()
        listed = (review for status in ("open", "accepted", "rejected") for review in reviews.listed(status))
        offered = {
            edit.after.text
            for review in listed
            if review.kind == "restore"
            for edit in review.edits
            if edit.after
        }
        for path, name in unread.items():
            # A sync tool's own overwrite looks like a hand edit, so only other removals are known to be meant.
            past = (row.edit.before for row in history.recent_edits(name) if row.source != EDITOR)
            offered |= {entry.text for entry in past if entry}
            edits = []
            for text, heading in self._entries(path, name, state):
                if not (
                    state.has_text(text) or text in offered or PURGED in text or words_digest(text) in erased
                ):
                    offered.add(text)
                    entry_id = new_id(text, lambda i: i in state.entries or state_db.was_used(i), {})
                    entry = Entry(
                        id=entry_id,
                        text=text,
                        file=name,
                        heading=heading,
                        source=EDITOR,
                        created=now,
                        updated=now,
                    )
                    edits.append(Edit(None, entry))
            if edits:
                reason = f"Only the conflict copy {path.name} holds {'this' if len(edits) == 1 else 'these'}."
                yield Review(
                    time=now, kind="restore", reason=reason, source=CONFLICT_COPY, edits=tuple(edits)
                )

    def _entries(self, path: Path, name: str, state: State) -> list[tuple[str, str]]:
        snapshot = self._folder.snapshot_at(path)
        self._read[path] = snapshot.digest
        with suppress(ValueError, InvalidInput):  # `doctor` names the copy all the same
            text, codec = decode(snapshot.data or b"")
            past = Past(state.has_text, below=[entry.text for entry in state.entries_in(name)])
            document = divided(markdown.parse(text, codec, layout=state.file(name).layout, past=past), past)
            return list(zip(document.texts, document.headings(), strict=True))
        return []
