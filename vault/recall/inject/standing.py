"""Guessing, with no LLM, how an entry stands: whether it is a rule, bears on most tasks, or is private.

Each guess is a logistic regression over words, so that the opener needs neither numpy nor the embedding model.
`python -m bench.opener` fits the weights.
"""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

import msgspec

from vault.entries.entry import Entry
from vault.recall.bag_of_words import bag_of_words, scale

# Is it a standing rule? If not, does it bear on most tasks? Is it about private life?
Question = Literal["rule", "core", "personal"]

WEIGHTS = Path(__file__).with_name("standing.json")
BIAS = ""
PARTS = 10  # weights are whole tenths, so that their sum is the same in any order
# Both are above what a text of unknown words gets. Notes need more, as most of them are technical.
PERSONAL_IN_PROFILE, PERSONAL_IN_NOTES = 0.65, 0.8
_PERSONAL_AS_A_RULE = 0.92  # a wrong guess would cost a rule its place


def is_rule(entry: Entry) -> bool:
    """Whether an entry is a standing rule: as a person or the LLM said, or until then, as its words suggest."""
    if entry.rule or entry.habit or entry.kind_by_hand or entry.described:
        return entry.rule
    return guess("rule", entry.text, entry.heading) > 0.5


def count_kinds(entries: Iterable[Entry]) -> dict[str, int]:
    """How many entries are rules, habits and notes, in that order, if any are."""
    counts = Counter(
        "rule" if is_rule(entry) else entry.kind for entry in entries if entry.kind != "hand-off"
    )
    return {kind: counts[kind] for kind in ("rule", "habit", "note") if counts[kind]}


def is_personal(entry: Entry) -> bool:
    """Whether an entry is about private life: as the LLM said, or until it has, as its words suggest."""
    if entry.personal is not None:
        return entry.personal
    bar = PERSONAL_IN_PROFILE if entry.location.kind in ("profile", "person") else PERSONAL_IN_NOTES
    bar = _PERSONAL_AS_A_RULE if entry.habit or is_rule(entry) else bar
    return guess("personal", entry.text, entry.heading) > bar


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
