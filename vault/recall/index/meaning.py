"""The meaning stage: how near each entry's vectors, and those of its cues, are to a text's."""

import math
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from vault.recall.arrays import Floats, Ints, Mask, find, unit
from vault.recall.embed.embedder import PASSAGE_TOKENS, EmbeddingModel, split_passages
from vault.recall.embed.vectors import Vectors
from vault.recall.index.corpus import Corpus
from vault.recall.index.keywords import Keywords

_MOST_QUERY_PASSAGES = 4
# Of a longer query the model reads the two ends, where a person's own words are. Keywords read it all.
_QUERY_END = 6_000
# The best of many passages is a little near any query by luck alone.
_LUCK = 0.02
# A word that the model has to spell out in this many tokens, like a hash, a typo or a run of Chinese,
# means less to it, so its letters keep more of their say.
_SPELT_OUT = 3
_LONGEST_WORD = 200
_SAMPLED_ENTRIES, _SAMPLED_WORDS = 1024, 12
_PHRASE = 12  # tokens
_MOST_PROBES = 16


class Meaning(NamedTuple):
    """What the model makes of one text. A similarity is about 0 for unrelated texts, and 1 for the same."""

    probes: (
        Floats  # unit vectors: of each passage, of the text's ending, of each phrase and of each telling word
    )
    starts: list[int]  # where each of those four kinds starts
    grasp: float  # from 0 to 1: how much of the text the model can read
    pieces: float  # 0 if the model knows each word whole; more in a language that it has to spell out
    to_texts: Floats  # for each entry: the similarity of its nearest passage
    to_cues: Floats  # for each entry: that of its cues taken together, or of its text if they have no vectors


