"""A vault with a scripted model and a clock that tests can move."""

import pytest

from tests.learn.talk import Clock


@pytest.fixture(autouse=True)
def by_keyword(home, monkeypatch):
    """Loading the embedding model would take most of these tests' time."""
    monkeypatch.setenv("MEMVAULT_EMBEDDINGS", "off")


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def vault(llm, open_vault, clock):
    return open_vault(clock=clock)


@pytest.fixture
def bare(open_vault, clock):
    """A vault with no model."""
    return open_vault(clock=clock)
