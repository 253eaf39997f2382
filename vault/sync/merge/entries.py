"""Deciding, for each entry, what is left after both sides' changes."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from vault.entries.change import Edit, Mark
from vault.entries.entry import Entry
from vault.entries.ids import first_id
from vault.entries.location import SKILLS, locate
from vault.entries.merge import combined, placed_as
from vault.store.format.formatters import is_reformatted
from vault.text.digest import text_digest, words_digest

_SKILL_NAME_CHARS = 55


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
class Knowledge:
    """What the machine that merges knows beyond the three versions. The merge driver knows none of it."""

    can_review: bool = False  # so a model's wording may wait in a review; otherwise every text stays
    is_in_use: Callable[[Entry], bool] = lambda _: False
    digest: Callable[[str], str] = text_digest  # a record's text is its digest already


@dataclass
class Merged:
    """The entries that are left, by id."""

    entries: dict[str, Entry] = field(default_factory=dict)
    beside: dict[str, str] = field(default_factory=dict)  # for each new id, the one that its entry had
    clashes: list[Clash] = field(default_factory=list)
    purged: list[str] = field(default_factory=list)  # ours, which the other side erased
    marks: list[Mark] = field(
        default_factory=list
    )  # of purges, for the wordings that only the other side had


def merge_entries(base: Side, ours: Side, theirs: Side, knowledge: Knowledge) -> Merged:
    """Merge by id. No person's words are dropped unless the other side deleted those very words."""
    return _Merge(base, ours, theirs, knowledge).merged


class _Marks:
    """The marks that one side has, and of which the other knew nothing."""

    def __init__(self, side: Side, other: Side, base: Side) -> None:
        erased, old = {mark.id for mark in other.marks if mark.purged}, set(base.marks)
        new = [mark for mark in side.marks if (mark.id not in erased if mark.purged else mark not in old)]
        self.by_id = {mark.id: mark for mark in new}
        self._by_words = {words: mark for mark in sorted(new, key=lambda m: m.purged) for words in mark.words}

    def of(self, entry: Entry) -> Mark | None:
        """The mark of this entry, or of one that said the same."""
        by_words = self._by_words and self._by_words.get(words_digest(entry.text))
        return self.by_id.get(entry.id) or by_words or None


class _Merge:
    def __init__(self, base: Side, ours: Side, theirs: Side, knowledge: Knowledge) -> None:
        self.merged, self._knowledge = Merged(), knowledge
        self._base, self._theirs = base.entries, theirs.entries
        self._our_marks, self._their_marks = _Marks(ours, theirs, base), _Marks(theirs, ours, base)
        self._ours = self._with_their_ids(ours.entries)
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
        self._drop_repeats([left[i] for i in (*unsettled, *self.merged.beside) if i in left])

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
        marks = self._their_marks if ours else self._our_marks
        mark = marks.of(entry)
        if old is None:
            is_wanted = entry.owner == "human" or entry.requested
            if not mark or (is_wanted and entry.created > mark.time):
                return entry
            if not mark.purged and _home(entry.file) != _home(mark.file):
                return entry
        if mark and mark.purged:
            self.merged.purged += [entry.id] if ours else []
            self.merged.marks.append(replace(mark, words=(words_digest(entry.text),)))
            return None
        if is_reformatted(old.text, entry.text) if old else mark and words_digest(entry.text) in mark.words:
            return None
        if entry.owner == "auto" and mark and self._knowledge.can_review:
            self.merged.clashes.append(Clash("deleted", Edit(None, entry)))
            return None
        self.merged.clashes.append(Clash("kept", Edit(entry, None)))
        return entry

    def _on_both(self, old: Entry | None, ours: Entry, theirs: Entry) -> Entry:
        if theirs == old:
            return ours
        if old is None and _are_apart(ours, theirs):
            self._keep_beside(ours)  # ids come from texts, so two entries can have got the same one
            return theirs
        if theirs.faded and not ours.location.archived and self._knowledge.is_in_use(ours):
            theirs = placed_as(theirs, old or ours)
        if _says_the_same(ours, theirs):
            return combined(old, ours, theirs, theirs)
        pairs = [(ours, theirs), (theirs, ours)]
        for earlier, later in pairs[::-1] if old and theirs.text == old.text else pairs:
            if is_reformatted(old.text, earlier.text) if old else self._is_first_wording(earlier, later):
                return combined(old, ours, theirs, later)
        return self._reworded_twice(old, ours, theirs)

    def _is_first_wording(self, entry: Entry, other: Entry) -> bool:
        """In two copies of a vault that never synced, the id tells which text came first."""
        is_first = entry.id == first_id(entry.text) and entry.created == other.created
        return is_first and self._knowledge.can_review

    def _reworded_twice(self, old: Entry | None, ours: Entry, theirs: Entry) -> Entry:
        other, chosen = sorted((ours, theirs), key=lambda side: (side.owner == "human", side.updated))
        entry = combined(old, ours, theirs, chosen)
        alternative = combined(old, ours, theirs, other)
        if other.owner == "auto" and self._knowledge.can_review:
            self.merged.clashes.append(Clash("reworded", Edit(entry, alternative)))
        elif copy := self._keep_beside(replace(alternative, key="")):
            self.merged.clashes.append(Clash("both kept", Edit(copy, None), (entry,)))
        return entry

    def _keep_beside(self, entry: Entry) -> Entry | None:
        """Keep an entry under a new id. That is the same each time, so merging again adds nothing."""
        copy_id = first_id(entry.id + self._knowledge.digest(entry.text))
        while known := self._ours.get(copy_id) or self._theirs.get(copy_id):
            if known.text in (entry.text, _renamed(replace(entry, id=copy_id)).text):
                return None
            copy_id = first_id(copy_id)
        self.merged.beside[copy_id] = entry.id
        self.merged.entries[copy_id] = _renamed(replace(entry, id=copy_id))
        return self.merged.entries[copy_id]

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


def _are_apart(ours: Entry, theirs: Entry) -> bool:
    """Whether two entries with one id and no common past mean different things, as "peanuts" can."""
    is_under_another = ours.heading and theirs.heading and ours.heading != theirs.heading
    return _audience(ours) != _audience(theirs) or bool(is_under_another and ours.created != theirs.created)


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
