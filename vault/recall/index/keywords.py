"""The keyword stage: BM25 over a query's terms, with guesses for the misspelt and partial ones."""

import math
from collections.abc import Callable, Iterable
from itertools import groupby

import numpy as np

from vault.recall.arrays import Floats, Ints, Mask
from vault.recall.index.corpus import Corpus
from vault.recall.index.fields import FILLER, SPELLING, SUBJECT
from vault.recall.index.vocabulary import SHORTEST_GUESS, is_guessable
from vault.text.tokens import FILLER_WORDS, Word, analyse, capitalised, is_unspaced, language_of, stem, words

# The kinds of term, which the scorer weighs apart: what a query is about, a word that any message might have,
# and a piece that an unrelated entry holds by chance.
TELLING, COMMON, SCRAP = range(3)
KINDS = 3
# What each kind counts for where they are added up, as in choosing the candidates.
_WORTH = (1.0, 0.4, 0.6)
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
_SMALL_NUMBER_DIGITS = 2
_CHARS_THAT_SHOW_THE_LANGUAGE = 2_000


class Keywords:
    """A text's terms, and how well each entry matches them.

    `is_word` tells a word that is merely absent from the vault from a misspelt one, where a model knows.
    With `match=False` it is as if no entry held any of them.
    """

    def __init__(
        self,
        corpus: Corpus,
        text: str,
        is_word: Callable[[str], bool] | None = None,
        *,
        guess: bool = True,
        match: bool = True,
    ) -> None:
        self._corpus = corpus
        self.words = {word: analyse(word) for word in dict.fromkeys(words(text))}
        spelt = _spellings(corpus, self.words.values())
        kinds = self._kinds(text, spelt)
        numbers = {term: corpus.number(term) for term in kinds}
        absent = _ABSENT * corpus.top_rarity
        # For each term of the text, how much it says; `mass` is their sum.
        self.rarity = {
            term: _WORTH[kinds[term]] * (absent if number is None else corpus.rarity.item(number))
            for term, number in numbers.items()
        }
        self.mass = min(sum(self.rarity.values()), _LONG_QUERY * corpus.top_rarity)
        # What scores are divided by. It grows slower than `mass`, since a long message is seldom matched whole.
        self.scale = math.sqrt((self.mass + corpus.top_rarity / 2) * corpus.top_rarity)
        self.telling = sum(kind == TELLING for kind in kinds.values())

        unknown = [spelt[t] for t, n in numbers.items() if n is None and kinds[t] == TELLING and guess]
        guessed = _guessed(
            corpus, list(filter(is_guessable, unknown)), is_word, short=len(kinds) <= _SHORT_QUERY
        )
        held = {number: (TELLING, trust) for number, trust in guessed.items()}
        held |= {number: (kinds[term], 1.0) for term, number in numbers.items() if number is not None}
        rarest = sorted(held, key=corpus.holders.item)[: _MOST_TERMS if match else 0]
        # The terms that some entry holds, each with its kind and how far it is trusted to be what was meant.
        self.numbers: Ints = np.array(rarest, np.intp)
        self.kinds: Ints = np.array([held[number][0] for number in rarest], np.intp)
        self.trust: Floats = np.array([held[number][1] for number in rarest])
        self.weights: Floats = self.trust * np.take(_WORTH, self.kinds)
        spellings = (spelt.get(corpus.table.vocabulary.names[number]) for number in rarest)
        self.is_name: Mask = np.array([spelling in self._names for spelling in spellings], bool)
        self.letters: Ints = np.array(
            [len(corpus.table.vocabulary.names[n].encode()) for n in rarest], np.intp
        )

        postings = [corpus.postings(number) for number in rarest]
        self._terms = np.arange(len(postings)).repeat([len(found.places) for found in postings])
        self._places = np.concatenate([np.empty(0, np.int64), *(found.places for found in postings)])
        self._scores = np.concatenate([np.empty(0), *(found.scores for found in postings)])
        self._scores *= self.weights[self._terms]
        self.scores: Floats = np.bincount(self._places, self._scores, corpus.size).astype(float, copy=False)

    def by_term(self, places: Ints) -> Floats:
        """Each held term's score at each of `places`, in an array of shape `(terms, *places.shape)`.

        The place `corpus.size` stands for no entry.
        """
        columns = np.zeros(self._corpus.size + 1, np.intp)
        columns[places.ravel()] = np.arange(1, places.size + 1)
        scores = np.zeros((len(self.numbers), places.size + 1))
        scores[self._terms, columns[self._places]] = self._scores
        return scores[:, columns[places]]

    def subjects(self) -> Floats:
        """1 for the entries that open with a word of the query, as "Ines plays chess" does with "Ines"."""
        named = np.zeros(self._corpus.size)
        names = self._corpus.table.vocabulary.names
        for number, trust in zip(self.numbers.tolist(), self.weights.tolist(), strict=True):
            if (mark := self._corpus.number(SUBJECT + names[number])) is not None:
                places = self._corpus.postings(mark).places
                # A word that mostly stands elsewhere in a sentence is no subject, only a first word.
                named[places] = trust * min(1, 3 * len(places) / (self._corpus.holders[number] + 3))
        return named

    def filler_scores(self) -> Floats:
        """BM25 over words such as "the": the last resort when too few entries share another."""
        scores = np.zeros(self._corpus.size)
        marks = dict.fromkeys(FILLER + term for word in self.words.values() for term in word.filler)
        for term in [*marks, *self._foreign_filler][:_MOST_TERMS]:
            if (number := self._corpus.number(term)) is not None:
                found = self._corpus.postings(number)
                scores[found.places] += found.scores
        return scores

    def _kinds(self, text: str, spelt: dict[str, str]) -> dict[str, int]:
        """The kind of each term that is not filler in the text's language."""
        sample = text[:_CHARS_THAT_SHOW_THE_LANGUAGE]
        language = language_of(sample)
        scraps = _scraps(self.words, language.common)
        # Neither `c++` nor any part of `orders.py` is a word of the language.
        self._names = names = capitalised(sample).union(
            *(word.spellings for word in self.words.values() if _is_identifier(word))
        )
        is_pasted = len(spelt) > _MOST_TERMS
        self._foreign_filler = []
        kinds = {}
        for term, spelling in spelt.items():
            if spelling in names and not term.isdigit():
                kinds[term] = TELLING
            elif spelling in language.filler:
                self._foreign_filler.append(term)
            elif spelling in language.common or (is_pasted and term.isdigit()):  # a log has every number
                kinds[term] = COMMON
            else:
                kinds[term] = SCRAP if term in scraps else TELLING
        return kinds


