"""Keeping what was deleted, typed over or purged from being learned again."""

from collections.abc import Iterator
from functools import cached_property

from vault.entries.change import ADOPTION, Deletion
from vault.entries.location import SKILLS
from vault.learn.capture.database import LearningDatabase
from vault.learn.capture.turns import TRANSCRIPT, Turn
from vault.learn.compare import content_terms, restates
from vault.learn.extract.batch import TURN_SECONDS, Batch
from vault.learn.extract.sources import Source
from vault.learn.reports import Unfounded
from vault.learn.skills.skills import fields_of
from vault.store.store import Store

TAKEN_BACK = "taken-back-"  # before an entry's id, the mark of when `undo --past` took it back
_CHANGES_CHECKED = 500


class Deleted:
    """What is gone from the vault, as it bears on one batch. Use it while the vault is locked."""

    def __init__(self, batch: Batch, store: Store) -> None:
        self._batch = batch
        self._store = store

    def refuse_fact(self, text: str, source: Source, *, is_requested: bool) -> None:
        """Raise `Unfounded` if the text says what was deleted, unless the user has said it again since."""
        situation = source.turn.situation
        is_said = source.speaker == "user"
        mark = self._store.mark_of(text)
        # A transcript may be older than the purge, though it counts as said when it was first seen.
        is_asked_anew = is_requested and not situation.session.startswith(TRANSCRIPT)
        if mark and mark.purged and not (is_asked_anew and situation.time > mark.time):
            raise Unfounded("it was erased for good")
        times = [mark.time] if mark and not self._was_taken_back(mark.id, mark.time) else []
        for gone in self._saying(text):
            # "Forget that I own a canoe" ends after the deletion that it asked for, and is not saying it again.
            was_asked_for = not is_requested and self._was_during(source.turn, gone)
            times.append(situation.time if was_asked_for else gone.time)
        if any(not is_said or situation.time <= time for time in times):
            raise Unfounded("it was deleted or overwritten, and the user has not said it since")

    def refuse_habit(self, text: str) -> None:
        """Raise `Unfounded` if a habit like this was deleted. Asking for it again, as people will, is no appeal."""
        if any(gone.entry.habit for gone in self._saying(text)):
            raise Unfounded("the habit was deleted")

    def refuse_skill(self, name: str, *, is_dictated: bool) -> None:
        """Raise `Unfounded` if a skill of this name was deleted, unless the user has given its steps since."""
        said_at = self._batch.turns[-1].situation.time
        for gone in self._deletions:
            is_namesake = gone.entry.file == SKILLS and fields_of(gone.entry).get("name") == name
            if is_namesake and (gone.time >= said_at or not is_dictated):
                raise Unfounded("it was deleted")

    def _saying(self, text: str) -> Iterator[Deletion]:
        """What this person no longer has that said much the same."""
        stems = {term[:4] for term in content_terms(text)}
        for gone in self._deletions:
            entry, lowered = gone.entry, gone.entry.text.lower()
            could_match = not lowered.isascii() or any(stem in lowered for stem in stems)
            is_theirs = entry.location.person == self._batch.situation.person
            is_a_memory = entry.file != SKILLS and entry.kind != "hand-off"
            if could_match and is_theirs and is_a_memory and restates(text, entry.text):
                yield gone

    def _was_during(self, turn: Turn, gone: Deletion) -> bool:
        """Whether an agent deleted an entry while it was answering a turn."""
        before = self._batch.before(turn)
        start = max(before.time if before else 0, turn.time - TURN_SECONDS)
        return gone.by == "auto" and start < gone.time <= turn.time

    @cached_property
    def _deletions(self) -> list[Deletion]:
        """What is gone, even if a review offers it back, and what a person has overwritten since these turns."""
        gone = self._store.deletions(in_doubt=True)
        since = self._batch.all[0].situation.time
        for summary in self._store.log(limit=_CHANGES_CHECKED, edits_each=0):
            if summary.by == "human" and summary.time >= since and summary.source != ADOPTION:
                edits = self._store.edits(summary.id)
                reworded = (edit.before for edit in edits if edit.action == "update" and edit.files)
                gone += (Deletion(entry, summary.time, summary.by) for entry in reworded if entry)
        return [one for one in gone if not self._was_taken_back(one.entry.id, one.time)]

    def _was_taken_back(self, entry_id: str, time: float) -> bool:
        """Undoing a whole run over past sessions is no verdict on one entry, which another run may learn again."""
        return time <= self._taken_back.get(TAKEN_BACK + entry_id, 0)

    @cached_property
    def _taken_back(self) -> dict[str, float]:
        query = "SELECT name, value FROM marks WHERE name GLOB ?"
        return dict(LearningDatabase(self._store.folder).rows(query, f"{TAKEN_BACK}*"))
