"""The measures of recall on an agent's traffic."""

from collections.abc import Sequence
from typing import NamedTuple

from bench.sets import Query

HEADINGS = ("R@6", "R@15", "Precision", "Recall", "Silent", "Re-rank ceiling", "Re-ranked")


class Outcome(NamedTuple):
    """What came of one query, as the ids of its vault."""

    query: Query
    ranked: list[str]
    injected: list[str]
    judged: list[str] | None = None  # what an LLM would be shown; None if the re-rank is skipped


def measures(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """Each of `HEADINGS`, as docs/benchmarks.md defines them."""

    def gold_in(lists: list[list[str]]) -> float:
        found = sum(len(set(o.query.gold).intersection(ids)) for o, ids in zip(outcomes, lists, strict=True))
        return found / max(sum(len(set(o.query.gold)) for o in outcomes), 1)

    injected = [name in o.query.gold + o.query.ok for o in outcomes for name in o.injected]
    silent = [not o.injected for o in outcomes if not o.query.gold + o.query.ok]
    values = (
        gold_in([o.ranked[:6] for o in outcomes]),
        gold_in([o.ranked[:15] for o in outcomes]),
        sum(injected) / max(len(injected), 1),
        gold_in([o.injected for o in outcomes]),
        sum(silent) / len(silent) if silent else float("nan"),
        gold_in([o.injected if o.judged is None else o.judged for o in outcomes]),
        sum(o.judged is not None for o in outcomes) / max(len(outcomes), 1),
    )
    return dict(zip(HEADINGS, values, strict=True))


def cells(outcomes: Sequence[Outcome], count: int = len(HEADINGS)) -> list[str]:
    """The first `count` measures, for a table."""
    return [f"{value:.2f}".replace("nan", "") for value in measures(outcomes).values()][:count]
