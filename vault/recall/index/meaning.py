"""The meaning stage: how near each entry's vectors are to a query's."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from vault.recall.arrays import Floats, find
from vault.recall.embed.embedder import Model, split_passages
from vault.recall.embed.vectors import Vectors
from vault.recall.index.corpus import Corpus
from vault.recall.index.keywords import Keywords

_MOST_QUERY_PASSAGES = 4
# Of a longer query the model reads the two ends, where a person's own words are. Keywords read it all.
_QUERY_END = 6_000
# The best of many passages is a little near any query by luck alone.
_LUCK = 0.02
# A word that the model has to spell out in this many tokens, like a hash, a typo or a run of Chinese,
# means less to it, so its letters keep more of their say.
_SPELT_OUT = 3
_LONGEST_WORD = 200


class Meaning(NamedTuple):
    """What the model makes of one query."""

    similarity: Floats  # for each entry: about 0 if unrelated, 1 if the same
    generic: Floats  # for each entry: its similarity to entries at large
    grasp: float  # from 0 to 1: how much of the query the model can read


class Space:
    """A corpus's entries among a model's vectors."""

    def __init__(self, model: Model, corpus: Corpus, vectors: Vectors) -> None:
        self.model = model
        self.corpus = corpus
        self.vectors = vectors
        self._texts = find(corpus.facts["key"], vectors.keys)
        self._first_rows = vectors.starts[self._texts]
        self._passages = np.diff(vectors.starts, append=vectors.starts[-1])[self._texts]
        # Entries that are not embedded yet, or that the model can't read.
        self.blank = self._texts < 0
        self.blank[~self.blank] = ~vectors.rows[self._first_rows[~self.blank], :16].any(axis=1)
        self._blanks = self.blank.nonzero()[0]

    def read(self, query: str, keywords: Keywords) -> Meaning | None:
        """Compare a query with every entry. None if the model can read none of one side."""
        if len(self._blanks) == self.corpus.size:
            return None
        if len(query) > 2 * _QUERY_END:
            query = f"{query[:_QUERY_END]} {query[-_QUERY_END:]}"
        emphasis, grasp = self._weigh(query, keywords)
        passages = _most_telling(split_passages(self.model.tokens(self.model.readable(query))), emphasis)
        if not grasp or not passages:
            return None
        vectors = np.array([self.model.embed_query(passage, emphasis) for passage in passages])
        similarity = self._nearest(vectors)
        if len(self._blanks):
            # Shared words stand in, so that an entry does not sink for want of a vector.
            shared = keywords.scores[self._blanks] * (keywords.anchors[self._blanks] > 0)
            similarity[self._blanks] = 0.7 * np.minimum(shared / (keywords.mass or 1), 1)
        return Meaning(similarity, self._generic, grasp)

    def leading(self, places: np.ndarray) -> Floats:
        """The vector of the first passage of each of these entries, which must not be blank."""
        rows: Floats = self.vectors.rows[self._first_rows[places]]
        return rows

    def calibrated(self, cosines: Floats) -> Floats:
        """Cosines on a scale where unrelated texts score 0, whatever the model."""
        return (cosines - self.model.baseline) / (1 - self.model.baseline)

    def _nearest(self, queries: Floats) -> Floats:
        # vecdot stays on one thread and gives each row the same result wherever it stands; `@` does neither.
        by_query = np.vecdot(self.vectors.rows[:, None], queries)
        cosines = by_query[:, 0] if len(queries) == 1 else by_query.max(axis=1)
        if len(cosines) > len(self.vectors.keys):
            cosines = np.maximum.reduceat(cosines, self.vectors.starts[:-1])
        return self.calibrated(cosines[self._texts]) - self._luck

    @cached_property
    def _luck(self) -> Floats:
        return _LUCK * np.log(np.maximum(self._passages, 1))

    @cached_property
    def _generic(self) -> Floats:
        places = (~self.blank).nonzero()[0]
        sample = self.leading(places[:: len(places) // 1024 + 1])
        # Less its likeness to itself, which in a small vault would be most of it.
        generic = (
            (self._nearest(sample.mean(axis=0)[None]) - 1 / len(sample)) * len(sample) / (len(sample) + 5)
        )
        generic[self._blanks] = generic[places].mean()
        return generic

    def _weigh(self, query: str, keywords: Keywords) -> tuple[dict[int, float], float]:
        """Each telling token's rarity in this vault, and the share of the query that the model can read."""
        emphasis: dict[int, float] = {}
        understood = whole = 0.0
        for word, analysed in keywords.words.items():
            rarities = list(filter(None, map(keywords.rarity.get, analysed.terms)))
            if not rarities:
                continue
            whole += sum(rarities)
            if tokens := self.model.tokens(self.model.readable(word[:_LONGEST_WORD])):
                if not (word.isdigit() and word in keywords.scraps):
                    emphasis |= dict.fromkeys(tokens, max(rarities) / len(tokens))
                spelt_out = len(tokens) >= _SPELT_OUT and len(word) < 3 * len(tokens)
                understood += sum(rarities) * (0.5 if spelt_out else 1)
        if not whole:
            return emphasis, float(any(map(str.isalpha, self.model.readable(query))))
        return emphasis, understood / whole


def _most_telling(passages: list[list[int]], emphasis: dict[int, float]) -> list[list[int]]:
    """The first and last passages, and those between with the most distinct telling tokens."""
    if len(passages) <= _MOST_QUERY_PASSAGES:
        return passages
    middle = sorted(passages[1:-1], key=lambda tokens: -sum(emphasis.get(token, 0) for token in set(tokens)))
    return [passages[0], passages[-1], *middle[: _MOST_QUERY_PASSAGES - 2]]
