"""Every term's number, and the words that a misspelt or partial one may stand for."""

import threading
from bisect import bisect_left
from collections.abc import Callable, Iterable
from itertools import chain, islice, takewhile

from vault.recall.index.fields import SPELLING
from vault.text.tokens import is_unspaced

SHORTEST_GUESS = 3
_MOST_GUESSES = 4


class Vocabulary:
    """Numbers terms as they come. It only grows, so a search can read it while a sync adds to it."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.numbers = dict(zip(names, range(len(names)), strict=True))
        self._by_initial: dict[str, list[str]] = {}
        self._sorted = 0
        self._lock = threading.Lock()

    def add(self, terms: Iterable[str]) -> list[int]:
        """The numbers of these terms."""
        numbers = self.numbers
        return [numbers[term] if term in numbers else self._number(term) for term in terms]

    def completions(self, word: str, in_use: Callable[[str], bool]) -> list[str]:
        """The shortest words that start with `word`."""
        choices = self._initials().get(word[0], [])
        found = islice(choices, bisect_left(choices, word), None)
        longer = sorted({(len(o), o) for o in takewhile(lambda o: o.startswith(word), found) if in_use(o)})
        return [other for _, other in longer[:_MOST_GUESSES]]

    def corrections(
        self, word: str, slips: int, in_use: Callable[[str], bool], *, any_initial: bool = False
    ) -> list[str]:
        """The nearest words within so many wrong, missing, extra or swapped letters."""
        from rapidfuzz import process  # which a search with no typo never needs
        from rapidfuzz.distance import OSA

        initials = self._initials()
        choices = list(chain(*initials.values())) if any_initial else initials.get(word[0], [])
        found = process.extract(word, choices, scorer=OSA.distance, score_cutoff=slips, limit=None)
        near = sorted(
            (distance, other)
            for other, distance in {match[:2] for match in found}
            # Most short words are one letter from another word, so only swapped letters count there.
            if in_use(other) and (len(word) > 4 or sorted(word) == sorted(other))
        )
        return [other for distance, other in near[:_MOST_GUESSES] if distance == near[0][0]]

    def _number(self, term: str) -> int:
        self.names.append(term)
        self.numbers[term] = len(self.names) - 1
        return len(self.names) - 1

    def _initials(self) -> dict[str, list[str]]:
        with self._lock:
            if added := self.names[self._sorted :]:
                self._sorted += len(added)
                grown = {initial: known.copy() for initial, known in self._by_initial.items()}
                for word in dict.fromkeys(name.removeprefix(SPELLING) for name in added):
                    if is_guessable(word):
                        grown.setdefault(word[0], []).append(word)
                self._by_initial = {initial: sorted(known) for initial, known in grown.items()}
            return self._by_initial


def is_guessable(word: str) -> bool:
    """Whether near misses make sense for a word. They don't for numbers: 3081 is not a typo for 3080."""
    return len(word) >= SHORTEST_GUESS and word.isalpha() and not is_unspaced(word)
