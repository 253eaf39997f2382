"""The history of changes, and the reviews that wait for a person."""

import datetime
from collections.abc import Callable

from msgspec.structs import replace

from vault.core.editing import Editing
from vault.entries.change import ADOPTION, PURGE, SYNC, Author, Change, Edit, Review
from vault.entries.validation import end_date
from vault.store.history.credit import credit
from vault.store.history.reviews import accept, reopen
from vault.store.history.undo import redo, undo

_EPOCH = datetime.date(1970, 1, 1)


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
        since: datetime.date | str | None = None,
        until: datetime.date | str | None = None,
        upkeep: bool = True,
        edits_each: int = 20,
    ) -> list[Change]:
        """Changes, newest first, each with its first `edits_each` edits. A negative count means all.

        `before` and `after` are change numbers, and `since` and `until` the first day and the last.
        `text` keeps what holds those words. `upkeep` is such as cues, hand-offs and syncs.
        """
        self.refresh()
        return self.store.log(
            limit=limit,
            before=before,
            after=after,
            since=self._start_of(since) if since else None,
            until=self._end_of(until) if until else None,
            entry=self._any_id(entry_id),
            text=text,
            upkeep=upkeep,
            edits_each=edits_each,
        )

    def as_of_note(self, day: datetime.date | str) -> str:
        """What this machine can't know of a day before it joined or adopted the vault; empty for a later day."""
        firsts = {change.source: change for change in self.log(-1, edits_each=0)}
        if not any(
            firsts[source].time > self._end_of(day) for source in (SYNC, ADOPTION) if source in firsts
        ):
            return ""
        return (
            "This machine's history began after that day. It lacks entries that were deleted before it began, "
            "and may show later wordings."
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
        with self.change() as draft:
            return undo(draft, change_id, self._any_id(entry_id))

    def redo(self, change_id: int | None = None, *, entry_id: str = "") -> Change:
        """Make again the change that was undone last, or a named one."""
        with self.change() as draft:
            redone = redo(draft, change_id, self._any_id(entry_id))
        # Its edits may have been undone one at a time.
        while change_id and not entry_id and any(edit.undone for edit in self.edits(change_id)):
            with self.change() as draft:
                redone = replace(redone, edits=redone.edits + redo(draft, change_id, "").edits)
        return redone

    def credit(self, author: Author, is_theirs: Callable[[Edit], bool], since: float = 0) -> list[Edit]:
        """Record recent hand edits that were in fact another program's as that author's, and give them back."""
        with self.change(author) as draft:
            return credit(draft.recorder, author, is_theirs, since)

    def reviews(self) -> list[Review]:
        """Suggestions, and changes lost to an editor's old copy, that wait for a person."""
        self.refresh()
        return self.store.reviews()

    def rejected_reviews(self) -> list[Review]:
        """The reviews that a person turned down, oldest first, which `reopen` brings back."""
        self.refresh()
        return self.store.rejected_reviews()

    def accept(self, review_id: int, *, keep: str = "") -> Review:
        """Carry out a review. If it has two `wordings`, `keep` may name the entry that is to stay."""
        with self.change() as draft:
            review = accept(draft, review_id, self._any_id(keep))
        if review.source == PURGE:
            self._purge([edit.entry.id for edit in review.edits])
        return review

    def reject(self, review_id: int) -> Review:
        """Turn a review down, so that it is not proposed again."""
        return self.store.reject(review_id)

    def reopen(self, review_id: int) -> Review:
        """Take back the acceptance or rejection of a review, which then waits again."""
        with self.change() as draft:
            return reopen(draft, review_id)

    def _start_of(self, day: datetime.date | str) -> float:
        if isinstance(day, datetime.datetime):
            return day.timestamp()
        return self._end_of(max(end_date(day) or _EPOCH, _EPOCH) - datetime.timedelta(days=1))

    def _any_id(self, name: str) -> str:
        return self.get(name, deleted=True).id if name else ""
