"""Fixtures for the tests of the search index. They use the real embedding model."""

import pytest

from vault.recall.cache import CacheFolder
from vault.recall.embed.embedder import Embedder
from vault.recall.search_index import Index
from vault.settings import Settings


@pytest.fixture(scope="session")
def embedder():
    """The default model, fetched if need be."""
    embedder = Embedder(Settings().embedding_model)
    Index(CacheFolder(None), embedder).warm()
    assert embedder.model, embedder.problem
    return embedder


@pytest.fixture(params=["with the model", "without it"])
def either(request, embedder):
    """The model, and then none, for what must hold both ways."""
    return embedder if request.param == "with the model" else None


@pytest.fixture
def index_of():
    """Builds indexes, and closes them afterwards."""
    built = []

    def build(entries, embedder=None, cache=None):
        built.append(Index(CacheFolder(cache), embedder))
        built[-1].sync(entries)
        return built[-1]

    yield build
    for index in built:
        index.close()


@pytest.fixture
def embedded(embedder, monkeypatch):
    """The texts that the model embeds from now on."""
    texts, embed = [], embedder.model.embed
    monkeypatch.setattr(embedder.model, "embed", lambda batch: texts.extend(batch) or embed(batch))
    return texts
