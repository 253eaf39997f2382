"""Deciding whether a match is worth a model's attention. A ranking only says which match is best."""

import math

from vault.recall.arrays import Ints
from vault.recall.match import Match, Strength
from vault.recall.rank.ranking import Ranking
from vault.recall.smalltalk import is_incidental

# Evidence is scaled so that 1 is just enough to inject an entry.
_PLAUSIBLE, _RELEVANT, _STRONG = 0.6, 1.0, 2.2
# The similarity that chance alone gives the nearest entry, which grows with the number of entries.
_CHANCE, _CHANCE_GROWTH = 0.13, 0.021
# What shared words are worth where the model reads none of the query, and where it reads all of it.
_WORDS_ALONE, _WORDS_BESIDE_MEANING = 2.5, 0.55
# What is left of a similarity owed to the verb of a request, as "the orders table" has to "order me a taxi".
_RAISED_BY_THE_VERB = 0.6
_NEARLY_ALL_WORDS = 0.7
_MOST_TERMS_AROUND_A_DATE = 4
# An entry this far below the best match is noise beside it, unless its own evidence is strong.
_OUTCLASSED = 6.0


def judge(ranking: Ranking, places: Ints) -> list[Match]:
    """The matches for the entries at these places."""
    best = ranking.scores.max()
    matches = []
    for place in places.tolist():
        signals = ranking.signals(place)
        score = ranking.score(place)
        evidence = max(_by_content(ranking, place), _by_ties(ranking, place, signals)) if signals else 0
        strength: Strength = (
            "strong" if evidence >= _STRONG else "plausible" if evidence >= _PLAUSIBLE else "none"
        )
        relevant = evidence >= (_RELEVANT if score > best - _OUTCLASSED else _STRONG)
        matches.append(Match(ranking.corpus.entries[place].id, score, signals, strength, relevant))
    return matches


def _by_content(ranking: Ranking, place: int) -> float:
    if ranking.idle:
        return 0
    corpus, keywords, meaning = ranking.corpus, ranking.keywords, ranking.meaning
    anchors = keywords.anchors.item(place)
    shared = keywords.scores.item(place) if anchors else 0
    overlap = shared / math.sqrt(keywords.mass * corpus.top_rarity)
    evidence = overlap * _WORDS_ALONE
    if meaning:
        chance = _CHANCE + _CHANCE_GROWTH * math.log(corpus.size)
        both = max(meaning.similarity.item(place), 0) / chance
        # One shared word has raised the similarity already, and may be there in another sense.
        if anchors > 1:
            both += overlap * _WORDS_BESIDE_MEANING
        elif keywords.verbs and not anchors and keywords.scores.item(place):
            both *= _RAISED_BY_THE_VERB
        evidence += meaning.grasp * (both - evidence)
    return max(evidence, _RELEVANT) if shared >= _NEARLY_ALL_WORDS * keywords.mass else evidence


def _by_ties(ranking: Ranking, place: int, signals: dict[str, float]) -> float:
    """What an entry's date or links are worth, whatever it says."""
    on_the_day = ranking.on_the_day is not None and ranking.on_the_day[place]
    if (
        on_the_day
        and sum(not is_incidental(term) for term in ranking.keywords.rarity) <= _MOST_TERMS_AROUND_A_DATE
    ):
        return _RELEVANT
    return _PLAUSIBLE if "date" in signals or ("links" in signals and not ranking.idle) else 0
