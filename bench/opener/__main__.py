"""Fit the opener's word models, and score each on examples that its fit has not seen.

python -m bench.opener [--write]
"""

import json
import re
import sys
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vault.recall.bag_of_words import bag_of_words, scale
from vault.recall.embed.download import ModelSource
from vault.recall.embed.embedder import EmbeddingModel
from vault.recall.inject.standing import (
    BIAS,
    PARTS,
    PERSONAL_IN_NOTES,
    PERSONAL_IN_PROFILE,
    WEIGHTS,
    Standing,
)
from vault.settings import Settings

Weights = dict[str, float]

_HERE = Path(__file__).parent
_FOLDS = 5
_PENALTY = 0.03
_STEPS = 600
_SMALLEST_WEIGHT = 0.25
_STATEMENTS = "statements"
_PHRASING = re.compile(
    r"\^.*|\w|an?d?|are|as|at|be|by|for|from|has|have|in|is|its?|of|on|the|to|user|was|with", re.A
)
_RIDGE = 3.0
# Of the embedding model's vocabulary, so many of the most private and the least private words get a weight.
_LEANING_WORDS = 4_000
_LEANING_WEIGHT = 30.0


class Example(NamedTuple):
    """A text, its features and its label."""

    source: str
    text: str
    found: set[str]
    is_so: bool

    @classmethod
    def of(cls, line: str, is_so: bool, source: str = _STATEMENTS) -> "Example":
        """The example for a line such as "Heading > text"."""
        heading, _, text = line.rpartition(" > ")
        return cls(source, text, bag_of_words(text, heading), is_so)


def standing_examples() -> tuple[list[Example], list[Example]]:
    """Those for "is a rule", and those for "bears on most tasks". The invented vaults mark only rules."""
    rules, cores = [], []
    for kind, lines in tomllib.loads((_HERE / "statements.toml").read_text("utf-8")).items():
        for line in lines.strip().splitlines():
            rules.append(Example.of(line, kind == "rule"))
            if kind != "rule":
                cores.append(Example.of(line, kind == "core"))
    for path in sorted((_HERE.parent / "vaults").glob("*.json")):
        for entry in json.loads(path.read_bytes())["entries"]:
            rules.append(
                Example(path.stem, entry["text"], bag_of_words(entry["text"]), entry.get("rule", False))
            )
    return rules, cores


def personal_examples(name: str) -> list[Example]:
    """The statements of one file, labelled with whether they are about private life."""
    kinds = tomllib.loads((_HERE / name).read_text("utf-8"))
    return [
        Example.of(line, kind == "private")
        for kind, lines in kinds.items()
        for line in lines.strip().replace(" | ", "\n").splitlines()
    ]


def leanings(given: Sequence[Example], model: EmbeddingModel, vocabulary: Iterable[str]) -> Weights:
    """Weights to start from, also for words that no example has: how near each is to the true ones in meaning."""
    english = [example for example in given if example.text.isascii()]
    vectors = np.array([passages[0] for passages in model.embed([example.text for example in english])])
    labels = np.array([example.is_so for example in english], float)
    vectors, labels = vectors - vectors.mean(axis=0), labels - labels.mean()
    direction = np.linalg.solve(vectors.T @ vectors + _RIDGE * np.eye(model.width), vectors.T @ labels)
    words = sorted(word for word in vocabulary if word.isascii() and word.isalpha() and len(word) > 2)
    by_stem = defaultdict(list)
    for word, passages in zip(words, model.embed(words), strict=True):
        by_stem[max(bag_of_words(word))].append(float(passages[0] @ direction))
    nearness = {stem: float(np.mean(values)) for stem, values in by_stem.items()}
    ordered = sorted(nearness.values())
    low, high = ordered[_LEANING_WORDS], ordered[-_LEANING_WORDS]
    return {stem: _LEANING_WEIGHT * (value - min(max(value, low), high)) for stem, value in nearness.items()}


