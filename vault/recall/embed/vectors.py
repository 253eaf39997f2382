"""One model's vectors, by the key of the text that they stand for, in memory and in the cache."""

import os
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple, Self

import msgspec
import numpy as np

from vault.recall.arrays import Floats, Ints, Keys, find, offsets, unit
from vault.recall.cache import CacheFolder

_MOST_FILES = 12


class _Stored(msgspec.Struct):
    width: int
    keys: bytes
    sizes: bytes
    vectors: bytes


class Batch(NamedTuple):
    """Some texts' passage vectors at one byte a number. Each text has at least one, maybe all zeros."""

    keys: Keys
    sizes: Ints
    vectors: Ints

    @classmethod
    def of(cls, key: int, vectors: Floats, width: int) -> Self:
        """One text's vectors, rounded at once so that a search gives the same before and after caching."""
        rows = vectors if len(vectors) else np.zeros((1, width))
        scaled = rows * (127 / np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-9))
        return cls(np.array([key], np.uint64), np.array([len(rows)]), scaled.round().astype(np.int8))

    @classmethod
    def joined(cls, batches: list[Self]) -> Self:
        """Several batches as one."""
        return cls(*map(np.concatenate, zip(*batches, strict=True)))

    def only(self, wanted: Keys) -> "Batch":
        """The texts with these keys, once each."""
        kept = np.zeros(len(self.keys) + 1, bool)
        kept[find(wanted, self.keys)] = True
        kept = kept[:-1]
        return Batch(self.keys[kept], self.sizes[kept], self.vectors[kept.repeat(self.sizes)])


class Vectors(NamedTuple):
    """Unit vectors: those of `keys[i]` are the rows from `starts[i]` to `starts[i + 1]`."""

    keys: Keys
    starts: Ints
    rows: Floats


class VectorStore:
    """Vectors in memory, and in cache files that are written once and never changed. Not thread-safe."""

    def __init__(self, cache: CacheFolder, fingerprint: str, width: int) -> None:
        self._cache = cache
        self._prefix = f"vectors-{fingerprint}-"
        self._width = width
        self._room = np.empty((0, width), np.float32)
        self._held = Vectors(np.empty(0, np.uint64), np.zeros(1, np.int64), self._room)
        self._arrived: list[Batch] = []
        self._unsaved: list[Batch] = []
        self._seen: set[str] = set()

    def add(self, key: int, vectors: Floats) -> None:
        """Take in a text's vectors."""
        batch = Batch.of(key, vectors, self._width)
        self._arrived.append(batch)
        self._unsaved.append(batch)

    def vectors(self) -> Vectors:
        """Everything held. The same object comes back until something is added, and it never changes."""
        if self._arrived:
            self._append(Batch.joined(self._arrived))
            self._arrived = []
        return self._held

    def load(self, wanted: Keys) -> None:
        """Take in what the cache has for these keys, from the files that were not read before."""
        for name in self._cache.names(self._prefix + "*"):
            if name not in self._seen:
                self._seen.add(name)
                batch = _read(self._cache, name)
                if batch and batch.vectors.shape[1] == self._width:
                    self._append(batch.only(wanted[find(wanted, self.vectors().keys) < 0]))

    def save(self, live: Keys) -> None:
        """Cache the new vectors of live texts, and fold small files together once there are many."""
        if not self._unsaved:
            return
        batch, self._unsaved = Batch.joined(self._unsaved).only(live), []
        self._seen.add(_write(self._cache, self._prefix, batch))
        names = self._cache.names(self._prefix + "*")
        if len(names) > _MOST_FILES:
            sizes = {name: self._cache.size(name) for name in names}
            # Rewriting a file that holds most of the vectors would make every few edits cost a whole vault.
            small = [name for name in names if sizes[name] <= sum(sizes.values()) * 0.6]
            if merged := _merge(self._cache, self._prefix, small, live):
                if self._seen.issuperset(small):
                    self._seen.add(merged)
                with suppress(OSError):
                    for name in small:
                        self._cache.discard(name)

    def keep(self, live: Keys) -> None:
        """Drop from memory the vectors of every other text."""
        keys, starts, rows = self.vectors()
        kept, sizes = np.isin(keys, live), np.diff(starts)
        self._room = rows[kept.repeat(sizes)]
        self._held = Vectors(keys[kept], offsets(sizes[kept]), self._room)
        self._unsaved = [batch for batch in self._unsaved if batch.keys[0] in self._held.keys]

    def _append(self, batch: Batch) -> None:
        keys, starts, rows = self._held
        end = len(rows) + len(batch.vectors)
        if end > len(self._room):
            self._room = np.empty((end * 3 // 2, self._width), np.float32)
            self._room[: len(rows)] = rows
        for start in range(0, len(batch.vectors), 4096):
            block = batch.vectors[start : start + 4096].astype(np.float32)
            self._room[len(rows) + start :][: len(block)] = unit(block)
        starts = np.concatenate((starts, len(rows) + batch.sizes.cumsum()))
        self._held = Vectors(np.concatenate((keys, batch.keys)), starts, self._room[:end])


def erase_vectors(cache: CacheFolder, live: Keys) -> None:
    """Rewrite every model's cache files with only the vectors of live texts."""
    by_model = defaultdict(list)
    for name in cache.names("vectors-*"):
        by_model[name.rpartition("-")[0] + "-"].append(name)
    for prefix, names in by_model.items():
        _merge(cache, prefix, names, live)
        cache.erase(names)


def _merge(cache: CacheFolder, prefix: str, names: list[str], live: Keys) -> str:
    # From the files, not from memory, which may still hold what another process has just purged.
    batches = [batch for name in names if (batch := _read(cache, name))]
    alike = [batch for batch in batches if batch.vectors.shape[1] == batches[0].vectors.shape[1]]
    return _write(cache, prefix, Batch.joined(alike).only(live)) if alike else ""


def _write(cache: CacheFolder, prefix: str, batch: Batch) -> str:
    """Returns the new file's name, or "" if none was written."""
    name = f"{prefix}{os.urandom(6).hex()}.bin"
    arrays = batch.keys.astype("<u8"), batch.sizes.astype("<i4"), batch.vectors
    stored = _Stored(batch.vectors.shape[1], *(array.tobytes() for array in arrays))
    return name if len(batch.keys) and cache.write(name, stored) else ""


def _read(cache: CacheFolder, name: str) -> Batch | None:
    if stored := cache.read(name, _Stored):
        with suppress(ValueError):
            keys, sizes = np.frombuffer(stored.keys, "<u8"), np.frombuffer(stored.sizes, "<i4")
            vectors = np.frombuffer(stored.vectors, "i1").reshape(-1, stored.width)
            if len(keys) == len(sizes) and sizes.sum() == len(vectors) and sizes.min() > 0:
                return Batch(keys, sizes, vectors)
    return None
