"""What a search takes and gives. Nothing heavy is imported here, so any command can name these types."""

from collections.abc import Callable
from typing import Literal

import msgspec

from vault.entries.entry import Entry

Mode = Literal["hybrid", "keyword", "semantic"]
Strength = Literal["none", "plausible", "strong"]
Within = Callable[[Entry], bool]
Progress = Callable[[int, int], None]

# The parts of a score, in plain words. What they leave, the same for any unrelated entry, is under `BASE`.
SIGNALS = {
    "words": "shared words",
    "meaning": "its meaning",
    "cues": "its cues",
    "before": "the previous reply",
    "date": "the date",
    "context": "the entries around it",
    "entry": "its importance and age",
    "ended": "it has ended",
}
BASE = "base"


class Match(msgspec.Struct, frozen=True):
    """How well one entry answers a query.

    `probability` is the scorer's estimate that the entry is needed. `score` is the same as log-odds, and the
    sum of `signals`. A `relevant` match is worth injecting with no LLM to judge it. A plausible one, which is
    a lower bar, is worth showing to that LLM, and of a strong one the scorer is sure.
    """

    id: str
    score: float
    probability: float
    signals: dict[str, float]
    strength: Strength
    relevant: bool

    @property
    def is_loose(self) -> bool:
        """Whether it is listed only because search by meaning has an answer to anything."""
        return self.strength == "none" and "words" not in self.signals


class IndexStatus(msgspec.Struct, frozen=True):
    """How many entries can be found by meaning, and in one line why not all, if so."""

    embedded: int
    total: int
    reason: str | None
