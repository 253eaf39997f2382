"""Changing the heading lines of a file of headings and bullets, as an undo has to."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping

from vault.store.format.blocks import JOINT, Heading
from vault.store.format.document import Document
from vault.store.format.outline import Outline


def renamed(document: Document, wanted: Mapping[int, str], leaving: Collection[int]) -> Document:
    """A copy in which a heading has other words if all the blocks that stay under it are `wanted` under those."""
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
    if not (outline := document.outline):
        return document
    sections = ((heading, end) for heading, end, _ in _sections(outline) if heading.path in paths)
    empty = [(h.start, end, "") for h, end in sections if not outline.source[h.end : end].strip()]
    return _changed(document, outline, empty)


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
