"""Entry text as HTML that can do nothing: no raw HTML, no images, and only web and mail links."""

import html
import re
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

# Longer texts are logs and pastes, and some take the parser seconds.
_LONGEST_RENDERED = 20_000
_SAFE_LINK = re.compile(r"https?://|mailto:", re.I)
_FIRST_HEADING_LEVEL = 3  # the page's own come first


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802 - the library's name
        return bool(_SAFE_LINK.match(url))


# Without `reference`, a line such as `[wiki]: https://...` stays in sight; without `escape`, so does
# every backslash of a Windows path.
_PARSER = _Parser("js-default", {"breaks": True, "html": False}).disable(["image", "reference", "escape"])


def render(text: str) -> str:
    """Markdown as HTML."""
    if len(text) > _LONGEST_RENDERED:
        return f"<pre>{html.escape(text)}</pre>"
    return _parsed(text)


@lru_cache(512)  # every change to the vault has the page ask for its entries again
def _parsed(text: str) -> str:
    tokens = _PARSER.parse(text)
    for token in tokens:
        _adapt(token)
    return str(_PARSER.renderer.render(tokens, _PARSER.options, {}))


def _adapt(token: Token) -> None:
    if token.type == "link_open":
        token.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
    elif token.type in ("heading_open", "heading_close"):
        token.tag = f"h{min(int(token.tag[1]) + _FIRST_HEADING_LEVEL - 1, 6)}"
    elif style := token.attrs.pop("style", None):  # a table cell's, which the page's policy would block
        token.attrs["class"] = str(style).replace("text-align:", "align-")
    for child in token.children or ():
        _adapt(child)
