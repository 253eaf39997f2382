"""Judging, with no LLM, whether an entry is a standing rule or bears on most tasks.

A logistic regression over words, so that the opener needs neither numpy nor the embedding model.
`python -m bench.opener` fits its weights.
"""

import math
import re
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

WEIGHTS = Path(__file__).with_name("standing.json")
BIAS = ""
_READ_CHARS = 300
# Letters up to six, which stands in for stemming in any language; or a character of a script without spaces.
_WORD = re.compile(
    r"([\u3041-\u9fff\uac00-\ud7af]|[^\W\d_\u3041-\ud7af]{1,6}|\d)(?:(?<=\d)\d*|[^\W\d_\u3041-\ud7af]*)"
)
_UNSPACED_PAIR = re.compile(r"(?=([\u3041-\u9fff\uac00-\ud7af]{2}))")


class Standing(NamedTuple):
    """The probabilities that an entry is a standing rule, and that if it isn't it still bears on most tasks."""

    rule: float
    core: float


def features(text: str, heading: str = "") -> set[str]:
    """The words of a text and its heading, and with `^` those that open them."""
    found: set[str] = set()
    for piece in filter(None, (heading.rpartition(" > ")[2], text[:_READ_CHARS])):
        words = _WORD.findall(lowered := piece.lower())
        found.update(words, [f"^{word}" for word in words[:1]])
        if not lowered.isascii():
            found.update(_UNSPACED_PAIR.findall(lowered))
    return found


def scale(count: int) -> float:
    """What each of so many features counts for, so that a long text is not surer than a short one."""
    return 1 / math.sqrt(max(count, 4))


@lru_cache(maxsize=2**17)
def standing_of(text: str, heading: str = "") -> Standing:
    """How a text stands."""
    weights, found = _weights(), features(text, heading)
    known = [weights[feature] for feature in sorted(found & weights.keys())]
    sums = (weights[BIAS][n] + scale(len(found)) * sum(pair[n] for pair in known) for n in (0, 1))
    return Standing(*(1 / (1 + math.exp(-total)) for total in sums))


@cache
def _weights() -> dict[str, tuple[float, float]]:
    return msgspec.json.decode(WEIGHTS.read_bytes(), type=dict[str, tuple[float, float]])
