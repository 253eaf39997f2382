"""Keeping a corpus embedded, in threads: the newest texts first, then the cues, with progress saved as it goes."""

import os
import threading
import time

import numpy as np

from vault.entries.entry import Entry
from vault.recall.arrays import Floats, Ints, Keys
from vault.recall.cache import CacheFolder
from vault.recall.embed.embedder import Embedder, EmbeddingModel
from vault.recall.embed.vectors import VectorStore, erase_vectors
from vault.recall.index.corpus import Corpus
from vault.recall.index.fields import MOST_CUES, searchable_text
from vault.recall.index.meaning import Space
from vault.recall.match import Progress

# A search waits for this much new text, about half a second's work, and leaves more to the background.
_AWAITED_TEXT = 40_000
# Of cues it waits only for those of a few entries, so that a new one is found as it will be from then on.
_AWAITED_CUES = 6_000
_LONGEST_WAIT = 10.0
# What the first search gives to a long backlog of texts, so that one-shot commands get through it too.
_FIRST_SEARCH_SECONDS = 0.2
_BATCH_CHARACTERS = 1_200
_SAVE_SECONDS = 3.0
_REFRESH_SECONDS = 2.0
_POLL_SECONDS = 0.1
_MOST_THREADS = 4


class _Queue:
    """The entries whose texts, or else whose cues, still need vectors. The last in `waiting` goes first."""

    def __init__(self, cache: CacheFolder, model: EmbeddingModel, *, of_cues: bool) -> None:
        self.of_cues = of_cues
        name = model.fingerprint + "-cues" * of_cues
        self.store = VectorStore(cache, name, model.width, first_only=of_cues)
        self.waiting: dict[int, Entry] = {}
        self.in_hand: set[int] = set()
        self.awaited: set[int] = set()

    def __len__(self) -> int:
        return len(self.waiting) + len(self.in_hand)

    def keys(self, corpus: Corpus) -> Keys:
        return corpus.facts["cues_key" if self.of_cues else "text_key"]

    def characters(self, entry: Entry) -> int:
        return sum(map(len, entry.cues)) if self.of_cues else min(len(entry.text), _AWAITED_TEXT // 2)

    def plan(self, corpus: Corpus) -> None:
        """Bring the waiting entries up to date with a corpus."""
        keys = self.keys(corpus)
        if len(self.store.vectors().keys) > 1.5 * corpus.size + 100:
            self.store.keep(keys)
        places = keys.nonzero()[0]
        missing = _last_to_first(corpus, places[self.store.missing(keys[places])])
        needed = {keys.item(place): corpus.entries[place] for place in missing.tolist()}
        new = {key: e for key, e in needed.items() if key not in self.waiting and key not in self.in_hand}
        is_little = sum(map(self.characters, new.values())) <= (
            _AWAITED_CUES if self.of_cues else _AWAITED_TEXT
        )
        self.awaited = (self.awaited & needed.keys()) | new.keys() if is_little else set()
        self.waiting = {key: entry for key, entry in self.waiting.items() if key in needed} | new

    def take(self) -> dict[int, Entry]:
        """The next few entries. An awaited one goes alone, so that small vaults score repeatably."""
        taken: dict[int, Entry] = {}
        room = _BATCH_CHARACTERS
        while self.waiting and room > 0:
            key, taken[key] = self.waiting.popitem()
            room -= _BATCH_CHARACTERS if key in self.awaited else self.characters(taken[key])
        self.in_hand.update(taken)
        return taken

    def embed(self, model: EmbeddingModel, entries: list[Entry]) -> list[Floats]:
        """For each entry the vectors of its passages; or the mean of its cues' vectors, and then those."""
        if not self.of_cues:
            return model.embed([searchable_text(entry) for entry in entries])
        embedded = iter(model.embed([cue for entry in entries for cue in entry.cues[:MOST_CUES]]))
        each = (np.concatenate([next(embedded) for _ in entry.cues[:MOST_CUES]]) for entry in entries)
        return [np.vstack((own.sum(axis=0), own)) for own in each]


class Backlog:
    """What still needs vectors, and the threads that work through it."""

    def __init__(self, cache: CacheFolder, embedder: Embedder, corpus: Corpus) -> None:
        self._cache = cache
        self._embedder = embedder
        self._corpus = corpus
        self._changed = threading.Condition()
        self._queues: list[_Queue] = []
        self._planned: Corpus | None = None
        self._threads = 0
        self._saving = 0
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
            texts, cues = self._plan(model)
            if texts or cues:
                self._start(model, _cores() if texts.awaited or cues.awaited else _cores() // 2)
                self._changed.wait_for(
                    lambda: not (self._threads and (texts.awaited or cues.awaited)), _LONGEST_WAIT
                )
                if self._space is None:
                    self._changed.wait_for(lambda: not (self._threads and texts), _FIRST_SEARCH_SECONDS)
            space = self._space
            if space and space.corpus is corpus:
                # While vectors pour in, taking each one into account at once would slow every search.
                if (texts or cues) and time.monotonic() - self._space_at < _REFRESH_SECONDS:
                    return space
                if space.texts is texts.store.vectors() and space.cues is cues.store.vectors():
                    return space
            self._space = Space(model, corpus, texts.store.vectors(), cues.store.vectors())
            self._space_at = time.monotonic()
            return self._space

    def finish(self, progress: Progress | None) -> None:
        """Return once everything is embedded and saved, the model proved unavailable, or the index was closed."""
        while (model := self._embedder.load()) is None:
            with self._changed:
                if self._embedder.problem or self._changed.wait_for(self._is_over, _POLL_SECONDS):
                    return
        working = True
        while working:
            with self._changed:
                self._plan(model)
                self._start(model, _cores())
                self._changed.wait_for(self._is_idle, _POLL_SECONDS)
                left, total = sum(map(len, self._plan(model))), self._corpus.size
                total += int(np.count_nonzero(self._corpus.facts["cues_key"]))
                working = bool(left or not self._is_idle()) and not self._is_over()
            if progress:
                progress(max(total - left, 0), total)

    def unembedded(self) -> tuple[int, int]:
        """How many entries' texts, and how many entries' cues, have no vectors. This loads the model if it can."""
        if self._embedder.absence() or (model := self._embedder.load()) is None:
            return self._corpus.size, 0
        with self._changed:
            texts, cues = self._plan(model)
            return min(len(texts), self._corpus.size), len(cues)

    def erase(self) -> None:
        """Drop the vectors and the texts of entries that are gone, from memory and from the cache."""
        with self._changed:
            while self._saving or any(self._queues):
                for queue in self._queues:
                    queue.waiting, queue.awaited = {}, set()
                self._changed.wait(_POLL_SECONDS)
            self._planned, self._space = None, None
            for queue in self._queues:
                queue.store.keep(queue.keys(self._corpus))
            erase_vectors(self._cache, self._corpus.vector_keys())

    def close(self) -> None:
        """Stop after the entries in hand, and save."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            self._changed.wait_for(self._is_idle)

    def _is_over(self) -> bool:
        return self._closed or not threading.main_thread().is_alive()

    def _is_idle(self) -> bool:
        return not (self._threads or self._saving)

    def _plan(self, model: EmbeddingModel) -> list[_Queue]:
        """The queues of texts and of cues, up to date with the corpus."""
        self._queues = self._queues or [_Queue(self._cache, model, of_cues=kind) for kind in (False, True)]
        if self._planned is not self._corpus:
            for queue in self._queues:
                queue.plan(self._corpus)
            self._planned = self._corpus
        return self._queues

    def _start(self, model: EmbeddingModel, threads: int) -> None:
        waiting = sum(len(queue.waiting) for queue in self._queues)
        # Not daemons, since one that is inside the model when Python exits aborts the process. They
        # notice the exit instead, and stop after the entries in hand.
        while self._threads < min(max(threads, 1), waiting) and not self._is_over():
            threading.Thread(target=self._work, args=(model,), name="memvault-embed", daemon=False).start()
            self._threads += 1

    def _work(self, model: EmbeddingModel) -> None:
        try:
            while self._embed_next(model):
                if time.monotonic() - self._saved_at > _SAVE_SECONDS:
                    self._save()
        finally:
            self._save(leaving=True)

    def _embed_next(self, model: EmbeddingModel) -> bool:
        with self._changed:
            ready = [queue for queue in self._queues if queue.waiting]
            if not ready or self._is_over():
                return False
            queue = max(ready, key=lambda queue: bool(queue.awaited - queue.in_hand))
            taken = queue.take()
        embedded = None
        try:
            embedded = queue.embed(model, list(taken.values()))
        finally:
            with self._changed:
                queue.in_hand.difference_update(taken)
                queue.awaited.difference_update(taken)
                if embedded:
                    queue.store.add(list(taken), embedded)
                self._changed.notify_all()
        return True

    def _save(self, *, leaving: bool = False) -> None:
        with self._changed:
            self._threads -= leaving
            self._changed.notify_all()
            if leaving and self._threads:
                return
            self._saving += 1
            self._saved_at, corpus = time.monotonic(), self._corpus
        try:
            # Outside the lock, since a search must not wait for a large file.
            for queue in self._queues:
                queue.store.save(queue.keys(corpus))
        finally:
            with self._changed:
                self._saving -= 1
                self._changed.notify_all()


def _last_to_first(corpus: Corpus, places: Ints) -> Ints:
    """The newest entry goes first, then the next 2, 4, 8 and so on, each lot by length for even batches."""
    by_age = places[corpus.facts["time"][places].argsort(kind="stable")]
    lots = np.log2(np.arange(len(places), 0, -1)).astype(int)
    lengths = np.array([len(corpus.entries[place].text) for place in by_age.tolist()], int)
    return by_age[np.lexsort((lengths, -lots))]


def _cores() -> int:
    return min(os.cpu_count() or 1, _MOST_THREADS)
