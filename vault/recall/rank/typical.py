"""Typical notes and their cues, which stand in for the cues that no LLM has written.

The embedding model does not know that a diet bears on choosing a restaurant. But it does know that one diet is
like another, so an entry with no cues borrows those of the typical notes that it resembles.
`python -m bench.recall.fit --write` makes the vectors.
"""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vault.recall.arrays import Floats, unit

# The vectors are kept in lots of this many. Products so small stay on one thread, which one of all would not.
LOT = 16
# How sharply the nearest typical notes outweigh the others: for an entry, and for a message.
_ENTRY_SHARPNESS, _MESSAGE_SHARPNESS = 20, 15


class Typical(NamedTuple):
    """A unit vector for each typical note, and one for its cues together, of shape `(lots, width, LOT)`."""

    notes: Floats
    cues: Floats


class Resemblance:
    """How much some entries resemble each typical note."""

    def __init__(self, typical: Typical, texts: Floats) -> None:
        self._cues = typical.cues
        self._likeness = _products(texts, typical.notes)
        self._root_shares = _root_shares(self._likeness, _ENTRY_SHARPNESS)
        self.closest: Floats = self._likeness.max(axis=1)

    def matching(self, probes: Floats, starts: list[int]) -> dict[str, Floats]:
        """How near each entry's borrowed cues are to a text, given as `Meaning.probes` and `starts`."""
        to_cues = _products(np.concatenate((probes[:1], probes[starts[3] :])), self._cues)
        whole, count = to_cues[0], to_cues.shape[1]
        borrowed = (to_cues - to_cues.sum(axis=1, keepdims=True) / count) @ np.square(self._root_shares).T
        wanted = _root_shares(whole, _MESSAGE_SHARPNESS)
        return {
            "typical_cues": borrowed[0],
            "typical_word": borrowed[1:].max(axis=0),
            "typical_link": (self._likeness * np.maximum(whole, 0)).max(axis=1, initial=0),
            "typical_need": self._likeness @ (wanted * wanted - 1 / count),
            "typical_overlap": self._root_shares @ (wanted - wanted.sum() / count),
        }


def typical_file(model: str) -> Path:
    """Where the vectors for an embedding model are, if any come with memvault."""
    return Path(__file__).with_name(f"typical-{Path(model).name}.npy")


@functools.cache
def shipped_typical(model: str, width: int) -> Typical | None:
    """The typical notes in an embedding model's vectors, if they come with memvault."""
    file = typical_file(model)
    stored = np.load(file) if file.is_file() else None
    if stored is None or stored.shape[-1] != width:
        return None
    return Typical(*np.ascontiguousarray(unit(stored.astype(np.float32)).swapaxes(-1, -2)))


def _products(vectors: Floats, lots: Floats) -> Floats:
    """A row for each vector, and a column for each typical note."""
    products = np.empty((len(vectors), len(lots), LOT), np.float32)
    np.matmul(vectors, lots, out=products.swapaxes(0, 1))
    return products.reshape(len(vectors), -1)


def _root_shares(likeness: Floats, sharpness: float) -> Floats:
    """The square root of each typical note's share, in which the nearest outweigh the others."""
    return unit(np.exp(sharpness / 2 * likeness))
