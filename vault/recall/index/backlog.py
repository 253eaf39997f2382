"""Keeping a corpus embedded: in threads, newest entries first, with progress saved as it goes."""

import os
import threading
import time

import numpy as np

from vault.entries.entry import Entry
from vault.recall.arrays import Floats, Ints, find
from vault.recall.cache import CacheFolder
from vault.recall.embed.embedder import Embedder, Model
from vault.recall.embed.vectors import VectorStore, erase_vectors
from vault.recall.index.corpus import Corpus
from vault.recall.index.fields import searchable_text
from vault.recall.index.meaning import Space
from vault.recall.index.traits import trait_readings
from vault.recall.match import Progress

# A search waits for this much new text, about half a second's work, and leaves more to the background.
_AWAITED_CHARACTERS = 40_000
_LONGEST_WAIT = 10.0
# What the first search gives to a long backlog, so that one-shot commands get through it too.
_FIRST_SEARCH_SECONDS = 0.2
_BATCH_CHARACTERS = 800
_SAVE_SECONDS = 3.0
_REFRESH_SECONDS = 2.0
_POLL_SECONDS = 0.1
_MOST_THREADS = 4


class Backlog:
    """The entries that still need vectors, and the threads that work through them."""

    def __init__(self, cache: CacheFolder, embedder: Embedder, corpus: Corpus) -> None:
        self._cache = cache
        self._embedder = embedder
        self._corpus = corpus
        self._changed = threading.Condition()
        self._store: VectorStore | None = None
        self._planned: Corpus | None = None
        self._waiting: dict[int, Entry] = {}
        self._in_hand: set[int] = set()
        self._awaited: set[int] = set()
        self._threads = 0
        self._saved_at = time.monotonic()
        self._space: Space | None = None
        self._space_at = 0.0
        self._closed = False

    def follow(self, corpus: Corpus) -> None:
        """Work on this corpus from now on."""
        with self._changed:
            self._corpus = corpus

    def space(self, corpus: Corpus) -> Space | None:
        """The corpus's vectors, after a short wait for the newest. None without a model."""
        model = self._embedder.load()
        if model is None:
            return None
        with self._changed:
            store = self._plan(model)
            if self._waiting or self._awaited:
                self._start(model, _cores() if self._awaited else _cores() // 2)
                self._changed.wait_for(lambda: not (self._awaited and self._threads), _LONGEST_WAIT)
                if self._space is None:
                    self._changed.wait_for(lambda: not self._threads, _FIRST_SEARCH_SECONDS)
            space = self._space
            # While vectors pour in, taking each one into account at once would slow every search.
            recent = self._waiting and time.monotonic() - self._space_at < _REFRESH_SECONDS
            if not (space and space.corpus is corpus and (recent or space.vectors is store.vectors())):
                space = self._space = Space(model, corpus, store.vectors())
                self._space_at = time.monotonic()
            return space

    def finish(self, progress: Progress | None) -> None:
        """Return once everything is embedded, the model proved unavailable, or the index was closed."""
        while (model := self._embedder.load()) is None:
            with self._changed:
                if self._embedder.problem or self._changed.wait_for(self._is_over, _POLL_SECONDS):
                    return
        working = True
        while working:
            with self._changed:
                self._plan(model)
                self._start(model, _cores())
                self._changed.wait_for(lambda: not self._threads, _POLL_SECONDS)
                done, total = self._done(model), self._corpus.size
                working = (done < total or self._threads > 0) and not self._is_over()
            if progress:
                progress(done, total)

    def embedded(self) -> int:
        """How many entries have their vectors. This loads the model if it is on this machine."""
        if self._embedder.absence() or (model := self._embedder.load()) is None:
            return 0
        with self._changed:
            return self._done(model)

    def erase(self) -> None:
        """Drop the vectors and the texts of entries that are gone, from memory and from the cache."""
        with self._changed:
            self._waiting, self._awaited, self._planned, self._space = {}, set(), None, None
            self._changed.wait_for(lambda: not self._in_hand)
            if self._store:
                self._store.keep(self._corpus.facts["key"])
            erase_vectors(self._cache, self._corpus.facts["key"])

    def close(self) -> None:
        """Stop after the entries in hand, and save."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._threads)

    def _is_over(self) -> bool:
        return self._closed or not threading.main_thread().is_alive()

    def _done(self, model: Model) -> int:
        self._plan(model)
        return max(self._corpus.size - len(self._waiting) - len(self._in_hand), 0)

    def _plan(self, model: Model) -> VectorStore:
        """Bring the list of waiting entries up to date with the corpus."""
        store = self._store = self._store or VectorStore(self._cache, model.fingerprint, model.width)
        corpus = self._corpus
        if self._planned is corpus:
            return store
        keys = corpus.facts["key"]
        if len(store.vectors().keys) > 1.5 * corpus.size + 100:
            store.keep(keys)
        store.load(keys)
        missing = _last_to_first(corpus, (find(keys, store.vectors().keys) < 0).nonzero()[0])
        needed = {keys.item(place): corpus.entries[place] for place in missing.tolist()}
        self._awaited &= needed.keys()
        new = {key: e for key, e in needed.items() if key not in self._waiting and key not in self._in_hand}
        if (
            sum(min(len(entry.text), _AWAITED_CHARACTERS // 2) for entry in new.values())
            <= _AWAITED_CHARACTERS
        ):
            self._awaited |= new.keys()
        else:
            self._awaited.clear()
        self._waiting = {key: entry for key, entry in self._waiting.items() if key in needed} | new
        self._planned = corpus
        return store

    def _start(self, model: Model, threads: int) -> None:
        # Not daemons, since one that is inside the model when Python exits aborts the process. They
        # notice the exit instead, and stop after the entries in hand.
        while self._threads < min(max(threads, 1), len(self._waiting)) and not self._is_over():
            threading.Thread(target=self._work, args=(model,), name="memvault-embed", daemon=False).start()
            self._threads += 1

    def _work(self, model: Model) -> None:
        try:
            while taken := self._take():
                self._embed(model, taken)
        finally:
            with self._changed:
                self._threads -= 1
                self._changed.notify_all()
                if not self._threads:
                    self._save()

    def _take(self) -> dict[int, Entry]:
        """The next few entries. An awaited one goes alone, so that small vaults score repeatably."""
        taken: dict[int, Entry] = {}
        room = _BATCH_CHARACTERS
        with self._changed:
            while self._waiting and room > 0 and not self._is_over():
                key, taken[key] = self._waiting.popitem()
                room -= _BATCH_CHARACTERS if key in self._awaited else len(taken[key].text)
            self._in_hand.update(taken)
        return taken

    def _embed(self, model: Model, taken: dict[int, Entry]) -> None:
        embedded = []
        try:
            embedded = _vectors(model, list(taken.values()))
        finally:
            with self._changed:
                self._in_hand.difference_update(taken)
                self._awaited.difference_update(taken)
                self._changed.notify_all()
                if self._store:
                    for key, vectors in zip(taken, embedded, strict=False):
                        self._store.add(key, vectors)
                if time.monotonic() - self._saved_at > _SAVE_SECONDS:
                    self._save()

    def _save(self) -> None:
        if self._store:
            self._store.save(self._corpus.facts["key"])
        self._saved_at = time.monotonic()


def _vectors(model: Model, entries: list[Entry]) -> list[Floats]:
    """For each entry, the vectors of its passages and then those of its traits."""
    embedded = model.embed([searchable_text(entry) for entry in entries])
    return [
        np.concatenate((own, *model.embed(readings))) if (readings := trait_readings(entry)) else own
        for entry, own in zip(entries, embedded, strict=True)
    ]


def _last_to_first(corpus: Corpus, places: Ints) -> Ints:
    """The newest entry goes first, then the next 2, 4, 8 and so on, each lot by length for even batches."""
    by_age = places[corpus.facts["time"][places].argsort(kind="stable")]
    lots = np.log2(np.arange(len(places), 0, -1)).astype(int)
    lengths = np.array([len(corpus.entries[place].text) for place in by_age.tolist()], int)
    return by_age[np.lexsort((lengths, -lots))]


def _cores() -> int:
    return min(os.cpu_count() or 1, _MOST_THREADS)
