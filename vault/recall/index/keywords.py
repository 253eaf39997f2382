"""The keyword stage: BM25 over a query's terms, with guesses for the misspelt and partial ones."""

import copy
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import groupby

import numpy as np

from vault.recall.arrays import Floats, Ints
from vault.recall.index.corpus import Corpus
from vault.recall.index.fields import FILLER, SPELLING, SUBJECT
from vault.recall.index.vocabulary import SHORTEST_GUESS, is_guessable
from vault.recall.smalltalk import is_incidental, request_verbs
from vault.text.tokens import FILLER_WORDS, Word, analyse, is_unspaced, stem, words

_MOST_TERMS = 128
_TERMS_AT_EACH_END = 500
_MOST_GUESSED_WORDS = 8
_CORRECTION, _COMPLETION = 0.8, 0.6
# A word that no entry holds still counts as asked for, though not as the rarest.
_ABSENT = 0.8
_SHORT_QUERY = 3
# A pasted log is never matched whole, so it asks no more of an entry than this many rare words do.
_LONG_QUERY = 30
_SHORTEST_ROOT, _LONG_WORD = 6, 8
# In "find me a restaurant" the stress is on the restaurant, however rare "find" is in the vault.
_LIGHT = 0.3
_SMALL_NUMBER_DIGITS = 2


class Keywords:
    """A query's terms, and how well each entry matches them.

    `is_word` tells a word that is merely absent from the vault from a misspelt one, where a model knows.
    """

    def __init__(self, corpus: Corpus, query: str, is_word: Callable[[str], bool] | None = None) -> None:
        self._corpus = corpus
        self.words = {word: analyse(word) for word in dict.fromkeys(words(query))}
        spelt = _spellings(corpus, self.words.values())
        numbers = {term: corpus.number(term) for term in spelt}
        pasted = len(spelt) > _MOST_TERMS
        self.verbs = request_verbs(query) if len(spelt) > 1 else set()
        self.scraps = _scraps(self.words) | self.verbs
        # A log holds every small number by chance.
        weights = {
            t: _LIGHT if is_incidental(t) or t in self.verbs or (pasted and t.isdigit()) else 1.0
            for t in spelt
        }
        absent = _ABSENT * corpus.top_rarity
        self.rarity = {
            t: weights[t] * (absent if n is None else corpus.rarity.item(n)) for t, n in numbers.items()
        }
        self.mass = min(sum(self.rarity.values()), _LONG_QUERY * corpus.top_rarity)

        self.trust = {number: weights[term] for term, number in numbers.items() if number is not None}
        unknown = [spelt[term] for term, number in numbers.items() if number is None and weights[term] == 1]
        self._guess(list(filter(is_guessable, unknown)), is_word, short=len(spelt) <= _SHORT_QUERY)
        if len(self.trust) > _MOST_TERMS:
            rarest = sorted(self.trust, key=corpus.holders.item)[:_MOST_TERMS]
            self.trust = {number: self.trust[number] for number in rarest}

        postings = [corpus.postings(number) for number in self.trust]
        self._terms = np.arange(len(postings)).repeat([len(found.places) for found in postings])
        self._places = np.concatenate([np.empty(0, np.int64), *(found.places for found in postings)])
        self._scores = np.concatenate([np.empty(0), *(found.scores for found in postings)])
        self._scores *= np.array(list(self.trust.values()))[self._terms]
        self.scores: Floats = np.bincount(self._places, self._scores, corpus.size).astype(float, copy=False)

    @cached_property
    def anchors(self) -> Ints:
        """How many of the query's terms each entry holds, leaving out scraps and, beside those, light words."""
        places = self._places
        if self.scraps:
            names = self._corpus.table.vocabulary.names
            weak = [names[number] in self.scraps or is_incidental(names[number]) for number in self.trust]
            places = places[~np.array(weak, bool)[self._terms]]
        return np.bincount(places, minlength=self._corpus.size)

    def unmatched(self) -> "Keywords":
        """The same query, as if no entry held any of its words."""
        blind = copy.copy(self)
        blind.trust, blind.scores = {}, np.zeros_like(self.scores)
        blind.anchors = np.zeros(self._corpus.size, np.int64)
        return blind

    def by_term(self, places: Ints) -> Floats:
        """Each matched term's score at each of `places`, in an array of shape `(terms, *places.shape)`.

        The place `corpus.size` stands for no entry.
        """
        columns = np.zeros(self._corpus.size + 1, np.intp)
        columns[places.ravel()] = np.arange(1, places.size + 1)
        scores = np.zeros((len(self.trust), places.size + 1))
        scores[self._terms, columns[self._places]] = self._scores
        return scores[:, columns[places]]

    def subjects(self) -> Floats:
        """1 for the entries that open with a word of the query, as "Ines plays chess" does with "Ines"."""
        named = np.zeros(self._corpus.size)
        names = self._corpus.table.vocabulary.names
        for number, trust in self.trust.items():
            if (mark := self._corpus.number(SUBJECT + names[number])) is not None:
                places = self._corpus.postings(mark).places
                # A word that mostly stands elsewhere in a sentence is no subject, only a first word.
                named[places] = trust * min(1, 3 * len(places) / (self._corpus.holders[number] + 3))
        return named

    def filler_scores(self) -> Floats:
        """BM25 over words such as "the": the last resort when too few entries share another."""
        scores = np.zeros(self._corpus.size)
        filler = dict.fromkeys(FILLER + term for word in self.words.values() for term in word.filler)
        for term in list(filler)[:_MOST_TERMS]:
            if (number := self._corpus.number(term)) is not None:
                found = self._corpus.postings(number)
                scores[found.places] += found.scores
        return scores

    def _guess(self, unknown: list[str], is_word: Callable[[str], bool] | None, *, short: bool) -> None:
        half = _MOST_GUESSED_WORDS // 2
        # Around a pasted log, what a person typed is at the start or the end.
        for word in unknown[:half] + unknown[half:][-half:]:
            guesses = _guesses(self._corpus, word, misspelt=not (is_word and is_word(word)), short=short)
            for guess, trust in guesses.items():
                number = self._corpus.number(guess)
                if (number := self._corpus.number(stem(guess)) if number is None else number) is not None:
                    self.trust[number] = max(trust, self.trust.get(number, 0))


