"""How near the candidates' vectors are to a text's, and to each other."""

import numpy as np

from vault.recall.arrays import Floats, Ints, unit
from vault.recall.index.meaning import Meaning, Space
from vault.recall.rank.typical import Resemblance, shipped_typical

_BEST = 8
# How sharply the best candidates outweigh the others, where they are compared with each other.
_SHARPNESS = 5


class CandidateVectors:
    """The vectors of some entries: of each one's text, of its cues, and a blend of the two."""

    def __init__(self, space: Space, places: Ints, message: Meaning | None) -> None:
        self._space = space
        self._places = places
        self._has_cues = space.has_cues[places]
        self._texts = space.text_vectors(places, message.probes[: message.starts[1]] if message else None)
        self._blends, self._cues, self._agreement = self._texts, None, np.zeros(len(places))
        if self._has_cues.any():
            means = space.mean_cue_vectors(places)
            self._blends, self._cues = unit(self._texts + means), space.cue_vectors(places)
            self._agreement = np.vecdot(self._texts, means)
        self._uncued = (space.has_text[places] & ~self._has_cues).nonzero()[0]
        typical = shipped_typical(space.model.name, space.model.width) if len(self._uncued) else None
        self._resemblance = Resemblance(typical, self._texts[self._uncued]) if typical else None

    def matching(self, meaning: Meaning) -> dict[str, Floats]:
        """Each candidate's similarities to a text, which count as far as the model can read that text."""
        space, to_text = self._space, meaning.to_texts[self._places]
        probes, starts = meaning.probes.T, meaning.starts
        # Products this small stay on one thread, which one product of all the vectors would not.
        to_blends = space.calibrated((self._blends[:, None] @ probes)[:, 0])
        found = {"text": to_text, "all_cues": meaning.to_cues[self._places], "nearest_cue": to_text}
        to_any = to_blends
        if self._cues is not None:
            to_cues = space.calibrated(self._cues @ probes)
            to_any = np.where(self._has_cues[:, None], to_cues.max(axis=1), to_blends)
            found["nearest_cue"] = np.where(self._has_cues, to_any[:, : starts[1]].max(axis=1), to_text)
        names = ("blend", "ending", "phrase", "word")
        found |= zip(names, np.maximum.reduceat(to_blends, starts, axis=1).T, strict=True)
        found |= zip(
            ("cue_ending", "cue_phrase"), np.maximum.reduceat(to_any, starts, axis=1).T[1:], strict=False
        )
        found["each_word"] = np.maximum(to_any, to_blends)[:, starts[3] :].mean(axis=1)
        if self._resemblance:
            borrowed = self._resemblance.matching(meaning.probes, starts)
            found |= {name: self._of_uncued(values) for name, values in borrowed.items()}
        return {name: meaning.grasp * values for name, values in found.items()}

    def own(self) -> dict[str, Floats]:
        """What each candidate's vectors say of it, whatever the query."""
        space = self._space
        count = space.embedded
        # Less its likeness to itself, which in a small vault would be most of it.
        generic = (
            np.maximum(np.vecdot(self._texts, space.centre) - 1 / max(count, 1), 0) * count / (count + 5)
        )
        return {
            "has_vector": space.has_text[self._places].astype(float),
            "has_cue_vectors": self._has_cues.astype(float),
            "generic": generic,
            "typical": self._of_uncued(self._resemblance.closest if self._resemblance else 0),
            "cues_agree": self._agreement,
        }

    def among_themselves(self, leads: Floats) -> dict[str, Floats]:
        """How like the best candidates each one is, on the whole and at most."""
        best = (-leads).argsort(kind="stable")[:_BEST]
        likeness = np.vecdot(self._blends[:, None], self._blends[best])
        likeness[best, np.arange(len(best))] = 0
        weights = np.exp(_SHARPNESS * (leads - leads[best[0]]))
        return {
            "like_the_best": likeness @ weights[best] / weights.sum(),
            "like_a_better_one": (likeness * (leads[best] > leads[:, None])).max(axis=1),
        }

    def _of_uncued(self, values: Floats | float) -> Floats:
        """For each candidate its value, or 0 if it has cues of its own."""
        spread = np.zeros(len(self._places))
        spread[self._uncued] = values
        return spread
