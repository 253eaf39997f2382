"""Judging, with no LLM, whether an entry is a standing rule or bears on most tasks.

A logistic regression over words, so that the opener needs neither numpy nor the embedding model.
`python -m bench.opener` fits its weights.
"""

import math
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from vault.recall.bag_of_words import bag_of_words, scale

WEIGHTS = Path(__file__).with_name("standing.json")
BIAS = ""
_PARTS = 100


class Standing(NamedTuple):
    """The probabilities that an entry is a standing rule, and that if it isn't it still bears on most tasks."""

    rule: float
    core: float


@lru_cache(maxsize=2**17)
def standing_of(text: str, heading: str = "") -> Standing:
    """How a text stands."""
    weights, found = _weights(), bag_of_words(text, heading)
    total = (weights[BIAS] + scale(len(found)) * sum(filter(None, map(weights.get, found)))) / _PARTS
    return Standing(1 / (1 + math.exp(-total.real)), 1 / (1 + math.exp(-total.imag)))


@cache
def _weights() -> dict[str, complex]:
    """Each word's two weights as one number, in whole parts: one sum adds both, and is the same in any order."""
    pairs = msgspec.json.decode(WEIGHTS.read_bytes(), type=dict[str, tuple[float, float]])
    return {word: complex(round(rule * _PARTS), round(core * _PARTS)) for word, (rule, core) in pairs.items()}
