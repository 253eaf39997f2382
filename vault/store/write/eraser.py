"""Finding many texts at once inside others."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from vault.entries.change import PURGED

# A shorter text, such as "Oslo", is in other entries by chance, and their history must stay whole.
TELLING_BYTES = 12
_OPENING_CHARS = 8
_WORD_PAIR = re.compile(r"\w\w", re.A)


class Eraser:
    """Finds and blanks the texts of purged entries wherever they are quoted, however many texts there are."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = set(filter(None, texts))
        self.texts = sorted(self._texts, key=len, reverse=True)
        # A pattern finds where a text may open, and a table then says how long the texts are that open so.
        self._opening = min([_OPENING_CHARS, *map(len, self.texts)])
        self._lengths: defaultdict[str, dict[int, None]] = defaultdict(dict)
        for text in self.texts:
            self._lengths[text[: self._opening]][len(text)] = None
        columns = ("".join(set(column)) for column in zip(*self._lengths, strict=True))
        self._may_open = re.compile(f"(?={''.join(f'[{re.escape(c)}]' for c in columns) or '(?!)'})")

    def telling(self) -> "Eraser":
        """An eraser of just the texts that are too long to be anywhere by chance."""
        return Eraser(text for text in self.texts if len(text.encode()) >= TELLING_BYTES)

    def finds(self, text: str) -> bool:
        """Whether `text` holds any of the erased texts."""
        return any(self._spans(text))

    def found_whole_in(self, text: str) -> set[str]:
        """Those of the texts that `text` holds as whole words."""
        return {text[start:end] for start, end in self._spans(text) if _is_whole(text, start, end)}

    def scrub(self, text: str) -> str:
        """`text` with the erased texts blanked."""
        pieces, done = [], 0
        for start, end in self._spans(text):
            if start >= done:
                pieces += [text[done:start], PURGED]
            done = max(done, end)
        return "".join([*pieces, text[done:]])

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        for found in self._may_open.finditer(text):
            start = found.start()
            for length in self._lengths.get(text[start : start + self._opening], ()):
                end = start + length
                # A single word such as "tea" must not take a bite out of "team".
                if (
                    end <= len(text)
                    and (quoted := text[start:end]) in self._texts
                    and (not quoted.isalnum() or _is_whole(text, start, end))
                ):
                    yield start, end


def _is_whole(text: str, start: int, end: int) -> bool:
    return not any(at and _WORD_PAIR.match(text, at - 1) for at in (start, end))
