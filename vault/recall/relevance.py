"""Deciding whether a match is worth a model's attention. A ranking only says which match is best."""

import math

from vault.recall.arrays import Ints
from vault.recall.match import Match, Strength
from vault.recall.ranking import Ranking
from vault.recall.smalltalk import is_small_talk

# Evidence is scaled so that 1 is just enough to inject an entry.
_PLAUSIBLE, _RELEVANT, _STRONG = 0.6, 1.0, 2.2
# The similarity that chance alone gives the nearest entry, which grows with the number of entries.
_CHANCE, _CHANCE_GROWTH = 0.13, 0.021
# What shared words are worth where the model reads none of the query, and where it reads all of it.
_WORDS_ALONE, _WORDS_BESIDE_MEANING = 2.5, 0.55
_NEARLY_ALL_WORDS = 0.7
_MOST_TERMS_AROUND_A_DATE = 6
# An entry this far below the best match is noise beside it, unless its own evidence is strong.
_OUTCLASSED = 6.0


def judge(ranking: Ranking, places: Ints) -> list[Match]:
    """The matches for the entries at these places."""
    idle = is_small_talk(ranking.keywords.rarity)
    best = ranking.scores.max()
    matches = []
    for place in places.tolist():
        signals = ranking.signals(place)
        score = ranking.score(place)
        evidence = 0 if idle or not signals else _evidence(ranking, place, signals)
        strength: Strength = (
            "strong" if evidence >= _STRONG else "plausible" if evidence >= _PLAUSIBLE else "none"
        )
        relevant = evidence >= (_RELEVANT if score > best - _OUTCLASSED else _STRONG)
        matches.append(Match(ranking.corpus.entries[place].id, score, signals, strength, relevant))
    return matches


def _evidence(ranking: Ranking, place: int, signals: dict[str, float]) -> float:
    corpus, keywords, meaning = ranking.corpus, ranking.keywords, ranking.meaning
    shared = keywords.scores.item(place)
    overlap = shared / math.sqrt(keywords.mass * corpus.top_rarity)
    evidence = overlap * _WORDS_ALONE
    if meaning:
        chance = _CHANCE + _CHANCE_GROWTH * math.log(corpus.size)
        both = max(meaning.similarity.item(place), 0) / chance + overlap * _WORDS_BESIDE_MEANING
        evidence += meaning.grasp * (both - evidence)
    if shared >= _NEARLY_ALL_WORDS * keywords.mass:
        return max(evidence, _RELEVANT)
    if "date" in signals:
        day = corpus.facts["day"][place]
        on_the_day = any(period.exact and period.first <= day <= period.last for period in ranking.periods)
        about_the_day = on_the_day and len(keywords.rarity) <= _MOST_TERMS_AROUND_A_DATE
        return max(evidence, _RELEVANT if about_the_day else _PLAUSIBLE)
    return max(evidence, _PLAUSIBLE) if "links" in signals else evidence
