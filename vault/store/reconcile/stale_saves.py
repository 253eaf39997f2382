"""Noticing a save from an editor that read the file before the latest changes.

A save does not say which version it was made from. So we step back through the file's history, and ask of each
change whether the save shows it. The oldest version since which the save shows no change is taken for the one
that the editor held, and the changes since are offered for review.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import groupby, takewhile
from typing import Literal, NamedTuple

from msgspec.structs import replace

from vault.entries.change import ADOPTION, EDITOR, HERMES, PURGE, Change, Edit, Review
from vault.entries.entry import Entry, new_id
from vault.entries.merge import carry_over
from vault.store.db.history import HistoryTables, PastEdit
from vault.store.db.state import State
from vault.store.disk.folder import path_of
from vault.store.reconcile.matching import is_another_statement, similarity
from vault.text.digest import words_digest, words_in

# The note on a hand edit that left one of Hermes's files as Hermes does, which no editor need have seen.
PERHAPS_HERMES = "perhaps written by Hermes"

# Once this many entries are as the latest changes left them, the save plainly did not go back that far.
_GIVE_UP_AT = 200
# What passed for a rewording of a new entry may be a line typed where that entry would have been.
_LIKELY_A_REWORDING = 78
_SURELY_A_REWORDING = 96
_COMPARED_CHARS = 12_000
_SET_BY_A_HEADING = ("heading", "rule", "habit", "kind_by_hand", "guards", "guards_by_hand")


class _Sign(Enum):
    """What a save shows of the latest changes to one entry."""

    NOTHING = auto()
    SEEN = auto()  # it has the entry as they left it
    AS_BEFORE = auto()  # it has the entry as it was before them, or lacks it if they added it
    EDITED_FROM_BEFORE = auto()  # it has an edit of the wording from before them
    OTHER_LINE = auto()  # it has another statement in the place of an entry that they added
    SIMILAR_LINE = auto()  # likewise, but the line may just as well be a rewording


_MISSED = (_Sign.AS_BEFORE, _Sign.EDITED_FROM_BEFORE, _Sign.OTHER_LINE)
_IN_ITS_PLACE = (_Sign.OTHER_LINE, _Sign.SIMILAR_LINE)


class _Held(NamedTuple):
    """An entry as the editor held it, if it did, with what the save shows of the changes since."""

    entry: Entry | None
    sign: _Sign


class TakenBack(NamedTuple):
    """What a save took back."""

    repairs: list[Edit]  # the edits that make those changes again, after the save
    mistaken: set[str]  # entries that the editor never had, though a new line passed for their rewording


def taken_back(save: Sequence[Edit], state: State, history: HistoryTables) -> TakenBack:
    """The latest changes to each file that a save lacks. `state` and `history` are from before the save."""
    found = TakenBack([], set())
    if _is_one_move(save, history):
        return found
    by_file: defaultdict[str, list[Edit]] = defaultdict(list)
    for edit in save:
        for file in edit.files:
            by_file[file].append(edit)
    for file, edits in by_file.items():
        saved = _Save(file, edits, state)
        search = _Search(saved)
        held = search.version_held(history.recent_edits(file))
        repairs = list(_repairs(saved, held, search.cut_off))
        if not _is_only_weeding(edits, repairs):
            found.repairs.extend(repairs)
            found.mistaken.update(_mistaken(saved, held))
        repaired = {edit.entry.id for edit in repairs}
        found.repairs.extend(_refilings(saved, [e for e in edits if e.entry.id not in repaired], history))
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


def _is_one_move(save: Sequence[Edit], history: HistoryTables) -> bool:
    """Whether a save only completes a cut and paste between two files, whichever of them was saved first."""
    if not save or len({entry.text for edit in save for entry in (edit.before, edit.after) if entry}) > 1:
        return False
    if any(edit.action == "move" for edit in save):
        return True
    pasted = save[0].entry
    last = history.changes(entry=pasted.id, limit=1) if not save[0].before else []
    cuts = (
        edit.entry for change in last if change.source == EDITOR for edit in change.edits if not edit.after
    )
    return any(cut.text == pasted.text and cut.file != pasted.file for cut in cuts)


def _is_only_weeding(save: Sequence[Edit], repairs: Sequence[Edit]) -> bool:
    """Whether a save only deletes, and of the newest entries only such as were merely learned.

    People weed those out as they appear. A lone entry of their own may be what a formatter's old copy lacked.
    """
    missing = (edit.entry for edit in repairs)
    return not any(edit.after for edit in save) and all(
        entry.owner == "auto" and not entry.requested and entry.source != HERMES for entry in missing
    )


class _Save:
    """What a save did to the texts of one file."""

    def __init__(self, file: str, edits: Sequence[Edit], state: State) -> None:
        self.file, self.state = file, state
        self.edits = {edit.entry.id: edit for edit in edits if self.rewrites(edit)}
        self._gained = {self.text(edit.after) for edit in self.edits.values()}
        self._touched = self._gained | {self.text(edit.before) for edit in self.edits.values()}

    def text(self, entry: Entry | None) -> str | None:
        """An entry's text, if it is in this file."""
        return entry.text if entry and entry.file == self.file else None

    def rewrites(self, edit: Edit) -> bool:
        """Whether an edit puts a text into this file or takes one out."""
        return self.text(edit.before) != self.text(edit.after)

    def sign_of(self, past: Edit) -> _Sign:
        """What the save shows of a past edit, together with all the later ones to its entry."""
        entry_id = past.entry.id
        old, latest = self.text(past.before), self.text(self.state.entries.get(entry_id))
        saved = self.edits.get(entry_id)
        if old == latest:
            return _Sign.NOTHING
        if old is not None and old in self._gained and (saved or latest is None):
            return _Sign.AS_BEFORE
        if not saved:
            return _Sign.NOTHING if self._has_twin(entry_id, latest or old) else _Sign.SEEN
        if (typed := self.text(saved.after)) is None:
            return _Sign.NOTHING if old or saved.action == "move" else _Sign.AS_BEFORE
        if latest is None:
            return _Sign.NOTHING
        if old:
            return _Sign.EDITED_FROM_BEFORE if _has_words_of(typed, old, latest) else _Sign.NOTHING
        likeness = similarity(typed, latest)
        if likeness >= _SURELY_A_REWORDING:
            return _Sign.SEEN
        is_similar = likeness >= _LIKELY_A_REWORDING and not is_another_statement(latest, typed)
        return _Sign.SIMILAR_LINE if is_similar else _Sign.OTHER_LINE

    def _has_twin(self, entry_id: str, text: str | None) -> bool:
        """Whether the save's text may stand for another entry, such as the copy that an interrupted move left."""
        others = (self.state.entries.get(i) for i in self.state.ids_that_had(text or "") if i != entry_id)
        return text in self._touched or text in map(self.text, others)


