"""Carrying one edit over to an entry that has changed since."""

import re
from difflib import SequenceMatcher

from msgspec.structs import replace

from vault.store.entry import Entry

_WORDS = re.compile(r"\s+|[A-Za-z0-9_]+|.", re.S)
_LONGEST_MERGE = 4_000  # words; the comparison is quadratic at worst
_SETS = ("tags", "keywords", "links")
_ABOUT_THE_TEXT = ("text", "owner", "source", "quote", "learned_in", "updated")
_NEVER_CARRIED = ("id", "hits", "last_used", "heading")


def carry_over(before: Entry, after: Entry, current: Entry) -> Entry | None:
    """`current` with what differs from `before` to `after`, later changes winning; `None` if the texts clash."""
    fields: dict[str, object] = {}
    is_same_text = current.text == before.text
    for name in Entry.__struct_fields__:
        old, new, now = getattr(before, name), getattr(after, name), getattr(current, name)
        # Words that come back whole are again their writer's, whoever was credited with the others.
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
    words = _WORDS.findall(base)
    if len(words) > _LONGEST_MERGE:
        return None
    hunks = []
    for variant in map(_WORDS.findall, (one, other)):
        steps = SequenceMatcher(None, words, variant, autojunk=False).get_opcodes()
        hunks += [(start, end, variant[i:j]) for kind, start, end, i, j in steps if kind != "equal"]
    merged: list[str] = []
    done = 0
    for number, (start, end, new) in enumerate(sorted(hunks)):
        if number and start <= done:
            return None
        merged += [*words[done:start], *new]
        done = end
    return "".join([*merged, *words[done:]]).strip() or None
