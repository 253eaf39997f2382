"""Merging what lies around entries: their order, the front matter, and an outline's headings and comments."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

from vault.entries.merge import changed_side

K = TypeVar("K", bound=Hashable)

_HEADING = re.compile(r" {0,3}(?:#{1,6}[ \t]|\*\*[^*]+\*\*[:：]?\s*$)")
_BULLET_SIGN = re.compile(r"^([ \t]*)[*+](?=[ \t])")
_SETTING = re.compile(r"^(?![ \t]).*\n?(?:[ \t].*\n?)*|.+\n?", re.M)  # a line and the indented ones below it


def is_reordered(base: Sequence[K], side: Sequence[K]) -> bool:
    """Whether the items that both have stand in another order."""
    shared = set(base) & set(side)
    return [key for key in base if key in shared] != [key for key in side if key in shared]


def interleaved(first: Sequence[K], second: Iterable[K]) -> list[K]:
    """`first`, with each item that only `second` has below the one that it follows there.

    Where both have new items at one spot, those of `first` stay on top.
    """
    known, others = set(first), list(second)
    after: defaultdict[K | None, list[K]] = defaultdict(list)
    above: K | None = None
    for key in others:
        if key in known:
            above = key
        else:
            after[above].append(key)
    merged: list[K] = []
    waiting, shared = after[None], known.intersection(others)
    for key in first:
        if key in shared:
            merged += waiting
            waiting = after[key]
        merged.append(key)
    return merged + waiting


def merge_front_matter(base: str, ours: str, theirs: str) -> str:
    """Both sides' changes to the text above the entries, key by key; theirs where both changed one."""
    old, here, there = map(_settings, (base, ours, theirs))
    values = (
        changed_side(old.get(key), there.get(key), here.get(key)) for key in interleaved(list(there), here)
    )
    return "".join(filter(None, values))


def merge_outline(base: str, ours: str, theirs: str) -> str:
    """Both sides' changes, line by line: a line that either deleted goes, and one that either added stays."""
    old = base.split("\n") if base else []
    (kept_here, new_here), (kept_there, new_there) = (
        _changes(old, side.split("\n")) for side in (ours, theirs)
    )
    merged: list[str] = []
    for position in range(len(old) + 1):
        here, there = new_here.get(position, []), new_there.get(position, [])
        merged += _under_shared_headings(there, here) if here and there else here or there
        if position in kept_here and position in kept_there:
            merged.append(changed_side(old[position], kept_here[position], kept_there[position]))
    return "\n".join(merged)


def _settings(lead: str) -> dict[tuple[str, int], str]:
    seen: Counter[str] = Counter()
    settings = {}
    for setting in _SETTING.findall(lead):
        key = found.group().lower() if (found := re.match(r"[\w-]+(?=[ \t]*:)", setting)) else setting.strip()
        seen[key] += 1
        settings[key, seen[key]] = setting
    return settings


def _changes(old: Sequence[str], new: Sequence[str]) -> tuple[dict[int, str], dict[int, list[str]]]:
    """By position, the lines that stayed, perhaps with a formatter's bullet, and those that came before it."""
    from rapidfuzz.distance import Indel

    kept: dict[int, str] = {}
    came: defaultdict[int, list[str]] = defaultdict(list)
    spot = 0  # new lines go above those that they replace, so what the other side put below stays below
    for step in Indel.opcodes(list(map(_with_dash, old)), list(map(_with_dash, new))):
        lines = new[step.dest_start : step.dest_end]
        if step.tag == "equal":
            kept.update(enumerate(lines, step.src_start))
            spot = step.src_end
        else:
            came[spot] += lines
    return kept, came


def _with_dash(line: str) -> str:
    return line if line[:1] == "-" else _BULLET_SIGN.sub(r"\1-", line)


def _under_shared_headings(first: Sequence[str], second: Sequence[str]) -> list[str]:
    """Two runs of lines that came at one spot, each line still under its heading, and none twice."""
    sections = _sections(first)
    for heading, lines in _sections(second).items():
        if known := sections.get(heading):
            there = {"", *known}
            known += [line for line in lines if line.rstrip() not in there]
        else:
            sections[heading] = [""] * bool(heading[0] and lines[0].strip()) + lines
    return [line for lines in sections.values() for line in lines]


def _sections(lines: Iterable[str]) -> dict[tuple[str, int], list[str]]:
    """The lines under each heading, with that heading and the blank lines above it."""
    current: list[str] = []
    sections = {("", 0): current}
    seen: Counter[str] = Counter()
    for line in lines:
        if _HEADING.match(line):
            blanks = []
            while current and not current[-1].strip():
                blanks.append(current.pop())
            seen[line] += 1
            current = sections[line, seen[line]] = blanks
        current.append(line)
    return sections
