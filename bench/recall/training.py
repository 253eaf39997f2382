"""Fitting the scorer's numbers to examples, by gradient descent with numpy alone.

The loss has two parts: that the needed entries come first, and that the probabilities are right.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from bench.recall.examples import GOLD, OK, Examples
from vault.recall.arrays import Floats, Ints, offsets
from vault.recall.bag_of_words import bag_of_words, scale
from vault.recall.match import BASE
from vault.recall.rank.features import FEATURES
from vault.recall.rank.scorer import Numbers

_Weights = dict[str, Floats]
# Evidence may only raise a score, so that no vault teaches that a closer match is a worse one. These features
# overlap with others, and correct them in either direction.
_FREE = (
    "words",
    "common_words",
    "scraps",
    "words_against_the_best",
    "bridge",
    "like_a_better_one",
)
# These variants are small beside how often their kind comes up. With no model, only words can tell small talk.
_WEIGHTS: dict[str, float] = {
    "good cues": 5,
    "no cues": 3,
    "mixed cues": 1.5,
    "days": 2,
    "days, no model": 2,
    "small talk, no model": 16,
}
_WEIGHTS |= {"words in another sense": 2, "look-ups": 2, "off topic": 3, "off topic, no model": 3}
# And these say one thing many times over.
_WEIGHTS |= {"look-alikes": 0.5, "look-alikes, no model": 0.5}
_DIGITS = 4
# A unit that counts for less than this halfway through a fit is dropped.
_LEAST_OUTPUT = 0.05
# A word gets a weight of need if this many different messages have it, and keeps it if it is this large.
_LEAST_MESSAGES, _LEAST_WEIGHT = 2, 0.15


@dataclass(frozen=True)
class Recipe:
    """The choices of a fit."""

    networks: int = 4  # each from a start of its own; their mean is steadier than any one
    upward_units: int = 10
    downward_units: int = 6
    epochs: int = 16
    batch: int = 128
    rate: float = 0.015
    decay: float = 0.008
    need_decay: float = 0.002
    need_words_decay: float = 0.00012
    ok_in_ranking: float = 0.15  # what an entry that may come counts for, beside one that must
    ok_weight: float = 0.5
    ok_target: float = 0.7
    # A question set labels only a question's answer, so its other entries are not known to be unwanted.
    unlabelled_weight: float = 0.07
    answer_weight: float = 2


def fit(
    examples: Examples, queries: Ints, model: str, recipe: Recipe, without: Collection[str] = ()
) -> Numbers:
    """The numbers that fit these queries of the examples, blind to the features named in `without`."""
    queries = queries[examples.sizes[queries] > 0]
    trainer = _Trainer(examples, queries, recipe, without)
    fitted = (
        _descend(trainer, queries, recipe, np.random.default_rng(seed)) for seed in range(recipe.networks)
    )
    return trainer.numbers(list(fitted), model)


def _descend(trainer: "_Trainer", queries: Ints, recipe: Recipe, chance: np.random.Generator) -> _Weights:
    """One network, by Adam, with a rate that rises briefly and then falls to nothing."""
    weights = trainer.start(chance)
    means, squares = ({name: np.zeros_like(values) for name, values in weights.items()} for _ in range(2))
    batches = [
        batch
        for _ in range(recipe.epochs)
        for batch in np.array_split(chance.permutation(queries), len(queries) // recipe.batch + 1)
    ]
    for step, batch in enumerate(batches, 1):
        rate = recipe.rate * min(step / 30, 1) * (1.01 - step / len(batches))
        for name, slope in trainer.slopes(weights, batch).items():
            means[name] += 0.1 * (slope - means[name])
            squares[name] += 0.01 * (slope * slope - squares[name])
            weights[name] -= rate * means[name] / (np.sqrt(squares[name] / (1 - 0.99**step)) + 1e-8)
        trainer.constrain(weights, _LEAST_OUTPUT if step > len(batches) / 2 else 0)
    return weights


class _Trainer:
    """The loss's slopes, on features that are scaled to a mean of 0 and a spread of 1."""

    def __init__(self, examples: Examples, queries: Ints, recipe: Recipe, without: Collection[str]) -> None:
        self._examples = examples
        self._recipe = recipe
        sample = examples.rows[examples.rows_of(queries)[::7]]
        self._mean = sample.mean(axis=0)
        self._scale = np.array([name not in without for name in FEATURES]) / np.maximum(
            sample.std(axis=0), 0.08
        )
        self._scale = self._scale.astype(np.float32)
        vectors = examples.vectors[queries]
        self._usual = vectors.sum(axis=0) / max(np.linalg.norm(vectors, axis=1).sum(), 1)
        self._needs = examples.vectors - np.linalg.norm(examples.vectors, axis=1, keepdims=True) * self._usual
        self._needs *= "need" not in without
        self._words = [] if "need_words" in without else _usual_words(examples, queries)
        self._bags = _bags(examples, self._words)
        self._rising = np.array([signal != BASE and name not in _FREE for name, signal in FEATURES.items()])
        self._bends = np.array([0] + [1] * recipe.upward_units + [-1] * recipe.downward_units, np.float32)
        self._weights = np.array([_WEIGHTS.get(case.label, 1) for case in examples.cases], np.float32)
        is_partly_labelled = [not c.is_traffic and bool(q.gold) for c, q in zip(*examples[:2], strict=True)]
        self._others = np.where(is_partly_labelled, recipe.unlabelled_weight, 1).astype(np.float32)
        self._golds = np.where(is_partly_labelled, recipe.answer_weight, 1).astype(np.float32)

    def start(self, chance: np.random.Generator) -> _Weights:
        units = len(self._bends)
        weights = {
            "inputs": chance.normal(0, 0.05, (len(FEATURES), units)),
            "offsets": chance.normal(0, 0.5, units),
            "outputs": np.abs(chance.normal(0, 0.15, units)),
            "sharpness": np.ones(1),
            "rivalry": np.full(1, 0.2),
            "need": np.zeros(self._needs.shape[1]),
            "need_words": np.zeros(len(self._words)),
        }
        weights["offsets"][0], weights["outputs"][0], weights["inputs"][:, 0] = -3, 1, 0
        return {name: values.astype(np.float32) for name, values in weights.items()}

    def constrain(self, weights: _Weights, least_output: float) -> None:
        weights["inputs"][self._rising] = np.maximum(weights["inputs"][self._rising], 0)
        weights["outputs"][weights["outputs"] < least_output] = 0
        weights["outputs"][0] = 1

    def slopes(self, weights: _Weights, batch: Ints) -> _Weights:
        recipe, rows, sizes = self._recipe, self._examples.rows_of(batch), self._examples.sizes[batch]
        starts, labels = offsets(sizes)[:-1], self._examples.labels[rows]
        scaled = (self._examples.rows[rows] - self._mean) * self._scale
        sums = scaled @ weights["inputs"] + weights["offsets"]
        roots = np.sqrt(sums * sums + 1)
        units = sums + self._bends * roots
        fitness = units @ weights["outputs"]
        top = np.maximum.reduceat(fitness, starts)
        together = top + np.log(np.add.reduceat(np.exp(fitness - top.repeat(sizes)), starts))
        shares = np.exp(fitness - together.repeat(sizes))
        bags = self._bags[batch]
        shift = (
            self._needs[batch] @ weights["need"]
            + bags @ weights["need_words"]
            - weights["rivalry"] * together
        )
        probability = (1 + np.tanh((weights["sharpness"] * fitness + shift.repeat(sizes)) / 2)) / 2

        weight = self._weights[batch].repeat(sizes) / len(batch)
        wanted = np.array([0, recipe.ok_in_ranking, 1], np.float32)[labels]
        total = np.add.reduceat(wanted, starts).repeat(sizes)
        by_order = weight * (shares * total - wanted) / np.sqrt(np.maximum(total, 1))
        counts = np.where(labels == GOLD, self._golds[batch].repeat(sizes), self._others[batch].repeat(sizes))
        counts[labels == OK] = recipe.ok_weight
        by_odds = weight * counts * (probability - np.array([0, recipe.ok_target, 1], np.float32)[labels])
        by_shift = np.add.reduceat(by_odds, starts)
        by_fitness = (
            by_order + weights["sharpness"] * by_odds - weights["rivalry"] * shares * by_shift.repeat(sizes)
        )
        by_sums = by_fitness[:, None] * weights["outputs"] * (1 + self._bends * sums / roots)
        return {
            "inputs": scaled.T @ by_sums + recipe.decay * weights["inputs"],
            "offsets": by_sums.sum(axis=0),
            "outputs": by_fitness @ units + 4 * recipe.decay * weights["outputs"],
            "sharpness": by_odds @ fitness,
            "rivalry": -by_shift @ together,
            "need": by_shift @ self._needs[batch] + recipe.need_decay * weights["need"],
            "need_words": by_shift @ bags + recipe.need_words_decay * weights["need_words"],
        }

    def numbers(self, networks: list[_Weights], model: str) -> Numbers:
        """The networks' mean as one wider network, with weights for features as they come, unscaled."""
        weights = {name: np.mean([network[name] for network in networks], axis=0) for name in networks[0]}
        used = np.concatenate([network["outputs"] for network in networks]) > 0
        for name in ("inputs", "offsets", "outputs"):
            weights[name] = np.concatenate([network[name] for network in networks], axis=-1)[..., used]

        def rounded(values: Floats) -> list[float]:
            return [round(value, _DIGITS) + 0.0 for value in values.tolist()]

        inputs = weights["inputs"] * self._scale[:, None]
        return Numbers(
            inputs={name: rounded(row) for name, row in zip(FEATURES, inputs, strict=True)},
            offsets=rounded(weights["offsets"] - self._mean @ inputs),
            bends=rounded(np.tile(self._bends, len(networks))[used]),
            outputs=rounded(weights["outputs"] / len(networks)),
            sharpness=rounded(weights["sharpness"])[0],
            rivalry=rounded(weights["rivalry"])[0],
            model=model,
            need=rounded(weights["need"]),
            need_offset=round(-float(self._usual @ weights["need"]), _DIGITS),
            need_words={
                word: round(weight, 2)
                for word, weight in zip(self._words, weights["need_words"].tolist(), strict=True)
                if abs(weight) >= _LEAST_WEIGHT
            },
        )


def _usual_words(examples: Examples, queries: Ints) -> list[str]:
    said = {examples.queries[n].q for n in queries if examples.cases[n].is_traffic}
    counts = Counter(word for text in said for word in bag_of_words(text))
    return sorted(word for word, count in counts.items() if count >= _LEAST_MESSAGES)


def _bags(examples: Examples, words: list[str]) -> Floats:
    columns = {word: column for column, word in enumerate(words)}
    bags = np.zeros((len(examples.queries), len(words)), np.float32)
    for row, query in zip(bags, examples.queries, strict=True):
        found = bag_of_words(query.q)
        row[[columns[word] for word in found if word in columns]] = scale(len(found))
    return bags
