"""Every entry's terms, as flat arrays that can be spliced, scanned and cached."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import msgspec
import numpy as np

from vault.entries.entry import Entry
from vault.recall.arrays import Ints, Keys, find, offsets
from vault.recall.cache import CacheFolder
from vault.recall.index.fields import count_terms
from vault.recall.index.vocabulary import Vocabulary

# The number goes up whenever the same text would give other terms.
_FILE = "terms-3.bin"
TABLE_FILES = "terms-*.bin"
_MOST_COUNTED = 127
_KINDS = ("<u8", "<i4", "<i4", "i1", "<i4")  # of the stored arrays


class _SavedTable(msgspec.Struct):
    vocabulary: list[str]
    keys: bytes
    sizes: bytes
    terms: bytes
    counts: bytes
    cues: bytes


@dataclass(frozen=True)
class TermTable:
    """One row per entry: `terms[starts[row]:starts[row + 1]]`.

    Beside each term, `counts` says how often the entry's text has it, and `cues` has a bit for each cue that does.

    There is no inverted index to keep in step. Scanning `terms` for one term takes under a
    millisecond at 100,000 entries, and `Corpus` remembers the result.
    """

    vocabulary: Vocabulary
    keys: Keys
    starts: Ints
    terms: Ints
    counts: Ints
    cues: Ints

    @classmethod
    def load(cls, cache: CacheFolder) -> Self:
        """The cached table, or an empty one."""
        if stored := cache.read(_FILE, _SavedTable):
            try:
                return cls._from_stored(stored)
            except ValueError:
                pass
        return cls._from_stored(_SavedTable([], b"", b"", b"", b"", b""))

    def save(self, cache: CacheFolder) -> None:
        """Cache the table. Compact it first, or the words of deleted entries go with it."""
        arrays = self.keys, np.diff(self.starts), self.terms, self.counts, self.cues
        packed = (array.astype(kind).tobytes() for array, kind in zip(arrays, _KINDS, strict=True))
        cache.write(_FILE, _SavedTable(self.vocabulary.names, *packed))

    def arranged(self, keys: Keys, entries: Sequence[Entry]) -> tuple["TermTable", int]:
        """A table with one row for each entry, which `keys` names, and how many entries had to be read for it."""
        rows = find(keys, self.keys)
        missing = (rows < 0).nonzero()[0]
        rows[missing] = len(self.keys) + np.arange(len(missing))
        terms: list[int] = []
        counts: list[int] = []
        cues: list[int] = []
        ends = []
        for place in missing.tolist():
            counted, cued = count_terms(entries[place])
            terms += self.vocabulary.add(counted)
            counts += counted.values()
            cues += (cued.get(term, 0) for term in counted) if cued else [0] * len(counted)
            ends.append(len(self.terms) + len(terms))
        starts = np.concatenate((self.starts, np.array(ends, np.int64)))
        all_terms = np.concatenate((self.terms, np.array(terms, np.int32)))
        all_counts = np.concatenate((self.counts, np.minimum(counts, _MOST_COUNTED).astype(np.int8)))
        all_cues = np.concatenate((self.cues, np.array(cues, np.int32)))
        # An edit leaves long runs of rows in order, and each run is copied in one go.
        breaks = [*(np.diff(rows, prepend=-2) != 1).nonzero()[0].tolist(), len(rows)]
        runs = [slice(0), *(slice(starts[rows[a]], starts[rows[b - 1] + 1]) for a, b in pairwise(breaks))]
        table = TermTable(
            self.vocabulary,
            keys,
            offsets(np.diff(starts)[rows]),
            *(np.concatenate([cells[run] for run in runs]) for cells in (all_terms, all_counts, all_cues)),
        )
        return table, len(missing)

    def compacted(self) -> "TermTable":
        """The same rows, with a vocabulary of only the terms in them."""
        used = np.bincount(self.terms) > 0
        vocabulary = Vocabulary([self.vocabulary.names[term] for term in used.nonzero()[0].tolist()])
        renumbered = (used.cumsum() - 1).astype(np.int32)[self.terms]
        return TermTable(vocabulary, self.keys, self.starts, renumbered, self.counts, self.cues)

    @classmethod
    def _from_stored(cls, stored: _SavedTable) -> Self:
        keys, sizes, terms, counts, cues = map(np.frombuffer, msgspec.structs.astuple(stored)[1:], _KINDS)
        if (
            len(keys) != len(sizes)
            or not sizes.sum() == len(terms) == len(counts) == len(cues)
            or min(array.min(initial=0) for array in (sizes, terms, counts, cues)) < 0
            or terms.max(initial=-1) >= len(stored.vocabulary)
        ):
            raise ValueError("the arrays do not fit together")
        return cls(Vocabulary(stored.vocabulary), keys, offsets(sizes), terms, counts, cues)
