"""Reading text that is laid out as headings and bullets, block by block."""

import re
from itertools import accumulate, islice

import msgspec

from vault.store.format.structure import BOLD_LINE, Leaf, leaves_of
from vault.text.saved import unix_lines
from vault.text.secrets import mask

# What `str.strip` strips, and the BOM that joining two files leaves in the middle.
EDGES = " \t\n\r\v\f\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"
EDGES += "".join(map(chr, range(0x2000, 0x200B)))
JOINT = " > "  # between the parts of an entry's heading
BULLET = re.compile(r"^[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]", re.M)
SEPARATOR_LINE = re.compile(r"^[^\S\n]*+§[^\S\n]*+$", re.M)
_HEADING = re.compile(rf"^ {{0,3}}(?:#{{1,6}}[ \t]|(?:=+|{BOLD_LINE})[ \t]*$)", re.M)
_MARKERS = re.compile(r"[ \t]*(?:(?:[-*+]|\d{1,9}[.)])(?:[ \t]+|$))*")
_HASHES = re.compile(r"[ \t]*(?:#{1,6}[ \t]+)?")
_INDENT = re.compile(r"[ \t]*")
LINES = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_COMMENT = re.compile(r"<!--(?:(?!-->).)*-->", re.S)
# "Timezone: Oslo", five words, or as many Chinese characters as take their place.
_STATEMENT = r"[:：]\s*\w|(?:\S+\s+){4}\S|[\u3400-\u9fff]{8}"  # slow to compile, so left until it is needed
_LABEL_CHARS = 80


class OutlineBlock(msgspec.Struct, frozen=True, gc=False):
    """One entry: `source[start:end]` is its marker, its indented text and its trailer."""

    start: int
    end: int
    marker: str
    text: str
    trailer: str
    heading: str


class Heading(msgspec.Struct, frozen=True, gc=False):
    """A heading, or a bold line that serves as one, with the path that the blocks under it get."""

    start: int
    end: int
    level: int
    path: str


class _Span(msgspec.Struct, gc=False):
    first: int
    last: int
    path: str
    marker: re.Pattern[str] = _INDENT
    item: int = -1  # the line on which its list item opens
    depth: int = 0


def looks_like_outline(text: str, *, beyond_doubt: bool = False) -> bool:
    """Whether `text` is a laid-out document rather than one entry that happens to hold a list."""
    text = _plain_spaces(unix_lines(text))
    enough = (2, 4) if beyond_doubt else (1, 1)
    has_both = all(
        len(list(islice(pattern.finditer(text), count))) == count
        for pattern, count in zip((_HEADING, BULLET), enough, strict=True)
    )
    opens_so = BULLET.match(text) or (_HEADING.match(text) and not text.startswith("**"))
    return has_both or (not beyond_doubt and bool(opens_so))


def label_of(text: str) -> str:
    """What a heading or a parent bullet adds to the heading of the blocks below it."""
    line = text.partition("\n")[0]
    # Masked before it is cut, as half a secret is not recognised.
    return (line if len(line) <= _LABEL_CHARS else mask(line)[:_LABEL_CHARS]).rstrip(":： ")


def is_statement(title: str) -> bool:
    """Whether a heading says something by itself, as "Timezone: Oslo" does."""
    return re.search(_STATEMENT, title) is not None


def margin_of(marker: str) -> str:
    """The indentation of a block's later lines."""
    return re.sub(r"[^\t]", " ", marker)


