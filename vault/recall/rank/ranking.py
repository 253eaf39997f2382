"""The matches for one query: the scorer's log-odds for each candidate, and what those are enough for."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vault.recall.arrays import Floats, Ints
from vault.recall.match import BASE, Match, Strength
from vault.recall.rank.features import features
from vault.recall.rank.scorer import STEPS, Scorer
from vault.recall.rank.ties import Ties

# The probabilities from which an entry is shown to the re-rank; is injected; is injected after a command or an
# error, when nobody has asked; and needs no re-rank, or is injected though it has faded.
PLAUSIBLE, RELEVANT, STRICT, SURE = 0.05, 0.33, 0.45, 0.8
# No labelled set has these, so they are not fitted. They are log-odds, and the first only parts near equals.
_STANDING, _LINKED, _ADDED_THEN, _ENDED = 0.2, 1.0, 1.0, -1.5
_SIGNALS = (*STEPS, "entry", "ended")
_LEAST_SIGNAL = 1e-5
_LOT = 64


class _Scored(NamedTuple):
    places: Ints
    scores: Floats
    signals: Floats  # a row for each of `_SIGNALS`


class Ranking:
    """Scores the candidates at once, and other entries on request. The order is the same whatever the limit."""

    def __init__(self, ties: Ties, scorer: Scorer) -> None:
        self._ties = ties
        self._scorer = scorer
        self._shift: float | None = None
        self._candidates = self._scored(ties.candidates())

    def best(self, limit: int) -> list[Match]:
        """The best matches, best first."""
        candidates = self._candidates
        matches = list(self._matches(candidates, (-candidates.scores).argsort(kind="stable")[:limit]))
        if limit > len(matches):
            # In whole lots, since some features compare the entries that are scored together.
            others = self._ties.others(candidates.places, -((len(matches) - limit) // _LOT) * _LOT)
            for start in range(0, len(others), _LOT):
                lot = self._below(others[start : start + _LOT], matches[-1].score if matches else math.inf)
                matches += self._matches(lot, np.arange(len(lot.places)))
        return matches[:limit]

    def explain(self, place: int) -> tuple[Match, int]:
        """Any entry's match and its rank, from 1. The rank is 0 if no search would list it."""
        candidates, ties = self._candidates, self._ties
        if place in candidates.places:
            matches = self.best(len(candidates.places))
            return next((m, n) for n, m in enumerate(matches, 1) if m.id == ties.corpus.entries[place].id)
        ranks = (ties.others(candidates.places, ties.corpus.size) == place).nonzero()[0]
        [match] = self._matches(
            self._below(np.array([place]), candidates.scores.min(initial=0)), np.zeros(1, int)
        )
        return match, len(candidates.places) + int(ranks[0]) + 1 if len(ranks) else 0

    def _scored(self, places: Ints) -> _Scored:
        ties, scorer = self._ties, self._scorer
        if not len(places):
            return _Scored(places, np.zeros(0), np.zeros((len(_SIGNALS), 0)))
        fitness = scorer.fitness(features(ties, places))
        if self._shift is None:
            meaning, model = ties.message.meaning, ties.space.model.name if ties.space else ""
            vector, grasp = (meaning.probes[0], meaning.grasp) if meaning else (None, 0)
            self._shift = scorer.shift(fitness[-1], ties.query.text, model, vector, grasp)
        log_odds = fitness * scorer.numbers.sharpness
        facts = ties.corpus.facts[places]
        signals = np.empty((len(_SIGNALS), len(places)))
        signals[: len(STEPS)] = log_odds[1:] - log_odds[:-1]
        signals[_SIGNALS.index("context")] += _LINKED * ties.linked[places]
        if ties.dates:
            signals[_SIGNALS.index("date")] += _ADDED_THEN * ties.dates.near[places] * (facts["day"] == 0)
        signals[-2] = _STANDING * ties.corpus.standing[places]
        signals[-1] = _ENDED * ((facts["until"] > 0) & (facts["until"] < ties.query.today.toordinal()))
        # Without cues, the similarity of an entry's text stands in for theirs.
        uncued, cues = facts["cues_key"] == 0, signals[_SIGNALS.index("cues")]
        signals[_SIGNALS.index("meaning")] += cues * uncued
        cues[uncued] = 0
        return _Scored(places, log_odds[0] + self._shift + signals.sum(axis=0), signals)

    def _below(self, places: Ints, score: float) -> _Scored:
        """Entries that are no candidates, in this order: none is plausible, or scores above one before it."""
        scored, ceiling = self._scored(places), min(score, math.log(PLAUSIBLE))
        return scored._replace(scores=np.minimum.accumulate(np.minimum(scored.scores, ceiling)))

    def _matches(self, scored: _Scored, slots: Ints) -> Iterator[Match]:
        ties = self._ties
        bar = RELEVANT if ties.query.moment == "message" else STRICT
        columns = (
            scored.places[slots].tolist(),
            scored.scores[slots].tolist(),
            scored.signals.T[slots].tolist(),
        )
        for place, score, values in zip(*columns, strict=True):
            entry = ties.corpus.entries[place]
            signals = {name: v for name, v in zip(_SIGNALS, values, strict=True) if abs(v) > _LEAST_SIGNAL}
            signals[BASE] = score - sum(signals.values())
            probability = (1 + math.tanh(score / 2)) / 2
            strength: Strength = (
                "strong" if probability >= SURE else "plausible" if probability >= PLAUSIBLE else "none"
            )
            yield Match(
                entry.id,
                score,
                probability,
                signals,
                strength,
                probability >= (SURE if entry.faded else bar),
            )