def fit(
    given: Sequence[Example], start: Mapping[str, float] = {}, counts: Callable[[str], bool] = bool
) -> Weights:
    """The weights of a logistic regression that is drawn towards `start`, for the features that it `counts`."""
    names = [BIAS, *sorted(filter(counts, set(start).union(*(example.found for example in given))))]
    number = {name: n for n, name in enumerate(names)}
    cells = [(row, 0, 1.0) for row in range(len(given))]
    cells += [
        (row, number[name], scale(len(e.found)))
        for row, e in enumerate(given)
        for name in sorted(e.found)
        if name in number
    ]
    rows, columns, values = (np.array(part) for part in zip(*cells, strict=True))
    labels = np.array([example.is_so for example in given])
    prior = np.array([start.get(name, 0.0) for name in names])
    weights, squares = prior.copy(), np.full(len(names), 1e-8)
    for _ in range(_STEPS):  # AdaGrad
        errors = 1 / (1 + np.exp(-np.bincount(rows, values * weights[columns]))) - labels
        gradient = np.bincount(columns, values * errors[rows], len(names)) + _PENALTY * (weights - prior)
        squares += gradient**2
        weights -= gradient / np.sqrt(squares)
    pairs = zip(names, weights.tolist(), strict=True)
    return {
        name: round(weight, 1) for name, weight in pairs if abs(weight) >= _SMALLEST_WEIGHT or name == BIAS
    }


def has_a_subject(feature: str) -> bool:
    """Whether a feature says what a text is about. "Is" and "and" would only learn how the examples are phrased."""
    return not _PHRASING.fullmatch(feature)


def probability(weights: Weights, example: Example) -> float:
    """What a fit makes of an example."""
    total = scale(len(example.found)) * sum(weights.get(name, 0) for name in example.found)
    return float(1 / (1 + np.exp(-weights[BIAS] - total)))


def auc(scored: Sequence[tuple[float, bool]]) -> float:
    """How often a true example outranks a false one."""
    true, false = ([score for score, is_so in scored if is_so == wanted] for wanted in (True, False))
    return float((np.sign(np.subtract.outer(true, false)).mean() + 1) / 2)


def held_out_auc(given: Sequence[Example], *, of_vaults: bool) -> float:
    """The `auc` when each example is scored by a fit without it, or without its vault."""
    vaults = sorted({example.source for example in given})
    folds = [(n if e.source == _STATEMENTS else vaults.index(e.source)) % _FOLDS for n, e in enumerate(given)]
    scored = []
    for fold in range(_FOLDS):
        weights = fit([example for example, own in zip(given, folds, strict=True) if own != fold])
        for example, own in zip(given, folds, strict=True):
            if own == fold and (example.source != _STATEMENTS) == of_vaults:
                scored.append((probability(weights, example), example.is_so))
    return auc(scored)


def report_personal(weights: Weights) -> None:
    """Print how the fit for private life does on the unseen statements."""
    scored = [(probability(weights, e), e.is_so) for e in personal_examples("private_life_unseen.toml")]
    print(f"personal, {len(scored)} unseen: AUC {auc(scored):.2f}")
    for place, bar in (("the profile", PERSONAL_IN_PROFILE), ("other notes", PERSONAL_IN_NOTES)):
        private, work = (
            np.mean([score > bar for score, is_so in scored if is_so == so]) for so in (True, False)
        )
        print(f"  in {place}, kept out: {private:.2f} of the private ones, {work:.2f} of the others")


def main() -> None:
    """Print the scores, and with `--write` replace the shipped weights."""
    rules, cores = standing_examples()
    print(f"rule, statements: AUC {held_out_auc(rules, of_vaults=False):.2f}")
    print(f"rule, vaults:     AUC {held_out_auc(rules, of_vaults=True):.2f}")
    print(f"core, statements: AUC {held_out_auc(cores, of_vaults=False):.2f}")
    name = Settings().embedding_model
    if not (files := ModelSource(name).files()):
        sys.exit("The embedding model is needed: `memvault doctor` fetches it.")
    vocabulary = json.loads(files.tokenizer.read_bytes())["model"]["vocab"]
    personal = personal_examples("private_life.toml")
    personal += [
        e._replace(is_so=False) for e in rules if e.is_so and e.source == _STATEMENTS
    ]  # ways to work
    start = leanings(personal, EmbeddingModel(name, files), vocabulary)
    fits = {"rule": fit(rules), "core": fit(cores), "personal": fit(personal, start, has_a_subject)}
    report_personal(fits["personal"])
    if "--write" in sys.argv:
        in_order = [fits[question] for question in Standing._fields]
        rows = {
            word: [round(one.get(word, 0) * PARTS) for one in in_order] for word in set().union(*in_order)
        }
        text = json.dumps(rows, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
        WEIGHTS.write_text(text.replace("],", "],\n") + "\n", "utf-8")


if __name__ == "__main__":
    main()
