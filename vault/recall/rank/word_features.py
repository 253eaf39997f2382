"""What the candidates' words have in common with a text, and with each other."""

import math

import numpy as np

from vault.recall.arrays import Floats, Ints
from vault.recall.index.corpus import Corpus
from vault.recall.index.fields import MOST_CUES
from vault.recall.index.keywords import KINDS, Keywords

_NEARBY = np.array([0, -1, 1, -2, 2])[:, None]
_SEEDS, _MOST_LENT = 5, 1000
# What is left of a query word's worth for each better match that already holds it.
_REPEATED = 0.65
_CUES_K1 = 1.2
_LONG_WORD = 12


class CandidateWords:
    """The terms of some entries, best candidate first."""

    def __init__(self, corpus: Corpus, places: Ints) -> None:
        self._corpus = corpus
        self._places = places
        self._cells = corpus.cells(places)
        self._rarity = corpus.rarity[self._cells.terms]
        cued = self._cells.cues.nonzero()[0]
        # As if each cue had half a word more, so that one of a single word is not met whole too easily.
        self._cue_mass = self._by_cue(cued, self._rarity[cued]) + corpus.top_rarity / 2 if len(cued) else None

    def matching(self, keywords: Keywords) -> dict[str, Floats]:
        """How each candidate's text and cues match a text's terms."""
        corpus, cells = self._corpus, self._cells
        column = np.zeros(len(corpus.holders), np.int16)
        column[keywords.numbers] = np.arange(1, len(keywords.numbers) + 1)
        columns = column[cells.terms]
        shared = columns.nonzero()[0]
        if not len(shared):
            return {}
        term, slots, count = columns[shared] - 1, cells.slots[shared], len(self._places)
        worth = self._rarity[shared] * keywords.weights[term]
        scaled = self._rarity[shared] * keywords.trust[term] / keywords.scale
        kinds = keywords.kinds[term] * count + slots

        def by_kind(scores: Floats) -> Floats:
            return (
                np.bincount(kinds, scaled * scores, KINDS * count)
                .reshape(KINDS, count)
                .astype(float, copy=False)
            )

        in_text = by_kind(corpus.saturated(cells.counts[shared], self._places[slots]))
        found = dict(zip(("words", "common_words", "scraps"), in_text, strict=True))
        found["words_held"] = np.minimum(np.bincount(slots, worth, count) / (keywords.mass or 1), 1)
        found["names"] = np.bincount(slots, scaled * keywords.is_name[term], count)
        # A long word is a rare one in any language, and says as much in a pasted log as in a short question.
        length = np.minimum(keywords.letters[term] / _LONG_WORD, 1) ** 2
        found["long_word"] = np.zeros(count)
        np.maximum.at(found["long_word"], slots, length * worth / corpus.top_rarity)
        if self._cue_mass is not None:
            cues = np.bitwise_count(cells.cues[shared])
            in_cues = by_kind((_CUES_K1 + 1) * cues / (cues + _CUES_K1))
            found |= zip(("cue_words", "cue_common_words", "cue_scraps"), in_cues, strict=True)
            found["cue_covered"] = (self._by_cue(shared, worth) / self._cue_mass).max(axis=1)
        return found

    def among_themselves(self, keywords: Keywords) -> dict[str, Floats]:
        """What each candidate gains from the words of its neighbours in the file, and of better candidates."""
        corpus, places = self._corpus, self._places
        if not len(keywords.numbers):
            return {}
        found = {}
        if corpus.coherence:
            around = np.minimum(np.abs(places + _NEARBY), corpus.size - 1)
            around[corpus.episodes[around] != corpus.episodes[places]] = corpus.size
            by_term = keywords.by_term(around) / keywords.scale
            own = by_term[:, 0]
            found["nearby"] = by_term.max(axis=1).sum(axis=0) * corpus.coherence
        else:
            own = keywords.by_term(places) / keywords.scale
        held = own > 0
        # For each of the best matches: what every other entry adds to its share of the query.
        rest = ~held[:, :_SEEDS].T @ own
        chains = self._likeness(keywords) * rest * own[:, :_SEEDS].sum(axis=0)[:, None]
        found["bridge"] = np.sqrt(chains.max(axis=0))
        found["new_words"] = (own * _REPEATED ** (held.cumsum(axis=1) - held)).sum(axis=0)
        return found

    def _by_cue(self, cells: Ints, values: Floats) -> Floats:
        """The sum of `values` over the terms of each cue, in an array of shape `(candidates, cues)`."""
        bits = np.unpackbits(self._cells.cues[cells].astype("<i4").view(np.uint8), bitorder="little")
        rows, cues = np.divmod(bits.view(bool).nonzero()[0], MOST_CUES + 1)
        shape = len(self._places), MOST_CUES
        sums = np.bincount(self._cells.slots[cells[rows]] * MOST_CUES + cues, values[rows], math.prod(shape))
        return sums.reshape(shape).astype(float, copy=False)

    def _likeness(self, keywords: Keywords) -> Floats:
        """The cosine of each of the best candidates with each other one, in words that the query lacks."""
        cells, count = self._cells, len(self._places)
        columns = np.zeros(len(self._corpus.holders), np.intp)
        columns[keywords.numbers] = -1
        weights = self._rarity * ((cells.counts > 0) & (columns[cells.terms] == 0))
        weights /= np.sqrt(np.bincount(cells.slots, weights * weights) + 1e-9)[cells.slots]
        lent = cells.terms[: cells.slots.searchsorted(_SEEDS)][:_MOST_LENT]
        columns[keywords.numbers] = 0
        columns[lent] = np.arange(1, len(lent) + 1)
        vectors = np.zeros((count, len(lent) + 1))
        vectors[cells.slots, columns[cells.terms]] = weights
        likeness: Floats = vectors[:_SEEDS, 1:] @ vectors[:, 1:].T
        return likeness
