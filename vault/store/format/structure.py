"""Where markdown-it finds headings and blocks in a text, without its cost for each of thousands of bullets.

The text is cut wherever a top-level bullet or heading opens. Plain words in each piece are blanked, which
leaves few different pieces, and each of those is parsed once.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

BOLD_LINE = r"\*\*([^*\n]{1,80})\*\*[:：]?"
_BOLD_LEVEL = 7
_CACHED_CHARS = 500
_LEAVES = {
    "paragraph_open",
    "fence",
    "code_block",
    "table_open",
    "blockquote_open",
    "html_block",
    "definition",
}
# A line above a table's row of dashes may be its header, so no piece opens there.
_OPENING = re.compile(r"\n(?=(?:[-*+]|\d{1,9}[.)]) +\S|#{1,6} )(?!.*+\n[ \t:-]*+\|[ \t|:-]*+$)", re.M)
_PLAIN_WORDS = re.compile(
    r"^( *+(?:(?:[-*+]|\d{1,9}[.)]) ++)++)(?!\d+[.)])(?:(?:\*\*|`)?[^\W_]|[(\[\"]).*|^( ++)[^\W\d_].*", re.M
)
# Tables, HTML, link definitions and underlined headings depend on the words of their lines.
_WORDS_MATTER = re.compile(r"[|<>]|\]:|\n[ \t]*+[=-]++[ \t]*+$", re.M)
_ONE_PLAIN_BULLET = re.compile(r"(?:[-*+]|[0-9]{1,9}[.)]) [^\W\d_][^\n|]*+")


class Leaf(NamedTuple):
    """A heading, or a block that holds no others, by its lines within a piece."""

    first: int
    last: int
    item: int = -1  # the line on which its list item opens
    depth: int = 0  # in how many lists it is
    level: int = 0  # of a heading outside any list, or of a bold line that serves as one
    title: str = ""
    is_underlined: bool = False


class _Parsed(NamedTuple):
    leaves: list[Leaf]
    lines: int
    is_open: bool  # it ends in a code fence or HTML, in which a bullet is only text


def leaves_of(text: str) -> Iterator[tuple[int, list[Leaf]]]:
    """The first line and the leaves of each piece of a text whose lines end in LF."""
    pieces = _OPENING.split(text)
    line = done = 0
    while done < len(pieces):
        count, shape = 1, _shape(pieces[done])
        parsed = _parse_cached(shape) if len(shape) < _CACHED_CHARS else _parse(shape)
        while done + count < len(pieces) and _goes_on(parsed, pieces[done + count]):
            count *= 2
            parsed = _parse("\n".join(pieces[done : done + count]))
        yield line, parsed.leaves
        line += parsed.lines
        done += count


def _goes_on(parsed: _Parsed, following: str) -> bool:
    """Whether the next piece may be part of this one's last block. Most numbers can't interrupt a paragraph."""
    if parsed.is_open or not (following[0].isdigit() and parsed.leaves):
        return parsed.is_open
    return not parsed.leaves[-1].depth and parsed.leaves[-1].last >= parsed.lines


def _shape(piece: str) -> str:
    if _ONE_PLAIN_BULLET.fullmatch(piece):
        return "- x"
    return piece if _WORDS_MATTER.search(piece) else _PLAIN_WORDS.sub(r"\1\2x", piece)


def _parse(piece: str) -> _Parsed:
    tokens = _parser().parse(piece + "\n")
    leaves: list[Leaf] = []
    items: list[int] = []
    lines, inside_until, is_open = piece.count("\n") + 1, 0, False
    for number, token in enumerate(tokens):
        if token.type == "list_item_close":
            items.pop()
        elif token.type == "list_item_open" and token.map:
            items.append(token.map[0])
        elif token.map and token.map[0] >= inside_until and token.type in (*_LEAVES, "heading_open"):
            first, inside_until = token.map
            leaf = Leaf(first, inside_until, items[-1] if items else -1, len(items))
            words = tokens[number + 1].content if token.type in ("heading_open", "paragraph_open") else ""
            if not items and token.type == "heading_open":
                leaf = leaf._replace(level=int(token.tag[1]), title=words, is_underlined=token.markup in "=-")
            elif not items and (bold := re.fullmatch(BOLD_LINE, words)):
                leaf = leaf._replace(level=_BOLD_LEVEL, title=bold[1])
            leaves.append(leaf)
            is_open = not items and token.type in ("fence", "html_block") and inside_until >= lines
    return _Parsed(leaves, lines, is_open)


_parse_cached = lru_cache(maxsize=2**14)(_parse)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    options = {"maxNesting": 200, "inline_definitions": True}
    return MarkdownIt("commonmark", options).enable("table").disable(["inline", "text_join"])
