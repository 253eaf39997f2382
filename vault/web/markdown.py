"""Entry text as HTML that hides nothing and can do nothing: no raw HTML, no images, and only web and mail links.

Few memories are written as Markdown, so a mark is read as one only where it could hardly be anything else.
"""

import html
import re
from collections import Counter
from functools import lru_cache
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

# Longer texts are logs and pastes, and some take the parser seconds.
_LONGEST_RENDERED = 20_000
_SAFE_LINK = re.compile(r"https?://|mailto:", re.I)
_FIRST_HEADING_LEVEL = 3  # the page's own come first
# Whole words between double stars. A glob, a power and a dunder name all keep their marks.
_BOLD = re.compile(
    r"(?<![A-Za-z0-9/\\*._=-])\*\*(?![\s/\\.,)])[^*\n]+(?<![\s/\\,])\*\*(?![A-Za-z0-9/\\*_]|\.\w)"
)
_INDENTED_LINE = re.compile(r"\n[ \t]")
_PLAINLY_MARKDOWN = ("bullet_list_open", "ordered_list_open", "fence", "table_open")
_WORD = re.compile(r"\w+")


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802 - the library's name
        return bool(_SAFE_LINK.match(url))


def _bold(state: StateInline, silent: bool) -> bool:
    if not (found := _BOLD.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        end = state.posMax
        state.pos, state.posMax = found.start() + 2, found.end() - 2
        state.push("strong_open", "strong", 1)
        state.md.inline.tokenize(state)
        state.push("strong_close", "strong", -1)
        state.posMax = end
    state.pos = found.end()
    return True


# Each of these takes characters out of plain notes: `2*4*8`, `~~/a~~`, `&amp;`, a Windows path's backslashes,
# a line such as `[wiki]: https://...`, and the `---` or `===` under a line of a paste.
_PARSER = _Parser("js-default", {"breaks": True, "html": False}).disable(
    ["emphasis", "strikethrough", "entity", "escape", "reference", "lheading", "image"]
)
_PARSER.inline.ruler.push("bold", _bold)


def render(text: str) -> str:
    """Markdown as HTML."""
    if len(text) > _LONGEST_RENDERED:
        return _as_typed(text)
    return _parsed(text)


@lru_cache(512)  # every change to the vault has the page ask for its entries again
def _parsed(text: str) -> str:
    # On a line by itself, "# of retries is 3" is no heading, and "> 5 GB" no quotation.
    is_one_line = "\n" not in text
    tokens = _PARSER.parseInline(text) if is_one_line else _PARSER.parse(text)
    if not is_one_line and _is_code(text, tokens):
        return _as_typed(text)
    for token in tokens:
        _adapt(token)
    rendered = str(_PARSER.renderer.render(tokens, _PARSER.options, {}))
    # Markdown drops some words, such as a table row's surplus cells.
    if Counter(_WORD.findall(text)) - Counter(_WORD.findall(f"{rendered} {unquote(rendered)}")):
        return f'<p class="said">{html.escape(text)}</p>\n'
    return f"<p>{rendered}</p>\n" if is_one_line else rendered


def _as_typed(text: str) -> str:
    return f"<pre>{html.escape(text)}</pre>"


def _is_code(text: str, tokens: list[Token]) -> bool:
    """Whether Markdown would take indentation out of the text, or read a comment or a diff's `+` as a mark."""
    lines = text.split("\n")
    if any(token.type == "inline" and _INDENTED_LINE.search(token.content) for token in tokens):
        return True
    blocks = [(token, token.map[0], token.map[1]) for token in tokens if token.level == 0 and token.map]
    prose = {
        line for block, start, end in blocks if block.type == "paragraph_open" for line in (start, end - 1)
    }
    has_markdown = any(
        block.type in _PLAINLY_MARKDOWN or block.markup.startswith("##") for block, _, _ in blocks
    )
    for block, start, end in blocks:
        touches_prose = start - 1 in prose or end in prose
        if block.markup == "#":
            is_code = touches_prose or not has_markdown
        elif block.type == "code_block":
            is_code = touches_prose or start == 0
        else:
            is_code = block.markup == "+" or lines[start].startswith((" ", "\t"))
        if is_code:
            return True
    return False


def _adapt(token: Token) -> None:
    if token.type == "link_open":
        token.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
    elif token.type == "list_item_open" and token.info:
        token.attrs["value"] = token.info  # its number as written
    elif token.type in ("heading_open", "heading_close"):
        token.tag = f"h{min(int(token.tag[1]) + _FIRST_HEADING_LEVEL - 1, 6)}"
    elif style := token.attrs.pop("style", None):  # a table cell's, which the page's policy would block
        token.attrs["class"] = str(style).replace("text-align:", "align-")
    for child in token.children or ():
        _adapt(child)
