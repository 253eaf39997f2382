"""Deciding, for each entry, what is left after both sides' changes."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from vault.entries.change import ADOPTION, Edit, Mark
from vault.entries.entry import Entry, first_id
from vault.entries.location import SKILLS, locate
from vault.entries.merge import combined, placed_as
from vault.store.format.formatters import is_reformatted
from vault.text.digest import text_digest, words_digest

_SKILL_NAME_CHARS = 55
_COPIED = (ADOPTION, "import")  # the sources of words that nobody typed just then


class Side(NamedTuple):
    """One version's entries by id, and its marks."""

    entries: Mapping[str, Entry]
    marks: Iterable[Mark] = ()


class Clash(NamedTuple):
    """Two changes that only a person can choose between. `edit` leads to the outcome that was not chosen."""

    kind: Literal["both kept", "reworded", "kept", "deleted"]
    edit: Edit
    relies_on: tuple[Entry, ...] = ()


@dataclass
class Merged:
    """The entries that are left, by id. With any `purged` or `namesakes`, see to those and merge again."""

    entries: dict[str, Entry] = field(default_factory=dict)
    beside: dict[str, str] = field(default_factory=dict)  # for each second wording's id, that of the first
    clashes: list[Clash] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)  # of purges, for what only the other side had
    doubtful: list[Entry] = field(default_factory=list)  # they stay, but may be what was deleted or purged
    purged: list[str] = field(default_factory=list)  # ours, which the other side erased
    namesakes: list[str] = field(default_factory=list)  # ours, whose id is another entry's on the other side


def merge_entries(base: Side, ours: Side, theirs: Side, is_in_use: Callable[[Entry], bool]) -> Merged:
    """Merge by id. No person's words are dropped unless the other side deleted that very entry."""
    return _Merge(base, ours, theirs, is_in_use).merged


def are_namesakes(one: Entry, other: Entry) -> bool:
    """Whether two entries with one id and no common past mean different things, as "peanuts" can."""
    is_under_another = one.heading and other.heading and one.heading != other.heading
    if one.created == other.created:
        # It was moved, unless one of the two is a file that stays on its machine.
        return one.location.person != other.location.person
    return _audience(one) != _audience(other) or bool(is_under_another)


class _Marks:
    """One side's marks. Those of deletions count only if they are newer than the base, as one can be undone."""

    def __init__(self, side: Side, base: Side) -> None:
        old = set(base.marks)
        self._new = {mark.id: mark for mark in side.marks if mark not in old}
        self._purges = {mark.id: mark for mark in side.marks if mark.purged}
        # An entry may have had to give up its id to a namesake, on a machine that had not heard of its purge.
        self._by_next_id = {
            first_id(i): replace(mark, id=first_id(i)) for i, mark in self._purges.items() if mark.born
        }
        ranked = sorted(self._new.values(), key=lambda mark: mark.purged)
        self._by_words = {(words, _home(mark.file)): mark for mark in ranked for words in mark.words}

    def of(self, entry: Entry, old: Entry | None) -> Mark | None:
        """The mark that was made on an entry, whose version in the base is `old`."""
        if not (
            mark := self._new.get(entry.id) or self._purges.get(entry.id) or self._by_next_id.get(entry.id)
        ):
            return None
        return mark if mark.is_of(entry) or (old and (mark.is_of(old) or not mark.born)) else None

    def of_first_wording(self, entry: Entry, others: Mapping[str, Entry], its_side: "_Marks") -> Mark | None:
        """The mark of the entry that this is a second wording of, if the side that keeps it knows of no purge."""
        firsts: set[str] = set()
        while entry.wording_of and entry.wording_of not in firsts:
            firsts.add(entry.wording_of)
            mark = self._purges.get(entry.wording_of)
            if mark and entry.created in mark.born and mark.id not in its_side._purges:
                return mark
            entry = others.get(entry.wording_of, entry)
        return None

    def of_the_same_words(self, entry: Entry) -> Mark | None:
        """The mark of another entry that said the same in the same place."""
        return self._by_words.get((words_digest(entry.text), _home(entry.file))) if self._by_words else None