class _Search:
    """Steps back through a file's history, looking for the version that a save was made from."""

    def __init__(self, save: _Save) -> None:
        self.cut_off: dict[str, Entry] = {}  # entries that an earlier, half-written save lacked
        self._save = save
        self._signs: dict[str, _Sign] = {}  # by entry, of the changes since the version reached
        self._tally: Counter[_Sign] = Counter()
        self._seen: set[str] = set()
        self._recognised: set[str] = set()  # entries that the save has as some version passed had them
        self._surplus: Counter[str] = Counter()  # of each text, in the save over the version reached
        self._wordings: defaultdict[str, set[str]] = defaultdict(set)  # by entry, in the save and since
        self._count_texts(save.edits.values())

    def version_held(self, recent: Iterable[PastEdit]) -> dict[str, _Held]:
        """The entries that have changed since the oldest version that the save can have been made from."""
        held: dict[str, _Held] = {}
        passed: dict[str, _Held] = {}
        for step in self._steps(recent) if self._save.edits else ():
            passed |= {edit.entry.id: _Held(edit.before, self._step_back_over(edit)) for edit in step}
            self._count_texts(step)
            if self._may_be_the_version():
                held |= passed
                passed.clear()
        return held

    def _steps(self, recent: Iterable[PastEdit]) -> Iterator[list[Edit]]:
        """The edits between one version that an editor could have read and the one before, newest first."""
        for (_, source, note), rows in groupby(recent, key=lambda row: row[:3]):
            edits = [row.edit for row in rows if self._save.rewrites(row.edit)]
            if source == ADOPTION or len(self._seen) > _GIVE_UP_AT + len(self._save.edits):
                return
            if source != EDITOR:
                yield edits
            elif note == PERHAPS_HERMES:  # perhaps several of its writes, of which the adds came last
                yield from ([edit] for edit in sorted(edits, key=lambda edit: edit.before is not None))
            elif not self._pass_if_half_written(edits):
                return  # an editor's buffer is no older than its own last save

    def _pass_if_half_written(self, earlier_save: Sequence[Edit]) -> bool:
        """Pass over an earlier save if this one takes most of it back, as when we read it before it was whole."""
        back = {edit.entry.id for edit in earlier_save if self._save.sign_of(edit) is _Sign.AS_BEFORE}
        if 2 * len(back) < len(earlier_save):
            return False
        self._recognised |= back
        self.cut_off |= {edit.entry.id: edit.entry for edit in earlier_save if edit.after is None}
        self._count_texts(earlier_save)
        return True

    def _step_back_over(self, edit: Edit) -> _Sign:
        sign, entry_id = self._save.sign_of(edit), edit.entry.id
        if sign in (_Sign.AS_BEFORE, _Sign.EDITED_FROM_BEFORE):
            self._recognised.add(entry_id)
        elif entry_id in self._recognised:
            sign = _Sign.SEEN  # the save has the entry as this edit, or a later one, left it
        self._tally[self._signs.get(entry_id, _Sign.NOTHING)] -= 1
        self._tally[sign] += 1
        self._signs[entry_id] = sign
        if sign is _Sign.SEEN:
            self._seen.add(entry_id)
        else:
            self._seen.discard(entry_id)
        return sign

    def _count_texts(self, edits: Iterable[Edit]) -> None:
        for edit in edits:
            for entry, count in ((edit.before, -1), (edit.after, 1)):
                if text := self._save.text(entry):
                    self._surplus[text] += count
                    self._wordings[edit.entry.id].add(text)

    def _may_be_the_version(self) -> bool:
        """Whether the save shows no change since the version reached, and is not just a round of rewordings."""
        # Identical twins are told apart by their count alone.
        shows_a_change = any(self._surplus[text] for i in self._seen for text in self._wordings[i])
        missed = sum(self._tally[sign] for sign in _MISSED)
        return not shows_a_change and missed >= self._tally[_Sign.SIMILAR_LINE]


