"""The LLM re-rank improves recall when it can, and never holds it up."""

import json

import pytest

from tests.support.files import save
from tests.support.scripted_model import Raw
from vault import Settings

QUESTION = "how do I deploy the service?"


@pytest.fixture(autouse=True)
def notes(folder):
    save(
        folder / "MEMORY.md",
        *(f"Deploy service {n} with script number {n}" for n in range(30)),
        "Zanzibar ferry: pier 4",
    )


@pytest.fixture
def local(open_vault):
    vault = open_vault(settings=Settings())
    vault.warm()
    return [hit.entry.id for hit in vault.recall(QUESTION)]


def test_the_model_picks_from_thirty_candidates(llm, open_vault):
    llm.say('Sure!\n```json\n{"relevant": [30, "2", 2, 99]}\n```')

    hits = open_vault().recall(QUESTION)

    [request] = llm.requests
    shown = json.loads(request["messages"][1]["content"])["memories"]
    assert len(shown) == 30
    assert [hit.entry.text in shown[n]["text"] for hit, n in zip(hits, (29, 1), strict=True)] == [True, True]
    assert (request["temperature"], request["thinking"]) == (0, {"type": "disabled"})


def test_none_is_a_valid_answer(llm, open_vault):
    llm.say({"relevant": []})

    hits = open_vault().recall(QUESTION)

    assert (hits, hits.text, len(llm.requests)) == ([], "", 1)


@pytest.mark.parametrize(
    "reply", ["", "no idea", '{"relevant": [1, 2', {"relevant": [99]}, Raw(401), Raw(200, "<html>")]
)
def test_a_failure_gives_the_local_order_and_the_reason(reply, local, llm, open_vault):
    llm.say(reply)

    hits = open_vault().recall(QUESTION)

    assert [hit.entry.id for hit in hits] == local != []
    assert "re-rank failed" in hits.notes[0]


def test_repeated_time_outs_pause_it_for_every_process_for_a_while(local, llm, open_vault):
    llm.default = llm.hang
    settings = Settings(llm_url=llm.url, rerank_timeout=0.05)
    now = 1e9

    recalls = [open_vault(settings=settings, clock=lambda: now).recall(QUESTION) for _ in range(4)]
    now += 301
    recalls.append(open_vault(settings=settings, clock=lambda: now).recall(QUESTION))

    assert all([hit.entry.id for hit in hits] == local for hits in recalls)
    assert ["paused" in hits.notes[0] for hits in recalls] == [False, False, False, True, False]


def test_it_is_skipped_where_it_could_change_nothing(llm, open_vault):
    vault = open_vault()
    vault.warm()

    assert vault.recall("thanks!") == []
    assert [hit.entry.text for hit in vault.recall("Zanzibar ferry pier")] == ["Zanzibar ferry: pier 4"]

    assert llm.requests == []


def test_a_model_of_the_callers_that_raises_costs_no_answer(local, open_vault):
    class Broken:
        def complete(self, request):
            raise RuntimeError("boom")

    hits = open_vault(model=Broken()).recall(QUESTION)

    assert [hit.entry.id for hit in hits] == local
    assert "boom" in hits.notes[0]
