"""Reading text that is laid out as headings and bullets, block by block."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, islice
from typing import TYPE_CHECKING

from vault.text.lines import unix_lines
from vault.text.secrets import mask

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# What `str.strip` strips, and the BOM that joining two files leaves in the middle.
EDGES = " \t\n\r\v\f\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"
EDGES += "".join(map(chr, range(0x2000, 0x200B)))
JOINT = " > "  # between the parts of an entry's heading
BULLET = re.compile(r"^[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]", re.M)
_BOLD_LINE = r"\*\*([^*\n]{1,80})\*\*[:：]?"
_HEADING = re.compile(rf"^ {{0,3}}(?:#{{1,6}}[ \t]|(?:=+|{_BOLD_LINE})[ \t]*$)", re.M)
_MARKERS = re.compile(r"[ \t]*(?:(?:[-*+]|\d{1,9}[.)])(?:[ \t]+|$))*")
_HASHES = re.compile(r"[ \t]*(?:#{1,6}[ \t]+)?")
_INDENT = re.compile(r"[ \t]*")
_LINES = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_COMMENT = re.compile(r"<!--(?:(?!-->).)*-->", re.S)
# "Timezone: Oslo", five words, or as many Chinese characters as take their place.
_STATEMENT = re.compile(r"[:：]\s*\w|(?:\S+\s+){4}\S|[\u3400-\u9fff]{8}")
_LEAVES = {
    "paragraph_open",
    "fence",
    "code_block",
    "table_open",
    "blockquote_open",
    "html_block",
    "definition",
}
_BOLD_LEVEL = 7
_LABEL_CHARS = 80


@dataclass(slots=True, frozen=True)
class Block:
    """One entry: `source[start:end]` is its marker, its indented text and its trailer."""

    start: int
    end: int
    marker: str
    text: str
    trailer: str
    heading: str


@dataclass(slots=True, frozen=True)
class Heading:
    """A heading, or a bold line that serves as one, with the path that the blocks under it get."""

    start: int
    end: int
    level: int
    path: str


@dataclass(slots=True)
class _Span:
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


def margin_of(marker: str) -> str:
    """The indentation of a block's later lines."""
    return re.sub(r"[^\t]", " ", marker)


def read_blocks(source: str) -> tuple[list[Block], list[Heading]]:
    """The entries, and the headings among them."""
    lines = _LINES.findall(source)
    offsets = [0, *accumulate(map(len, lines)), len(source)]
    reading = _Reading(_parser().parse(_plain_spaces(source)))
    blocks: list[Block] = []
    parents: dict[int, str] = {}
    path = ""
    for span in reading.spans:
        first, last = span.first, min(span.last, len(lines))
        raw = source[offsets[first] : offsets[last]].rstrip(EDGES)
        opening = span.marker.match(_plain_spaces(raw))
        marker = raw[: opening.end() if opening else 0]
        head, *rest = unix_lines(raw[len(marker) :]).split("\n")
        text = "\n".join([head, *(line.removeprefix(margin_of(marker)) for line in rest)]).strip(EDGES)
        parents = {
            depth: label for depth, label in parents.items() if depth < span.depth and span.path == path
        }
        path = span.path
        if not text or _COMMENT.fullmatch(text):
            continue
        # A block set off by blank lines takes those below with it, so that removing it leaves one gap.
        if first and not lines[first - 1].strip():
            while last < len(lines) and not lines[last].strip():
                last += 1
        start, end = offsets[first], offsets[last]
        heading = JOINT.join(filter(None, [path, *parents.values()]))
        blocks.append(Block(start, end, marker, text, source[start + len(raw) : end], heading))
        if span.depth or (not rest and text.endswith((":", "："))):  # a line that introduces a list
            parents[span.depth] = label_of(text)
    headings = [
        Heading(offsets[first], offsets[last], level, path) for first, last, level, path in reading.headings
    ]
    return blocks, headings


class _Reading:
    """Line ranges of the headings and the leaf blocks; leaves that follow each other in a list item are joined."""

    def __init__(self, tokens: "list[Token]") -> None:
        self.spans: list[_Span] = []
        self.headings: list[tuple[int, int, int, str]] = []
        self._open: dict[int, str] = {}
        self._lone: tuple[int, _Span] | None = (
            None  # a heading that states something, with nothing under it yet
        )
        items: list[int] = []
        inside_until = 0
        for number, token in enumerate(tokens):
            if token.type == "list_item_close":
                items.pop()
            elif token.type == "list_item_open" and token.map:
                items.append(token.map[0])
            elif token.map and token.map[0] >= inside_until and token.type in (*_LEAVES, "heading_open"):
                first, inside_until = token.map
                if items or not self._take_heading(
                    token, tokens[number + 1 : number + 2], first, inside_until
                ):
                    self._take_leaf(first, inside_until, items)
        self._close_lone(1)

    def _path(self) -> str:
        return JOINT.join(filter(None, self._open.values()))

    def _take_leaf(self, first: int, last: int, items: list[int]) -> None:
        self._lone = None
        item = items[-1] if items else -1
        if items and self.spans and self.spans[-1].item == item:
            self.spans[-1].last = last
        else:
            marker = _MARKERS if item == first else _INDENT
            self.spans.append(_Span(first, last, self._path(), marker, item, len(items)))

    def _take_heading(self, token: "Token", inline: "list[Token]", first: int, last: int) -> bool:
        if token.type == "heading_open":
            level, title = int(token.tag[1]), inline[0].content
        elif token.type == "paragraph_open" and (bold := re.fullmatch(_BOLD_LINE, inline[0].content)):
            level, title = _BOLD_LEVEL, bold[1]
        else:
            return False
        self._close_lone(level)
        self._open = {above: label for above, label in self._open.items() if above < level}
        own = _Span(first, last - (token.markup in ("=", "-")), self._path(), _HASHES)
        self._open[level] = label_of(title)
        self.headings.append((first, last, level, self._path()))
        # Words that no block's heading would carry are an entry themselves.
        if len(title) > _LABEL_CHARS or "\n" in title:
            self.spans.append(own)
        elif _STATEMENT.search(title):
            self._lone = (level, own)
        return True

    def _close_lone(self, level: int) -> None:
        if self._lone and self._lone[0] >= level:
            self.spans.append(self._lone[1])
        self._lone = None


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    options = {"maxNesting": 200, "inline_definitions": True}
    return MarkdownIt("commonmark", options).enable("table").disable(["inline", "text_join"])


def _plain_spaces(text: str) -> str:
    """A no-break or full-width space after `#` or `-` looks the same to whoever typed it."""
    return text.replace("\xa0", " ").replace("\u3000", " ")
