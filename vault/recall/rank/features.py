"""The named numbers that the scorer reads for each candidate. docs/recall.md says what they measure."""

import math
from collections.abc import Mapping

import numpy as np

from vault.recall.arrays import Floats, Ints
from vault.recall.match import BASE
from vault.recall.rank.meaning_features import CandidateVectors
from vault.recall.rank.ties import Reading, Ties
from vault.recall.rank.word_features import CandidateWords

_Values = dict[str, Floats | float]

# For the message, and again for the reply before it.
_OF_A_TEXT = {
    "words": "words common_words scraps names long_word words_held words_against_the_best",
    "meaning": "text blend ending phrase word each_word "
    "typical_cues typical_word typical_link typical_need typical_overlap",
    "cues": "cue_words cue_common_words cue_scraps cue_covered all_cues nearest_cue cue_ending cue_phrase",
    BASE: "length brevity known grasp pieces best_words best_text best_cue mean_text mean_cues spread",
}
_OTHERS = {
    "words": "subject new_words",
    "date": "date_named date_near",
    "context": "reply episode nearby bridge like_the_best like_a_better_one",
    BASE: "has_vector has_cues has_cue_vectors generic typical cues_agree in_profile entry_length thinness "
    "has_before same_topic size asks characters command error coherence share_with_cues names_a_date "
    "lacks_a_name lacks_the_day",
}
BEFORE = "before."
# Each feature with the signal that its effect is reported under. One under `BASE` is no evidence by itself:
# it describes the entry, the query or the vault, and so decides what the evidence is worth.
FEATURES = {
    **{name: signal for group in (_OF_A_TEXT, _OTHERS) for signal in group for name in group[signal].split()},
    **{
        BEFORE + name: BASE if signal == BASE else "before"
        for signal, names in _OF_A_TEXT.items()
        for name in names.split()
    },
}
_COLUMNS = {name: column for column, name in enumerate(FEATURES)}
_FULL_LENGTH = 20
# What a vault of a few entries is taken to have besides, so that its mean and spread are not those of two numbers.
_IMAGINED_ENTRIES, _USUAL_SPREAD = 5, 0.08


def features(ties: Ties, places: Ints) -> Floats:
    """A row of `FEATURES` for each of these entries, the most promising first. What does not apply is 0."""
    words = CandidateWords(ties.corpus, places)
    message, before = ties.message, ties.before
    vectors = CandidateVectors(ties.space, places, message.meaning) if ties.space else None
    found = _of_a_text(ties, message, places, words, vectors)
    found |= _of_the_query(ties) | _of_the_entries(ties, places)
    found |= words.among_themselves(message.keywords)
    if before:
        found |= {BEFORE + k: v for k, v in _of_a_text(ties, before, places, words, vectors).items()}
    if vectors:
        leads = message.lead[places] + (before.lead[places] / 2 if before else 0)
        found |= vectors.own() | vectors.among_themselves(leads)
    # What another candidate has of the names and the day in the message, and this one has not.
    for lack, name in (("lacks_a_name", "names"), ("lacks_the_day", "date_named")):
        found[lack] = float(np.max(found.get(name, 0))) - found.get(name, 0)
    return _matrix(found, len(places))


def _of_a_text(
    ties: Ties,
    reading: Reading,
    places: Ints,
    words: CandidateWords,
    vectors: CandidateVectors | None,
) -> _Values:
    corpus, (keywords, meaning, _) = ties.corpus, reading
    best_words = ties.among_allowed(keywords.scores).max(initial=0)
    found: _Values = {
        **words.matching(keywords),
        "words_against_the_best": keywords.scores[places] / (best_words + corpus.top_rarity / 3),
        "length": math.log1p(keywords.mass / corpus.top_rarity),
        "brevity": 1 / (1 + keywords.telling),
        "known": min(float(corpus.rarity[keywords.numbers] @ keywords.weights) / (keywords.mass or 1), 1),
        "best_words": best_words / keywords.scale,
    }
    if meaning and vectors:
        found |= (similar := vectors.matching(meaning))
        to_texts, to_cues = ties.among_allowed(meaning.to_texts), ties.among_allowed(meaning.to_cues)
        mean_cues = to_cues.sum() / (ties.size + 2)
        squares = np.square(to_cues - mean_cues).sum() + _IMAGINED_ENTRIES * _USUAL_SPREAD**2
        found |= {
            "grasp": meaning.grasp,
            "pieces": meaning.pieces,
            "best_text": meaning.grasp * to_texts.max(initial=0),
            "best_cue": similar["nearest_cue"].max(),
            "mean_text": meaning.grasp * to_texts.sum() / (ties.size + 2),
            "mean_cues": meaning.grasp * mean_cues,
            "spread": meaning.grasp * math.sqrt(squares / (ties.size + _IMAGINED_ENTRIES)),
        }
    return found


def _of_the_query(ties: Ties) -> _Values:
    query, corpus, message, before = ties.query, ties.corpus, ties.message, ties.before
    found: _Values = {
        "has_before": before is not None,
        "size": math.log(ties.size),
        "asks": "?" in query.text or "？" in query.text,
        "characters": math.log1p(len(query.text.encode(errors="replace"))),
        "command": query.moment == "command",
        "error": query.moment == "error",
        "coherence": corpus.coherence,
        "share_with_cues": np.count_nonzero(ties.among_allowed(corpus.has_cues)) / ties.size,
        "names_a_date": ties.dates is not None,
    }
    if message.meaning and before and before.meaning:
        found["same_topic"] = message.meaning.grasp * float(
            message.meaning.probes[0] @ before.meaning.probes[0]
        )
    return found


def _of_the_entries(ties: Ties, places: Ints) -> _Values:
    corpus = ties.corpus
    length = np.log1p(corpus.lengths[places])
    found: _Values = {
        "has_cues": corpus.has_cues[places].astype(float),
        "in_profile": corpus.facts["in_profile"][places],
        "entry_length": length,
        "subject": ties.message.keywords.subjects()[places],
    }
    if corpus.coherence:
        # In a dialogue, "Sounds great!" says little. In a list of facts, a terse entry is as good as any.
        found["thinness"] = np.maximum(math.log1p(_FULL_LENGTH) - length, 0) * corpus.coherence
        found |= {"reply": ties.reply[places], "episode": ties.episode[places]}
    if ties.dates:
        found["date_named"] = ties.dates.named[places]
        found["date_near"] = ties.dates.near[places] * (corpus.facts["day"][places] > 0)
    return found


def _matrix(values: Mapping[str, Floats | float], count: int) -> Floats:
    matrix = np.zeros((len(FEATURES), count), np.float32)
    for name, value in values.items():
        matrix[_COLUMNS[name]] = value
    return matrix.T