class _Merge:
    def __init__(self, base: Side, ours: Side, theirs: Side, is_in_use: Callable[[Entry], bool]) -> None:
        self.merged, self._is_in_use = Merged(), is_in_use
        self._base, self._theirs = base.entries, theirs.entries
        self._our_marks, self._their_marks = _Marks(ours, base), _Marks(theirs, base)
        self._ours = self._with_their_ids(ours.entries)
        self._own_ids = dict(zip(self._ours, ours.entries, strict=True))
        left = self.merged.entries
        unsettled = []
        for entry_id in dict.fromkeys(chain(self._theirs, self._ours)):
            here, there = self._ours.get(entry_id), self._theirs.get(entry_id)
            if here and here == there:
                left[entry_id] = here
                continue
            unsettled.append(entry_id)
            old = self._base.get(entry_id)
            if entry := self._on_both(old, here, there) if here and there else self._on_one(old, here, there):
                left[entry_id] = entry
        if self._ours:
            self._drop_repeats([left[i] for i in (*unsettled, *self.merged.beside) if i in left])
        self._ask_about_wordings(unsettled)

    def _with_their_ids(self, ours: Mapping[str, Entry]) -> Mapping[str, Entry]:
        """Entries that each side added under one key, or skills under one name, are two wordings of one."""

        def added(side: Mapping[str, Entry], other: Mapping[str, Entry]) -> dict[object, Entry]:
            new = (side[i] for i in sorted(side.keys() - other.keys() - self._base.keys()))
            return {
                (_name(entry), entry.file == SKILLS, _audience(entry)): entry for entry in new if _name(entry)
            }

        here, there = added(ours, self._theirs), added(self._theirs, ours)
        ids = {here[name].id: there[name].id for name in here.keys() & there.keys()}
        return {ids.get(i, i): replace(entry, id=ids[i]) if i in ids else entry for i, entry in ours.items()}

    def _on_one(self, old: Entry | None, ours: Entry | None, theirs: Entry | None) -> Entry | None:
        """An entry that one side added, or that the other deleted."""
        entry = ours or theirs
        assert entry
        old = None if old and _has_taken_the_id(entry, old) else old
        marks = self._their_marks if ours else self._our_marks
        mark = marks.of(entry, old)
        if not (mark or old):
            its_side = (self._ours, self._our_marks) if ours else (self._theirs, self._their_marks)
            mark = marks.of_first_wording(entry, *its_side)
            if not (mark := mark or self._mark_against(entry, marks)):
                return entry
        if mark and mark.purged:
            self._purge(entry, mark, is_ours=bool(ours))
            return None
        if is_reformatted(old.text, entry.text) if old else mark and words_digest(entry.text) in mark.words:
            return None
        if entry.owner == "auto" and mark:
            self.merged.clashes.append(Clash("deleted", Edit(None, entry)))
            return None
        self.merged.clashes.append(Clash("kept", Edit(entry, None)))
        return entry

    def _mark_against(self, entry: Entry, marks: _Marks) -> Mark | None:
        """The mark that would have kept a model from learning a new entry, had it arrived in time."""
        mark = marks.of_the_same_words(entry)
        if entry.owner == "auto" and not entry.requested:
            return mark
        # A mark of version 2 can't tell whether this is the very entry.
        if mark and ((mark.id == entry.id and not mark.born) or (mark.purged and entry.source in _COPIED)):
            self.merged.doubtful.append(entry)
        return None

    def _purge(self, entry: Entry, mark: Mark, *, is_ours: bool) -> None:
        if is_ours:
            self.merged.purged.append(self._own_ids[entry.id])
        else:
            self.merged.marks.append(replace(Mark.of_deleted(entry, mark.time), purged=True))

    def _on_both(self, old: Entry | None, ours: Entry, theirs: Entry) -> Entry:
        if theirs == old:
            return ours
        if old and _has_taken_the_id(theirs, old) and ours.created != theirs.created:
            self.merged.namesakes += [ours.id] if self._on_one(old, ours, None) else []
            return theirs
        if old is None and are_namesakes(ours, theirs):
            self.merged.namesakes.append(self._own_ids[ours.id])
            return theirs
        if theirs.faded and not ours.location.archived and self._is_in_use(ours):
            theirs = placed_as(theirs, old or ours)
        if _says_the_same(ours, theirs):
            return combined(old, ours, theirs, theirs)
        pairs = [(ours, theirs), (theirs, ours)]
        for earlier, later in pairs[::-1] if old and theirs.text == old.text else pairs:
            if is_reformatted(old.text, earlier.text) if old else _is_first_wording(earlier, later):
                return combined(old, ours, theirs, later)
        return self._reworded_twice(old, ours, theirs)

    def _reworded_twice(self, old: Entry | None, ours: Entry, theirs: Entry) -> Entry:
        other, chosen = sorted((ours, theirs), key=lambda side: (side.owner == "human", side.updated))
        entry = combined(old, ours, theirs, chosen)
        alternative = combined(old, ours, theirs, other)
        if other.owner == "auto":
            self.merged.clashes.append(Clash("reworded", Edit(entry, alternative)))
        else:
            self._keep_beside(replace(alternative, key="", wording_of=entry.id))
        return entry

    def _keep_beside(self, entry: Entry) -> None:
        """Keep a second wording under a new id. That is the same each time, so merging again adds nothing."""
        copy_id = first_id(entry.id + text_digest(entry.text))
        while known := self._ours.get(copy_id) or self._theirs.get(copy_id):
            if known.text in (entry.text, _renamed(replace(entry, id=copy_id)).text):
                return
            copy_id = first_id(copy_id)
        self.merged.beside[copy_id] = entry.id
        self.merged.entries[copy_id] = _renamed(replace(entry, id=copy_id))

    def _ask_about_wordings(self, unsettled: list[str]) -> None:
        """Note a clash for each second wording that is news here, whichever machine merged."""
        left = self.merged.entries
        arrived = (left[i] for i in unsettled if i in left and i not in self._ours and i not in self._base)
        seconds = [entry for entry in arrived if entry.wording_of in self._ours]
        seconds += (left[i] for i in self.merged.beside if i in left)
        for old in filter(None, map(self._base.get, unsettled)):
            if old.wording_of and (pair := self._crossed_out(old.wording_of, old.id)):
                left |= {entry.id: entry for entry in pair}
                seconds.append(pair[1])
        self.merged.clashes += (
            Clash("both kept", Edit(entry, None), (left[entry.wording_of],))
            for entry in seconds
            if entry.wording_of in left
        )

    def _crossed_out(self, *ids: str) -> list[Entry]:
        """Two wordings, if each side has deleted the one that the other chose to keep. That would leave none."""
        for one, other in (ids, ids[::-1]):
            ours, theirs = self._ours.get(one), self._theirs.get(other)
            if ours and theirs and self.merged.entries.keys().isdisjoint(ids):
                marks = self._their_marks.of(ours, ours), self._our_marks.of(theirs, theirs)
                if not any(mark and mark.purged for mark in marks):
                    return sorted((ours, theirs), key=lambda entry: ids.index(entry.id))
        return []

    def _drop_repeats(self, unsettled: Iterable[Entry]) -> None:
        """Where each side came to the same text by itself, one entry is left. Twins that a side had, stay."""
        texts, left = {entry.text for entry in unsettled}, self.merged.entries
        here, there = (
            Counter(_spot(entry) for entry in side.values() if entry.text in texts)
            for side in (self._ours, self._theirs)
        )
        twins: defaultdict[object, list[Entry]] = defaultdict(list)
        for entry in left.values():
            if entry.text in texts:
                twins[_spot(entry)].append(entry)
        for spot, entries in twins.items():
            entries.sort(key=lambda entry: (entry.id not in self._base, entry.id not in self._theirs))
            for repeat in entries[max(here[spot], there[spot], 1) :]:
                first = left[entries[0].id]
                left[first.id] = combined(None, left.pop(repeat.id), first, first)


