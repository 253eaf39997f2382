"""Text laid out as headings and bullets, read and edited block by block."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, islice
from typing import TYPE_CHECKING, NamedTuple

from vault.errors import InvalidInput

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# What `str.strip` strips, and the BOM that joining two files leaves in the middle.
EDGES = " \t\n\r\v\f\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"
EDGES += "".join(map(chr, range(0x2000, 0x200B)))
_HEADING = re.compile(r"^ {0,3}(?:#{1,6}[ \t]|=+[ \t]*$)", re.M)
_BULLET = re.compile(r"^[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]", re.M)
_MARKERS = re.compile(r"[ \t]*(?:(?:[-*+]|\d{1,9}[.)])(?:[ \t]+|$))*")
_INDENT = re.compile(r"[ \t]*")
_LINES = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_COMMENT = re.compile(r"<!--(?:(?!-->).)*-->", re.S)
_LEAVES = {
    "paragraph_open",
    "fence",
    "code_block",
    "table_open",
    "blockquote_open",
    "html_block",
    "definition",
}
_PLACEHOLDER = "<!-- -->"
_HEADING_CHARS = 80
MAX_ENTRIES = 250_000  # in one file; an outline may have as many lines


class Insertion(NamedTuple):
    """A text to put into a file, with what is known of where it once stood."""

    text: str
    heading: str = ""
    frame: tuple[str, str, str] | None = None


@dataclass(slots=True, frozen=True)
class Block:
    """One entry: `source[start:end]` is its marker, its indented text and its trailer."""

    start: int
    end: int
    marker: str
    text: str
    trailer: str
    heading: str


def unix_lines(text: str) -> str:
    """`text` with every kind of line end as LF."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def looks_like_outline(text: str, *, beyond_doubt: bool = False) -> bool:
    """Whether `text` is a laid-out document rather than one entry that happens to hold a list."""
    text = _plain_spaces(unix_lines(text))
    enough = (2, 4) if beyond_doubt else (1, 1)
    has_both = all(
        len(list(islice(pattern.finditer(text), count))) == count
        for pattern, count in zip((_HEADING, _BULLET), enough, strict=True)
    )
    return has_both or (not beyond_doubt and bool(_HEADING.match(text) or _BULLET.match(text)))


class Outline:
    """The blocks of one stretch of Markdown."""

    def __init__(self, source: str, newline: str) -> None:
        if source.count(newline) > MAX_ENTRIES:
            raise InvalidInput(f"its headings and bullets pass the limit of {MAX_ENTRIES:,} lines")
        self.source = source
        self.newline = newline
        self.blocks = _read_blocks(source)

    def frame(self, position: int) -> tuple[str, str, str]:
        """What surrounds a block's text, enough to put it back byte for byte."""
        block = self.blocks[position]
        return self.source[self._end_before(position) : block.start], block.marker, block.trailer

    def holds(self, text: str, marker: str = "- ") -> bool:
        """Whether `text` would read back as one block, unchanged."""
        marker = marker.lstrip()
        return [block.text for block in _read_blocks(self._indent(marker, text))] == [text]

    def edited(
        self,
        replaced: Mapping[int, str | None],
        inserted: Mapping[int, Sequence[Insertion]],
        *,
        keep_markers: bool = False,
    ) -> str:
        """The source with blocks replaced, removed (`None`) and inserted before the given positions.

        `keep_markers` leaves an invisible comment where a block was, so that its neighbours can't regroup.
        """
        pieces: list[str] = []
        done = 0
        for position in sorted({*replaced, *inserted}):
            for insertion in inserted.get(position, ()):
                offset, piece = self._place(insertion, position, max(done, self._end_before(position)))
                pieces += [self.source[done:offset], piece]
                done = offset
            if position in replaced:
                block = self.blocks[position]
                text = replaced[position] or (_PLACEHOLDER if keep_markers else None)
                pieces.append(self.source[done : block.start])
                if text:
                    pieces.append(self._indent(block.marker, text) + block.trailer)
                done = block.end
        return "".join(pieces) + self.source[done:]

    def _end_before(self, position: int) -> int:
        return self.blocks[position - 1].end if position else 0

    def _place(self, insertion: Insertion, position: int, earliest: int) -> tuple[int, str]:
        """The offset for a new block, and its source."""
        if insertion.frame and self.source.startswith(insertion.frame[0], earliest):
            gap, marker, trailer = insertion.frame
            return earliest + len(gap), self._indent(marker, insertion.text) + trailer
        above = self.blocks[position - 1] if position else None
        below = self.blocks[position] if position < len(self.blocks) else None
        if above and insertion.heading and insertion.heading == above.heading:
            offset, marker = earliest, above.marker
        elif below:
            offset, marker = below.start, below.marker
        else:
            offset, marker = len(self.source), self._top_marker()
        piece = self._indent(marker if marker.strip() else "- ", insertion.text) + self.newline
        follows_prose = not below and not (above and above.marker.strip() and above.end == offset)
        if follows_prose and earliest <= self._end_before(position):
            piece = self.newline + piece
        return offset, piece

    def _top_marker(self) -> str:
        markers = (block.marker for block in reversed(self.blocks))
        return next((marker for marker in markers if marker[:1] in ("-", "*", "+")), "- ")

    def _indent(self, marker: str, text: str) -> str:
        first, *rest = text.split("\n")
        margin = _margin(marker)
        return self.newline.join([marker + first, *(margin + line if line else "" for line in rest)])


