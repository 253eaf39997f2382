"""From the best matches to what is injected: the re-rank, the budget and the fenced block."""

from collections.abc import Callable, Iterable, Sequence

import msgspec

from vault.entries.entry import Entry
from vault.errors import ModelError
from vault.recall.inject.blocks import Block, recall_block
from vault.recall.inject.excerpts import excerpt as excerpt
from vault.recall.inject.wording import Wording
from vault.recall.match import Match
from vault.settings import Settings

_CANDIDATE_CHARS = 500


class Hit(msgspec.Struct, frozen=True):
    """An entry that a search found, and how well it matched."""

    entry: Entry
    match: Match

    @property
    def score(self) -> float:
        """Orders the hits of one search; it means nothing from one query to the next."""
        return self.match.score


class Recall(list[Hit]):
    """The hits worth injecting. `text` is their fenced block, and `notes` say what made the answer poorer."""

    def __init__(self, hits: Iterable[Hit] = (), block: Block | None = None) -> None:
        super().__init__(hits)
        self.block = block or Block("recall")
        self.text = self.block.text
        self.notes: list[str] = []
        self.rerank = ""  # what became of the re-rank, in a few words
        self.picked: list[Hit] = list(self)  # before the budget was applied


def select(
    query: str,
    candidates: Sequence[Hit],
    settings: Settings,
    wording: Wording,
    judge: Callable[[list[str]], list[int]] | None,
) -> Recall:
    """What to inject. `judge` is the re-rank, which is called only where it could change the outcome."""
    local = _within_budget(query, [hit for hit in candidates if hit.match.relevant], settings, wording)
    plausible = [hit for hit in candidates if hit.match.strength != "none"]
    if judge is None:
        local.rerank = "no model is set" if settings.rerank else "switched off"
    elif not plausible:
        local.rerank = "skipped, as nothing is plausible"
    elif plausible == local and all(hit.match.strength == "strong" for hit in plausible):
        local.rerank = "skipped, as every plausible entry is strong and fits"
    else:
        try:
            picks = judge([wording.part(hit.entry, query, _CANDIDATE_CHARS).text for hit in candidates])
        except ModelError as error:
            local.rerank = f"failed: {error}"
            local.notes.append(f"The re-rank failed, so the local order was used: {error}.")
        else:
            judged = _within_budget(query, [candidates[pick] for pick in picks], settings, wording)
            judged.rerank = f"picked {len(picks)} of {len(candidates)}"
            return judged
    return local


def _within_budget(query: str, picked: Sequence[Hit], settings: Settings, wording: Wording) -> Recall:
    block = recall_block([hit.entry for hit in picked], query, wording, settings)
    fitted = {part.entry_id for part in block.parts}
    recall = Recall((hit for hit in picked if hit.entry.id in fitted), block)
    recall.picked = list(picked)
    return recall
