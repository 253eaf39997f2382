import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from bench.recall.cases import Case
from bench.recall.examples import examples
from bench.recall.fit import log_odds, outcomes
from bench.recall.measures import measures
from bench.recall.training import Recipe, fit
from bench.sets import load_invented, load_sets
from tests.support.programs import ROOT
from vault.recall.match import BASE
from vault.recall.rank.features import FEATURES

CONVERSATION = {
    "conversation": {
        "session_2_date_time": "9:05 am on 3 June, 2024",
        "session_2": [
            {"speaker": "Ivo", "dia_id": "D2:1", "text": "I sold my kiln.", "blip_caption": "a van"}
        ],
        "session_1_date_time": "1:56 pm on 8 May, 2024",
        "session_1": [{"speaker": "Noor", "dia_id": "D1:1", "text": "I took up fencing."}],
        "session_3_date_time": "2:00 pm on 9 June, 2024",
    },
    "observation": {
        "session_1_observation": {"Noor": [["Noor took up fencing.", "D1:1"]]},
        "session_2_observation": {"Ivo": [["Ivo sold a kiln.", ["D2:1"]]]},
    },
    "qa": [
        {"question": "What did Ivo sell?", "evidence": ["D2:1"], "category": 4},
        {"question": "Which sport with swords is new?", "evidence": ["D1:1; D9:9"], "category": 1},
        {"question": "What did Noor sell?", "evidence": ["D2:1"], "category": 5},
    ],
}


@pytest.fixture
def locomo(tmp_path):
    """An invented conversation in the layout of `locomo10.json`."""
    (tmp_path / "locomo10.json").write_text(json.dumps([CONVERSATION]))
    return tmp_path / "locomo10.json"


def run(*arguments):
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=True).stdout


def test_locomo_gives_dated_turns_and_facts_with_gold_from_its_evidence(locomo):
    [facts], [turns] = load_sets(locomo).values()

    assert [note.written for note in turns.entries] == [
        "(2024-05-08) Noor: I took up fencing.",
        "(2024-06-03) Ivo: I sold my kiln. [shares a van]",
    ]
    assert [query.gold for query in turns.queries] == [["D2:1"], ["D1:1"]]
    assert [query.gold for query in facts.queries] == [[facts.entries[1].id], [facts.entries[0].id]]


def test_the_quality_benchmark_tells_search_by_meaning_from_search_by_words(embedder, locomo, tmp_path):
    printed = run("bench.quality", locomo, "--chart", tmp_path / "chart.svg")

    assert "| memvault, R@6 | 1.000 | 1.000 |" in printed
    assert "| memvault, no model, R@6 | 0.500 | 0.500 |" in printed
    assert "0.50" in ElementTree.parse(tmp_path / "chart.svg").getroot().itertext()


def test_the_quality_benchmark_measures_the_rerank_of_any_endpoint(embedder, locomo, llm):
    llm.say(*[{"relevant": []}] * 4)

    printed = run("bench.quality", locomo, "--rerank")

    rows = [line.strip("| ").split(" | ") for line in printed.splitlines() if line.startswith("| locomo")]
    recalled, reranked = (
        {
            judge: sum(float(row[column]) for row in rows if row[0].endswith(judge))
            for judge in (", LLM", "no LLM")
        }
        for column in (4, 7)
    )
    assert reranked[", LLM"] > 0 == reranked["no LLM"]
    assert recalled[", LLM"] < recalled["no LLM"]


def test_the_speed_benchmark_times_every_row_for_memvault(embedder, locomo):
    printed = run("bench.speed", locomo, "--no-peers")

    assert "n/a" not in printed
    assert "| Keyword stage, with typo matching |" in printed


def test_the_fit_finds_out_which_features_matter(embedder):
    sample = next(sample for sample in load_invented() if sample.id == "terse-developer")
    known = examples([Case("good cues", sample, 0, is_traffic=True)], embedder)

    def found(without):
        numbers = fit(
            known, np.arange(len(known.sizes)), embedder.name, Recipe(networks=1, epochs=100), without
        )
        return measures(outcomes(known, log_odds(known, {0: numbers})))["Recall"]

    assert found(()) > 0.8
    assert found([name for name, signal in FEATURES.items() if signal != BASE]) < 0.5
