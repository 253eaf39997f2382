"""The search index over a list of entries."""

import math
import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from vault.recall.embedder import Embedder, Floats
from vault.recall.match import IndexStatus, Match, Mode, Progress, Strength, Within
from vault.recall.tokens import terms
from vault.store.entry import Entry


class Index:
    """Finds entries by their words and their meaning."""

    def __init__(self, cache_folder: Path | None, embedder: Embedder | None) -> None:
        self._embedder = embedder
        self._lock = threading.RLock()
        self._entries: list[Entry] = []
        self._terms: dict[str, Counter[str]] = {}
        self._vectors: dict[str, Floats] = {}

    def sync(self, entries: Sequence[Entry]) -> None:
        """Make the index hold exactly these entries, given in file order."""
        with self._lock:
            self._entries = list(entries)
            self._terms = {t: self._terms.get(t) or Counter(terms(t)) for t in map(_text, entries)}

    def search(
        self, query: str, *, limit: int, mode: Mode = "hybrid", within: Within | None = None
    ) -> list[Match]:
        """The best matches, best first."""
        return [match for match in self._rank(query, mode, within) if match.score > 0][:limit]

    def explain(self, query: str, entry_id: str, *, within: Within | None = None) -> tuple[Match, int]:
        """Any entry's match and its rank, from 1. The rank is 0 for an entry outside `within`."""
        for rank, match in enumerate(self._rank(query, "hybrid", within), 1):
            if match.id == entry_id:
                return match, rank
        return Match(entry_id, 0, {}, "none", False), 0

    def similar_pairs(
        self, ids: Collection[str] | None = None, *, per_entry: int = 3
    ) -> list[tuple[str, str, float]]:
        """Pairs of entries that may repeat or contradict each other, most alike first."""
        with self._lock:
            words = {entry.id: set(self._terms[_text(entry)]) for entry in self._entries}
        holders = defaultdict(list)
        for entry_id, own in words.items():
            for term in own:
                holders[term].append(entry_id)
        pairs = {}
        for one in words.keys() & (words if ids is None else ids):
            shared = Counter(other for term in words[one] for other in holders[term][:200] if other != one)
            for other, count in shared.most_common(per_entry):
                pairs[min(one, other), max(one, other)] = 2 * count / (len(words[one]) + len(words[other]))
        return sorted(((*pair, s) for pair, s in pairs.items() if s >= 0.4), key=lambda p: (-p[2], p))

    def warm(self, progress: Progress | None = None) -> None:
        """Return once everything is embedded, or the model proved unavailable."""
        self._rank("", "hybrid", None)
        if progress:
            progress(len(self._entries), len(self._entries))

    def status(self) -> IndexStatus:
        """How far search by meaning is ready."""
        reason = self._embedder.problem if self._embedder else "embeddings are switched off"
        return IndexStatus(sum(_text(e) in self._vectors for e in self._entries), len(self._entries), reason)

    def erase(self) -> None:
        """Drop every trace of entries that were not in the last sync."""
        with self._lock:
            self._vectors = {text: vector for text, vector in self._vectors.items() if text in self._terms}

    def close(self) -> None:
        """Release what the index holds."""
        self._vectors = {}

    def _rank(self, query: str, mode: Mode, within: Within | None) -> list[Match]:
        with self._lock:
            model = self._embedder.load() if self._embedder and mode != "keyword" else None
            asked = set(terms(query))
            counts = Counter(term for own in self._terms.values() for term in asked & own.keys())
            rarity = {term: math.log(1 + len(self._terms) / count) for term, count in counts.items()}
            vector = model.embed(query) if model else None
            matches = []
            for entry in filter(within, self._entries):
                text = _text(entry)
                words = sum(rarity[term] for term in sorted(asked & self._terms[text].keys()))
                signals = {"words": words / 10} if mode != "semantic" else {}
                if model and vector is not None:
                    if text not in self._vectors:
                        self._vectors[text] = model.embed(text)
                    signals["meaning"] = float(self._vectors[text] @ vector)
                score = sum(signals.values())
                strength: Strength = "strong" if score > 0.9 else "plausible" if score > 0.2 else "none"
                relevant = bool(asked) and (score > 0.3 or (words > 0 and not model))
                matches.append(Match(entry.id, score, signals, strength, relevant))
            return sorted(matches, key=lambda match: -match.score)


def _text(entry: Entry) -> str:
    parts = (entry.heading, entry.title, entry.text, entry.context, entry.key, *entry.tags, *entry.keywords)
    return "\n".join(filter(None, parts))
