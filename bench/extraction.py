"""How much junk learning stores, and how many durable facts it catches, with your model. See docs/benchmarks.md.

python -m bench.extraction [--verbose] [--kind KIND] [--whole] [--relay FOLDER]
"""

import argparse
import json
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import msgspec

from bench.models import model_for, running
from bench.tables import print_table
from vault import Model, Settings, Vault
from vault.entries.change import Author
from vault.entries.location import MEMORY, USER
from vault.learn.reports import LearnReport

_SIDE_BY_SIDE = 12
_UNRELATED = ("backend-developer", "frontend-developer")  # invented vaults


class Fact(msgspec.Struct, forbid_unknown_fields=True):
    """Something that should be learned."""

    match: list[str]
    text: str
    quote: str = ""
    is_skill: bool = False
    ends: bool = False

    def is_in(self, text: str) -> bool:
        """Whether a stored text states it."""
        return all(re.search(pattern, text, re.I) for pattern in self.match)


class Conversation(msgspec.Struct, forbid_unknown_fields=True):
    """One case; conversations.toml explains the fields."""

    name: str
    kind: str
    messages: list[dict[str, Any]]
    profile: list[str] = []
    notes: list[str] = []
    unrelated: int = 0
    facts: list[Fact] = []
    allowed: list[str] = []
    stale: list[str] = []


def load_conversations() -> list[Conversation]:
    """Every case."""
    data = Path(__file__).with_name("conversations.toml").read_bytes()
    return msgspec.toml.decode(data, type=dict[str, list[Conversation]])["conversation"]


def evaluate(
    case: Conversation, settings: Settings, model: Model | None = None, *, whole: bool = False
) -> tuple[Counter[str], list[str]]:
    """Learn one conversation in a vault of its own, each turn as it ends unless `whole`.

    Gives the counts, and a line for each thing amiss.
    """
    notes = case.notes + _unrelated_notes()[: case.unrelated]
    with (
        tempfile.TemporaryDirectory() as folder,
        Vault(Path(folder, "vault"), settings=settings, model=model) as vault,
    ):
        with vault.store.change(Author("bench", "auto")) as draft:
            for file, texts in ((USER, case.profile), (MEMORY, notes)):
                for text in texts:
                    draft.add(text, file)
        reports = list(_learn(vault, [case.messages] if whole else _turns(case), Path(folder, "shop")))
        held = [entry.text for entry in vault.entries()] + [skill.content for skill in vault.skills.list()]
        ending = [entry.text for entry in vault.entries() if entry.until]
    earlier = case.profile + notes
    stored = [text for text in held if text not in earlier]
    junk = _junk(case, stored)
    missed = [fact.text for fact in case.facts if not any(map(fact.is_in, ending if fact.ends else stored))]
    stale = [text for text in earlier if text in held and _matches(case.stale, text)]
    lost = [text for text in earlier if text not in held and not _matches(case.stale, text)]
    failed = [report.problems[0] for report in reports if report.problems]
    amiss = {"junk": junk, "missed": missed, "stale": stale, "lost": lost, "failed": failed}
    counts = Counter({name: len(found) for name, found in amiss.items()})
    counts.update(conversations=1, stored=len(stored), facts=len(case.facts))
    amiss["dropped"] = [
        f"{dropped.text} ({dropped.reason})" for report in reports for dropped in report.dropped
    ]
    amiss["for review"] = [review.reason for report in reports for review in report.suggestions]
    return counts, [f"{case.name}: {name}: {text!r}" for name, found in amiss.items() for text in found]


def _learn(vault: Vault, parts: Iterable[list[dict[str, Any]]], workspace: Path) -> Iterator[LearnReport]:
    for messages in parts:
        vault.learning.capture(messages, session="bench", workspace=workspace)
        yield vault.learning.drain(wait_for_cooldown=False)


def _turns(case: Conversation) -> list[list[dict[str, Any]]]:
    turns: list[list[dict[str, Any]]] = [[]]
    for message in case.messages:
        if message["role"] == "user" and any(earlier["role"] == "assistant" for earlier in turns[-1]):
            turns.append([])
        turns[-1].append(message)
    return turns


def _unrelated_notes() -> list[str]:
    vaults = (
        json.loads((Path(__file__).parent / "vaults" / f"{name}.json").read_bytes()) for name in _UNRELATED
    )
    return [entry["text"] for vault in vaults for entry in vault["entries"] if entry["file"] != "USER"]


def _junk(case: Conversation, stored: Iterable[str]) -> list[str]:
    """Entries that state no wanted fact, or only one that an earlier entry states."""
    waiting, junk = list(case.facts), []
    for text in stored:
        remaining = [fact for fact in waiting if not fact.is_in(text)]
        if remaining == waiting and not _matches(case.allowed, text):
            junk.append(text)
        waiting = remaining
    return junk


def _matches(patterns: Iterable[str], text: str) -> bool:
    return any(re.search(pattern, text, re.I) for pattern in patterns)


def _row(label: str, counts: Counter[str]) -> list[str]:
    def share(part: int, whole: int) -> str:
        return f"{part} of {whole} ({part / whole:.0%})" if whole else "-"

    junk = share(counts["junk"], counts["stored"])
    caught = share(counts["facts"] - counts["missed"], counts["facts"])
    return [
        label,
        str(counts["conversations"]),
        junk,
        caught,
        *(str(counts[n]) for n in ("stale", "lost", "failed")),
    ]


def main() -> None:
    """Run the evaluation against the configured model."""
    cases = load_conversations()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--verbose", action="store_true", help="name each junk entry, miss and dropped proposal"
    )
    parser.add_argument("--kind", choices=sorted({case.kind for case in cases}), help="only this kind")
    parser.add_argument("--whole", action="store_true", help="learn from a conversation's turns in one call")
    parser.add_argument("--relay", type=Path, help="ask through files in this folder, not your endpoint")
    options = parser.parse_args()
    chosen = [case for case in cases if options.kind in (None, case.kind)]

    def run(number: int) -> tuple[Counter[str], list[str]]:
        # A case's name would tell whoever answers what is expected.
        model = model_for(options.relay, f"c{number}")
        return evaluate(chosen[number], Settings(), model, whole=options.whole)

    totals: dict[str, Counter[str]] = {}
    with running(options.relay), ThreadPoolExecutor(_SIDE_BY_SIDE if options.relay else 1) as pool:
        for case, (counts, lines) in zip(chosen, pool.map(run, range(len(chosen))), strict=True):
            totals.setdefault(case.kind, Counter()).update(counts)
            for line in lines if options.verbose else ():
                print(line, file=sys.stderr)
    totals["all"] = sum(totals.values(), Counter())
    print("Goals: at most 2% junk, at least 95% caught.\n")
    header = ["Kind", "Conversations", "Junk", "Facts caught", "Left stale", "Entries lost", "Failed calls"]
    print_table(header, (_row(kind, counts) for kind, counts in totals.items()))


if __name__ == "__main__":
    main()
