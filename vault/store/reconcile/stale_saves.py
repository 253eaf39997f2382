"""Noticing a save that may have come from an editor opened before the latest changes."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from msgspec.structs import replace

from vault.entries.change import ADOPTION, EDITOR, PURGE, Change, Edit, Review
from vault.entries.entry import Entry
from vault.entries.ids import new_id
from vault.entries.merge import carry_over
from vault.store.db.history import History, PastEdit
from vault.store.db.state import State
from vault.store.disk.folder import path_of
from vault.store.reconcile.matching import similarity
from vault.text.digest import words_digest

# The note on a hand edit that left one of Hermes's files as Hermes does, which no editor need have seen.
PERHAPS_HERMES = "perhaps written by Hermes"

# Once this many entries are as the latest changes left them, the save plainly did not go back that far.
_GIVE_UP_AT = 200
# What passed for a rewording of a new entry may be a line typed where that entry would have been.
_LIKELY_A_REWORDING = 78
_SURELY_A_REWORDING = 96

# What a save says about the changes to one entry: that the editor had seen them, nothing, or that it had not,
# as the entry is as before them ("reverted"), an edit of that ("diverged"), or something else is in its place.
_Verdict = Literal["seen", "silent", "reverted", "diverged", "replaced", "reworded"]


class TakenBack(NamedTuple):
    """What a save took back."""

    repairs: list[Edit]  # the edits that make those changes again, after the save
    mistaken: set[str]  # entries that the editor never had, though a new line passed for their rewording


def taken_back(save: Sequence[Edit], state: State, history: History) -> TakenBack:
    """The latest changes to each file that a save lacks. `state` and `history` are from before the save."""
    by_file: defaultdict[str, list[Edit]] = defaultdict(list)
    for edit in save:
        for file in edit.files:
            by_file[file].append(edit)
    found = TakenBack([], set())
    for file, edits in by_file.items():
        walk = _Walk(file, edits, state)
        walk.back_through(history.recent_edits(file))
        found.repairs.extend(walk.repairs())
        found.mistaken.update(walk.mistaken())
    return found


def reviews_of(save: Change, repairs: Sequence[Edit], erased: Container[str]) -> Iterator[Review]:
    """What to ask about a save that took back changes, or has words again whose digests are among the `erased`."""

    def review(kind: Literal["restore", "conflict"], source: str, edits: Sequence[Edit], what: str) -> Review:
        files = ", ".join(sorted({path_of(edit.entry.file) for edit in edits}))
        reason = f"A save of {files} {what}; the editor may have held an old copy."
        reason += " Accept to erase them again, for good." * (source == PURGE)
        return Review(time=save.time, kind=kind, reason=reason, source=source, edits=tuple(edits))

    if repairs:
        yield review("restore", EDITOR, repairs, "took back recent changes")
    typed = (edit.entry for edit in save.edits if erased and not edit.before and edit.entry.source == EDITOR)
    if back := [Edit(entry, None) for entry in typed if words_digest(entry.text) in erased]:
        yield review("conflict", PURGE, back, "brought back words that were purged")


class _Walk:
    """Goes back through a file's history, looking for the version that a save was made from."""

    def __init__(self, file: str, save: Sequence[Edit], state: State) -> None:
        self._file, self._state = file, state
        rewritten = (edit for edit in save if self._text(edit.before) != self._text(edit.after))
        self._save = {edit.entry.id: edit for edit in rewritten}
        self._gained = {self._text(edit.after) for edit in self._save.values()}
        self._touched = self._gained | {self._text(edit.before) for edit in self._save.values()}
        self._recognised: set[str] = set()  # entries of which the save has a version that was passed
        self._cut_off: dict[str, Entry] = {}  # entries that a half-written save lacked
        self._verdicts: dict[str, _Verdict] = {}
        self._tally: Counter[_Verdict] = Counter()
        self._seen: set[str] = set()
        self._wordings: defaultdict[str, set[str]] = defaultdict(set)  # by entry, in the save and since
        self._surplus: Counter[str] = Counter()  # of each text, in the save over the version reached
        self._step_over(self._save.values())
        # For the version found: each entry's verdict, and the entry as that version had it.
        self._found: dict[str, tuple[_Verdict, Entry | None]] = {}

    def back_through(self, recent: Iterable[PastEdit]) -> None:
        """Find the oldest version that the save can have been made from."""
        passed: dict[str, tuple[_Verdict, Entry | None]] = {}
        for (_, source, note), rows in groupby(recent, key=lambda row: row[:3]) if self._save else ():
            edits = [row.edit for row in rows if self._text(row.edit.before) != self._text(row.edit.after)]
            if source == ADOPTION or len(self._seen) > _GIVE_UP_AT + len(self._save):
                return
            if source == EDITOR and note != PERHAPS_HERMES:
                # The editor's buffer is no older than its last save, unless we caught that one half written.
                back = {edit.entry.id for edit in edits if self._verdict(edit) == "reverted"}
                if 2 * len(back) < len(edits):
                    return
                self._recognised |= back
                self._cut_off |= {edit.entry.id: edit.entry for edit in edits if edit.after is None}
                self._step_over(edits)
                continue
            steps = [edits]
            if source == EDITOR:  # perhaps several of Hermes's writes, of which the adds came last
                steps = [[edit] for edit in sorted(edits, key=lambda edit: edit.before is not None)]
            for step in steps:
                passed |= {edit.entry.id: (self._pass(edit), edit.before) for edit in step}
                self._step_over(step)
                missing = self._tally["reverted"] + self._tally["diverged"] + self._tally["replaced"]
                if missing >= self._tally["reworded"] and not self._was_seen():
                    self._found |= passed
                    passed.clear()

    def repairs(self) -> Iterator[Edit]:
        """The edits that bring back what the version found did not have yet."""
        olds = (old for verdict, old in self._found.values() if verdict == "reverted")
        old_texts = set(filter(None, map(self._text, olds)))
        reverted = sum(verdict != "silent" for verdict, _ in self._found.values())
        for entry_id, saved in self._save.items():
            verdict, old = self._found.get(entry_id, ("silent", None))
            if saved.action == "move":
                # Moving one entry back is meant; together with more, it is two old copies saved at once.
                is_alone = reverted == 1 and saved.before and saved.before.text in old_texts
                if self._text(saved.after) in old_texts and not is_alone:
                    yield saved.inverse()
            elif verdict == "reverted" or self._text(saved.after) in old_texts:
                yield Edit(saved.after, saved.before or self._cut_off.get(entry_id), saved.place)
            elif verdict == "diverged" and old and saved.before and saved.after:
                yield Edit(saved.after, carry_over(old, saved.before, saved.after) or saved.before)
            elif verdict in ("replaced", "reworded") and (now := saved.after):
                own_id = new_id(now.text, self._state.entries.__contains__, {})
                typed = Entry(id=own_id, text=now.text, file=now.file, source=EDITOR, created=now.updated)
                yield saved.inverse()
                yield Edit(None, replace(typed, updated=now.updated, heading=now.heading))

    def mistaken(self) -> set[str]:
        """The entries that the editor never had, if one seems reworded while others are plainly missing."""
        verdicts = {verdict for verdict, _ in self._found.values()}
        if "reverted" not in verdicts or verdicts.isdisjoint(("replaced", "reworded")):
            return set()
        return {
            entry_id
            for entry_id, (verdict, old) in self._found.items()
            if not self._text(old) and verdict != "silent"
        }

    def _pass(self, edit: Edit) -> _Verdict:
        """Step back over an edit, so that its entry counts as it was before it."""
        verdict, entry_id = self._verdict(edit), edit.entry.id
        if verdict in ("reverted", "diverged"):
            self._recognised.add(entry_id)
        elif entry_id in self._recognised:
            verdict = "seen"  # the save has the entry as this edit, or a later one, left it
        self._tally[self._verdicts.get(entry_id, "silent")] -= 1
        self._tally[verdict] += 1
        self._verdicts[entry_id] = verdict
        (self._seen.add if verdict == "seen" else self._seen.discard)(entry_id)
        return verdict

    def _step_over(self, edits: Iterable[Edit]) -> None:
        """Count the texts that these edits put into the file and took out of it."""
        for edit in edits:
            for entry, count in ((edit.before, -1), (edit.after, 1)):
                if text := self._text(entry):
                    self._surplus[text] += count
                    self._wordings[edit.entry.id].add(text)

    def _was_seen(self) -> bool:
        """Whether the save shows a change made since the version reached. Twins are told apart by count alone."""
        return any(self._surplus[text] for entry_id in self._seen for text in self._wordings[entry_id])

    def _verdict(self, edit: Edit) -> _Verdict:
        """What the save says about this edit and all the later ones to its entry."""
        old, latest = self._text(edit.before), self._text(self._state.entries.get(edit.entry.id))
        saved = self._save.get(edit.entry.id)
        if old == latest:
            return "silent"
        if old is not None and old in self._gained and (saved or latest is None):
            return "reverted"
        if not saved:
            return "silent" if self._has_twin(edit.entry.id, latest or old) else "seen"
        now = self._text(saved.after)
        if now is None:
            return "silent" if old or saved.action == "move" else "reverted"
        if latest is None:
            return "silent"
        likeness = similarity(now, latest)
        if old:
            return "diverged" if similarity(now, old) > likeness else "silent"
        if likeness >= _SURELY_A_REWORDING:
            return "seen"
        return "reworded" if likeness >= _LIKELY_A_REWORDING else "replaced"

    def _has_twin(self, entry_id: str, text: str | None) -> bool:
        """Whether the save's text may stand for another entry, such as the copy that an interrupted move left."""
        others = (self._state.entries.get(i) for i in self._state.ids_that_had(text or "") if i != entry_id)
        return text in self._touched or text in map(self._text, others)

    def _text(self, entry: Entry | None) -> str | None:
        return entry.text if entry and entry.file == self._file else None
