"""Asking a model which needs were covered, and which stored entries were worth storing."""

from collections import Counter
from collections.abc import Iterable, Mapping

from bench.repeats.histories import Outcome, Past
from vault import Model, Request
from vault.llm.model import as_prompt
from vault.llm.replies import listed_under

_COVERAGE = """\
You judge a coding agent's memory. "given" is all the memory that the agent was shown in one session, each piece \
with the turn at which it came. Each of the "needs" is something from an earlier session that would have helped \
at its turn. A need is covered if the pieces given at or before its turn would make an agent know its substance \
and act on it. A hint or a part does not count.
Reply with JSON only: {"verdicts": [{"n": 1, "verdict": "covered"}, {"n": 2, "verdict": "missed"}]}"""
_QUALITY = """\
You audit a coding agent's memory. Read the "history" of one person's sessions, and label each of the "entries" \
that were stored from it:
- "keep": true to the history, and of use in future tasks.
- "junk": a detail of one task, or what the project's code shows anyway.
- "overreach": one request made into a standing rule.
- "wrong": the history does not support it, or contradicts it.
Reply with JSON only: {"verdicts": [{"n": 1, "verdict": "keep"}, {"n": 2, "verdict": "junk"}]}"""


def coverage(history: Past, outcome: Outcome, session: str, model: Model) -> Counter[str]:
    """How many needs of each kind a session has, and as `KIND covered`, how many of them were covered."""
    needs = [need for need in history.needs if need.at[0] == session]
    pieces = outcome.given[session][: max(need.at[1] for need in needs) + 1]
    data = {
        "given": [{"turn": turn, "text": text} for turn, text in enumerate(pieces) if text],
        "needs": [{"n": n, "turn": need.at[1], "need": need.text} for n, need in enumerate(needs, 1)],
    }
    counts: Counter[str] = Counter()
    for need, verdict in zip(needs, _verdicts(model, _COVERAGE, data, len(needs)), strict=True):
        for kind in ("needs", need.kind):
            counts.update({kind: 1, f"{kind} covered": verdict == "covered"})
    return counts


def quality(history: Past, outcome: Outcome, model: Model) -> Counter[str]:
    """How many stored entries got each label."""
    data = {
        "entries": [{"n": n, "entry": text} for n, text in enumerate(outcome.stored, 1)],
        "history": {s.id: [[turn.user, turn.assistant] for turn in s.turns] for s in history.sessions},
    }
    return Counter(_verdicts(model, _QUALITY, data, len(outcome.stored)))


def _verdicts(model: Model, system: str, data: Mapping[str, object], count: int) -> Iterable[str]:
    """One for each item. A judge that skips one stops the run, since no default would be fair."""
    request = Request(purpose="judge", system=system, prompt=as_prompt(data), max_tokens=4_000, timeout=600)
    verdicts = {
        int(item["n"]): item["verdict"]
        for item in listed_under("verdicts", model.complete(request).text) or ()
    }
    return [verdicts[number] for number in range(1, count + 1)]
