import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.support.notes import NOTES, crowd, entries, entry, first, ids
from vault.recall.cache import CacheFolder
from vault.recall.index import term_table
from vault.recall.search_index import Index

POOL = entries({**NOTES, "twin": NOTES["canoe"], "asks": "(2025-02-03) Staged the canoes?", "bare": "..."})
QUERIES = ("stagign canoe", "written in pg-east", "部署绿茶", "elastic in February", "the")
versions = st.lists(
    st.lists(st.tuples(st.sampled_from(POOL), st.sampled_from([5, 5, 8])), unique_by=lambda pair: pair[0].id),
    min_size=2,
    max_size=4,
)
# More text than a search waits for.
BACKLOG = [replace(e, text=f"{e.text} in the long aisle behind the loading dock" * 2) for e in crowd(420)]


@settings(max_examples=30)
@given(versions, st.booleans())
def test_an_index_that_followed_every_edit_equals_a_fresh_one(embedder, history, with_model):
    followed, fresh = (Index(CacheFolder(None), embedder if with_model else None) for _ in range(2))
    for version in history:
        current = [e if importance == 5 else replace(e, importance=importance) for e, importance in version]
        followed.sync(current)
        followed.search(QUERIES[0], limit=1)

    fresh.sync(current)

    for query in QUERIES:
        expected = {match.id: match.score for match in fresh.search(query, limit=20)}
        assert {m.id: m.score for m in followed.search(query, limit=20)} == pytest.approx(expected, abs=1e-4)


def test_an_edit_reads_and_embeds_one_entry(index_of, embedder, embedded, monkeypatch):
    notes = entries()
    index = index_of(notes, embedder)
    index.warm()
    embedded.clear()
    read, count_terms = [], term_table.count_terms
    monkeypatch.setattr(term_table, "count_terms", lambda e: read.append(e.text) or count_terms(e))

    index.sync([replace(notes[-1], hits=3), entry("new", "Plays the bassoon"), *notes[1:-1]])

    assert first(index, "woodwind music") == "new"
    assert read == embedded == ["Plays the bassoon"]


def test_a_filter_sees_a_change_that_does_not_affect_ranking(index_of):
    def by_hand(candidate):
        return candidate.owner == "human"

    index = index_of([entry("a", "Owns a canoe")])
    assert ids(index.search("canoe", limit=1, within=by_hand)) == ["a"]

    index.sync([entry("a", "Owns a canoe", owner="auto")])

    assert index.search("canoe", limit=1, within=by_hand) == []


def test_keyword_mode_embeds_nothing(index_of, embedder, embedded):
    assert first(index_of(entries(), embedder), "canoe", mode="keyword") == "canoe"
    assert embedded == []


@pytest.fixture
def stalled(embedder, monkeypatch):
    """Slows the model down on the backlog's entries, so that no test sees the end of them."""
    embed = embedder.model.embed
    monkeypatch.setattr(
        embedder.model, "embed", lambda texts: time.sleep(0.2 * ("dock" in texts[0])) or embed(texts)
    )


def test_a_large_vault_answers_at_once_and_embeds_an_edit_ahead_of_its_backlog(index_of, embedder, stalled):
    index = index_of(BACKLOG, embedder)

    assert first(index, "crate 3 part 23757") == "n3"
    index.sync([entry("new", "Plays the bassoon"), *BACKLOG])
    assert first(index, "woodwind music") == "new"

    status = index.status()
    assert 0 < status.embedded < status.total
    assert "not embedded yet" in status.reason


def test_searching_and_closing_do_not_wait_for_a_long_warm(index_of, embedder, stalled):
    index, started = index_of(BACKLOG, embedder), threading.Event()
    with ThreadPoolExecutor() as pool:
        warming = pool.submit(index.warm, lambda *_: started.set())
        started.wait()

        assert first(index, "crate 3 part 23757") == "n3"
        index.close()
        warming.result()

    assert index.status().embedded < len(BACKLOG)


def test_each_short_lived_index_adds_to_the_progress_of_the_last(index_of, embedder, stalled, tmp_path):
    progress = []
    for _ in range(3):
        index = index_of(BACKLOG, embedder, tmp_path / "cache")
        progress.append(index.status().embedded)
        index.search("crate", limit=1)
        index.close()

    assert 0 == progress[0] < progress[1] < progress[2]


def test_warm_reports_progress_and_leaves_nothing_to_embed(index_of, embedder):
    index, reports = index_of(crowd(150), embedder), []

    index.warm(lambda done, total: reports.append((done, total)))

    assert reports == sorted(reports)
    assert reports[-1] == (150, 150)
    assert (index.status().embedded, index.status().reason) == (150, None)


def test_threads_can_sync_search_warm_and_erase_at_once(index_of, embedder, tmp_path):
    notes = entries()
    index = index_of(notes, embedder, tmp_path / "cache")

    def edit():
        for count in range(40):
            index.sync([*crowd(count), *notes])

    with ThreadPoolExecutor(5) as pool:
        jobs = [
            pool.submit(edit),
            pool.submit(index.warm),
            pool.submit(lambda: [index.erase() for _ in range(9)]),
        ]
        found = set(pool.map(lambda _: first(index, "stagign 3080"), range(80)))
        for job in jobs:
            job.result()

    assert found == {"port"}
    index.warm()
    assert index.status().embedded == 39 + len(notes)