def _home(file: str) -> str:
    """The project's or the person's file that a file belongs to; empty if it is for everywhere."""
    location = locate(file)
    return location.home if location.name else ""


def _audience(entry: Entry) -> tuple[str, str, str]:
    return _home(entry.file), entry.session, entry.chat


def _spot(entry: Entry) -> object:
    return entry.text, entry.heading, entry.location, _audience(entry)


def _has_taken_the_id(entry: Entry, old: Entry) -> bool:
    """Whether an entry is not the one that the base has under its id. Joining two only makes one older."""
    return entry.created > old.created or (entry.created < old.created and _audience(entry) != _audience(old))


def _is_first_wording(entry: Entry, other: Entry) -> bool:
    """In two copies of a vault that never synced, the id tells which text came first."""
    return entry.id == first_id(entry.text) and entry.created == other.created


def _skill(entry: Entry) -> dict[str, object]:
    try:
        return msgspec.json.decode(entry.text, type=dict[str, object]) if entry.file == SKILLS else {}
    except (msgspec.MsgspecError, RecursionError):
        return {}


def _name(entry: Entry) -> str:
    return str(_skill(entry).get("name", entry.key))


def _says_the_same(ours: Entry, theirs: Entry) -> bool:
    """A skill's text holds its times, which differ where two machines took in the same one."""
    no_times = {"created": 0, "updated": 0}
    return ours.text == theirs.text or bool(
        _skill(ours) and _skill(ours) | no_times == _skill(theirs) | no_times
    )


def _renamed(entry: Entry) -> Entry:
    """The second wording of a skill needs a name of its own to be used."""
    if not _skill(entry):
        return entry
    name = _name(entry)
    wanted = f"{name[:_SKILL_NAME_CHARS].rstrip('-')}-{entry.id[:4]}"
    return replace(entry, text=entry.text.replace(json.dumps(name), json.dumps(wanted), 1))
