"""One ranking for all text: a weighted sum of named signals."""

import math
from functools import cached_property

import numpy as np

from vault.recall.arrays import Floats, Ints, Mask, highest
from vault.recall.index.corpus import Corpus
from vault.recall.index.dates import ADDED_THEN, named_periods
from vault.recall.index.keywords import Keywords
from vault.recall.index.meaning import Meaning
from vault.recall.smalltalk import is_incidental

# Each signal's weight where the model reads none of the query, and where it reads all of it.
# docs/recall.md says what each one measures.
WEIGHTS = {
    "words": (1.0, 1.6),
    "meaning": (0.0, 9.5),
    "generic": (0.0, -2.0),
    "subject": (2.2, 1.8),
    "date": (3.5, 3.5),
    "substance": (0.0, 0.5),
    "personal": (0.0, 0.5),
    "importance": (0.4, 0.4),
    "recency": (0.15, 0.15),
    "links": (1.0, 1.0),
    "reply": (1.8, 1.4),
    "episode": (1.7, 3.0),
    "nearby": (1.5, 1.9),
    "bridge": (2.2, 0.0),
    "novelty": (2.0, 0.0),
}

_SHORTLIST = 48
_SEEDS = 5
_NEARBY = np.array([0, -1, 1, -2, 2])[:, None]
# What is left of a query word's worth for each better match that already holds it.
_REPEATED = 0.65