def read_blocks(source: str) -> tuple[list[OutlineBlock], list[Heading]]:
    """The entries, and the headings among them. A separator among them counts as a blank line."""
    lines = LINES.findall(source)
    offsets = [0, *accumulate(map(len, lines)), len(source)]
    plain = unix_lines(_plain_spaces(source)).removesuffix("\n")
    reading = _Reading(SEPARATOR_LINE.sub("", plain) if "§" in plain else plain)
    blocks: list[OutlineBlock] = []
    parents: dict[int, str] = {}  # by depth, the bullet or line that a deeper block would be under
    path = ""
    for span in reading.spans:
        first, last = span.first, min(span.last, len(lines))
        start = offsets[first]
        raw = source[start : offsets[last]].rstrip(EDGES)
        marker, text = _marker_and_text(raw, span)
        if span.path != path or (span.depth <= 1 and 0 not in parents):
            parents, path = {}, span.path
        else:
            parents = {depth: parent for depth, parent in parents.items() if depth < span.depth}
        if not text or (text[0] == "<" and _COMMENT.fullmatch(text)):
            continue
        # A block set off by blank lines takes those below with it, so that removing it leaves one gap.
        if first and lines[first - 1].isspace():
            while last < len(lines) and lines[last].isspace():
                last += 1
        end = offsets[last]
        heading = JOINT.join(filter(None, [path, *map(label_of, parents.values())])) if parents else path
        blocks.append(OutlineBlock(start, end, marker, text, source[start + len(raw) : end], heading))
        if span.depth or ("\n" not in text and text.endswith((":", "："))):  # a line that introduces a list
            parents[span.depth] = text
    headings = [
        Heading(offsets[first], offsets[last], level, path) for first, last, level, path in reading.headings
    ]
    return blocks, headings


def _marker_and_text(raw: str, span: _Span) -> tuple[str, str]:
    if (
        span.last - span.first == 1
        and span.marker is _MARKERS
        and raw[1:2] == " "
        and raw[2:3].isalpha()
        and raw[0] in "-*+"
    ):
        return raw[:2], raw[2:]  # as nearly every block is
    opening = span.marker.match(_plain_spaces(raw))
    marker = raw[: opening.end() if opening else 0]
    head, *rest = unix_lines(raw[len(marker) :]).split("\n")
    margin = margin_of(marker) if rest else ""
    return marker, "\n".join([head, *(line.removeprefix(margin) for line in rest)]).strip(EDGES)


class _Reading:
    """Line ranges of the headings and the leaf blocks; leaves that follow each other in a list item are joined."""

    def __init__(self, text: str) -> None:
        self.spans: list[_Span] = []
        self.headings: list[tuple[int, int, int, str]] = []
        self._open: dict[int, str] = {}
        self._path = ""
        # A heading that states something, with nothing under it yet.
        self._lone: tuple[int, _Span] | None = None
        for line, leaves in leaves_of(text):
            for leaf in leaves:
                if leaf.level:
                    self._take_heading(leaf, line + leaf.first, line + leaf.last)
                else:
                    self._take_leaf(
                        line + leaf.first,
                        line + leaf.last,
                        line + leaf.item if leaf.depth else -1,
                        leaf.depth,
                    )
        self._close_lone(1)

    def _take_leaf(self, first: int, last: int, item: int, depth: int) -> None:
        self._lone = None
        if depth and self.spans and self.spans[-1].item == item:
            self.spans[-1].last = last
        else:
            self.spans.append(
                _Span(first, last, self._path, _MARKERS if item == first else _INDENT, item, depth)
            )

    def _take_heading(self, leaf: Leaf, first: int, last: int) -> None:
        level, title = leaf.level, leaf.title
        self._close_lone(level)
        self._open = {above: label for above, label in self._open.items() if above < level}
        own = _Span(first, last - leaf.is_underlined, JOINT.join(filter(None, self._open.values())), _HASHES)
        self._open[level] = label_of(title)
        self._path = JOINT.join(filter(None, self._open.values()))
        self.headings.append((first, last, level, self._path))
        # Words that no block's heading would carry are an entry themselves.
        if len(title) > _LABEL_CHARS or "\n" in title:
            self.spans.append(own)
        elif is_statement(title):
            self._lone = (level, own)

    def _close_lone(self, level: int) -> None:
        if self._lone and self._lone[0] >= level:
            self.spans.append(self._lone[1])
        self._lone = None


def _plain_spaces(text: str) -> str:
    """A no-break or full-width space after `#` or `-` looks the same to whoever typed it."""
    return text.replace("\xa0", " ").replace("\u3000", " ")
