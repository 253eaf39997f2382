"""Editing text that is laid out as headings and bullets, so that each block stays under its heading."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from vault.errors import InvalidInput
from vault.store.format.blocks import BULLET, JOINT, Heading, OutlineBlock, label_of, margin_of, read_blocks
from vault.store.format.labels import goes_above, rank_of
from vault.store.format.rereading import reread_blocks

MAX_ENTRIES = 250_000  # in one file; an outline may have as many lines
_PLACEHOLDER = "<!-- -->"

Frame = tuple[str, str, str]  # the text since the block above, the marker, and what ends the block


class Insertion(NamedTuple):
    """A text to put into a file, with what is known of where it once stood."""

    text: str
    heading: str = ""
    frame: Frame | None = None
    was_section: bool = False


class _Piece(NamedTuple):
    """What replaces `source[start:end]`. A loose piece gets the blank lines that it needs around it."""

    start: int
    end: int
    text: str
    is_loose: bool = False


class Outline:
    """The blocks of one stretch of Markdown. An outline that it is `like` spares most of the parsing."""

    blocks: list[OutlineBlock]
    headings: list[Heading]

    def __init__(self, source: str, newline: str, like: "Outline | None" = None) -> None:
        if source.count(newline) > MAX_ENTRIES:
            raise InvalidInput(f"its headings and bullets pass the limit of {MAX_ENTRIES:,} lines")
        self.source = source
        self.newline = newline
        self.blocks, self.headings = (
            reread_blocks(source, like.source, like.blocks, like.headings) if like else read_blocks(source)
        )

    @cached_property
    def frames(self) -> list[Frame]:
        """What surrounds each block's text, enough to put it back byte for byte."""
        blocks, source = self.blocks, self.source
        since = [0, *(block.end for block in blocks[:-1])]
        # Blank lines that the block above holds would be lost with the last block, so they are noted too.
        if len(blocks) > 1:
            since[-1] = self._text_end(blocks[-2])
        return [
            (source[at : block.start], block.marker, block.trailer)
            for at, block in zip(since, blocks, strict=False)
        ]

    def holds(self, text: str, marker: str = "- ") -> bool:
        """Whether `text` would read back as one block, unchanged."""
        return [block.text for block in read_blocks(self._indent(marker.lstrip(), text))[0]] == [text]

    def has_place_for(self, heading: str) -> bool:
        """Whether a block can go under a heading without a new heading line."""
        paths = (each.path for each in self.headings)
        return heading in self._last_under or heading in paths or heading in self._parents

    def introduces_a_list(self, heading: str) -> bool:
        """Whether a bullet added under a heading would join a list such as "Never do these:"."""
        return heading in self._last_under and self.blocks[self._last_under[heading]].text.endswith(
            (":", "：")
        )

    def edited(
        self,
        replaced: Mapping[int, str | None],
        inserted: Mapping[int, Sequence[Insertion]],
        *,
        use_frames: bool,
        keep_markers: bool,
    ) -> str:
        """The source with blocks replaced, removed (`None`) and inserted.

        An insertion goes before its position if its frame is used, and otherwise under its heading.
        `keep_markers` leaves an invisible comment where a block was, so that its neighbours can't regroup.
        """
        pieces: list[_Piece] = []
        by_heading: dict[str, list[Insertion]] = {}
        for position, insertions in sorted(inserted.items()):
            offset = self.blocks[position - 1].end if position else 0
            for insertion in insertions:
                if use_frames and insertion.frame and (piece := self._framed(insertion, offset)):
                    pieces.append(piece)
                    offset = piece.end
                else:
                    by_heading.setdefault(insertion.heading, []).append(insertion)
        for heading, insertions in sorted(by_heading.items(), key=lambda item: self._turn_of(item[0])):
            pieces += self._under(heading, insertions)
        for position, text in replaced.items():
            block = self.blocks[position]
            text = text or (_PLACEHOLDER if keep_markers and "#" not in block.marker else None)
            if text:  # the blank lines below it stay below whatever is added after it
                line_end = "".join(block.trailer.partition(self.newline)[:2])
                pieces.append(
                    _Piece(block.start, self._text_end(block), self._indent(block.marker, text) + line_end)
                )
            else:
                pieces.append(_Piece(block.start, block.end, ""))
        return "".join(self._assembled(sorted(pieces, key=lambda piece: piece.start)))

    def _turn_of(self, heading: str) -> int:
        """Of blocks that go to one spot, those under a heading that is there come before any new heading."""
        return -1 if not heading or heading in self._last_under else rank_of(heading)

    def _framed(self, insertion: Insertion, offset: int) -> _Piece | None:
        assert insertion.frame
        gap, marker, trailer = insertion.frame
        text = self._indent(marker, insertion.text) + trailer
        for lead in (gap, gap.lstrip("\r\n")):
            if self.source.startswith(lead, offset) and (lead or offset < len(self.source) or not gap):
                start = offset + len(lead)
                held = marker + _PLACEHOLDER + trailer
                return _Piece(start, start + len(held) * self.source.startswith(held, start), text)
        # The headings and comments above it were deleted with it, so they come back with it.
        return _Piece(offset, offset, gap + text) if self._lines.isdisjoint(gap.splitlines()) else None

    def _under(self, heading: str, insertions: Sequence[Insertion]) -> Iterator[_Piece]:
        offset, marker, title = self._nook(heading)
        if title:
            yield _Piece(offset, offset, title + self.newline, is_loose=True)
        for insertion in insertions:
            is_prose = insertion.frame and not insertion.frame[1]
            text = self._indent("" if is_prose else marker, insertion.text)
            yield _Piece(offset, offset, text + self.newline, is_loose=True)

    def _nook(self, heading: str) -> tuple[int, str, str]:
        """Where a block under this heading goes, its marker, and the heading line to write if there is none."""
        if (position := self._last_under.get(heading)) is not None:
            sibling = self.blocks[position]
            inside = JOINT.join(filter(None, [heading, label_of(sibling.text)])) + JOINT
            while position + 1 < len(self.blocks) and (self.blocks[position + 1].heading + JOINT).startswith(
                inside
            ):
                position += 1
            marker = sibling.marker if BULLET.match(sibling.marker) else self._top_marker
            if number := re.search(r"\d+", marker):
                marker = marker.replace(number.group(), str(int(number.group()) + 1), 1)
            return self._text_end(self.blocks[position]), marker, ""
        if parent := self._parents.get(heading):
            return self._text_end(parent), margin_of(parent.marker) + self._top_marker, ""
        within = [h for h in self.headings if (heading + JOINT).startswith(h.path + JOINT)]
        above = max(reversed(within), key=lambda h: len(h.path), default=None)
        if above and above.path == heading:
            return above.end, self._top_marker, ""
        if not heading:
            return self.headings[0].start if self.headings else len(self.source), self._top_marker, ""
        for below in self.headings:
            # Without a blank line above it, one would be added that an undo could not tell from the person's own.
            is_set_off = not below.start or self.source.endswith(self.newline * 2, 0, below.start)
            if is_set_off and below.level <= 6 and goes_above(heading, below.path):
                return below.start, self._top_marker, f"{'#' * below.level} {heading.rpartition(JOINT)[2]}"
        if above is None or above.level >= 6:
            level = min((h.level for h in self.headings if h.level <= 6), default=2)
            return len(self.source), self._top_marker, f"{'#' * level} {heading}"
        ends = (h.start for h in self.headings if h.start > above.start and h.level <= above.level)
        title = f"{'#' * (above.level + 1)} {heading.removeprefix(above.path + JOINT)}"
        return next(ends, len(self.source)), self._top_marker, title

    def _assembled(self, pieces: Sequence[_Piece]) -> Iterator[str]:
        done, written = 0, ""
        for number, piece in enumerate(pieces):
            kept = self.source[done : piece.start]
            written += kept
            # Only the end matters, but a long last line has its bullet further back.
            written = written[written.rfind("\n", 0, max(len(written) - 200, 0)) + 1 :]
            done = max(done, piece.end)
            is_after_a_gap = not written.strip() or written.endswith(self.newline * 2)
            text = piece.text.lstrip("\r\n") if is_after_a_gap else piece.text
            if piece.is_loose:
                last_line = written.rstrip("\r\n").rpartition(self.newline)[2]
                continues_a_list = BULLET.match(text) and (
                    BULLET.match(last_line) or last_line.startswith(" ")
                )
                text = text if is_after_a_gap or continues_a_list else self.newline + text
                is_last_here = number + 1 == len(pieces) or pieces[number + 1].start > done
                below = self.source[done : done + 200].partition(self.newline)[0]
                if is_last_here and below.strip() and not (BULLET.match(text) and BULLET.match(below)):
                    text += self.newline
            written += text
            yield kept + text
        yield self.source[done:]

    @cached_property
    def _last_under(self) -> dict[str, int]:
        return {block.heading: at for at, block in enumerate(self.blocks) if "#" not in block.marker}

    @cached_property
    def _parents(self) -> dict[str, OutlineBlock]:
        bullets = (block for block in self.blocks if BULLET.match(block.marker))
        return {JOINT.join(filter(None, [block.heading, label_of(block.text)])): block for block in bullets}

    @cached_property
    def _lines(self) -> set[str]:
        return set(filter(str.strip, self.source.splitlines()))

    @cached_property
    def _top_marker(self) -> str:
        markers = (block.marker for block in reversed(self.blocks))
        return next((marker for marker in markers if marker[:1] in ("-", "*", "+")), "- ")

    def _text_end(self, block: OutlineBlock) -> int:
        """The end of a block's last line, before any blank ones."""
        return block.end - len(block.trailer.partition(self.newline)[2])

    def _indent(self, marker: str, text: str) -> str:
        first, *rest = text.split("\n")
        margin = margin_of(marker)
        return self.newline.join([marker + first, *(margin + line if line else "" for line in rest)])
