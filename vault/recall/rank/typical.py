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
LOT = 8
# How sharply the nearest typical notes outweigh the others: for an entry, and for a message.
_ENTRY_SHARPNESS, _MESSAGE_SHARPNESS = 20, 15


class Typical(NamedTuple):
    """A unit vector for each typical note, and one for its cues together, of shape `(lots, LOT, width)`."""

    notes: Floats
    cues: Floats


class Resemblance:
    """How much some entries resemble each typical note."""

    def __init__(self, typical: Typical, texts: Floats) -> None:
        self._cues = typical.cues
        self._likeness = _products(typical.notes, texts).T
        self._shares = _shares(self._likeness, _ENTRY_SHARPNESS)
        self.closest: Floats = self._likeness.max(axis=1)

    def matching(self, probes: Floats, starts: list[int]) -> dict[str, Floats]:
        """How near each entry's borrowed cues are to a text, given as `Meaning.probes` and `starts`."""
        to_cues = _products(self._cues, np.concatenate((probes[:1], probes[starts[3] :])))
        borrowed, whole = self._shares @ (to_cues - to_cues.mean(axis=0)), to_cues[:, 0]
        wanted = _shares(whole, _MESSAGE_SHARPNESS)
        return {
            "typical_cues": borrowed[:, 0],
            "typical_word": borrowed[:, 1:].max(axis=1),
            "typical_link": (np.maximum(self._likeness, 0) * np.maximum(whole, 0)).max(axis=1),
            "typical_need": self._likeness @ (wanted - 1 / len(wanted)),
            "typical_overlap": np.sqrt(self._shares) @ (np.sqrt(wanted) - np.sqrt(wanted).mean()),
        }


def typical_file(model: str) -> Path:
    """Where the vectors for an embedding model are, if any come with memvault."""
    return Path(__file__).with_name(f"typical-{Path(model).name}.npy")


@functools.cache
def shipped_typical(model: str, width: int) -> Typical | None:
    """The typical notes in an embedding model's vectors, if they come with memvault."""
    file = typical_file(model)
    stored = np.load(file) if file.is_file() else None
    return (
        Typical(*unit(stored.astype(np.float32)))
        if stored is not None and stored.shape[-1] == width
        else None
    )


def _products(lots: Floats, vectors: Floats) -> Floats:
    return (lots @ np.ascontiguousarray(vectors.T)).reshape(-1, len(vectors))


def _shares(likeness: Floats, sharpness: float) -> Floats:
    weights = np.exp(sharpness * likeness)
    shares: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return shares
