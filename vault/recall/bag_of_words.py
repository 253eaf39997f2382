"""A text as the small models over words read it: the one for standing rules, and the one for small talk."""

import math
import re

_READ_CHARS = 300
# Letters up to six, which stands in for stemming in any language; or a character of a script without spaces.
_WORD = re.compile(
    r"([\u3041-\u9fff\uac00-\ud7af]|[^\W\d_\u3041-\ud7af]{1,6}|\d)(?:(?<=\d)\d*|[^\W\d_\u3041-\ud7af]*)"
)
_UNSPACED_PAIR = re.compile(r"(?=([\u3041-\u9fff\uac00-\ud7af]{2}))")


def bag_of_words(text: str, heading: str = "") -> set[str]:
    """The words of a text and its heading, and with `^` those that open them."""
    found: set[str] = set()
    for piece in filter(None, (heading.rpartition(" > ")[2], text[:_READ_CHARS])):
        words = _WORD.findall(lowered := piece.lower())
        found.update(words, [f"^{word}" for word in words[:1]])
        if not lowered.isascii():
            found.update(_UNSPACED_PAIR.findall(lowered))
    return found


def scale(count: int) -> float:
    """What each of so many features counts for, so that a long text is not surer than a short one."""
    return 1 / math.sqrt(max(count, 4))