@dataclass(slots=True)
class _Span:
    first: int
    last: int
    item: int  # the line on which its list item opens, or -1 outside a list
    depth: int
    headings: tuple[str, ...]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    options = {"maxNesting": 200, "inline_definitions": True}
    return MarkdownIt("commonmark", options).enable("table").disable(["inline", "text_join"])


def _read_spans(source: str) -> list[_Span]:
    """Line ranges of the leaf blocks; those that follow each other in one list item are joined."""
    spans: list[_Span] = []
    headings: dict[str, str] = {}
    items: list[int] = []
    inside_until = 0
    tokens = _parser().parse(_plain_spaces(source))
    for number, token in enumerate(tokens):
        if token.type == "list_item_close":
            items.pop()
        elif token.map is None:
            continue
        elif token.type == "list_item_open":
            items.append(token.map[0])
        elif token.map[0] < inside_until:
            continue
        elif token.type == "heading_open" and not items:
            headings = {tag: title for tag, title in headings.items() if tag < token.tag}
            headings[token.tag] = tokens[number + 1].content
        elif token.type in _LEAVES or token.type == "heading_open":
            first, inside_until = token.map
            if items and spans and spans[-1].item == items[-1]:
                spans[-1].last = inside_until
            else:
                item = items[-1] if items else -1
                spans.append(_Span(first, inside_until, item, len(items), tuple(headings.values())))
    return spans


def _read_blocks(source: str) -> list[Block]:
    lines = _LINES.findall(source)
    offsets = [0, *accumulate(map(len, lines))]
    blocks: list[Block] = []
    parents: dict[int, str] = {}
    for span in _read_spans(source):
        first, last = span.first, min(span.last, len(lines))
        raw = source[offsets[first] : offsets[last]].rstrip(EDGES)
        opening = (_MARKERS if span.item == first else _INDENT).match(_plain_spaces(raw))
        marker = raw[: opening.end() if opening else 0]
        margin = _margin(marker)
        body = unix_lines(raw[len(marker) :]).split("\n")
        text = "\n".join([body[0], *(line.removeprefix(margin) for line in body[1:])]).strip(EDGES)
        parents = {depth: parent for depth, parent in parents.items() if 0 < depth < span.depth}
        if not text or _COMMENT.fullmatch(text):
            continue
        # A block set off by blank lines takes those below with it, so that removing it leaves one gap.
        if first and not lines[first - 1].strip():
            while last < len(lines) and not lines[last].strip():
                last += 1
        start, end = offsets[first], offsets[last]
        heading = " > ".join([*span.headings, *parents.values()])
        blocks.append(Block(start, end, marker, text, source[start + len(raw) : end], heading))
        parents[span.depth] = text.partition("\n")[0][:_HEADING_CHARS]
    return blocks


def _plain_spaces(text: str) -> str:
    """A no-break or full-width space after `#` or `-` looks the same to whoever typed it."""
    return text.replace("\xa0", " ").replace("\u3000", " ")


def _margin(marker: str) -> str:
    return re.sub(r"[^\t]", " ", marker)