def _spellings(corpus: Corpus, analysed: Iterable[Word]) -> dict[str, str]:
    """Each term as it was spelt. Of a long paste's middle, only the terms that the vault knows."""
    spelt: dict[str, str] = {}
    for word in analysed:
        spelt.update(zip(word.terms, word.spellings, strict=True))
    if len(spelt) <= 2 * _TERMS_AT_EACH_END:
        return spelt
    terms = list(spelt)
    middle = filter(
        corpus.table.vocabulary.numbers.__contains__, terms[_TERMS_AT_EACH_END:-_TERMS_AT_EACH_END]
    )
    return {
        term: spelt[term] for term in (*terms[:_TERMS_AT_EACH_END], *middle, *terms[-_TERMS_AT_EACH_END:])
    }


def _scraps(analysed: dict[str, Word]) -> set[str]:
    """The terms that an unrelated entry holds by chance, unless they are all that is asked for."""
    scraps: set[str] = set()
    whole: set[str] = set()
    for word, parts in analysed.items():
        if is_unspaced(word):
            # Between particles, as in 我的猫呢, one character is a whole word.
            for filler, run in groupby(word, FILLER_WORDS.__contains__):
                characters = list(run)
                (whole if len(characters) == 1 and not filler else scraps).update(characters)
            scraps.update(term for term in parts.terms if len(term) > 1 and not FILLER_WORDS.isdisjoint(term))
        elif len(analysed) > 1 and len(word) <= _SMALL_NUMBER_DIGITS and word.isdigit():
            scraps.add(word)
    return scraps - whole


def _guesses(corpus: Corpus, word: str, *, misspelt: bool, short: bool) -> dict[str, float]:
    """The words that an unknown one may stand for, and how far each is trusted. A short query gets more."""

    def in_use(other: str) -> bool:
        return corpus.number(other) is not None or corpus.number(SPELLING + other) is not None

    vocabulary = corpus.table.vocabulary
    # The stem of "allergies" starts "allergic", which has another stem.
    root = root if len(root := stem(word)) >= _SHORTEST_ROOT else word
    longer = vocabulary.completions(root, in_use) if short or len(word) > SHORTEST_GUESS else []
    near = []
    if misspelt:
        slips = 1 if len(word) < _LONG_WORD else 2
        near = vocabulary.corrections(word, slips, in_use)
        if not near and not longer and root != word:
            near = vocabulary.corrections(root, slips, in_use)
        if not near and not longer and short:
            near = vocabulary.corrections(word, slips, in_use, any_initial=True)
    return dict.fromkeys(longer, _COMPLETION) | dict.fromkeys(near, _CORRECTION)
