"""The entries as of one sync, with the statistics that ranking needs.

A corpus never changes in a way that ranking can see, so searches read it without a lock. Whatever
only some queries need is worked out on first use.
"""

import operator
from collections.abc import Sequence
from functools import cached_property
from itertools import compress, count
from typing import NamedTuple

import numpy as np

from vault.entries.entry import Entry
from vault.recall.arrays import Floats, Ints, Keys, Mask, find, spans
from vault.recall.index.dates import Calendar
from vault.recall.index.fields import ASKS, DATE, FACTS, facts, indexed_fields
from vault.recall.index.term_table import TermTable
from vault.recall.match import Within

_K1, _B = 0.9, 0.5
# In a vault of three entries, a word found in two of them is not yet known to be common.
_IMAGINED_ENTRIES = 10
_RECENCY_HALF_LIFE = 90 * 86_400
_SAMPLED_PAIRS = 500
_CLEAR_LEAD = 0.2
_MOST_MASKS = 32
_MOST_TERMS_COMPARED = 200


class Postings(NamedTuple):
    """The entries that hold a term in their text or their cues, and its BM25 score in each."""

    places: Ints
    scores: Floats


class Cells(NamedTuple):
    """Some entries' rows of the term table, one after another."""

    slots: Ints  # which of those entries each term is from
    terms: Ints
    counts: Ints
    cues: Ints


