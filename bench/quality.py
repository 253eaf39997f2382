"""How often search finds the right entries, and whether recall keeps quiet. See docs/benchmarks.md.

python -m bench.quality SETS_FOLDER_OR_LOCOMO10_JSON [--no-ablation] [--rerank] [--chart FILE]
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

from bench.baselines import Fts5
from bench.chart import bar_chart
from bench.sets import Sample, load_off_topic, load_sets, write_memory
from bench.tables import print_table
from vault import Vault
from vault.recall.inject.selection import Hit
from vault.recall.rank.ranking import WEIGHTS
from vault.settings import Settings, load_settings
from vault.text.tokens import terms

Find = Callable[[Vault, str], Sequence[Hit]]
DEFAULT, NO_MODEL, BM25 = "memvault", "memvault, no model", "BM25 (SQLite FTS5)"


@dataclass
class Case:
    """A sample, written as a vault and opened."""

    sample: Sample
    vault: Vault
    labels: dict[str, str]  # from the vault's ids to the sample's

    def found(self, find: Find, query: str) -> set[str]:
        """The sample's ids of what `find` returns."""
        return {self.labels[hit.entry.id] for hit in find(self.vault, query)}


Cases = dict[str, list[Case]]


def open_cases(sets: dict[str, list[Sample]], settings: Settings, stack: ExitStack) -> Cases:
    """Every sample as a warm vault in a temporary folder."""
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    cases: Cases = {name: [] for name in sets}
    embedder = None
    for name, samples in sets.items():
        for number, sample in enumerate(samples):
            folder = scratch / f"{name}-{number}"
            write_memory(folder, [note.written for note in sample.entries])
            vault = stack.enter_context(Vault(folder, settings=settings))
            # One copy of the model for all the vaults.
            embedder = vault.retriever.embedder = embedder or vault.retriever.embedder
            vault.warm()
            if limitation := vault.retriever.limitation():
                raise SystemExit(limitation)
            labels = {entry.id: note.id for entry, note in zip(vault.entries(), sample.entries, strict=True)}
            cases[name].append(Case(sample, vault, labels))
    return cases


def recall_rates(cases: Cases, find: Find) -> list[float]:
    """For each set, the mean share of a query's gold entries that `find` returns."""
    return [
        fmean(
            _share(case.found(find, query.q), query.gold) for case in group for query in case.sample.queries
        )
        for group in cases.values()
    ]


def bm25_rate(samples: list[Sample]) -> float:
    """R@6 of BM25 alone, given memvault's terms so that it can read Chinese and identifiers."""
    shares = []
    for sample in samples:
        index = Fts5([" ".join(terms(note.written)) for note in sample.entries])
        for query in sample.queries:
            places = index.search(list(dict.fromkeys(terms(query.q))), 6)
            shares.append(_share({sample.entries[place].id for place in places}, query.gold))
    return fmean(shares)


def kept_rate(group: list[Case]) -> float:
    """Of the gold entries that `search` finds, the share that `recall` injects."""
    found = kept = 0
    for case in group:
        for query in case.sample.queries:
            gold = case.found(Vault.search, query.q).intersection(query.gold)
            found += len(gold)
            kept += len(gold & case.found(Vault.recall, query.q))
    return kept / max(found, 1)


def silence_rate(group: list[Case], messages: list[str]) -> float:
    """The share of off-topic messages for which `recall` returns nothing."""
    return fmean(not case.vault.recall(message) for case in group for message in messages)


def ablation_rows(cases: Cases, full: list[float]) -> Iterator[list[str]]:
    """The change in R@6 when each signal's weight is set to zero."""
    for signal in list(WEIGHTS):
        with patch.dict(WEIGHTS, {signal: (0.0, 0.0)}):
            rates = recall_rates(cases, Vault.search)
        yield [f"`{signal}`", *(_change(rate - whole) for rate, whole in zip(rates, full, strict=True))]


