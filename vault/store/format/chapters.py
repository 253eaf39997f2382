"""Editing the entries between `§` lines, so that each stays under its heading and every other byte stays."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, chain, compress, count
from operator import ne
from typing import TypeVar

import msgspec

from vault.store.format.blocks import JOINT, label_of
from vault.store.format.labels import goes_above
from vault.store.format.outline import Insertion

T = TypeVar("T")
Open = dict[int, str]  # by level, the path of each heading that is in force

HEADING_LINE = re.compile(r"(#{1,6})[ \t\xa0\u3000]+(\S.{0,79}?)(?:[ \t]+#+)?\s*")
MARKER = re.compile(r"(?:[-*+]|\d{1,9}[.)])[ \t\xa0\u3000]+")
_MARKER_AT_THE_END = re.compile(rf"(?<=[\r\n]){MARKER.pattern}\Z")
_DEEPEST = 6


def splice(
    items: Sequence[T], replaced: Mapping[int, T | None], inserted: Mapping[int, Sequence[T]]
) -> list[T]:
    """`items` with some replaced, some removed (`None`), and new ones before the given positions."""
    result: list[T] = []
    done = 0
    for position in sorted({*replaced, *inserted}):
        result += items[done:position]
        result += inserted.get(position, ())
        done = position + (position in replaced)
        if (new := replaced.get(position)) is not None:
            result.append(new)
    result += items[done:]
    return result


def common_ends(one: Sequence[object], other: Sequence[object]) -> tuple[int, int]:
    """How many items two lists share at their top, and then at their bottom."""
    shortest = min(len(one), len(other))
    top = next(compress(count(), map(ne, one, other)), shortest)
    bottom = next(compress(count(), map(ne, reversed(one), reversed(other))), shortest)
    return top, min(bottom, shortest - top)


def marker_of(gap: str) -> str:
    """The bullet that a gap ends in, which is no part of the entry after it."""
    found = _MARKER_AT_THE_END.search(gap)
    return found[0] if found else ""


class Chapter(msgspec.Struct, eq=False):
    """A heading line and the entries up to the next one. The first chapter has no line."""

    gap: str
    line: str
    open: Open
    gaps: list[str] = []  # before each entry
    sections: list[str] = []  # each entry as it is saved
    texts: list[str] = []

    @property
    def level(self) -> int:
        """How many `#` its heading has."""
        return max(self.open, default=0)

    @property
    def path(self) -> str:
        """The heading of its entries."""
        return self.open.get(self.level, "")


def heading_gap(separator: str, newline: str) -> str:
    """What goes before a heading: a separator and a blank line."""
    return separator if separator.endswith(newline * 2) else separator + newline


def opened(above: Open, line: str) -> Open:
    """The headings that are in force after a heading line."""
    found = HEADING_LINE.fullmatch(line)
    assert found
    level = len(found[1])
    kept = {higher: path for higher, path in above.items() if higher < level}
    return kept | {level: JOINT.join(filter(None, [kept.get(max(kept, default=0)), label_of(found[2])]))}


class Chapters:
    """One edit to a file's chapters. `separator` and `newline` are those that the file uses."""

    def __init__(self, chapters: list[Chapter], separator: str, newline: str) -> None:
        self._chapters = chapters
        self._separator, self._newline = separator, newline
        self._ends = list(accumulate(len(chapter.texts) for chapter in chapters))
        self._replaced: defaultdict[Chapter, dict[int, str | None]] = defaultdict(dict)
        self._inserted: defaultdict[Chapter, dict[int, list[str]]] = defaultdict(dict)
        self._in_order = list(chapters)  # with the new ones

    def edited(
        self,
        replaced: Mapping[int, str | None],
        inserted: Mapping[int, Sequence[Insertion]],
        restated: Collection[str] = (),
    ) -> list[Chapter]:
        """The chapters after the edit. An insertion goes before its position, if that is under its heading.

        A heading that only repeats one of the `restated`, from further up the file, goes with its last entry.
        """
        for position, text in replaced.items():
            chapter, at = next(spot for spot in self._spots(position) if spot[1] < len(spot[0].texts))
            self._replaced[chapter][at] = text
        for position, insertions in sorted(inserted.items()):
            for insertion in insertions:
                chapter, at = self._place_for(position, insertion.heading)
                self._inserted[chapter].setdefault(at, []).append(insertion.text)
        edited = []
        for chapter in self._in_order:
            is_touched = chapter in self._replaced or chapter in self._inserted
            if is_touched:
                self._rewrite(chapter)
            if chapter.texts or not (is_touched and chapter.line and chapter.path in restated):
                edited.append(chapter)
        return edited

    def _spots(self, position: int) -> list[tuple[Chapter, int]]:
        """Each chapter in which an entry could stand at a position, with the position there."""
        starts = ((c, end - len(c.texts), end) for c, end in zip(self._chapters, self._ends, strict=True))
        return [(chapter, position - start) for chapter, start, end in starts if start <= position <= end]

    def _place_for(self, position: int, heading: str) -> tuple[Chapter, int]:
        spots = self._spots(min(position, self._ends[-1]))
        for chapter, at in reversed(spots):
            if chapter.path == heading:
                return chapter, at
        for chapter in reversed(self._in_order):
            if chapter.path == heading:
                is_below = chapter in self._chapters[self._chapters.index(spots[-1][0]) + 1 :]
                return chapter, 0 if is_below else len(chapter.texts)
        return (self._new_chapter(heading, spots), 0) if heading else spots[0]

    def _new_chapter(self, heading: str, spots: Sequence[tuple[Chapter, int]]) -> Chapter:
        """Start a heading at a spot if it would cover nothing that stays there, and else in its turn."""
        order, last = self._in_order, self._chapters[-1]
        free = (
            self._end_of(chapter)
            for chapter, at in (spots if spots[-1] != (last, len(last.texts)) else ())
            if all(self._replaced[chapter].get(n, "") is None for n in range(at, len(chapter.texts)))
        )
        in_turn = (
            at for at, chapter in enumerate(order) if chapter.line and goes_above(heading, chapter.path)
        )
        for at in chain(free, in_turn, [len(order)]):
            above, below = order[at - 1].open, order[at : at + 1]
            line = _heading_line(heading, above, min(above or (below[0].open if below else ()), default=2))
            if all(chapter.level <= max(opened(above, line)) for chapter in below):
                break
        order.insert(at, Chapter(heading_gap(self._separator, self._newline), line, opened(above, line)))
        return order[at]

    def _end_of(self, chapter: Chapter) -> int:
        """The place in the order that is after a chapter, and after the new ones that follow it."""
        later = self._chapters[self._chapters.index(chapter) + 1 :]
        return self._in_order.index(later[0]) if later else len(self._in_order)

    def _rewrite(self, chapter: Chapter) -> None:
        replaced, inserted = self._replaced[chapter], self._inserted[chapter]
        old_first, gaps = chapter.sections[:1], list(chapter.gaps)
        # What joins the heading to the first entry stays with the heading.
        opening = self._separator.rpartition("§")[2] if chapter.line else self._separator
        if gaps:
            marker = marker_of(gaps[0])
            opening = gaps[0].removesuffix(marker)
            gaps[0] = self._newline + marker if marker else self._separator
        changed_gaps = self._gaps_around(gaps, replaced)
        new_gaps = {
            at: [self._gap_beside(gaps[max(at - 1, 0) :][:1], text) for text in texts]
            for at, texts in inserted.items()
        }
        chapter.gaps = splice(gaps, changed_gaps, new_gaps)
        chapter.texts = splice(chapter.texts, replaced, inserted)
        chapter.sections = splice(
            chapter.sections,
            {at: text and self._as_saved(text) for at, text in replaced.items()},
            {at: list(map(self._as_saved, texts)) for at, texts in inserted.items()},
        )
        if chapter.texts:
            is_as_it_was = chapter.sections[:1] == old_first or not chapter.line
            joint = (
                opening if is_as_it_was or "§" in opening or _is_plain(chapter.texts[0]) else self._separator
            )
            chapter.gaps[0] = joint + marker_of(chapter.gaps[0])

    def _gaps_around(self, gaps: Sequence[str], replaced: Mapping[int, str | None]) -> dict[int, str | None]:
        """The gaps that change with these entries. A separator passes to an entry that was typed without one."""
        changed: dict[int, str | None] = {}
        for at, text in sorted(replaced.items()):
            gap, below = changed.get(at) or gaps[at], at + 1
            if text is None:
                changed[at] = None
                if "§" in gap and below < len(gaps) and "§" not in gaps[below]:
                    changed[below] = gap.removesuffix(marker_of(gap)) + marker_of(gaps[below])
            elif marker_of(gap) and not _is_plain(text):
                changed[at] = self._separator
        return changed

    def _gap_beside(self, neighbours: Sequence[str], text: str) -> str:
        """Among bullets, a new entry is one too."""
        marker = "".join(map(marker_of, neighbours))
        return self._newline + marker if marker and _is_plain(text) else self._separator

    def _as_saved(self, text: str) -> str:
        return text if self._newline == "\n" else text.replace("\n", self._newline)


def _heading_line(heading: str, above: Open, top_level: int) -> str:
    parents = [
        level for level, path in above.items() if heading.startswith(path + JOINT) and level < _DEEPEST
    ]
    level = max(parents) + 1 if parents else top_level
    own = heading.removeprefix(above[max(parents)] + JOINT) if parents else heading
    return f"{'#' * level} {label_of(own.strip()) or '-'}"


def _is_plain(text: str) -> bool:
    """Whether a text reads as itself right below a heading or after a bullet, even to one who never saw it."""
    return "\n" not in text and text[0] not in "#=-~" and not (MARKER.match(text) or text.startswith("```"))
