"""Combining two sides' changes to one entry, field by field."""

from collections.abc import Mapping
from typing import Any, TypeVar

from msgspec.structs import replace

from vault.entries.entry import Entry

T = TypeVar("T")

# The fields of a group make sense only together, so they come from one side.
_WORDS = ("text", "source", "quote", "learned_in", "turn", "updated", "not_secret")
_DESCRIPTION = ("cues", "cues_by_hand", "described", "rule", "subject")
_PLACE = ("file", "heading", "archived_from", "faded")
_SETS = ("tags", "keywords", "links", "judged", "absorbed")


def changed_side(base: T, ours: T, theirs: T) -> T:
    """The value of the side that changed it; ours if both did."""
    return theirs if ours == base else ours


def merged_mapping(base: Mapping[str, T], ours: Mapping[str, T], theirs: Mapping[str, T]) -> dict[str, T]:
    """Both sides' changes, key by key."""
    values = {key: changed_side(base.get(key), ours.get(key), theirs.get(key)) for key in {**theirs, **ours}}
    return {key: value for key, value in values.items() if value is not None}


def combined(base: Entry | None, ours: Entry, theirs: Entry, words: Entry) -> Entry:
    """One entry with both sides' changes, and the text of `words`, which is one of the two."""
    # Where the two have no common past, whatever either has set wins over a default.
    old = base or Entry(id="", text="", file="", owner="auto")
    fields: dict[str, Any] = {
        name: changed_side(getattr(old, name), getattr(ours, name), getattr(theirs, name))
        for name in Entry.__struct_fields__
    }
    for name in _SETS:
        had, here, there = getattr(old, name), getattr(ours, name), getattr(theirs, name)
        kept = [item for item in there if item in here or item not in had]
        fields[name] = tuple(dict.fromkeys([*kept, *(item for item in here if item not in had)]))
    if ours.text != theirs.text:
        fields |= _group(words, _WORDS)
        fields["owner"] = "human" if fields["pinned"] else words.owner
    elif base is None:
        fields |= _group(theirs, _WORDS) | {"not_secret": ours.not_secret or theirs.not_secret}
    fields |= _group(_describer(old, ours, theirs, words), _DESCRIPTION)
    fields |= _group(_placer(base, ours, theirs), _PLACE)
    return replace(words, **fields | {"id": theirs.id, "created": min(ours.created, theirs.created)})


def placed_as(entry: Entry, other: Entry) -> Entry:
    """An entry in the file, and under the heading, of another."""
    return replace(entry, **_group(other, _PLACE))


def _describer(base: Entry, ours: Entry, theirs: Entry, words: Entry) -> Entry:
    """The side whose cues stay: a person's, else those that were made for the text that stays."""
    changed = [side for side in (theirs, ours) if _group(side, _DESCRIPTION) != _group(base, _DESCRIPTION)]
    return max(
        changed or [ours], key=lambda side: (side.cues_by_hand, side.text == words.text, side.is_described)
    )


def _placer(base: Entry | None, ours: Entry, theirs: Entry) -> Entry:
    """The side whose place stays. An entry that one side moved or reworded has not faded."""
    if base is None:
        return max(theirs, ours, key=lambda side: not side.faded)
    moved = [side for side in (ours, theirs) if _group(side, _PLACE) != _group(base, _PLACE)]
    reworded = [side for side in (ours, theirs) if side.text != base.text]
    return max(moved + reworded or [ours], key=lambda side: (not side.faded, side.file != base.file))


def _group(entry: Entry, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(entry, name) for name in names}