class Ranking:
    """Every entry's score for one query.

    Most signals are worked out for all entries. The last three compare entries with each other, so
    only a shortlist gets them; they can only add, so the order is the same whatever the limit.
    """

    def __init__(
        self, corpus: Corpus, query: str, keywords: Keywords, meaning: Meaning | None, allowed: Mask | None
    ) -> None:
        self.corpus = corpus
        self.keywords = keywords
        self.meaning = meaning
        self.idle = all(map(is_incidental, keywords.rarity))
        self.on_the_day: Mask | None = None
        self._allowed = allowed
        grasp = meaning.grasp if meaning else 0
        self._weights = {name: low + grasp * (high - low) for name, (low, high) in WEIGHTS.items()}
        self._signals: dict[str, Floats] = {}
        self._shortlist_signals: dict[str, Floats] = {}
        # Grows with the query, but slower than its terms' sum: a long message is seldom matched whole.
        self._scale = 2 * math.sqrt(keywords.mass or 1)

        self.scores: Floats = np.zeros(corpus.size)
        self._add("words", keywords.scores / self._scale)
        if meaning:
            self._add("meaning", meaning.similarity)
        lead = self._lead()
        self._found = keywords.scores > 0
        self._add_own_signals(query)
        self._add_context(lead)
        if meaning is None:
            self.scores[~self._found] = -np.inf
        if allowed is not None:
            self.scores[~allowed] = -np.inf
        self._shortlist = highest(self.scores, _SHORTLIST)
        if len(self._shortlist) and keywords.trust:
            self._compare_shortlist()

    def best(self, limit: int) -> Ints:
        """The places of the best matches, best first."""
        if limit <= len(self._shortlist):
            return self._shortlist[(-self.scores[self._shortlist]).argsort(kind="stable")[:limit]]
        rest = self.scores.copy()
        rest[self._shortlist] = -np.inf
        places = np.concatenate(
            (self.best(len(self._shortlist)), highest(rest, limit - len(self._shortlist)))
        )
        if len(places) < limit and self.meaning is None:
            places = np.concatenate((places, highest(self._last_resort, limit - len(places))))
        return places

    def score(self, place: int) -> float:
        """An entry's score: 0 if nothing connects it with the query, or the filter left it out."""
        return self.scores.item(place) if self._is_scored(place) else 0.0

    def signals(self, place: int) -> dict[str, float]:
        """What each signal adds to an entry's score, leaving out those that add nothing."""
        if not self._is_scored(place):
            return {}
        values = {name: signal.item(place) for name, signal in self._signals.items()}
        if (slot := self._slots.get(place)) is not None:
            values |= {name: signal.item(slot) for name, signal in self._shortlist_signals.items()}
        return {name: value * self._weights[name] for name, value in values.items() if value}

    @cached_property
    def _slots(self) -> dict[int, int]:
        return {place: slot for slot, place in enumerate(self._shortlist.tolist())}

    @cached_property
    def _last_resort(self) -> Floats:
        scores = self.keywords.filler_scores()
        unfit = self._found | (scores == 0)
        scores[unfit if self._allowed is None else unfit | ~self._allowed] = -np.inf
        return scores

    def _is_scored(self, place: int) -> bool:
        return self.scores.item(place) > -math.inf

    def _add(self, name: str, signal: Floats) -> None:
        if weight := self._weights[name]:
            self._signals[name] = signal
            self.scores += weight * signal

    def _lead(self) -> Floats:
        """From 0 for an ordinary entry to 1 for the best, by words and meaning alone."""
        lead: Floats = np.maximum(self.scores - self.scores.sum() / self.corpus.size, 0)
        if self._allowed is not None:
            lead *= self._allowed
        lead /= lead.max() or 1
        return lead

    def _add_own_signals(self, query: str) -> None:
        corpus = self.corpus
        if self.meaning:
            self._add("generic", self.meaning.generic)
        self._add("subject", self.keywords.subjects())
        periods = named_periods(query, lambda: corpus.calendar.years())
        if periods:
            near = corpus.calendar.nearness(periods, bare=self.idle)
            self._add("date", near)
            self._found |= near >= ADDED_THEN
            if any(period.exact or period.ahead for period in periods):
                self.on_the_day = near == 1
        self._add("substance", corpus.substance)
        self._add("personal", corpus.personal)
        self._add("importance", corpus.importance)
        self._add("recency", corpus.recency)

    def _add_context(self, lead: Floats) -> None:
        corpus = self.corpus
        best = int(lead.argmax())
        if lead[best] and (links := corpus.entries[best].links):
            linked = np.zeros(corpus.size)
            linked[[corpus.place_of[link] for link in links if link in corpus.place_of]] = 1
            linked[best] = 1
            self._add("links", linked)
            self._found |= linked > 0
        if corpus.coherence:
            lead = lead * corpus.coherence
            reply = np.zeros(corpus.size)
            reply[corpus.replies] = lead[corpus.replies - 1]
            self._add("reply", reply)
            self._found |= reply > 0
            self._add("episode", np.maximum.reduceat(lead, corpus.episode_starts)[corpus.episodes])

    def _compare_shortlist(self) -> None:
        corpus, places = self.corpus, self._shortlist
        around = np.minimum(np.abs(places + _NEARBY), corpus.size - 1)
        around[corpus.episodes[around] != corpus.episodes[places]] = corpus.size
        by_term = self.keywords.by_term(around) / self._scale
        own = by_term[:, 0]
        held = own > 0
        self._add_to_shortlist("nearby", by_term.max(axis=1).sum(axis=0) * corpus.coherence)
        if self._weights["bridge"]:
            # For each of the best matches: what every other entry adds to its share of the query.
            rest = ~held[:, :_SEEDS].T @ own
            chains = self._likeness() * rest * own[:, :_SEEDS].sum(axis=0)[:, None]
            self._add_to_shortlist("bridge", np.sqrt(chains.max(axis=0)))
        if self._weights["novelty"]:
            order = (-self.scores[places]).argsort(kind="stable")
            held = held[:, order]
            novelty = np.empty(len(places))
            novelty[order] = (own[:, order] * _REPEATED ** (held.cumsum(axis=1) - held)).sum(axis=0)
            self._add_to_shortlist("novelty", novelty)

    def _add_to_shortlist(self, name: str, signal: Floats) -> None:
        self._shortlist_signals[name] = signal
        self.scores[self._shortlist] += self._weights[name] * signal

    def _likeness(self) -> Floats:
        """The cosine of each of the best matches with each shortlisted entry, in words that the query lacks."""
        corpus, places = self.corpus, self._shortlist
        terms, slots = corpus.terms_of(places)
        rarity = corpus.rarity.copy()
        rarity[list(self.keywords.trust)] = 0
        weights = rarity[terms]
        weights /= np.sqrt(np.bincount(slots, weights * weights) + 1e-9)[slots]
        lent = terms[: slots.searchsorted(_SEEDS)]
        columns = np.zeros(len(rarity), np.intp)
        columns[lent] = np.arange(1, len(lent) + 1)
        vectors = np.zeros((len(places), len(lent) + 1))
        vectors[slots, columns[terms]] = weights
        likeness: Floats = vectors[:_SEEDS, 1:] @ vectors[:, 1:].T
        return likeness
