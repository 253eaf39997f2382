"""A text as the small models over words read it: the one for standing rules, and the one for small talk."""

import math
import re

_READ_CHARS = 300
# Letters up to six, which stands in for stemming in any language; or a character of a script without spaces.
# They are slow to compile, so plain English has a pattern of its own.
_WORD = r"([\u3041-\u9fff\uac00-\ud7af]|[^\W\d_\u3041-\ud7af]{1,6}|\d)(?:(?<=\d)\d*|[^\W\d_\u3041-\ud7af]*)"
_ASCII_WORD = r"([a-z]{1,6}|\d)(?:(?<=\d)\d*|[a-z]*)"
_UNSPACED_PAIR = r"(?=([\u3041-\u9fff\uac00-\ud7af]{2}))"


def bag_of_words(text: str, heading: str = "") -> set[str]:
    """The words of a text and its heading, and with `^` those that open them."""
    found: set[str] = set()
    for piece in filter(None, (heading.rpartition(" > ")[2], text[:_READ_CHARS])):
        lowered = piece.lower()
        words = re.findall(_ASCII_WORD if lowered.isascii() else _WORD, lowered)
        found.update(words, [f"^{word}" for word in words[:1]])
        if not lowered.isascii():
            found.update(re.findall(_UNSPACED_PAIR, lowered))
    return found


def scale(count: int) -> float:
    """What each of so many features counts for, so that a long text is not surer than a short one."""
    return 1 / math.sqrt(max(count, 4))
