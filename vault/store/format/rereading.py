"""Reading an outline again after a change, by parsing only the stretch between two bullets around it."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from operator import attrgetter

from vault.store.format.blocks import BULLET, Heading, OutlineBlock, read_blocks

_COMPARED_CHARS = 2_048
_MARGIN = 3  # blocks; how a line is read depends on its neighbours
_START = attrgetter("start")


def reread_blocks(
    source: str, old: str, blocks: Sequence[OutlineBlock], headings: Sequence[Heading]
) -> tuple[list[OutlineBlock], list[Heading]]:
    """What `read_blocks(source)` gives, from the blocks and headings of an `old` source that is much like it."""
    same_above, same_below = _common_ends(old, source)
    first = _top_bullet(blocks, range(bisect_left(blocks, same_above, key=_START) - _MARGIN, -1, -1))
    last = _top_bullet(blocks, range(bisect_left(blocks, len(old) - same_below, key=_START) + 1, len(blocks)))
    start, stop = blocks[first].start if first >= 0 else 0, blocks[last].start if last >= 0 else len(old)
    above, below = (bisect_left(headings, offset, key=_START) for offset in (start, stop))
    growth = len(source) - len(old)
    end = blocks[min(last + _MARGIN, len(blocks) - 1)].end if last >= 0 else len(old)

    # The headings that the first bullet is under go in front, so that the parser starts as it would be there.
    lead = "".join(f"{old[h.start : h.end]}\n\n" for h in still_open(headings[:above]))
    found, found_headings = _moved(*read_blocks(lead + source[start : end + growth]), start - len(lead))
    stop_now = stop + growth
    new = [block for block in found if start <= block.start <= stop_now]
    new_headings = [heading for heading in found_headings if start <= heading.start < stop_now]
    later, later_headings = _moved(blocks[last:] if last >= 0 else [], headings[below:], growth)

    # Unless both bullets read as they did, the change reaches further, as when it opens a code fence.
    starts_alike = first < 0 or _are_alike(new[:1], blocks[first])
    ends_alike = last < 0 or (
        _are_alike(new[-1:], later[0]) and _paths(new_headings) == _paths(headings[above:below])
    )
    if not (starts_alike and ends_alike):
        return read_blocks(source)
    return (
        [*blocks[: first + 1], *new[first >= 0 : -1 if later else None], *later],
        [*headings[:above], *new_headings, *later_headings],
    )


def _common_ends(one: str, other: str) -> tuple[int, int]:
    """How many characters, at least, two texts share at their start, and then at their end."""
    step, most = _COMPARED_CHARS, min(len(one), len(other))
    top = bottom = 0
    while top + step <= most and other.startswith(one[top : top + step], top):
        top += step
    while top + bottom + step <= most and other.endswith(
        one[-bottom - step : len(one) - bottom], 0, len(other) - bottom
    ):
        bottom += step
    return top, bottom


def _top_bullet(blocks: Sequence[OutlineBlock], positions: Iterable[int]) -> int:
    """The first of these positions that holds a bullet at the left margin, or -1."""
    return next((at for at in positions if BULLET.match(marker := blocks[at].marker) and marker[0] > " "), -1)


def still_open(headings: Sequence[Heading]) -> list[Heading]:
    """The headings that are in force after the last of these, the highest first."""
    chain: list[Heading] = []
    for heading in reversed(headings):
        if not chain or heading.level < chain[0].level:
            chain.insert(0, heading)
    return chain


def _moved(
    blocks: Sequence[OutlineBlock], headings: Sequence[Heading], by: int
) -> tuple[list[OutlineBlock], list[Heading]]:
    return (
        [OutlineBlock(b.start + by, b.end + by, b.marker, b.text, b.trailer, b.heading) for b in blocks],
        [Heading(h.start + by, h.end + by, h.level, h.path) for h in headings],
    )


def _are_alike(found: Sequence[OutlineBlock], known: OutlineBlock) -> bool:
    return any((b.start, b.marker, b.heading) == (known.start, known.marker, known.heading) for b in found)


def _paths(headings: Iterable[Heading]) -> list[tuple[int, str]]:
    return [(heading.level, heading.path) for heading in headings]
