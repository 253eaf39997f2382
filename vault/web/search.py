"""Which entries hold all of a search.

Ranking finds whatever shares one word, which is right for looking and wrong for deleting.
"""

import re

from vault.entries.entry import Entry

_QUOTED = re.compile(r'["“「]([^"”」]*)["”」]')
_PUNCTUATION = '"“”「」,.;:?!，。；：？！、'
# Chinese and Japanese have no spaces, so there a word may begin and end anywhere.
_IN_A_WORD = r"[^\W\u2e80-\u9fff]"
_BETWEEN_WORDS = r"[\s*`]+"  # the page does not show these marks


class Sought:
    """The words of a search, and its phrases in quotation marks."""

    def __init__(self, typed: str) -> None:
        typed = typed.casefold()
        phrases = [phrase.split() for phrase in _QUOTED.findall(typed) if phrase.strip()]
        words = (word.strip(_PUNCTUATION) for word in _QUOTED.sub(" ", typed).split())
        parts = [*phrases, *([word] for word in words if word)]
        self.is_exact = bool(phrases)
        self._longest = max((word for part in parts for word in part), key=len, default="")
        self._patterns = list(map(_whole, parts))

    def is_in(self, entry: Entry) -> bool:
        """Whether every word and phrase stands whole in what the entry's row shows."""
        tags = (f"#{tag}" for tag in entry.tags)
        shown = "\0".join([entry.text, entry.heading, entry.title, entry.quote, *tags]).casefold()
        if not self._longest or self._longest not in shown:
            return False
        return all(pattern.search(shown) for pattern in self._patterns)


def _whole(words: list[str]) -> re.Pattern[str]:
    opening = f"(?<!{_IN_A_WORD})" if re.match(_IN_A_WORD, words[0][0]) else ""
    closing = f"(?!{_IN_A_WORD})" if re.match(_IN_A_WORD, words[-1][-1]) else ""
    return re.compile(opening + _BETWEEN_WORDS.join(map(re.escape, words)) + closing)
