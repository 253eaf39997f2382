"""How near the candidates' vectors are to a text's, and to each other."""

import numpy as np

from vault.recall.arrays import Floats, Ints, unit
from vault.recall.index.meaning import Meaning, Space

_BEST = 8
# How sharply the best candidates outweigh the others, where they are compared with each other.
_SHARPNESS = 5
_ENTRIES_TO_KNOW_THE_CENTRE = 30


class CandidateVectors:
    """The vectors of some entries: of each one's text, of its cues, and a blend of the two."""

    def __init__(self, space: Space, places: Ints) -> None:
        self._space = space
        self._places = places
        self._has_cues = space.has_cues[places]
        self._texts = space.text_vectors(places)
        self._blends, self._cues, self._agreement = self._texts, None, np.zeros(len(places))
        if self._has_cues.any():
            means = space.mean_cue_vectors(places)
            self._blends, self._cues = unit(self._texts + means), space.cue_vectors(places)
            self._agreement = np.vecdot(self._texts, means)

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
        found["apart_from_the_rest"] = self._apart(meaning.probes[0])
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

    def _apart(self, vector: Floats) -> Floats:
        """The similarity that is left without the direction which the whole vault has in common."""
        space = self._space
        centre = unit(space.centre) * min(space.embedded / _ENTRIES_TO_KNOW_THE_CENTRE, 1) ** 0.5
        own, theirs = vector @ centre, np.vecdot(self._blends, centre)
        left = np.vecdot(self._blends, vector) - own * theirs
        apart: Floats = left / np.sqrt(np.maximum((1 - own**2) * (1 - theirs**2), 0.05))
        return apart
