"""Search and recall over a store and its linked files, with the index kept in step with them."""

import threading
from collections.abc import Container, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from vault.entries.entry import Entry
from vault.entries.scope import Scope
from vault.links.links import Links
from vault.llm.meter import Meter
from vault.llm.model import Model, is_slow
from vault.recall.cache import CacheFolder
from vault.recall.explanation import Explanation, verdict, verdicts
from vault.recall.inject.rerank import CANDIDATES, Outcome, rerank
from vault.recall.inject.selection import Hit, Judge, Recall, select
from vault.recall.inject.wording import Wording
from vault.recall.match import Mode, Within
from vault.recall.query import Query, check_query
from vault.settings import Settings
from vault.situation import Situation
from vault.store.store import Store

if TYPE_CHECKING:
    from vault.recall.embed.embedder import Embedder
    from vault.recall.search_index import Index

_MEMORIES = "memories"


class Retriever:
    """Finds a vault's entries. The index, and numpy with it, is loaded by the first call that needs it."""

    def __init__(self, store: Store, settings: Settings, meter: Meter, links: Links) -> None:
        self._store = store
        self._settings = settings
        self._meter = meter
        self._links = links
        self._lock = threading.Lock()
        self._index: Index | None = None
        self._synced: tuple[int, int] | None = None
        self._purges = store.purges

    @cached_property
    def embedder(self) -> "Embedder | None":
        """The embedding model that every index of this vault shares."""
        from vault.recall.embed.embedder import Embedder

        return Embedder(self._settings.embedding_model) if self._settings.embeddings else None

    def expect(self, message: str, before: str) -> None:
        """Set the embedding model to work for a search that is about to be made: on the reply, if there is one."""
        if self.embedder and (self._index or self._store.entries()):
            self.embedder.expect(before.rstrip() or message)

    def new_index(self, name: str, *, read_only: bool = False) -> "Index":
        """An index with a cache folder of its own."""
        from vault.recall.search_index import Index

        folder = self._store.folder.private / "cache" / name
        return Index(CacheFolder(folder, read_only=read_only or not self._store.is_writable), self.embedder)

    def index(self) -> "Index":
        """The index of the memories and the linked entries, as the files are now."""
        self._store.refresh()
        return self._synced_index()

    def search(
        self,
        situation: Situation,
        limit: int,
        scope: Within,
        mode: Mode = "hybrid",
        *,
        among: Sequence[Entry] | None = None,
    ) -> list[Hit]:
        """The best matches as of the store's last refresh, best first; or the best `among` other entries."""
        check_query(situation.text, limit, mode)
        if not limit:
            return []
        query = Query.of(situation)
        if among is None:
            return self._search(query, limit, scope, mode)
        # It borrows what the cache holds, and leaves in it nothing of entries that are gone.
        index, by_id = self.new_index(_MEMORIES, read_only=True), {entry.id: entry for entry in among}
        try:
            index.sync(among)
            return [Hit(by_id[m.id], m) for m in index.search(query, limit=limit, mode=mode, within=scope)]
        finally:
            index.close()

    def recall(
        self, situation: Situation, scope: Scope, model: Model | None, exclude: Container[str] = ()
    ) -> Recall:
        """What to inject in a situation, less the entries that the model can see already."""
        return self._recall(situation, replace(scope, faded=True), model, exclude)[1]

    def explain(
        self, situation: Situation, scope: Scope, model: Model | None, entry: Entry | None
    ) -> Explanation:
        """A recall's stages, and what became of `entry` in it."""
        scope = replace(scope, faded=True)
        candidates, recall = self._recall(situation, scope, model, ())
        judged = verdicts(candidates, recall, scope)
        asked_about = next((v for v in judged if entry and v.hit.entry.id == entry.id), None)
        if entry and not asked_about:
            # One that is out of scope is scored as if it were in, which shows whether moving it would help.
            within = scope if scope(entry) else lambda other: other.id == entry.id or scope(other)
            match, rank = self.index().explain(Query.of(situation), entry.id, within=within)
            asked_about = verdict(Hit(entry, match), rank if scope(entry) else 0, recall, scope)
        return Explanation(judged, recall.rerank, recall.notes, recall.text, asked_about)

    def match_in_another_project(self, situation: Situation, scope: Scope) -> Entry | None:
        """The best entry that only its project keeps out of a scope, if it plausibly matches by its words."""
        if not self._store.projects().keys() - (scope.projects or ()):
            return None
        anywhere = replace(scope, projects=None)
        hits = self._search(Query.of(situation), 1, lambda e: anywhere(e) and not scope(e), "keyword")
        return hits[0].entry if hits and hits[0].match.strength != "none" else None

    def goes_by_words(self, text: str) -> bool:
        """Whether a text is in a script that the embedding model can't read, so that only its words are matched."""
        model = self.embedder.load() if self.embedder and not self.embedder.absence() else None
        return model is not None and any(map(str.isalpha, text)) and not model.can_read(text)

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

    def _synced_index(self) -> "Index":
        with self._lock:
            generations = self._store.generation, self._links.refresh()
            self._index = self._index or self.new_index(_MEMORIES)
            if generations != self._synced:
                self._index.sync([*self._store.entries(), *self._links.entries()])
                self._synced = generations
            if self._purges != self._store.purges:
                self._purges = self._store.purges
                self._index.erase()
            return self._index

    def _search(self, query: Query, limit: int, scope: Within, mode: Mode = "hybrid") -> list[Hit]:
        matches = self._synced_index().search(query, limit=limit, mode=mode, within=scope)
        return [Hit(entry, match) for match in matches if (entry := self._entry(match.id))]

    def _entry(self, entry_id: str) -> Entry | None:
        return self._store.get(entry_id) or self._links.get(entry_id)

    def _recall(
        self, situation: Situation, scope: Scope, model: Model | None, exclude: Container[str]
    ) -> tuple[list[Hit], Recall]:
        query, wanted = Query.of(situation), max(CANDIDATES, self._settings.recall_entries)
        # The opener's entries are often the best matches, and must not use up the candidates' places.
        found = self._search(query, wanted * 3 // 2 if exclude else wanted, scope)
        candidates = [hit for hit in found if hit.entry.id not in exclude][:wanted]
        wording = Wording.of(self._store, situation)
        recall = select(query.text, candidates, self._settings, wording, self._judge(query, model))
        recall.notes += filter(None, [*self._store.problems(), self.limitation()])
        return candidates, recall

    def _judge(self, query: Query, model: Model | None) -> Judge | Outcome:
        """The re-rank, or why there is none."""
        if not self._settings.rerank:
            return "off"
        if model is None:
            return "no_model"
        if query.moment != "message":
            return "not_a_message"
        if is_slow(model):
            return "slow_model"
        return partial(rerank, self._meter, model, query, timeout=self._settings.rerank_timeout)