class Corpus:
    """Entries in file order. An entry's place in that order is its place in every array."""

    def __init__(self, entries: list[Entry], known: np.ndarray, table: TermTable) -> None:
        self.entries = entries
        self.size = len(entries)
        self.facts = known
        self.table = table
        self._postings: dict[int, Postings] = {}
        self._masks: dict[Within, Mask] = {}
        # The masks of the corpus before this one, and each entry's place there or -1.
        self._earlier_masks: dict[Within, Mask] = {}
        self._earlier_places: Ints = np.empty(0, np.int64)

    @classmethod
    def empty(cls, table: TermTable) -> "Corpus":
        """A corpus to start from. The next one reuses what it can of `table`."""
        return cls([], np.empty(0, FACTS), table)

    def adopt(self, entries: Sequence[Entry]) -> bool:
        """Take these entries in place of its own if they rank alike, as they do when only hits changed."""
        if len(entries) != self.size:
            return False
        changed = list(compress(count(), map(operator.is_not, entries, self.entries)))
        if any(indexed_fields(entries[place]) != indexed_fields(self.entries[place]) for place in changed):
            return False
        for place in changed:
            self.entries[place] = entries[place]
        self._earlier_masks = {}
        for within, mask in list(self._masks.items()):
            mask[changed] = [within(entries[place]) for place in changed]
        return True

    def followed_by(self, entries: Sequence[Entry]) -> tuple["Corpus", int]:
        """The corpus of these entries, and how many texts had to be read for it."""
        listed = list(entries)
        before = _places_among(listed, self.entries)
        known = np.empty(len(listed), FACTS)
        known[before >= 0] = self.facts.take(before[before >= 0])
        new = (before < 0).nonzero()[0].tolist()
        known[new] = np.array([facts(listed[place]) for place in new], FACTS)
        table, read = self.table.arranged(known["text_key"] ^ known["cues_key"], listed)
        following = Corpus(listed, known, table)
        following._earlier_masks, following._earlier_places = dict(self._masks) if self.size else {}, before
        return following, read

    def vector_keys(self) -> Keys:
        """The keys of every entry's text and cues."""
        return np.concatenate((self.facts["text_key"], self.facts["cues_key"]))

    def mask(self, within: Within) -> Mask:
        """Which entries pass a filter."""
        mask = self._masks.get(within)
        if mask is None:
            if len(self._masks) >= _MOST_MASKS:
                self._masks = {}
            mask = self._masks[within] = self._new_mask(within)
        return mask

    def _new_mask(self, within: Within) -> Mask:
        masks, before = self._earlier_masks, self._earlier_places
        if within not in masks:
            return np.fromiter(map(within, self.entries), bool, self.size)
        mask, new = masks[within][before], (before < 0).nonzero()[0].tolist()
        mask[new] = [within(self.entries[place]) for place in new]
        return mask

    def number(self, term: str) -> int | None:
        """A term's number, if some entry holds it."""
        number = self.table.vocabulary.numbers.get(term)
        return number if number is not None and number < len(self.holders) and self.holders[number] else None

    def postings(self, number: int) -> Postings:
        """Where a term or a mark occurs."""
        found = self._postings.get(number)
        if found is None:
            cells = (self.table.terms == number).nonzero()[0]
            places = self.table.starts.searchsorted(cells, "right") - 1
            scores = self.rarity[number] * self.saturated(np.maximum(self.table.counts[cells], 1), places)
            found = self._postings[number] = Postings(places, scores)
        return found

    def saturated(self, counts: Ints, places: Ints) -> Floats:
        """What BM25 makes of a term that these entries hold so many times, before its rarity."""
        return (_K1 + 1) * counts / (counts + self._length_penalty[places])

    def cells(self, places: Ints) -> Cells:
        """Every term and mark of these entries."""
        table, starts = self.table, self.table.starts[places]
        sizes = table.starts[places + 1] - starts
        cells = spans(starts, sizes)
        slots = np.arange(len(places)).repeat(sizes)
        return Cells(slots, table.terms[cells], table.counts[cells], table.cues[cells])

    def terms_of(self, places: Ints) -> tuple[Ints, Ints]:
        """The terms of these entries' texts in one array, and for each term which of `places` it came from."""
        starts = self.table.starts[places]
        sizes = np.minimum(self.table.starts[places + 1] - starts, _MOST_TERMS_COMPARED)
        cells = spans(starts, sizes)
        real = self.table.counts[cells].nonzero()[0]
        return self.table.terms[cells[real]], np.arange(len(places)).repeat(sizes)[real]

    @cached_property
    def place_of(self) -> dict[str, int]:
        """Each entry's place, by id."""
        return {entry.id: place for place, entry in enumerate(self.entries)}

    @cached_property
    def holders(self) -> Ints:
        """How many entries hold each term."""
        return np.bincount(self.table.terms)

    @cached_property
    def rarity(self) -> Floats:
        """Each term's inverse document frequency."""
        return np.log((self.size + _IMAGINED_ENTRIES + 1) / (self.holders + 0.5))

    @cached_property
    def top_rarity(self) -> float:
        """The rarity of a term that one entry holds."""
        return float(np.log((self.size + _IMAGINED_ENTRIES + 1) / 1.5))

    @cached_property
    def lengths(self) -> Ints:
        """How many terms each entry's text has."""
        starts = self.table.starts
        lengths = np.add.reduceat(np.append(self.table.counts, np.int8(0)), starts[:-1], dtype=np.int32)
        return np.where(starts[1:] > starts[:-1], lengths, 0)

    @cached_property
    def has_cues(self) -> Mask:
        """Which entries have cues."""
        has_cues: Mask = self.facts["cues_key"] > 0
        return has_cues

    @cached_property
    def calendar(self) -> Calendar:
        """Each entry's day, and the dates that the texts name."""
        names = self.table.vocabulary.names[: len(self.holders)]
        dates = np.array([int(name[1:]) if name.startswith(DATE) else 0 for name in names], np.int64)
        cells = (dates > 0)[self.table.terms].nonzero()[0]
        places = self.table.starts.searchsorted(cells, "right") - 1
        return Calendar(self.facts["day"], self.facts["created"], places, dates[self.table.terms[cells]])

    @cached_property
    def standing(self) -> Floats:
        """What parts equal matches: 1 for the highest importance, and a quarter for being the newest entry.

        That quarter halves every 90 days before the newest entry, so the clock plays no part.
        """
        times = np.nan_to_num(self.facts["time"])
        recency = np.where(times > 0, 0.5 ** ((times.max() - times) / _RECENCY_HALF_LIFE), 0)
        standing: Floats = (self.facts["importance"] - 5) / 5 + recency / 4
        return standing

    @cached_property
    def episodes(self) -> Ints:
        """Each entry's episode: a run of entries with the same file, heading, session and date."""
        return np.cumsum(~self._continues) - 1

    @cached_property
    def episode_starts(self) -> Ints:
        """The place of each episode's first entry."""
        return (~self._continues).nonzero()[0]

    @cached_property
    def replies(self) -> Ints:
        """The entries that follow a question in their episode."""
        number = self.number(ASKS)
        after = np.empty(0, np.int64) if number is None else self.postings(number).places + 1
        after = after[after < self.size]
        return after[self._continues[after]]

    @cached_property
    def coherence(self) -> float:
        """How far the order of entries means something: 1 in a diary or a dialogue, 0 in a pile of facts.

        It is a sign test: do neighbours share rarer words than entries half a vault apart?
        """
        later = self._continues.nonzero()[0]
        later = later[:: len(later) // _SAMPLED_PAIRS + 1]
        near, far = (self._shared(later, (later - gap) % self.size) for gap in (1, self.size // 2))
        lead = np.sign(near - far)
        votes = np.abs(lead).sum()
        beyond_chance = lead.sum() - 1.5 * np.sqrt(votes)
        return float(np.clip(beyond_chance / (votes + 20) / _CLEAR_LEAD, 0, 1))

    @cached_property
    def _continues(self) -> Mask:
        episode = self.facts["episode"]
        return np.concatenate(([False], episode[1:] == episode[:-1]))

    @cached_property
    def _length_penalty(self) -> Floats:
        penalty: Floats = _K1 * (1 - _B + _B * self.lengths / max(self.lengths.mean(), 1))
        return penalty

    def _shared(self, ones: Ints, others: Ints) -> Floats:
        terms, pairs = self.terms_of(ones)
        other_terms, other_pairs = self.terms_of(others)
        width = len(self.holders)
        common = np.isin(pairs * width + terms, other_pairs * width + other_terms, assume_unique=True)
        return np.bincount(pairs, common * self.rarity[terms], len(ones)).astype(float)


def _places_among(entries: list[Entry], earlier: list[Entry]) -> Ints:
    """Where each of these very objects stood before, or -1."""
    now, then = (np.fromiter(map(id, listed), np.uint64, len(listed)) for listed in (entries, earlier))
    return find(now, then)
