"""Each query's candidates as rows of features, with their labels: what a fit learns from."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bench.recall.cases import NO_TYPICAL, Case
from bench.recall.variants import TODAY
from bench.sets import Query
from vault.entries.entry import Entry
from vault.recall import query as asking
from vault.recall.arrays import Floats, Ints, offsets, spans
from vault.recall.cache import CacheFolder
from vault.recall.embed.embedder import Embedder
from vault.recall.rank.features import FEATURES, features
from vault.recall.search_index import Index

OTHER, OK, GOLD = range(3)


class Examples(NamedTuple):
    """One item a query in `cases`, `queries`, `sizes` and `vectors`; one a candidate in `rows` and `labels`."""

    cases: list[Case]
    queries: list[Query]
    sizes: Ints
    vectors: Floats  # of each message, as long as the model's grasp of it
    rows: Floats
    labels: Ints

    def rows_of(self, queries: Ints) -> Ints:
        """Where these queries' candidates are."""
        return spans(offsets(self.sizes)[queries], self.sizes[queries])


def examples(cases: Iterable[Case], embedder: Embedder) -> Examples:
    """Put every query to an index of its vault."""
    assert embedder.model
    asked, rows, labels, vectors = [], [], [], []
    for case in cases:
        notes = case.sample.entries
        index = Index(CacheFolder(None), embedder if case.has_model else None)
        index.sync([Entry(id=n.id, text=n.written, file=n.file, cues=n.cues, created=n.added) for n in notes])
        index.warm()
        for query in case.sample.queries:
            ties = index.ties(asking.Query(query.q, query.before, query.moment, TODAY))
            places, meaning = ties.candidates(), ties.message.meaning
            ids = [notes[place].id for place in places]
            asked.append((case, query))
            rows.append(features(ties, places) if ids else np.zeros((0, len(FEATURES)), np.float32))
            if case.variant == NO_TYPICAL:
                rows[-1][:, ["typical" in name for name in FEATURES]] = 0
            labels += [GOLD if name in query.gold else OK if name in query.ok else OTHER for name in ids]
            vectors.append(meaning.grasp * meaning.probes[0] if meaning else np.zeros(embedder.model.width))
        index.close()
    return Examples(
        [case for case, _ in asked],
        [query for _, query in asked],
        np.array(list(map(len, rows))),
        np.array(vectors, np.float32),
        np.ascontiguousarray(np.concatenate(rows)),
        np.array(labels, np.int8),
    )
