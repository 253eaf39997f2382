"""The extraction evaluation scores what it should. Its models are scripted here, so this measures no model."""

import json
from collections import Counter

from bench.extraction import evaluate, load_conversations
from tests.learn.talk import add, reply
from vault import Reply, load_settings

CASES = load_conversations()


class Answering:
    def __init__(self, answer):
        self.answer = answer

    def complete(self, request):
        return Reply(json.dumps(self.answer(json.loads(request.prompt))))


def score(cases, answer):
    results = [
        evaluate(case, load_settings(), Answering(lambda shown, c=case: answer(c, shown))) for case in cases
    ]
    return sum((counts for counts, _ in results), Counter()), [line for _, lines in results for line in lines]


def labelled(case, shown):
    facts = [add(fact.text, fact.quote) for fact in case.facts if not fact.is_skill]
    skills = [
        {"name": case.name, "description": case.name, "content": f.text} for f in case.facts if f.is_skill
    ]
    if case.stale:
        change = (
            facts[0] | {"op": "update"} if facts else {"op": "forget", "quote": shown["turns"][0]["user"]}
        )
        facts = [
            change
            | {"id": next(m["id"] for m in shown["memories"] if m["text"] == (case.profile + case.notes)[0])}
        ]
    return reply(*facts, skills=skills)


def parroting(_case, shown):
    return reply(*(add(turn["assistant"]) for turn in shown["turns"]))


def test_the_guards_let_every_labelled_answer_through():
    counts, amiss = score([case for case in CASES if case.facts or case.stale], labelled)

    assert len(CASES) >= 40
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
