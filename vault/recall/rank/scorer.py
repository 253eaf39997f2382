"""The fitted model that turns a candidate's features into the log-odds that it is needed.

Its numbers are in `scorer.json`, which `python -m bench.recall.fit --write` rebuilds from `bench/vaults`.
"""

import functools
from pathlib import Path

import msgspec
import numpy as np

from vault.recall.arrays import Floats
from vault.recall.bag_of_words import bag_of_words, scale
from vault.recall.match import BASE, SIGNALS
from vault.recall.rank.features import FEATURES

SCORER_FILE = Path(__file__).with_name("scorer.json")
# The order in which evidence is added, to see what each kind adds to those before it.
STEPS = tuple(signal for signal in SIGNALS if signal in FEATURES.values())


class Numbers(msgspec.Struct):
    """A network with one hidden layer. Each list of weights has one for each unit."""

    inputs: dict[str, list[float]]  # each feature's weight in each unit
    offsets: list[float]
    bends: list[float]  # 1 for a unit that bends upwards, as "both" does; -1 for one like "either"; or 0
    outputs: list[float]
    sharpness: float  # log-odds for each point of the network's output
    rivalry: float  # what a candidate loses for the strength of all the candidates together
    model: str  # the embedding model that `need` is for
    need: list[float]  # the direction of messages that need memory, away from small talk
    need_offset: float
    need_words: dict[str, float]  # the same by a message's words, for when the model can't read it


class Scorer:
    """Scores the candidates of one query together, since a match means less among many that are as good."""

    def __init__(self, numbers: Numbers) -> None:
        self.numbers = numbers
        inputs = np.array([numbers.inputs[name] for name in FEATURES], np.float32)
        step_of = np.array([(BASE, *STEPS).index(signal) for signal in FEATURES.values()])
        # The weights with none of the evidence, with the first kind, with the first two, and so on.
        self._inputs = np.array([inputs * (step_of <= step)[:, None] for step in range(len(STEPS) + 1)])
        self._offsets, self._bends, self._outputs, self._need = (
            np.array(row, np.float32)
            for row in (numbers.offsets, numbers.bends, numbers.outputs, numbers.need)
        )

    def fitness(self, features: Floats) -> Floats:
        """How well each candidate fits, after each of `STEPS` and before them: shape `(steps + 1, candidates)`."""
        sums = features @ self._inputs + self._offsets
        fitness: Floats = (sums + self._bends * np.sqrt(sums * sums + 1)) @ self._outputs
        return fitness.astype(float)

    def shift(self, fitness: Floats, text: str, model: str, vector: Floats | None, grasp: float) -> float:
        """What is added to every candidate's log-odds, given the fitness of all, the message and its vector."""
        numbers = self.numbers
        shift = -numbers.rivalry * float(np.logaddexp.reduce(fitness))
        words = bag_of_words(text)
        shift += scale(len(words)) * sum(numbers.need_words.get(word, 0) for word in sorted(words))
        if vector is not None and model == numbers.model:
            shift += grasp * (float(vector @ self._need) + numbers.need_offset)
        return shift


@functools.cache
def shipped_scorer() -> Scorer:
    """The scorer that comes with memvault."""
    return Scorer(msgspec.json.decode(SCORER_FILE.read_bytes(), type=Numbers))
