"""Carrying one edit over to an entry that has changed since."""

import re
from itertools import groupby

from msgspec.structs import replace

from vault.entries.entry import Entry

_WORDS = re.compile(r"\s+|[A-Za-z0-9_]+|.", re.S)
_LONGEST_MERGE = 50_000  # words; the comparison is quadratic at worst
_SETS = ("tags", "keywords", "links", "judged", "absorbed")
_ABOUT_THE_TEXT = ("text", "owner", "source", "quote", "learned_in", "updated")
_NEVER_CARRIED = ("id", "hits", "last_used")


def carry_over(before: Entry, after: Entry, current: Entry) -> Entry | None:
    """`current` with what differs from `before` to `after`, later changes winning; `None` if the texts clash."""
    fields: dict[str, object] = {}
    is_same_text = current.text == before.text
    for name in Entry.__struct_fields__:
        old, new, now = getattr(before, name), getattr(after, name), getattr(current, name)
        # The old text comes back whole, so its owner, source and quote come back with it.
        if name in _ABOUT_THE_TEXT and is_same_text and before.text != after.text:
            fields[name] = new
        elif old == new or name in _NEVER_CARRIED or (name in _ABOUT_THE_TEXT and not is_same_text):
            continue
        elif now == old:
            fields[name] = new
        elif name in _SETS:
            kept = [item for item in now if item in new or item not in old]
            fields[name] = tuple(dict.fromkeys([*kept, *(item for item in new if item not in old)]))
    if before.text != after.text and current.text not in (before.text, after.text):
        if (merged := _merge_texts(before.text, after.text, current.text)) is None:
            return None
        fields["text"] = merged
    return replace(current, **fields)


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
