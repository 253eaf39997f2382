"""From the best matches to what is injected: the re-rank, the budget and the fenced block."""

from collections.abc import Callable, Iterable, Sequence

import msgspec

from vault.entries.entry import Entry
from vault.errors import ModelError
from vault.recall.inject.blocks import Block, recall_block
from vault.recall.inject.rerank import CANDIDATES, Outcome, Rerank, excerpt_length
from vault.recall.inject.wording import Wording
from vault.recall.match import Match
from vault.settings import Settings

Judge = Callable[[list[str]], list[int]]


class Hit(msgspec.Struct, frozen=True):
    """An entry that a search found, and how well it matched."""

    entry: Entry
    match: Match

    @property
    def score(self) -> float:
        """The probability as log-odds, which orders the hits."""
        return self.match.score

    @property
    def probability(self) -> float:
        """The scorer's estimate, from 0 to 1, that the entry is needed."""
        return self.match.probability


class Recall(list[Hit]):
    """The hits worth injecting. `text` is their fenced block, and `notes` say what made the answer poorer."""

    def __init__(self, hits: Iterable[Hit] = (), block: Block | None = None) -> None:
        super().__init__(hits)
        self.block = block or Block("recall")
        self.text = self.block.text
        self.notes: list[str] = []
        self.rerank = Rerank("off")
        self.picked: list[Hit] = list(self)  # before the budget was applied

    @property
    def probabilities(self) -> dict[str, float]:
        """Each hit's probability, by its entry's id."""
        return {hit.entry.id: round(hit.probability, 3) for hit in self}


def select(
    query: str,
    candidates: Sequence[Hit],
    settings: Settings,
    wording: Wording,
    judge: Judge | Outcome,
) -> Recall:
    """What to inject. `judge` is the re-rank, called only where the scorer is unsure; or why there is none."""
    local = _within_budget(query, [hit for hit in candidates if hit.match.relevant], settings, wording)
    plausible = [hit for hit in candidates if hit.match.strength != "none"]
    if isinstance(judge, str):
        local.rerank = Rerank(judge)
    elif not plausible:
        local.rerank = Rerank("nothing_likely")
    elif plausible == local and all(hit.match.strength == "strong" for hit in plausible):
        local.rerank = Rerank("sure")
    else:
        shown = candidates[:CANDIDATES]
        length = excerpt_length([len(hit.entry.text) for hit in shown])
        try:
            picks = judge([wording.part(hit.entry, query, length).text for hit in shown])
        except ModelError as error:
            local.rerank = Rerank("failed", len(shown), error=str(error))
            local.notes.append(f"The re-rank failed, so the local order was used: {error}.")
        else:
            judged = _within_budget(query, [shown[pick] for pick in picks], settings, wording)
            judged.rerank = Rerank("picked", len(shown), len(picks))
            return judged
    return local


def _within_budget(query: str, picked: Sequence[Hit], settings: Settings, wording: Wording) -> Recall:
    block = recall_block([hit.entry for hit in picked], query, wording, settings)
    fitted = {part.entry_id for part in block.parts}
    recall = Recall((hit for hit in picked if hit.entry.id in fitted), block)
    recall.picked = list(picked)
    return recall
