"""Recall on subjects that the scorer's fitting data never mentions, with no LLM."""

import pytest

from bench.sets import VAULTS
from tests.support.notes import entry

# Each note, a word that marks its subject, and a message that needs it.
NOTES = [
    (
        "The lathe's chuck key hangs on the hook behind the door",
        "chuck key",
        "where do I find the key for the lathe?",
    ),
    (
        "The harpsichord is tuned to 415 Hz, a semitone flat",
        "harpsichord",
        "what pitch is the harpsichord at",
    ),
    ("The alpacas are shorn in the first week of May", "alpaca", "when do the alpacas get their haircut"),
    ("OCaml modules are built with dune, never ocamlfind", "ocaml", "compile the new ocaml solver"),
    ("The glider's annual inspection is done at Lasham", "glider", "book the check-up for the sailplane"),
    (
        "The darkroom's fixer is replaced after twenty films",
        "darkroom",
        "is the fixer still good for this film?",
    ),
    (
        "Verilog testbenches run under Icarus, never ModelSim",
        "verilog",
        "simulate the testbench for the uart",
    ),
    ("蚕宝宝只吃擦干的桑叶", "桑叶", "今天喂蚕要注意什么"),
]
MISSED = pytest.mark.xfail(
    strict=True, reason="the model reads no Chinese, and one shared character is too little"
)
NEED_NOTHING = ["how tall is a giraffe", "cheerio, then", "swap those two paragraphs", "讲个冷笑话吧"]


@pytest.fixture
def recalled(index_of, embedder):
    index = index_of([entry(word, text) for text, word, _ in NOTES], embedder)
    return lambda message: [match.id for match in index.search(message, limit=6) if match.relevant]


def test_the_fitting_data_has_none_of_these():
    fitted = "".join(file.read_text("utf-8") for file in VAULTS.rglob("*.*")).lower()

    assert [text for text in (*(word for _, word, _ in NOTES), *NEED_NOTHING) if text in fitted] == []


@pytest.mark.parametrize(
    ("word", "message"),
    [pytest.param(word, message, marks=MISSED if word == "桑叶" else ()) for _, word, message in NOTES],
)
def test_a_message_recalls_its_note_and_no_other(recalled, word, message):
    assert recalled(message) == [word]


@pytest.mark.parametrize("message", NEED_NOTHING)
def test_a_message_on_another_subject_recalls_nothing(recalled, message):
    assert recalled(message) == []
