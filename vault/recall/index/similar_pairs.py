"""Finding entries that may repeat or contradict each other."""

from collections.abc import Iterator

import numpy as np

from vault.entries.entry import Entry
from vault.recall.arrays import Floats, Ints, Mask, highest, offsets, spans
from vault.recall.index.corpus import Corpus
from vault.recall.index.meaning import Space

_LEAST_BY_WORDS, _LEAST_BY_MEANING = 0.3, 0.55
# An entry is compared with the holders of its rarest shared terms, up to this many of each.
_PROBED_TERMS, _HOLDERS = 12, 48
_COMPARED = 24
_BLOCK = 256

_Pair = tuple[int, int, float]


def similar_places(corpus: Corpus, space: Space | None, wanted: Mask, per_entry: int) -> list[_Pair]:
    """Each wanted entry's closest others, by words or by meaning, most alike first. Linked entries are left out."""
    is_own = corpus.mask(_is_writable)
    closest: dict[int, dict[int, float]] = {}
    for retriever in (
        _by_words(corpus, is_own, wanted & is_own, per_entry),
        _by_meaning(space, is_own, wanted, per_entry) if space else (),
    ):
        for one, other, similarity in retriever:
            known = closest.setdefault(one, {})
            known[other] = max(known.get(other, 0), min(round(similarity, 4), 1.0))
    pairs: dict[tuple[int, int], float] = {}
    for one, others in closest.items():
        for other in sorted(others, key=lambda other: (-others[other], other))[:per_entry]:
            pair = min(one, other), max(one, other)
            pairs[pair] = max(pairs.get(pair, 0), others[other])
    return sorted(((*pair, similarity) for pair, similarity in pairs.items()), key=lambda p: (-p[2], p))


def _is_writable(entry: Entry) -> bool:
    return entry.location.is_writable


def _by_words(corpus: Corpus, among: Mask, wanted: Mask, count: int) -> Iterator[_Pair]:
    """The share of two entries' terms that they have in common, weighted by rarity."""
    terms, slots = corpus.terms_of(listed := among.nonzero()[0])
    places = listed[slots]
    # Damped, since the one word that differs in "Lives in Oslo" and "Lives in Bergen" is the rarest.
    worth = np.sqrt(corpus.rarity)
    totals = np.bincount(places, worth[terms], corpus.size)
    sizes, holders = np.bincount(places, minlength=corpus.size), np.bincount(terms)
    starts, holder_starts = offsets(sizes), offsets(holders)
    by_term = terms.argsort(kind="stable")
    holder_places, rank = places[by_term], by_term.argsort()
    held = np.zeros(len(worth))
    for one in wanted.nonzero()[0].tolist():
        own = terms[starts[one] : starts[one + 1]]
        shared = (holders[own] > 1).nonzero()[0]
        probes = shared[holders[own[shared]].argsort(kind="stable")[:_PROBED_TERMS]]
        reach = np.minimum(holders[own[probes]], _HOLDERS)
        # Of a common term's holders, the ones nearest in the file.
        first = (rank[starts[one] + probes] - _HOLDERS // 2).clip(
            holder_starts[own[probes]], holder_starts[own[probes] + 1] - reach
        )
        met = holder_places[spans(first, reach)]
        others, which = np.unique(met, return_inverse=True)
        promise = np.bincount(which, corpus.rarity[own[probes]].repeat(reach)) / (
            totals[others] + totals[one]
        )
        others = others[highest(np.where(others == one, -np.inf, promise), max(_COMPARED, count))]
        held[own] = worth[own]
        common = held[terms[spans(starts[others], sizes[others])]]
        held[own] = 0
        sums = np.bincount(np.arange(len(others)).repeat(sizes[others]), common, len(others))
        yield from _closest(one, others, 2 * sums / (totals[others] + totals[one]), _LEAST_BY_WORDS, count)


def _by_meaning(space: Space, among: Mask, wanted: Mask, count: int) -> Iterator[_Pair]:
    places = (space.has_text & among).nonzero()[0]
    vectors, asking = space.text_vectors(places), wanted[places].nonzero()[0]
    for start in range(0, len(asking), _BLOCK):
        block = asking[start : start + _BLOCK]
        similarity = space.calibrated(vectors[block] @ vectors.T)
        similarity[np.arange(len(block)), block] = 0
        for row in np.flatnonzero(similarity.max(axis=1) >= _LEAST_BY_MEANING):
            yield from _closest(places.item(block[row]), places, similarity[row], _LEAST_BY_MEANING, count)


def _closest(one: int, others: Ints, similarity: Floats, least: float, count: int) -> Iterator[_Pair]:
    for slot in highest(np.where(similarity >= least, similarity, -np.inf), count).tolist():
        yield one, others.item(slot), similarity.item(slot)
