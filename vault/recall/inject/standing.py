"""Guessing, with no LLM, how an entry stands: whether it is a rule, bears on most tasks, or is private.

Each guess is a logistic regression over words, so that the opener needs neither numpy nor the embedding model.
`python -m bench.opener` fits the weights.
"""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from vault.entries.details import EntryKind
from vault.entries.entry import Entry
from vault.recall.bag_of_words import bag_of_words, scale

WEIGHTS = Path(__file__).with_name("standing.json")
BIAS = ""
PARTS = 10  # weights are whole tenths, so that their sum is the same in any order
# Both are above what a text of unknown words gets. Notes need more, as most of them are technical.
PERSONAL_IN_PROFILE, PERSONAL_IN_NOTES = 0.65, 0.8
_PERSONAL_AS_A_RULE = 0.92  # a wrong guess would cost a rule its place


class Standing(NamedTuple):
    """The probabilities that an entry is a standing rule, bears on most tasks, and is about private life."""

    rule: float
    core: float
    personal: float


def is_rule(entry: Entry) -> bool:
    """Whether an entry is a standing rule: as a person or the LLM said, or until then, as its words suggest."""
    if entry.rule or entry.habit or entry.kind_by_hand or entry.described:
        return entry.rule
    return standing_of(entry.text, entry.heading).rule > 0.5


def kind_of(entry: Entry) -> EntryKind:
    """An entry's kind as a model is given it, which for one that nobody has judged goes by its words."""
    return "rule" if entry.kind == "note" and is_rule(entry) else entry.kind


def count_kinds(entries: Iterable[Entry]) -> dict[str, int]:
    """How many entries are rules, habits and notes, in that order, if any are."""
    counts = Counter(map(kind_of, entries))
    kinds: tuple[EntryKind, ...] = ("rule", "habit", "note")
    return {kind: counts[kind] for kind in kinds if counts[kind]}


def is_personal(entry: Entry) -> bool:
    """Whether an entry is about private life: as the LLM said, or until it has, as its words suggest."""
    if entry.personal is not None:
        return entry.personal
    bar = PERSONAL_IN_PROFILE if entry.location.is_about_a_person else PERSONAL_IN_NOTES
    bar = _PERSONAL_AS_A_RULE if entry.habit or is_rule(entry) else bar
    return standing_of(entry.text, entry.heading).personal > bar


@lru_cache(maxsize=2**17)
def standing_of(text: str, heading: str = "") -> Standing:
    """The guesses for a text under a heading."""
    weights, words = _weights(), bag_of_words(text, heading)
    rule = core = personal = 0
    for for_rule, for_core, for_personal in filter(None, map(weights.get, words)):
        rule += for_rule
        core += for_core
        personal += for_personal
    each = scale(len(words))
    log_odds = (
        bias + each * total for bias, total in zip(weights[BIAS], (rule, core, personal), strict=True)
    )
    return Standing(*(1 / (1 + math.exp(-value / PARTS)) for value in log_odds))


@cache
def _weights() -> dict[str, tuple[int, int, int]]:
    """For each word, its weight in each of the guesses."""
    return msgspec.json.decode(WEIGHTS.read_bytes(), type=dict[str, tuple[int, int, int]])
