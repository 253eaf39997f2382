"""The history of changes, and the reviews that wait for a person."""

import datetime
from collections.abc import Callable

from vault.core.editing import Editing
from vault.entries.change import PURGE, Author, Change, Edit, Review


class History(Editing):
    """`Vault`'s methods for the log, undo and reviews."""

    def log(
        self,
        limit: int = 20,
        *,
        entry_id: str = "",
        before: int = 0,
        after: int = 0,
        text: str = "",
        until: datetime.date | str | None = None,
        edits_each: int = 20,
    ) -> list[Change]:
        """Changes, newest first, each with its first `edits_each` edits. A negative count means all.

        `before` and `after` are change numbers. `text` keeps what holds those words, and `until` is the last day.
        """
        self.refresh()
        entry, time = self._any_id(entry_id), self._end_of(until) if until else None
        return self.store.log(
            limit=limit, before=before, after=after, entry=entry, text=text, until=time, edits_each=edits_each
        )

    def newest_change(self) -> int:
        """The number of the newest change, or 0."""
        self.refresh()
        return self.store.newest_change()

    def edits(self, change_id: int, start: int = 0, limit: int = -1) -> list[Edit]:
        """A stretch of one change's edits."""
        self.refresh()
        return self.store.edits(change_id, start, limit)

    def undo(self, change_id: int | None = None, *, entry_id: str = "") -> Change:
        """Take back the last change or a named one, or just its edit to one entry. Later changes stay."""
        return self.store.undo(self.author, change_id, self._any_id(entry_id))

    def redo(self, change_id: int | None = None, *, entry_id: str = "") -> Change:
        """Make again the change that was undone last, or a named one."""
        return self.store.redo(self.author, change_id, self._any_id(entry_id))

    def credit(self, author: Author, is_theirs: Callable[[Edit], bool], since: float = 0) -> list[Edit]:
        """Record recent hand edits that were in fact another program's as that author's, and give them back."""
        return self.store.credit(author, is_theirs, since)

    def reviews(self) -> list[Review]:
        """Suggestions, and changes lost to an editor's old copy, that wait for a person."""
        self.refresh()
        return self.store.reviews()

    def rejected_reviews(self) -> list[Review]:
        """The reviews that a person turned down, oldest first, which `reopen` brings back."""
        self.refresh()
        return self.store.rejected_reviews()

    def accept(self, review_id: int) -> Review:
        """Carry out a review."""
        review = self.store.accept(self.author, review_id)
        if review.source == PURGE:
            self._purge([edit.entry.id for edit in review.edits])
        return review

    def reject(self, review_id: int) -> Review:
        """Turn a review down, so that it is not proposed again."""
        return self.store.reject(review_id)

    def reopen(self, review_id: int) -> Review:
        """Take back the acceptance or rejection of a review, which then waits again."""
        return self.store.reopen(self.author, review_id)

    def _any_id(self, name: str) -> str:
        return self.get(name, deleted=True).id if name else ""