def _guessed(
    corpus: Corpus, unknown: list[str], is_word: Callable[[str], bool] | None, *, short: bool
) -> dict[int, float]:
    """The terms that unknown words may stand for, and how far each is trusted."""
    half = _MOST_GUESSED_WORDS // 2
    trusted: dict[int, float] = {}
    # Around a pasted log, what a person typed is at the start or the end.
    for word in unknown[:half] + unknown[half:][-half:]:
        guesses = _guesses(corpus, word, misspelt=not (is_word and is_word(word)), short=short)
        for guess, trust in guesses.items():
            number = corpus.number(guess)
            if (number := corpus.number(stem(guess)) if number is None else number) is not None:
                trusted[number] = max(trust, trusted.get(number, 0))
    return trusted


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


def _is_identifier(word: Word) -> bool:
    first = word.terms[0] if word.terms else ""
    return first.endswith(("+", "#")) or (len(word.terms) > 1 and not (is_unspaced(first) or first.isdigit()))


def _scraps(analysed: dict[str, Word], common: frozenset[str]) -> set[str]:
    """The terms that an unrelated entry holds by chance, unless they are all that is asked for."""
    scraps: set[str] = set()
    whole: set[str] = set()
    for word, parts in analysed.items():
        if is_unspaced(word):
            # Between particles, as in 我的猫呢, one character is a whole word.
            for filler, run in groupby(word, lambda one: one in FILLER_WORDS or one in common):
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
