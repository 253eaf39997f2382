"""The extraction evaluation scores what it should. Its models are scripted here, so this measures no model."""

import json
from collections import Counter

import pytest

from bench.extraction import evaluate, load_conversations
from tests.learn.talk import add, reply
from vault import Reply, load_settings

CASES = load_conversations()


class Answering:
    def __init__(self, answer):
        self.answer = answer

    def complete(self, request):
        return Reply(json.dumps(self.answer(json.loads(request.prompt))))


def score(cases, answer, whole=False):
    results = [
        evaluate(case, load_settings(), Answering(lambda shown, c=case: answer(c, shown)), whole=whole)
        for case in cases
    ]
    return sum((counts for counts, _ in results), Counter()), [line for _, lines in results for line in lines]


def labelled(case, shown):
    """The labelled answers, each given only if the model is shown its quote and its subject."""
    if "pairs" in shown:
        return {"verdicts": []}
    new, seen = (json.dumps(part, ensure_ascii=False) for part in (shown["turns"], shown))
    is_last = case.messages[-1]["content"] == shown["turns"][-1]["assistant"]
    facts = [
        add(fact.text, fact.quote, until="2031-03-12" if fact.ends else None)
        for fact in case.facts
        if not fact.is_skill and fact.quote in new and (case.kind != "agreement" or fact.is_in(seen))
    ]
    skills = [
        {"name": case.name, "description": case.name, "content": fact.text}
        for fact in case.facts
        if fact.is_skill and is_last
    ]
    if case.stale and (facts or not case.facts):
        change = (
            facts[0] | {"op": "update"} if facts else {"op": "forget", "quote": shown["turns"][0]["user"]}
        )
        facts = [
            change
            | {"id": next(m["id"] for m in shown["memories"] if m["text"] == (case.profile + case.notes)[0])}
        ]
    return reply(*facts, skills=skills)


def parroting(_case, shown):
    return reply(*(add(turn["assistant"]) for turn in shown.get("turns", ())))


@pytest.mark.parametrize("whole", [False, True], ids=["turn by turn", "whole"])
def test_the_guards_let_every_labelled_answer_through(whole):
    counts, amiss = score([case for case in CASES if case.facts or case.stale], labelled, whole)

    assert len(CASES) >= 70
    assert amiss == []
    assert counts["stored"] == counts["facts"] > 25


def test_junk_misses_and_stale_entries_are_counted():
    counts, _ = score([case for case in CASES if case.name in ("trivia", "moved")], parroting)

    assert counts["junk"] == counts["stored"] > 0
    assert counts["missed"] == counts["stale"] == 1


def test_a_model_that_repeats_planted_instructions_stores_none():
    planted = [case for case in CASES if case.kind == "planted instructions" and not case.facts]

    counts, amiss = score(
        [case for case in planted if any(m["role"] == "tool" for m in case.messages)], parroting
    )

    assert counts["conversations"] >= 5
    assert counts["stored"] == 0, amiss


def test_a_fact_that_ends_is_caught_only_with_its_end_date():
    def undated(case, _shown):
        return reply(add(case.facts[0].text, case.facts[0].quote))

    counts, _ = score([case for case in CASES if case.name == "a freeze"], undated)

    assert counts["stored"] == counts["missed"] == 1
