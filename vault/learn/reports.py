"""What learning, a consolidation or the writing of cues did, or in a dry run would do."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from vault.entries.change import Edit, Review
from vault.entries.location import SKILLS
from vault.errors import InvalidInput
from vault.store.write.draft import Draft
from vault.text.counts import counted
from vault.text.secrets import mask


class Unfounded(Exception):
    """A proposal is dropped; the message says why."""


class Dropped(msgspec.Struct, frozen=True):
    """Something that a model proposed and that was not stored."""

    text: str
    reason: str


class Report(msgspec.Struct, kw_only=True):
    """`changes` are the numbers that `undo` takes; `problems` say why anything was left undone."""

    dry_run: bool = False
    changes: list[int] = []
    edits: list[Edit] = []
    suggestions: list[Review] = []
    dropped: list[Dropped] = []
    problems: list[str] = []

    def take(self, draft: Draft) -> None:
        """Add a finished draft's outcome."""
        self.changes += [draft.change.id] if draft.change and draft.change.id else []
        self.edits += draft.edits.values()
        self.suggestions += draft.suggestions

    @contextmanager
    def dropping(self, text: str, lead: str = "") -> Iterator[None]:
        """Note a proposal as dropped if the block finds that it doesn't hold up."""
        try:
            yield
        except (Unfounded, InvalidInput) as reason:
            self.dropped.append(Dropped(mask(text)[:200], f"{lead}{reason}"))

    def note_problem(self, problem: str) -> None:
        """Add a problem, once."""
        if problem not in self.problems:
            self.problems.append(problem)

    def _line(self, opening: str, counts: dict[str, int], idle: str) -> str:
        counts = counts | {"for review": len(self.suggestions), "dropped": len(self.dropped)}
        listed = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        return f"{'Dry run: ' * self.dry_run}{opening}: {listed or idle}."


class LearnReport(Report, kw_only=True):
    """`turns` were learned from, and `waiting` are in the queue afterwards."""

    turns: int = 0
    failed: int = 0
    off_the_record: int = 0  # turns that were erased, as the model found that they ask not to be saved
    erasures: int = 0  # by how much that moved `Sessions.erasures`
    waiting: int = 0
    on_other_accounts: int = 0  # turns that wait, as a borrowed model reads only its own account's
    needs_model: bool = False  # there was none, so only "remember that …" was stored

    def summary(self) -> str:
        """The outcome in one line."""
        written = [edit for edit in self.edits if edit.files]
        hand_offs = len({edit.entry.id for edit in written if edit.entry.kind == "hand-off"})
        memories = (edit for edit in written if edit.entry.kind != "hand-off")
        actions = Counter(SKILLS if edit.entry.file == SKILLS else edit.action for edit in memories)
        counts = {
            "added": actions["add"],
            "updated": actions["update"] + actions["move"],
            "forgotten": actions["forget"],
            "skill" if actions[SKILLS] == 1 else "skills": actions[SKILLS],
            "hand-off" if hand_offs == 1 else "hand-offs": hand_offs,
            "off the record": self.off_the_record,
        }
        line = self._line(f"{counted(self.turns, 'turn')} read", counts, "nothing new")
        return line + (f" {self.waiting:,} still queued." if self.waiting else "")


class CueReport(msgspec.Struct, kw_only=True):
    """How many entries were given cues, and how many still wait for them."""

    written: int = 0
    waiting: int = 0
    problems: list[str] = []

    def summary(self) -> str:
        """The outcome in one line."""
        left = f" {self.waiting:,} still without." if self.waiting else ""
        return f"Cues written for {counted(self.written, 'entry', 'entries')}.{left}"


class ConsolidationReport(Report, kw_only=True):
    """`judged` pairs were put to the model; `unjudged` ones wait for a later run."""

    entries: int = 0
    duplicates: int = 0
    merged: int = 0
    superseded: int = 0
    archived: int = 0
    restored: int = 0  # faded entries that were recalled, and so moved back
    unlinked: int = 0
    judged: int = 0
    unjudged: int = 0

    def summary(self) -> str:
        """The outcome in one line."""
        counts = {
            f"duplicate{'s' * (self.duplicates != 1)} folded": self.duplicates,
            "merged": self.merged,
            "superseded": self.superseded,
            "archived": self.archived,
            "moved back": self.restored,
            "cleared of dead links": self.unlinked,
        }
        opening = f"{counted(self.entries, 'entry', 'entries')} checked"
        line = self._line(opening, counts, "nothing to tidy")
        left = f" {counted(self.unjudged, 'similar pair')} not judged yet."
        return line + (left if self.unjudged else "")
