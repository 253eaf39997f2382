"""Guessing, with no LLM, how an entry stands: whether it is a rule, bears on most tasks, or is private.

Each guess is a logistic regression over words, so that the opener needs neither numpy nor the embedding model.
`python -m bench.opener` fits the weights.
"""

import math
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

import msgspec

from vault.recall.bag_of_words import bag_of_words, scale

# Is it a standing rule? If not, does it bear on most tasks? Is it about private life?
Question = Literal["rule", "core", "personal"]

WEIGHTS = Path(__file__).with_name("standing.json")
BIAS = ""
PARTS = 10  # weights are whole tenths, so that their sum is the same in any order


@lru_cache(maxsize=2**18)
def guess(question: Question, text: str, heading: str = "") -> float:
    """The probability that the answer is yes, for a text under a heading."""
    weights, words = _weights()[question], _words(text, heading)
    evidence = sum(weights[word] for word in weights.keys() & words)
    log_odds = (weights[BIAS] + scale(len(words)) * evidence) / PARTS
    return 1 / (1 + math.exp(-log_odds))


_words = lru_cache(maxsize=1)(bag_of_words)  # the questions about one text come in a row


@cache
def _weights() -> dict[Question, dict[str, int]]:
    return msgspec.json.decode(WEIGHTS.read_bytes(), type=dict[Question, dict[str, int]])