class Space:
    """A corpus's entries among a model's vectors."""

    def __init__(self, model: EmbeddingModel, corpus: Corpus, texts: Vectors, cues: Vectors) -> None:
        self.model = model
        self.corpus = corpus
        self.texts = texts
        self.cues = cues
        self._text_of = find(corpus.facts["text_key"], texts.keys)
        self._cues_of = find(corpus.facts["cues_key"], cues.keys)
        self._first_rows = texts.starts[self._text_of]
        # An entry has none while it waits to be embedded, and if the model can't read it.
        self.has_text: Mask = _is_filled(texts.scanned, self._first_rows, self._text_of >= 0)
        self.has_cues: Mask = _is_filled(cues.scanned, self._cues_of, self._cues_of >= 0)
        self.embedded = int(np.count_nonzero(self.has_text))
        self._any_cues = self.has_cues.any()

    def read(self, text: str, keywords: Keywords, *, only_end: bool = False) -> Meaning | None:
        """Compare a text with every entry. None if the model can read none of one side."""
        if not (self.embedded or self._any_cues):
            return None
        if len(text) > 2 * _QUERY_END:
            text = f"{text[:_QUERY_END]} {text[-_QUERY_END:]}"
        emphasis, grasp = self._weigh(text, keywords)
        tokens = self.model.tokens(self.model.readable(text))
        passages = _most_telling(split_passages(tokens[-PASSAGE_TOKENS:] if only_end else tokens), emphasis)
        if not grasp or not passages:
            return None
        probes, starts = self._probes(passages, emphasis)
        vectors = probes[: starts[1]]
        to_texts = to_cues = self._to_texts(vectors)
        if self._any_cues:
            to_cues = self.calibrated(_nearest(self.cues.scanned, vectors)[self._cues_of])
            to_cues = np.where(self.has_cues, to_cues, to_texts)
        return Meaning(probes, starts, grasp, self._pieces(keywords), to_texts, to_cues)

    def text_vectors(self, places: Ints, near: Floats | None = None) -> Floats:
        """The vector of each of these entries' first passage, or of that nearest to some vectors; or zeros."""
        rows, has_text = self._first_rows[places], self.has_text[places]
        if near is not None:
            ends = self.texts.starts[self._text_of[places] + 1]
            for slot in (has_text & (ends - rows > 1)).nonzero()[0]:
                rows[slot] += _nearest(self.texts.scanned[rows[slot] : ends[slot]], near).argmax()
        return _rows(self.texts.scanned, rows, has_text)

    def mean_cue_vectors(self, places: Ints) -> Floats:
        """The vector of each of these entries' cues taken together; zeros for one that has none."""
        return _rows(self.cues.scanned, self._cues_of[places], self.has_cues[places])

    def cue_vectors(self, places: Ints) -> Floats:
        """The vector of each cue of these entries, of shape `(entries, cues, width)` and padded with zeros."""
        known = self._cues_of[places]
        first = self.cues.starts[known] + 1
        counts = np.where(self.has_cues[places], self.cues.starts[known + 1] - first, 0)
        steps = np.arange(counts.max(initial=0))
        real = steps < counts[:, None]
        vectors = self.cues.rows[(first[:, None] + steps) * real].astype(np.float32)
        vectors *= (real / np.maximum(np.sqrt(np.vecdot(vectors, vectors)), 1))[..., None].astype(np.float32)
        return vectors

    def calibrated(self, cosines: Floats) -> Floats:
        """Cosines on a scale where unrelated texts score 0, whatever the model."""
        return (cosines - self.model.baseline) / (1 - self.model.baseline)

    @cached_property
    def centre(self) -> Floats:
        """The mean of the entries' vectors. An entry near it resembles every other, and so every query."""
        places = self.has_text.nonzero()[0]
        sample = self.text_vectors(places[:: len(places) // _SAMPLED_ENTRIES + 1])
        centre: Floats = sample.sum(axis=0) / max(len(sample), 1)
        return centre

    def _probes(self, passages: list[list[int]], emphasis: dict[int, float]) -> tuple[Floats, list[int]]:
        """`Meaning.probes` and `starts`. All are sums of token vectors, so the model runs once a passage."""
        each = [self.model.embed_tokens(passage) for passage in passages]
        stresses = [
            np.array([emphasis.get(token, 0) for token in passage], np.float32) for passage in passages
        ]
        # A passage's vector is drawn halfway towards its telling tokens.
        whole = [
            unit(states.sum(axis=0)) + unit(stress @ states)
            for states, stress in zip(each, stresses, strict=True)
        ]
        states, stress = np.concatenate(each), np.concatenate(stresses)
        ending = (
            np.exp(np.arange(-len(states), 0, dtype=np.float32) / _PHRASE) * (stress + stress.mean())
        ) @ states
        step = max(_PHRASE // 2, -(-len(states) // _MOST_PROBES))
        halves = np.add.reduceat(states, np.arange(0, len(states), step))
        phrases = halves[1:] + halves[:-1] if len(halves) > 1 else halves
        words = (-stress).argsort(kind="stable")[: min(np.count_nonzero(stress) or len(stress), _MOST_PROBES)]
        starts = [0, len(whole), len(whole) + 1, len(whole) + 1 + len(phrases)]
        return unit(np.vstack((*whole, ending, phrases, states[words]))), starts

    def _pieces(self, keywords: Keywords) -> float:
        words = self.model.readable(" ".join(islice(filter(str.isalpha, keywords.words), _SAMPLED_WORDS)))
        return math.log(max(len(self.model.tokens(words)) / (len(words.split()) or 1), 1))

    def _to_texts(self, vectors: Floats) -> Floats:
        if not self.embedded:
            return np.zeros(self.corpus.size)
        cosines = _nearest(self.texts.scanned, vectors)
        if len(cosines) > len(self.texts.keys):
            cosines = np.maximum.reduceat(cosines, self.texts.starts[:-1]) - self._luck
        similarity: Floats = self.calibrated(cosines[self._text_of]) * self.has_text
        return similarity

    @cached_property
    def _luck(self) -> Floats:
        return _LUCK * np.log(np.diff(self.texts.starts))

    def _weigh(self, text: str, keywords: Keywords) -> tuple[dict[int, float], float]:
        """Each telling token's rarity in this vault, and the share of the text that the model can read."""
        emphasis: dict[int, float] = {}
        understood = whole = 0.0
        for word, analysed in keywords.words.items():
            rarities = list(filter(None, map(keywords.rarity.get, analysed.terms)))
            if not rarities:
                continue
            whole += sum(rarities)
            if tokens := self.model.tokens(self.model.readable(word[:_LONGEST_WORD])):
                emphasis |= dict.fromkeys(tokens, max(rarities) / len(tokens))
                spelt_out = len(tokens) >= _SPELT_OUT and len(word) < 3 * len(tokens)
                understood += sum(rarities) * (0.5 if spelt_out else 1)
        if not whole:
            return emphasis, float(any(map(str.isalpha, self.model.readable(text))))
        return emphasis, understood / whole


def _nearest(rows: Floats, vectors: Floats) -> Floats:
    """Each row's cosine with the nearest of some vectors."""
    # vecdot stays on one thread and gives each row the same result wherever it stands; `@` does neither.
    cosines: Floats = np.vecdot(rows[:, None], vectors)
    return cosines[:, 0] if len(vectors) == 1 else cosines.max(axis=1)


def _is_filled(vectors: Floats, rows: Ints, is_known: Mask) -> Mask:
    filled = is_known.copy()
    filled[is_known] = vectors[rows[is_known], :16].any(axis=1)
    return filled


def _rows(vectors: Floats, rows: Ints, is_filled: Mask) -> Floats:
    picked = np.zeros((len(rows), vectors.shape[1]), np.float32)
    picked[is_filled] = vectors[rows[is_filled]]
    return picked


def _most_telling(passages: list[list[int]], emphasis: dict[int, float]) -> list[list[int]]:
    """The first and last passages, and those between with the most distinct telling tokens."""
    if len(passages) <= _MOST_QUERY_PASSAGES:
        return passages
    middle = sorted(passages[1:-1], key=lambda tokens: -sum(emphasis.get(token, 0) for token in set(tokens)))
    return [passages[0], *middle[: _MOST_QUERY_PASSAGES - 2], passages[-1]]
