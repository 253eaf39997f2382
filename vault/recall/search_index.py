"""The search index over a list of entries: memories, or the turns of past sessions."""

import threading
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from vault.entries.entry import Entry
from vault.errors import NotFound
from vault.recall.cache import CacheFolder
from vault.recall.embed.embedder import Embedder
from vault.recall.embed.vectors import erase_vectors
from vault.recall.index.backlog import Backlog
from vault.recall.index.corpus import Corpus
from vault.recall.index.similar_pairs import similar_places
from vault.recall.index.term_table import TABLE_FILES, TermTable
from vault.recall.match import IndexStatus, Match, Mode, Progress, Within
from vault.recall.query import Query
from vault.recall.rank.ranking import Ranking
from vault.recall.rank.scorer import Scorer, shipped_scorer
from vault.recall.rank.ties import Ties
from vault.text.tokens import forget_words

# Reading this many entries again at the next start costs less than caching their terms.
_WORTH_SAVING = 100


class Index:
    """Finds entries by their words and their meaning. Any thread may call any method.

    `cache` only saves time, and several processes can share it. Without `embedder`, or while
    its model is absent, every mode searches by keyword.
    """

    def __init__(self, cache: CacheFolder, embedder: Embedder | None) -> None:
        self._cache = cache
        self._embedder = embedder
        self._corpus = Corpus.empty(TermTable.load(self._cache))
        self._backlog = Backlog(self._cache, embedder, self._corpus) if embedder else None
        self._unsaved = 0
        self._writing = threading.Lock()

    @cached_property
    def scorer(self) -> Scorer:
        """The shipped scorer. A refit never asks for it, and so can change the features."""
        return shipped_scorer()

    def sync(self, entries: Sequence[Entry]) -> None:
        """Make the index hold exactly these entries, given in file order. Only new texts are read."""
        with self._writing:
            if self._corpus.adopt(entries):
                return
            corpus, read = self._corpus.followed_by(entries)
            self._unsaved += read
            # Saved now and not on closing, when another process may have purged some of these entries.
            if self._unsaved > max(_WORTH_SAVING, corpus.size // 50):
                corpus = self._saved(corpus)
            self._publish(corpus)

    def search(
        self, query: Query | str, *, limit: int, mode: Mode = "hybrid", within: Within | None = None
    ) -> list[Match]:
        """The best matches among the entries that `within` accepts, best first.

        Pass the same object for the same filter, and it runs once for each entry and sync.
        """
        corpus, query = self._corpus, _as_query(query)
        if not corpus.size or limit <= 0 or not query.text.strip():
            return []
        return Ranking(self._ties(corpus, query, mode, within), self.scorer).best(limit)

    def explain(
        self, query: Query | str, entry_id: str, *, within: Within | None = None
    ) -> tuple[Match, int]:
        """Any entry's match and its rank, from 1. The rank is 0 if no search would list it."""
        corpus = self._corpus
        if (place := corpus.place_of.get(entry_id)) is None:
            raise NotFound(f"No entry has the id {entry_id}.")
        return Ranking(self._ties(corpus, _as_query(query), "hybrid", within), self.scorer).explain(place)

    def ties(self, query: Query) -> Ties:
        """What ties each entry to a query, before the scorer: what a fit starts from."""
        return self._ties(self._corpus, query, "hybrid", None)

    def similar_pairs(
        self, ids: Collection[str] | None = None, *, per_entry: int = 3
    ) -> list[tuple[str, str, float]]:
        """Pairs that may repeat or contradict each other, with a similarity up to 1, most alike first.

        Each entry, or each of `ids`, brings its `per_entry` closest. The earlier entry is named first.
        """
        corpus = self._corpus
        if corpus.size < 2 or per_entry <= 0:
            return []
        wanted = np.full(corpus.size, ids is None)
        wanted[[corpus.place_of[known] for known in ids or () if known in corpus.place_of]] = True
        space = self._backlog.space(corpus) if self._backlog else None
        return [
            (corpus.entries[one].id, corpus.entries[other].id, similarity)
            for one, other, similarity in similar_places(corpus, space, wanted, per_entry)
        ]

    def warm(self, progress: Progress | None = None) -> None:
        """Return once the model is fetched and everything is embedded, or the model proved unavailable.

        `progress` is told how many texts and sets of cues are done, and of how many.
        """
        if self._backlog:
            self._backlog.finish(progress)

    def status(self) -> IndexStatus:
        """How far search by meaning is ready. This starts no download and embeds no entry."""
        total = self._corpus.size
        if self._embedder is None or self._backlog is None:
            return IndexStatus(0, total, "embeddings are switched off")
        texts, cues = self._backlog.unembedded()
        if absence := self._embedder.absence():
            return IndexStatus(0, total, absence)
        behind = (
            f"{'' if texts else 'the cues of '}{texts or cues:,} of {total:,} entries are not embedded yet"
        )
        return IndexStatus(total - texts, total, behind if texts or cues else None)

    def erase(self) -> None:
        """Drop the words and vectors of entries that were not in the last sync, in memory and on disk."""
        with self._writing:
            self._cache.erase(self._cache.names(TABLE_FILES))
            corpus, _ = self._corpus.followed_by(self._corpus.entries)
            self._publish(self._saved(corpus))
            if self._backlog:
                self._backlog.erase()
            else:
                erase_vectors(self._cache, corpus.vector_keys())
            forget_words()

    def close(self) -> None:
        """Stop embedding, and keep what is done."""
        if self._backlog:
            self._backlog.close()

    def _saved(self, corpus: Corpus) -> Corpus:
        table = corpus.table.compacted()
        if corpus.size > _WORTH_SAVING:
            table.save(self._cache)
        self._unsaved = 0
        return Corpus(corpus.entries, corpus.facts, table)

    def _publish(self, corpus: Corpus) -> None:
        if self._backlog:
            self._backlog.follow(corpus)
        self._corpus = corpus

    def _ties(self, corpus: Corpus, query: Query, mode: Mode, within: Within | None) -> Ties:
        space = self._backlog.space(corpus) if self._backlog and mode != "keyword" else None
        return Ties(corpus, space, query, mode, corpus.mask(within) if within else None)


def _as_query(query: Query | str) -> Query:
    return Query(query) if isinstance(query, str) else query
