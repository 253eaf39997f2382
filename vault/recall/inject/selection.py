"""From the best matches to what is injected: the re-rank, the budget and the fenced block."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice

import msgspec

from vault.entries.entry import Entry
from vault.errors import ModelError
from vault.recall.inject.entry_text import dispute_note, with_id
from vault.recall.match import Match
from vault.settings import Settings
from vault.text.fence import SEPARATOR, as_data, fenced

_EXCERPT_CHARS = 1_200
_CANDIDATE_CHARS = 500
_PIECES = re.compile(r".{1,200}?(?:[.!?]\s+|[。！？\n]+|\Z)|.{1,200}", re.S)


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

    def __init__(self, hits: Iterable[Hit] = (), text: str = "") -> None:
        super().__init__(hits)
        self.text = text
        self.notes: list[str] = []
        self.rerank = ""  # what became of the re-rank, in a few words
        self.picked: list[Hit] = list(self)  # before the budget was applied


def select(
    query: str,
    candidates: Sequence[Hit],
    settings: Settings,
    disputes: Mapping[str, str],
    judge: Callable[[list[str]], list[int]] | None,
) -> Recall:
    """What to inject. `judge` is the re-rank, which is called only where it could change the outcome."""
    local = _within_budget(query, [hit for hit in candidates if hit.match.relevant], settings, disputes)
    plausible = [hit for hit in candidates if hit.match.strength != "none"]
    if judge is None:
        local.rerank = "no model is set" if settings.rerank else "switched off"
    elif not plausible:
        local.rerank = "skipped, as nothing is plausible"
    elif plausible == local and all(hit.match.strength == "strong" for hit in plausible):
        local.rerank = "skipped, as every plausible entry is strong and fits"
    else:
        try:
            picks = judge([_shown(hit.entry, query, _CANDIDATE_CHARS) for hit in candidates])
        except ModelError as error:
            local.rerank = f"failed: {error}"
            local.notes.append(f"The re-rank failed, so the local order was used: {error}.")
        else:
            judged = _within_budget(query, [candidates[pick] for pick in picks], settings, disputes)
            judged.rerank = f"picked {len(picks)} of {len(candidates)}"
            return judged
    return local


def excerpt(text: str, query: str, length: int) -> str:
    """The stretch of `text`, about `length` characters long, that shares most with the query."""
    if len(text) <= length:
        return text
    from vault.text.tokens import terms

    asked = set(terms(query))
    pieces = list(_PIECES.finditer(text))
    shared = [asked.intersection(terms(piece.group())) for piece in pieces]
    counts: dict[str, int] = {}
    for term in (term for own in shared for term in own):
        counts[term] = counts.get(term, 0) + 1
    best = max(range(len(pieces)), key=lambda n: sum(1 / counts[term] for term in sorted(shared[n])))
    start = next(
        p.start() for p in islice(pieces, best + 1) if pieces[best].start() - p.start() <= length // 3
    )
    end = start + length
    return f"{'…' if start else ''}{text[start:end].strip()}{'…' if end < len(text) else ''}"


def _shown(entry: Entry, query: str, length: int) -> str:
    # Masking comes first: a secret cut in two would no longer be recognised.
    return as_data(with_id(entry, excerpt(as_data(entry.text), query, length)))


def _within_budget(
    query: str, picked: Sequence[Hit], settings: Settings, disputes: Mapping[str, str]
) -> Recall:
    whole_room = room = settings.recall_chars - len(fenced("recall", []))
    hits: list[Hit] = []
    parts: list[str] = []
    for hit in picked:
        if len(hits) == settings.recall_entries:
            break
        note = dispute_note(disputes.get(hit.entry.id))
        part = as_data(with_id(hit.entry) + note) if len(hit.entry.text) <= whole_room else None
        if part is None or len(part) > whole_room:
            note += "\n(An excerpt; memory_get has the whole entry.)"
            part = _shown(hit.entry, query, min(_EXCERPT_CHARS, whole_room // 2)) + as_data(note)
        if len(part) <= room:
            hits.append(hit)
            parts.append(part)
            room -= len(part) + len(SEPARATOR)
    recall = Recall(hits, fenced("recall", parts) if hits else "")
    recall.picked = list(picked)
    return recall
