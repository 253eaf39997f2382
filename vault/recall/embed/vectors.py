"""One model's vectors, by the key of what they stand for, in memory and in a cache file."""

import threading
from contextlib import suppress
from typing import NamedTuple, Self

import msgspec
import numpy as np

from vault.recall.arrays import Floats, Ints, Keys, as_bytes, find, offsets, unit
from vault.recall.cache import CacheFolder

_FILES = "vectors-*"
_ROWS_AT_ONCE = 4096


class _SavedVectors(msgspec.Struct):
    width: int
    keys: bytes
    sizes: bytes
    vectors: bytes


class Packed(NamedTuple):
    """Some keys' vectors at one byte a number. Each key has at least one, maybe all zeros."""

    keys: Keys
    sizes: Ints
    vectors: Ints

    @classmethod
    def of(cls, keys: list[int], vectors: list[Floats], width: int) -> Self:
        """New vectors, rounded at once so that a search gives the same before and after caching."""
        each = [own if len(own) else np.zeros((1, width), np.float32) for own in vectors]
        return cls(np.array(keys, np.uint64), np.array(list(map(len, each))), as_bytes(np.concatenate(each)))

    @classmethod
    def joined(cls, lots: list["Packed"]) -> Self:
        """Several as one."""
        return cls(*map(np.concatenate, zip(*lots, strict=True)))

    def only(self, wanted: Keys) -> "Packed":
        """The vectors of these keys, once each."""
        kept = np.zeros(len(self.keys) + 1, bool)
        kept[find(wanted, self.keys)] = True
        kept = kept[:-1]
        if kept.all():
            return self
        return Packed(self.keys[kept], self.sizes[kept], self.vectors[kept.repeat(self.sizes)])


class Vectors(NamedTuple):
    """The vectors of `keys[i]` are the `rows` from `starts[i]` to `starts[i + 1]`."""

    keys: Keys
    starts: Ints
    rows: Ints
    scanned: Floats  # as unit vectors, the rows that every search reads: all, or only each key's first


class VectorStore:
    """Vectors in memory, and in one cache file. Only `save` may be called beside other methods.

    With `first_only`, a search scans each key's first vector, and looks at the others only where that is near.
    """

    def __init__(self, cache: CacheFolder, name: str, width: int, *, first_only: bool) -> None:
        self._cache = cache
        self._file = _FILES.replace("*", f"{name}.bin")
        self._width = width
        self._first_only = first_only
        self._arrived: list[Packed] = []
        self._unsaved: list[Packed] = []
        self._saving = threading.Lock()
        self._read_at: object = None
        self._clear()

    def add(self, keys: list[int], vectors: list[Floats]) -> None:
        """Take in the vectors of some keys."""
        packed = Packed.of(keys, vectors, self._width)
        self._arrived.append(packed)
        self._unsaved.append(packed)

    def vectors(self) -> Vectors:
        """Everything held. The same object comes back until something is added, and it never changes."""
        if self._arrived:
            self._append(Packed.joined(self._arrived))
            self._arrived = []
        return self._held

    def missing(self, keys: Keys) -> Ints:
        """The places of the keys that have no vectors, after a look at what other processes have cached."""
        places = (find(keys, self.vectors().keys) < 0).nonzero()[0]
        if len(places) and (stamp := self._cache.stamp(self._file)) != self._read_at:
            self._read_at = stamp
            if packed := self._read():
                self._append(packed.only(keys[places]))
                places = places[find(keys[places], packed.keys) < 0]
        return places

    def save(self, live: Keys) -> None:
        """Add the new vectors to the cache file, and drop from it those of every key that is not live."""
        with self._saving:
            unsaved = self._unsaved[:]
            del self._unsaved[: len(unsaved)]
            if not unsaved:
                return
            is_known = self._cache.stamp(self._file) == self._read_at
            # From the file, not from memory, which may still hold what another process has just purged.
            _write(
                self._cache, self._file, Packed.joined([*filter(None, [self._read()]), *unsaved]).only(live)
            )
            if is_known:
                self._read_at = self._cache.stamp(self._file)

    def keep(self, live: Keys) -> None:
        """Drop from memory the vectors of every other key."""
        with self._saving:
            keys, starts, rows, _ = self.vectors()
            self._clear()
            self._append(Packed(keys, np.diff(starts), rows).only(live))
            self._unsaved = [packed.only(live) for packed in self._unsaved]
            self._read_at = None

    def _clear(self) -> None:
        self._rows: Ints = np.empty((0, self._width), np.int8)
        self._scanned: Floats = np.empty((0, self._width), np.float32)
        self._held = Vectors(np.empty(0, np.uint64), np.zeros(1, np.int64), self._rows, self._scanned)

    def _read(self) -> Packed | None:
        packed = _read(self._cache, self._file)
        return packed if packed and packed.vectors.shape[1] == self._width else None

    def _append(self, packed: Packed) -> None:
        keys, starts, rows, scanned = self._held
        new = packed.vectors[offsets(packed.sizes)[:-1]] if self._first_only else packed.vectors
        rows_end, scanned_end = len(rows) + len(packed.vectors), len(scanned) + len(new)
        self._rows = _with_room(self._rows, len(rows), rows_end)
        self._rows[len(rows) : rows_end] = packed.vectors
        self._scanned = _with_room(self._scanned, len(scanned), scanned_end)
        for start in range(0, len(new), _ROWS_AT_ONCE):
            block = new[start : start + _ROWS_AT_ONCE].astype(np.float32)
            self._scanned[len(scanned) + start :][: len(block)] = unit(block)
        self._held = Vectors(
            np.concatenate((keys, packed.keys)),
            np.concatenate((starts, len(rows) + packed.sizes.cumsum())),
            self._rows[:rows_end],
            self._scanned[:scanned_end],
        )


def erase_vectors(cache: CacheFolder, live: Keys) -> None:
    """Rewrite every model's cache files with only the vectors of live keys."""
    for name in cache.names(_FILES):
        packed = _read(cache, name)
        cache.erase([name])
        if packed:
            _write(cache, name, packed.only(live))


def _with_room(array: np.ndarray, used: int, needed: int) -> np.ndarray:
    """The array, or a longer copy of its used rows. Spare rows take no memory until they are written."""
    if needed <= len(array):
        return array
    longer = np.empty((needed * 3 // 2, array.shape[1]), array.dtype)
    longer[:used] = array[:used]
    return longer


def _write(cache: CacheFolder, name: str, packed: Packed) -> None:
    if len(packed.keys):
        arrays = packed.keys.astype("<u8"), packed.sizes.astype("<i4"), packed.vectors
        cache.write(name, _SavedVectors(packed.vectors.shape[1], *(array.tobytes() for array in arrays)))


def _read(cache: CacheFolder, name: str) -> Packed | None:
    if stored := cache.read(name, _SavedVectors):
        with suppress(ValueError):
            keys, sizes = np.frombuffer(stored.keys, "<u8"), np.frombuffer(stored.sizes, "<i4")
            vectors = np.frombuffer(stored.vectors, "i1").reshape(-1, stored.width)
            if len(keys) == len(sizes) and sizes.sum() == len(vectors) and sizes.min() > 0:
                return Packed(keys, sizes, vectors)
    return None
