"""Joining two sets of changes to one entry, for undo, reviews and sync alike."""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any, TypeVar

from msgspec.structs import replace

from vault.entries.entry import BLANK, Entry
from vault.entries.fields import BY_HAND, FIELDS, merged_by
from vault.entries.location import SKILLS

T = TypeVar("T")

_WORDS = re.compile(r"\s+|[A-Za-z0-9_]+|.", re.S)
_LONGEST_MERGE = 50_000  # words; the comparison is quadratic at worst
_SKILLS_TIME = re.compile(r'"updated"\s*:\s*\d+')
_PLACE, _DESCRIPTION = merged_by("place"), merged_by("description")


def changed_side(base: T, ours: T, theirs: T) -> T:
    """The value of the side that changed it; ours if both did."""
    return theirs if ours == base else ours


def merged_mapping(base: Mapping[str, T], ours: Mapping[str, T], theirs: Mapping[str, T]) -> dict[str, T]:
    """Both sides' changes, key by key."""
    values = {key: changed_side(base.get(key), ours.get(key), theirs.get(key)) for key in {**theirs, **ours}}
    return {key: value for key, value in values.items() if value is not None}


def merged_items(base: tuple[T, ...], ours: tuple[T, ...], theirs: tuple[T, ...]) -> tuple[T, ...]:
    """What either side added, less what either took out."""
    if base in (ours, theirs):
        return changed_side(base, ours, theirs)
    kept = (item for item in theirs if item in ours or item not in base)
    return tuple(dict.fromkeys([*kept, *(item for item in ours if item not in base)]))


def carry_over(before: Entry, after: Entry, current: Entry) -> Entry | None:
    """`current` with what differs from `before` to `after`, later changes winning; `None` if the texts clash."""
    if before.text == after.text or current.text == after.text:
        return combined(before, current, after, current)
    if current.text == before.text:
        return combined(before, current, after, after)
    texts = [before.text, after.text, current.text]
    if current.file == SKILLS and (stamp := _SKILLS_TIME.search(current.text)):
        texts = [_SKILLS_TIME.sub(stamp[0], text) for text in texts]  # every edit changes it
    if (text := _merge_texts(*texts)) is None:
        return None
    return replace(combined(before, current, after, current).without_what_outlives("nothing"), text=text)


def combined(base: Entry | None, ours: Entry, theirs: Entry, words: Entry) -> Entry:
    """One entry with both sides' changes, under their id and with the text of `words`, which is one of the two."""
    # Where the two have no common past, whatever either has set wins over a default.
    old = base or replace(BLANK, id=ours.id, owner="auto")
    sources = {"local": ours, "place": _placer(base, ours, theirs)}
    sources["description"] = _describer(old, ours, theirs, words)
    if ours.text != theirs.text:
        sources["words"] = words
    fields: dict[str, Any] = {}
    for name, field in FIELDS.items():
        had, here, there = getattr(old, name), getattr(ours, name), getattr(theirs, name)
        if field.merge in sources:
            fields[name] = getattr(sources[field.merge], name)
        elif field.merge == "set":
            fields[name] = merged_items(had, here, there)
        elif field.merge == "earliest" and had not in (here, there):
            fields[name] = min(here, there)
        elif field.merge == "words" and base is None:
            fields[name] = changed_side(had, there, here)
        else:
            fields[name] = changed_side(had, here, there)
    for flag in set(BY_HAND.values()):
        fields |= _set_by_hand(flag, old, ours, theirs)
    if fields["pinned"] and ours.text != theirs.text and "human" in (ours.owner, theirs.owner):
        fields["owner"] = "human"
    return replace(words, **fields)


def placed_as(entry: Entry, other: Entry) -> Entry:
    """An entry in the file, and under the heading, of another."""
    return replace(entry, **_group(other, _PLACE))


def _set_by_hand(flag: str, base: Entry, ours: Entry, theirs: Entry) -> dict[str, Any]:
    """A flag and its fields, if what a person set on either side stands. It wins over what a model made."""
    names = [flag, *(name for name, its_flag in BY_HAND.items() if its_flag == flag)]
    had, here, there = (_group(side, names) for side in (base, ours, theirs))
    if had in (here, there):
        changed = changed_side(had, here, there)
        return changed if changed[flag] else {}
    if not (here[flag] and there[flag]):
        return here if here[flag] else there if there[flag] else {}
    lists = (name for name in names if isinstance(here[name], tuple))
    return here | {name: merged_items(had[name], here[name], there[name]) for name in lists}


def _describer(base: Entry, ours: Entry, theirs: Entry, words: Entry) -> Entry:
    """The side whose description stays: the one that was made for the text that stays."""
    changed = [side for side in (ours, theirs) if _group(side, _DESCRIPTION) != _group(base, _DESCRIPTION)]
    return max(changed or [ours], key=lambda side: (side.text == words.text, side.is_described))


def _placer(base: Entry | None, ours: Entry, theirs: Entry) -> Entry:
    """The side whose place stays. An entry that one side moved or reworded has not faded."""
    if base is None:
        return max(theirs, ours, key=lambda side: not side.faded)
    moved = [side for side in (ours, theirs) if _group(side, _PLACE) != _group(base, _PLACE)]
    reworded = [side for side in (ours, theirs) if side.text != base.text]
    return max(moved + reworded or [ours], key=lambda side: (not side.faded, side.file != base.file))


def _group(entry: Entry, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(entry, name) for name in names}


def _merge_texts(base: str, one: str, other: str) -> str | None:
    """Both sets of changes to `base`, unless they touch the same words."""
    from rapidfuzz.distance import Levenshtein

    words = _WORDS.findall(base)
    if len(words) > _LONGEST_MERGE:
        return None
    hunks: list[tuple[int, int, list[str]]] = []
    for variant in map(_WORDS.findall, (one, other)):
        steps = Levenshtein.opcodes(words, variant).as_list()
        for is_change, run in groupby(steps, key=lambda step: step[0] != "equal"):
            if is_change and (parts := list(run)):
                hunks.append((parts[0][1], parts[-1][2], variant[parts[0][3] : parts[-1][4]]))
    merged: list[str] = []
    done = 0
    for number, (start, end, new) in enumerate(sorted(hunks)):
        if number and start <= done:
            return None
        merged += [*words[done:start], *new]
        done = end
    return "".join([*merged, *words[done:]]).strip() or None
