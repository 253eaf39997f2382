"""Fit the opener's word model, and score it on statements and vaults that each fit left out.

python -m bench.opener [--write]
"""

import json
import sys
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vault.recall.bag_of_words import bag_of_words, scale
from vault.recall.inject.standing import BIAS, PARTS, WEIGHTS

_HERE = Path(__file__).parent
_FOLDS = 5
_PENALTY = 0.03
_STEPS = 600
_SMALLEST_WEIGHT = 0.25
_STATEMENTS = "statements"


class Example(NamedTuple):
    """A text's features and its label."""

    source: str
    found: set[str]
    is_so: bool


def examples() -> tuple[list[Example], list[Example]]:
    """Those for "is a rule", and those for "bears on most tasks". The invented vaults mark only rules."""
    rules, cores = [], []
    for kind, lines in tomllib.loads((_HERE / "statements.toml").read_text("utf-8")).items():
        for line in lines.strip().splitlines():
            heading, _, text = line.rpartition(" > ")
            rules.append(Example(_STATEMENTS, bag_of_words(text, heading), kind == "rule"))
            if kind != "rule":
                cores.append(Example(_STATEMENTS, bag_of_words(text, heading), kind == "core"))
    for path in sorted((_HERE.parent / "vaults").glob("*.json")):
        for entry in json.loads(path.read_bytes())["entries"]:
            rules.append(Example(path.stem, bag_of_words(entry["text"]), entry.get("rule", False)))
    return rules, cores


def fit(given: Sequence[Example]) -> dict[str, float]:
    """The weights of a logistic regression, less the negligible ones."""
    names = [BIAS, *sorted({name for example in given for name in example.found})]
    number = {name: n for n, name in enumerate(names)}
    cells = [(row, 0, 1.0) for row in range(len(given))]
    cells += [
        (row, number[name], scale(len(e.found))) for row, e in enumerate(given) for name in sorted(e.found)
    ]
    rows, columns, values = (np.array(part) for part in zip(*cells, strict=True))
    labels = np.array([example.is_so for example in given])
    weights, squares = np.zeros(len(names)), np.full(len(names), 1e-8)
    for _ in range(_STEPS):  # AdaGrad
        errors = 1 / (1 + np.exp(-np.bincount(rows, values * weights[columns]))) - labels
        gradient = np.bincount(columns, values * errors[rows]) + _PENALTY * weights
        squares += gradient**2
        weights -= gradient / np.sqrt(squares)
    pairs = zip(names, weights.tolist(), strict=True)
    return {
        name: round(weight, 1) for name, weight in pairs if abs(weight) >= _SMALLEST_WEIGHT or name == BIAS
    }


def held_out_auc(given: Sequence[Example], *, of_vaults: bool) -> float:
    """How often a true example outranks a false one, each scored by a fit without it, or without its vault."""
    vaults = sorted({example.source for example in given})
    folds = [(n if e.source == _STATEMENTS else vaults.index(e.source)) % _FOLDS for n, e in enumerate(given)]
    scores: dict[bool, list[float]] = {True: [], False: []}
    for fold in range(_FOLDS):
        weights = fit([example for example, own in zip(given, folds, strict=True) if own != fold])
        for example, own in zip(given, folds, strict=True):
            if own == fold and (example.source != _STATEMENTS) == of_vaults:
                total = scale(len(example.found)) * sum(weights.get(name, 0) for name in example.found)
                scores[example.is_so].append(weights[BIAS] + total)
    return float((np.sign(np.subtract.outer(scores[True], scores[False])).mean() + 1) / 2)


def main() -> None:
    """Print the scores, and with `--write` replace the shipped weights."""
    rules, cores = examples()
    print(f"rule, statements: AUC {held_out_auc(rules, of_vaults=False):.2f}")
    print(f"rule, vaults:     AUC {held_out_auc(rules, of_vaults=True):.2f}")
    print(f"core, statements: AUC {held_out_auc(cores, of_vaults=False):.2f}")
    if "--write" in sys.argv:
        fits = {"rule": fit(rules), "core": fit(cores), "personal": {BIAS: -3.0}}
        whole = {q: {word: round(w * PARTS) for word, w in weights.items()} for q, weights in fits.items()}
        WEIGHTS.write_text(
            json.dumps(whole, ensure_ascii=False, indent=0, separators=(",", ":")) + "\n", "utf-8"
        )


if __name__ == "__main__":
    main()
