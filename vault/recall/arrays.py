"""Array types and the few array idioms that the index repeats."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Keys = NDArray[np.uint64]
Mask = NDArray[np.bool_]


def find(keys: Keys, among: Keys) -> Ints:
    """Where each of `keys` is in `among`, or -1."""
    if not len(among):
        return np.full(len(keys), -1)
    order = among.argsort()
    places = order[np.minimum(among[order].searchsorted(keys), len(among) - 1)]
    return np.where(among[places] == keys, places, -1)


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges `start` to `start + length`, one after another."""
    shifts: Ints = (starts - lengths.cumsum() + lengths).repeat(lengths)
    return np.arange(len(shifts)) + shifts


def offsets(lengths: Ints) -> Ints:
    """Where each of some consecutive pieces starts, and where the last one ends."""
    return np.concatenate(([0], lengths.cumsum()))


def highest(scores: Floats, count: int) -> Ints:
    """The places of the highest finite scores, best first. The earlier place wins a tie."""
    places = (scores > -np.inf).nonzero()[0]
    if len(places) > count:
        # Partitioning alone would break ties at the edge arbitrarily.
        kept = scores[places]
        places = places[kept >= np.partition(kept, -count)[-count]]
    return places[(-scores[places]).argsort(kind="stable")[:count]]


def unit(vectors: Floats) -> Floats:
    """Each vector scaled to length 1. A zero vector stays zero."""
    scaled: Floats = vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors)), 1e-9)[..., None]
    return scaled


def as_bytes(vectors: Floats) -> Ints:
    """Each vector's direction at one byte a number."""
    scaled: Floats = vectors * (127 / np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-9))
    return scaled.round().astype(np.int8)
