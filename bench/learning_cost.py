"""What learning costs on a day of 200 turns with a vault of 150 entries. See docs/learning.md.

python -m bench.learning_cost
To measure another version: PYTHONPATH=ITS_CHECKOUT ITS_PYTHON -P bench/learning_cost.py
"""

import json
import math
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from bench.tables import print_table
from vault import Reply, Request, Settings, Vault

TURNS, ENTRIES, SESSIONS = 200, 150, 10
PACES = (30, 90, 240)  # the median seconds between two turns of a session
_FACT_EVERY, _FAILURE_EVERY = 10, 6
_TURN_CHARS = 680
_BYTES_A_TOKEN = 4
_VAULTS = ("backend-developer", "platform-engineer", "frontend-developer")
_ERROR = "FAILED tests/test_orders.py::test_totals - AssertionError: assert 1099 == 1100\n" * 6


class Step(NamedTuple):
    """One turn of the day, and the pause before it."""

    pause: float
    session: str
    messages: list[dict[str, Any]]
    ends_session: bool


class Counting:
    """A scripted model that answers in full whatever form it is asked for, and counts what passes."""

    def __init__(self, facts: dict[str, dict[str, Any]]) -> None:
        self.counts: Counter[str] = Counter()
        self._facts = facts
        self._cues = next(iter(facts.values()))["cues"]

    def complete(self, request: Request) -> Reply:
        """Answer one request."""
        text = json.dumps(self._answer(request, json.loads(request.prompt)), ensure_ascii=False)
        self.counts["calls"] += 1
        self.counts["input"] += len((request.system + request.prompt).encode()) // _BYTES_A_TOKEN
        self.counts["output"] += len(text.encode()) // _BYTES_A_TOKEN
        return Reply(text)

    def _answer(self, request: Request, data: dict[str, Any]) -> dict[str, Any]:
        if request.purpose == "consolidate":
            return {"verdicts": [{"pair": pair["pair"], "verdict": "distinct"} for pair in data["pairs"]]}
        described = {"cues": self._cues, "rule": False, "subject": "", "until": None}
        if request.purpose == "cues":
            return {"memories": [{"id": memory["id"]} | described for memory in data["memories"]]}
        details = {
            "target": "notes",
            "importance": 6,
            "tags": ["work"],
            "context": "When working on the service",
        }
        details |= described if '"cues"' in request.system else {"keywords": ["service", "setup", "rule"]}
        said = (turn["user"] for turn in data["turns"] if turn["user"] in self._facts)
        return {"operations": [{"op": "add", "quote": text, "text": text} | details for text in said]}


def day(queries: list[dict[str, Any]], facts: list[str], pace: float) -> Iterator[Step]:
    """The turns: prompts from the invented vaults, some that state a fact, and some in which a tool fails."""
    chance = random.Random(0)
    prompts = [query["q"] for query in queries if query.get("moment", "message") == "message"]
    replies = [query["before"] for query in queries if query.get("before")]
    each = TURNS // SESSIONS
    for number in range(TURNS):
        said = (
            facts[number // _FACT_EVERY]
            if number % _FACT_EVERY == _FACT_EVERY // 2
            else chance.choice(prompts)
        )
        answer = " ".join(chance.choices(replies, k=30))[: max(_TURN_CHARS - len(said), 80)]
        failure = {"role": "tool", "command": "pytest -q", "content": _ERROR, "failed": True}
        success = {
            "role": "tool",
            "command": "pytest -q tests/test_orders.py",
            "content": "4 passed",
            "failed": False,
        }
        runs = [success] if number % _FAILURE_EVERY else [failure, success]
        pause = chance.lognormvariate(math.log(pace), 1) if number % each else 1_200
        messages = [{"role": "user", "content": said}, *runs, {"role": "assistant", "content": answer}]
        yield Step(pause, str(number // each), messages, number % each == each - 1)  # type: ignore[arg-type]


def measure(pace: float, *, embeddings: bool = True) -> tuple[Counter[str], Counter[str]]:
    """What the cues for the vault cost, once, and what the day then costs, run as a host runs it."""
    sets = [json.loads((Path(__file__).parent / "vaults" / f"{name}.json").read_bytes()) for name in _VAULTS]
    entries = [entry for found in sets for entry in found["entries"]]
    facts = {entry["text"]: entry for entry in entries[ENTRIES : ENTRIES + TURNS // _FACT_EVERY]}
    model, now = Counting(facts), [1_773_129_600.0]
    settings = Settings(embeddings=embeddings)
    with (
        tempfile.TemporaryDirectory() as folder,
        Vault(folder, settings=settings, model=model, clock=lambda: now[0]) as vault,
    ):
        for entry in entries[:ENTRIES]:
            vault.add(entry["text"], file="USER" if entry["file"] == "USER" else "MEMORY")
        vault.warm()
        learning = vault.learning
        if cues := getattr(learning, "cues", None):
            cues.finish()
        once, model.counts = model.counts, Counter()
        for step in day([query for found in sets for query in found["queries"]], list(facts), pace):
            end = now[0] + step.pause
            while (due := learning.seconds_until_due()) is not None and now[0] + due < end:
                now[0] += due + 0.01
                learning.drain()
            now[0] = end
            learning.capture(step.messages, session=step.session)
            learning.drain(wait_for_cooldown=not step.ends_session)
            if learning.consolidation_due():
                learning.consolidate()
        model.counts["learned"] = len(vault.entries()) - ENTRIES
    return once, model.counts


def main() -> None:
    """Print the cost at each pace."""
    results = {pace: measure(pace) for pace in PACES}
    columns = ("calls", "input", "output", "learned")
    rows = [
        [f"A turn every {pace} s", *(f"{counts[c]:,}" for c in columns)]
        for pace, (_, counts) in results.items()
    ]
    rows.append([f"Cues for {ENTRIES} entries, once", *(f"{results[PACES[0]][0][c]:,}" for c in columns)])
    print_table(["", "Calls", "Input tokens", "Output tokens", "Facts learned"], rows)


if __name__ == "__main__":
    main()
