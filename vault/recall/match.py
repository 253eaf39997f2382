"""What a search takes and gives. Nothing heavy is imported here, so any command can name these types."""

from collections.abc import Callable
from typing import Literal

import msgspec

from vault.entries.entry import Entry

Mode = Literal["hybrid", "keyword", "semantic"]
Strength = Literal["none", "plausible", "strong"]
Within = Callable[[Entry], bool]
Progress = Callable[[int, int], None]


class Match(msgspec.Struct, frozen=True):
    """How well one entry answers a query.

    `score` orders the matches of one query and is the sum of `signals`. `strength` and `relevant`
    mean the same from one query to the next: a relevant match is worth injecting with no LLM to
    judge it, and a plausible one, which is a looser bar, is worth showing to that LLM.
    """

    id: str
    score: float
    signals: dict[str, float]
    strength: Strength
    relevant: bool


class IndexStatus(msgspec.Struct, frozen=True):
    """How many entries can be found by meaning, and in one line why not all, if so."""

    embedded: int
    total: int
    reason: str | None