def _has_words_of(typed: str, old: str, latest: str) -> bool:
    """Whether a text is nearer to an old wording than to the latest, in words: letters agree by chance."""
    from rapidfuzz.distance import Indel

    typed_words, old_words, latest_words = (words_in(text[:_COMPARED_CHARS]) for text in (typed, old, latest))
    return Indel.distance(typed_words, old_words) < Indel.distance(typed_words, latest_words)


def _repairs(save: _Save, held: dict[str, _Held], cut_off: dict[str, Entry]) -> Iterator[Edit]:
    """The edits that bring back what the version that the editor held did not have yet."""
    old_texts = {save.text(old) for old, sign in held.values() if sign is _Sign.AS_BEFORE} - {None}
    missed = sum(sign is not _Sign.NOTHING for _, sign in held.values())
    for entry_id, saved in save.edits.items():
        old, sign = held.get(entry_id, _Held(None, _Sign.NOTHING))
        is_old_text = save.text(saved.after) in old_texts
        if saved.action == "move":
            # Moving one entry back is meant; together with more, it is two old copies saved at once.
            is_alone = missed == 1 and saved.before and saved.before.text in old_texts
            if is_old_text and not is_alone:
                yield saved.inverse()
        elif sign is _Sign.AS_BEFORE or is_old_text:
            yield Edit(saved.after, saved.before or cut_off.get(entry_id), saved.place)
        elif sign is _Sign.EDITED_FROM_BEFORE and old and saved.before and saved.after:
            yield Edit(saved.after, carry_over(old, saved.before, saved.after) or saved.before)
        elif sign in _IN_ITS_PLACE and saved.after:
            yield saved.inverse()
            yield Edit(None, _as_typed(saved.after, save.state))


def _refilings(save: _Save, edits: Sequence[Edit], history: HistoryTables) -> Iterator[Edit]:
    """The edits that give an entry its kind again, where a save took back our move to another heading."""
    shown = None
    for edit in edits:
        before, after = edit.before, edit.after
        if not (before and after and _is_refiling(edit) and before.kind != after.kind):
            continue
        shown = _newest_change_shown(save, history) if shown is None else shown
        ours = takewhile(lambda change: change.source != EDITOR, history.changes(entry=after.id, after=shown))
        moves = (past for change in ours for past in change.edits if _is_refiling(past))
        if any(past.before and past.before.heading == after.heading for past in moves):
            filed = replace(after, **{name: getattr(before, name) for name in _SET_BY_A_HEADING})
            yield Edit(after, before if before.text == after.text else filed, edit.place)


def _is_refiling(edit: Edit) -> bool:
    return bool(edit.before and edit.action == "update" and edit.before.heading != edit.entry.heading)


def _newest_change_shown(save: _Save, history: HistoryTables) -> int:
    """The number of the last change to the file's texts that the editor plainly had, or 0."""
    for number, source, _, edit in history.recent_edits(save.file):
        if source == EDITOR or save.sign_of(edit) is _Sign.SEEN:
            return number
    return 0


def _as_typed(taken: Entry, state: State) -> Entry:
    """A new entry for a line that was taken for the rewording of another."""
    own_id = new_id(taken.text, state.entries.__contains__, {})
    typed = Entry(id=own_id, text=taken.text, file=taken.file, heading=taken.heading, source=EDITOR)
    return replace(typed, created=taken.updated, updated=taken.updated)


def _mistaken(save: _Save, held: dict[str, _Held]) -> set[str]:
    """The entries that the editor never had, if one seems reworded while others are plainly missing."""
    signs = {sign for _, sign in held.values()}
    if _Sign.AS_BEFORE not in signs or signs.isdisjoint(_IN_ITS_PLACE):
        return set()
    return {i for i, (old, sign) in held.items() if not save.text(old) and sign is not _Sign.NOTHING}