def recall_rows(label: str, cases: Cases, off_topic: list[str]) -> Iterator[list[str]]:
    """What `recall` keeps and when it is silent."""
    yield [f"Gold kept{label}", *(f"{kept_rate(group):.0%}" for group in cases.values())]
    if off_topic:
        yield [
            f"Silent when off topic{label}",
            *(f"{silence_rate(g, off_topic):.0%}" for g in cases.values()),
        ]


def rerank_rows(label: str, cases: Cases) -> Iterator[list[str]]:
    """How much of the gold `recall` injects, how much of what it injects is gold, and how the re-rank fared."""
    columns = []
    for group in cases.values():
        runs = [(case, query, case.vault.recall(query.q)) for case in group for query in case.sample.queries]
        picks = [({case.labels[hit.entry.id] for hit in hits}, query.gold) for case, query, hits in runs]
        right = sum(len(ids.intersection(gold)) for ids, gold in picks)
        outcomes = [hits.rerank for _, _, hits in runs]
        columns.append(
            {
                "gold injected": fmean(_share(ids, gold) for ids, gold in picks),
                "injected that is gold": right / max(sum(len(ids) for ids, _ in picks), 1),
                "re-ranked": fmean(outcome.startswith("picked") for outcome in outcomes),
                "re-rank failed": fmean(outcome.startswith("failed") for outcome in outcomes),
            }
        )
    for measure in columns[0]:
        yield [f"{label}: {measure}", *(f"{column[measure]:.3f}" for column in columns)]


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder of sets, or locomo10.json")
    parser.add_argument("--model", default=Settings().embedding_model, help="another embedding model")
    parser.add_argument("--no-ablation", action="store_true", help="skip the slowest table")
    parser.add_argument("--rerank", action="store_true", help="also send every query to the configured LLM")
    parser.add_argument("--chart", type=Path, help="write the R@6 chart to this SVG file")
    options = parser.parse_args()
    sets, off_topic = load_sets(options.data), load_off_topic(options.data)
    if not sets:
        parser.error(f"{options.data} holds no sets")
    if options.rerank and not load_settings().llm_url:
        parser.error("--rerank needs MEMVAULT_LLM_URL and MEMVAULT_LLM_MODEL")

    with ExitStack() as stack:
        cases = open_cases(sets, Settings(embedding_model=options.model), stack)
        bare = open_cases(sets, Settings(embeddings=False), stack)
        rates = {
            BM25: [bm25_rate(samples) for samples in sets.values()],
            NO_MODEL: recall_rates(bare, Vault.search),
            DEFAULT: recall_rates(cases, Vault.search),
        }
        rows = {f"{name}, R@6": values for name, values in rates.items()}
        rows[f"{DEFAULT}, R@15"] = recall_rates(cases, lambda vault, query: vault.search(query, 15))
        print_table(
            ["Search", *sets], ([name, *(f"{v:.3f}" for v in values)] for name, values in rows.items())
        )
        print_table(
            ["Recall", *sets],
            (*recall_rows("", cases, off_topic), *recall_rows(", no model", bare, off_topic)),
        )
        if options.chart:
            title = "Share of the right entries in the top 6, with no LLM"
            options.chart.write_text(bar_chart(title, list(sets), rates), "utf-8")
        if not options.no_ablation:
            print_table(["R@6 without", *sets], ablation_rows(cases, rates[DEFAULT]))
        if options.rerank:
            judged = open_cases(sets, load_settings(embedding_model=options.model, rerank=True), stack)
            print_table(["Re-rank", *sets], (*rerank_rows("No LLM", cases), *rerank_rows("LLM", judged)))


def _share(found: set[str], gold: list[str]) -> float:
    return len(found.intersection(gold)) / len(set(gold))


def _change(difference: float) -> str:
    return f"{difference:+.3f}" if abs(difference) >= 0.0005 else "0"


if __name__ == "__main__":
    main()
