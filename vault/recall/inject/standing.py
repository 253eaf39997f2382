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


class Standing(NamedTuple):
    """The probabilities that an entry is a standing rule, and that if it isn't it still bears on most tasks."""

    rule: float
    core: float


@lru_cache(maxsize=2**17)
def standing_of(text: str, heading: str = "") -> Standing:
    """How a text stands."""
    weights, found = _weights(), bag_of_words(text, heading)
    known = [weights[feature] for feature in sorted(found & weights.keys())]
    sums = (weights[BIAS][n] + scale(len(found)) * sum(pair[n] for pair in known) for n in (0, 1))
    return Standing(*(1 / (1 + math.exp(-total)) for total in sums))


@cache
def _weights() -> dict[str, tuple[float, float]]:
    return msgspec.json.decode(WEIGHTS.read_bytes(), type=dict[str, tuple[float, float]])
