"""Changing the heading lines of a file, as an undo has to."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping
from itertools import accumulate

from vault.store.format.blocks import JOINT, Heading
from vault.store.format.document import Document
from vault.store.format.outline import Outline


def renamed(document: Document, wanted: Mapping[int, str], leaving: Collection[int]) -> Document:
    """A copy in which a heading has other words if all the blocks that stay under it are `wanted` under those."""
    document = _with_chapters_renamed(document, wanted, leaving)
    if not (outline := document.outline):
        return document
    paths = {heading.path for heading in outline.headings}
    changes = []
    for heading, _, positions in _sections(outline):
        *above, label = heading.path.split(JOINT)
        staying = (at for at in positions if at not in leaving)
        labels = {_label_in(wanted.get(at, ""), outline.blocks[at].heading, len(above)) for at in staying}
        if len(labels) == 1 and (new := labels.pop()) and JOINT.join([*above, new]) not in paths:
            line = outline.source[heading.start : heading.end]
            changes.append((heading.start, heading.end, line.replace(label, new, 1)))
    return _changed(document, outline, changes)


def without_empty(document: Document, paths: Collection[str]) -> Document:
    """A copy less those of these headings that have nothing under them."""
    if document.heading_lines:
        chapters = document.chapters()
        pairs = zip(chapters, [*(chapter.level for chapter in chapters[1:]), 0], strict=True)
        kept = [c for c, below in pairs if c.texts or not c.line or c.path not in paths or below > c.level]
        document = document.with_chapters(kept)
    if not (outline := document.outline):
        return document
    paths = set(paths).difference(chapter.path for chapter in document.chapters()[:1] if chapter.texts)
    sections = ((heading, end) for heading, end, _ in _sections(outline) if heading.path in paths)
    empty = [(h.start, end, "") for h, end in sections if not outline.source[h.end : end].strip()]
    return _changed(document, outline, empty)


def _with_chapters_renamed(
    document: Document, wanted: Mapping[int, str], leaving: Collection[int]
) -> Document:
    if not document.heading_lines:
        return document
    chapters, now = document.chapters(), document.headings()
    starts = list(accumulate((len(chapter.texts) for chapter in chapters), initial=len(document.frames())))
    paths = {path for _, path in document.heading_levels()}
    for number, chapter in enumerate(chapters[1:], 1):
        ends = (starts[n] for n in range(number + 1, len(chapters)) if chapters[n].level <= chapter.level)
        staying = (at for at in range(starts[number], next(ends, starts[-1])) if at not in leaving)
        *above, label = chapter.path.split(JOINT)
        labels = {_label_in(wanted.get(at, ""), now[at], len(above)) for at in staying}
        if len(labels) == 1 and (new := labels.pop()) and JOINT.join([*above, new]) not in paths:
            chapter.line = chapter.line.replace(label, new, 1)
    return document.with_chapters(chapters)


def _label_in(wanted: str, current: str, depth: int) -> str:
    parts = wanted.split(JOINT)
    return parts[depth] if depth < len(parts) == len(current.split(JOINT)) else ""


def _sections(outline: Outline) -> Iterator[tuple[Heading, int, range]]:
    """Each heading, with where what is under it ends and the positions of those blocks."""
    starts = [block.start for block in outline.blocks]
    next_of_level: dict[int, int] = {}
    for heading in reversed(outline.headings):
        end = min(
            (at for level, at in next_of_level.items() if level <= heading.level), default=len(outline.source)
        )
        next_of_level[heading.level] = heading.start
        yield heading, end, range(bisect_left(starts, heading.end), bisect_left(starts, end))


def _changed(document: Document, outline: Outline, changes: list[tuple[int, int, str]]) -> Document:
    """The document with stretches of its outline replaced, unless that would change an entry."""
    if not changes:
        return document
    pieces, done = [], 0
    for start, end, text in sorted(changes):
        pieces += [outline.source[done:start], text]
        done = end
    attempt = document.with_outline("".join([*pieces, outline.source[done:]]))
    return attempt if attempt.texts == document.texts else document
