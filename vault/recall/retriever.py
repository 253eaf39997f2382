"""Search, recall and the opener over a store, with the index kept in step with it."""

import threading
from collections.abc import Container
from functools import cached_property, partial
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from vault.entries.entry import Entry
from vault.entries.scope import Scope
from vault.errors import InvalidInput
from vault.llm.meter import Meter
from vault.llm.model import Model
from vault.recall.inject.rerank import CANDIDATES, rerank
from vault.recall.inject.selection import Hit, Recall, select
from vault.recall.inject.wording import Wording
from vault.recall.match import Mode
from vault.settings import Settings
from vault.situation import Situation
from vault.store.store import Store

if TYPE_CHECKING:
    from vault.recall.embed.embedder import Embedder
    from vault.recall.search_index import Index

MAX_QUERY_CHARS = 200_000
_EXCLUDED = {
    "person": "it is another person's",
    "project": "it belongs to another workspace",
    "session": "it belongs to another session",
    "archived": "it is archived",
}


class Verdict(msgspec.Struct, frozen=True):
    """What became of one entry in a recall, and why."""

    hit: Hit
    rank: int
    recalled: bool
    reason: str


class Explanation(msgspec.Struct, frozen=True):
    """Every stage of one recall. `text` is the block that it would inject."""

    candidates: list[Verdict]
    rerank: str
    notes: list[str]
    text: str
    asked_about: Verdict | None = None


class Retriever:
    """The index, and numpy with it, is loaded by the first call that needs it."""

    def __init__(self, store: Store, settings: Settings, meter: Meter) -> None:
        self._store = store
        self._settings = settings
        self._meter = meter
        self._lock = threading.Lock()
        self._index: Index | None = None
        self._synced = -1
        self._purges = store.purges

    @cached_property
    def embedder(self) -> "Embedder | None":
        """The embedding model that every index of this vault shares."""
        from vault.recall.embed.embedder import Embedder

        return Embedder(self._settings.embedding_model) if self._settings.embeddings else None

    def new_index(self, name: str) -> "Index":
        """An index with a cache folder of its own."""
        from vault.recall.search_index import Index

        cache = self._store.folder.private / "cache" / name
        return Index(cache if self._store.is_writable else None, self.embedder)

    def index(self) -> "Index":
        """The index of the memories, as the files are now."""
        self._store.refresh()
        return self._synced_index()

    def _synced_index(self) -> "Index":
        with self._lock:
            generation = self._store.generation
            self._index = self._index or self.new_index("memories")
            if generation != self._synced:
                self._index.sync(self._store.entries())
                self._synced = generation
            if self._purges != self._store.purges:
                self._purges = self._store.purges
                self._index.erase()
            return self._index

    def search(self, situation: Situation, limit: int, scope: Scope, mode: Mode = "hybrid") -> list[Hit]:
        """The best matches as of the store's last refresh, best first."""
        query = situation.text
        check_query(query, limit, mode)
        matches = self._synced_index().search(query, limit=limit, mode=mode, within=scope) if limit else []
        return [Hit(entry, match) for match in matches if (entry := self._store.get(match.id))]

    def recall(
        self, situation: Situation, scope: Scope, model: Model | None, exclude: Container[str] = ()
    ) -> Recall:
        """What to inject for a message, less the entries that the model can see already."""
        return self._recall(situation, scope, model, exclude)[1]

    def explain(
        self, situation: Situation, scope: Scope, model: Model | None, entry: Entry | None
    ) -> Explanation:
        """A recall's stages, and what became of `entry` in it."""
        candidates, recall = self._recall(situation, scope, model, ())
        verdicts = [_verdict(hit, rank, recall) for rank, hit in enumerate(candidates, 1)]
        asked_about = next((v for v in verdicts if entry and v.hit.entry.id == entry.id), None)
        if entry and not asked_about:
            match, rank = self.index().explain(situation.text, entry.id, within=scope)
            beyond = f"it ranks {rank}, and only the top {CANDIDATES} go on" if rank > CANDIDATES else ""
            reason = _EXCLUDED.get(scope.excludes(entry)) or beyond or "nothing in it matches the message"
            asked_about = Verdict(Hit(entry, match), rank, False, reason)
        return Explanation(verdicts, recall.rerank, recall.notes, recall.text, asked_about)

    def limitation(self) -> str:
        """Why the last search could not use meaning throughout, if that is so and it is not switched off."""
        reason = self._index.status().reason if self._index and self._settings.embeddings else None
        return f"Search by meaning is limited: {reason}." if reason else ""

    def close(self) -> None:
        """Save the index's caches."""
        if self._index:
            self._store.refresh()
            # What another process purged meanwhile must not be written back into the caches.
            (self.index() if self._purges != self._store.purges else self._index).close()

    def _recall(
        self, situation: Situation, scope: Scope, model: Model | None, exclude: Container[str]
    ) -> tuple[list[Hit], Recall]:
        settings, query = self._settings, situation.text
        if len(query) > MAX_QUERY_CHARS:  # a turn must not fail for a long paste; its ends hold the question
            query = f"{query[: MAX_QUERY_CHARS // 2 - 1]}\n{query[-MAX_QUERY_CHARS // 2 :]}"
        found = self.search(
            replace(situation, said=query, attached=""), max(CANDIDATES, settings.recall_entries), scope
        )
        candidates = [hit for hit in found if hit.entry.id not in exclude]

        def judge(model: Model, texts: list[str]) -> list[int]:
            return rerank(self._meter, model, query, texts[:CANDIDATES], settings.rerank_timeout)

        judging = partial(judge, model) if model and settings.rerank else None
        recall = select(query, candidates, settings, Wording.of(self._store, situation), judging)
        recall.notes += filter(None, [*self._store.problems(), self.limitation()])
        return candidates, recall


def check_query(query: str, limit: int, mode: str = "hybrid") -> None:
    """Refuse a search that is out of bounds."""
    if len(query) > MAX_QUERY_CHARS:
        raise InvalidInput(f"The query has {len(query):,} characters and the limit is {MAX_QUERY_CHARS:,}.")
    if limit < 0:
        raise InvalidInput("The limit must not be negative.")
    if mode not in ("hybrid", "keyword", "semantic"):
        raise InvalidInput(f"There is no search mode {mode!r}: use hybrid, keyword or semantic.")


def _verdict(hit: Hit, rank: int, recall: Recall) -> Verdict:
    by_model = recall.rerank.startswith("picked")
    if hit in recall:
        return Verdict(hit, rank, True, "the model picked it" if by_model else "it is relevant")
    if hit in recall.picked:
        return Verdict(hit, rank, False, "better entries filled the budget")
    return Verdict(hit, rank, False, "the model passed it over" if by_model else "the match is too weak")
