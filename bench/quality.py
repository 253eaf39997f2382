"""How often search finds the right entries, and what recall injects. See docs/benchmarks.md.

python -m bench.quality SETS_FOLDER_OR_LOCOMO10_JSON [--rerank] [--chart FILE]
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from msgspec.structs import replace

from bench.baselines import Fts5
from bench.chart import bar_chart
from bench.recall.cases import remembering_embedder
from bench.recall.measures import HEADINGS, Outcome, cells, measures
from bench.recall.variants import without_cues
from bench.sets import Note, Query, Sample, comparable, load_off_topic, load_sets, write_memory
from bench.tables import print_table
from vault import Reply, Request, Vault
from vault.recall.embed.embedder import Embedder
from vault.recall.inject.rerank import CANDIDATES
from vault.settings import Settings, load_settings
from vault.text.tokens import terms

DEFAULT, NO_MODEL, BM25 = "memvault", "memvault, no model", "BM25 (SQLite FTS5)"
Sets = dict[str, list[Sample]]


class _PicksNothing:
    """Stands where an LLM would, to show whether the re-rank would run."""

    def complete(self, request: Request) -> Reply:
        return Reply('{"relevant": []}')


@dataclass(frozen=True)
class Setup:
    """How the vaults are opened."""

    settings: Settings
    embedder: Embedder | None

    def outcomes(self, samples: Sequence[Sample]) -> list[Outcome]:
        """Write each sample as a vault, and put its queries through `Vault.search` and `Vault.recall`."""
        return [outcome for sample in samples for outcome in self._ask(sample)]

    def _ask(self, sample: Sample) -> Iterator[Outcome]:
        with tempfile.TemporaryDirectory() as folder, Vault(folder, settings=self.settings) as vault:
            labels = _fill(vault, sample)
            vault.retriever.embedder = self.embedder
            vault.warm()
            for query in sample.queries:
                text = {"said" if query.moment == "message" else "attached": query.q}
                situation = vault.situation(before=query.before, moment=query.moment, **text)
                ranked = [
                    labels[hit.entry.id] for hit in vault.search(query.q, CANDIDATES, before=query.before)
                ]
                recall = vault.recall(situation)
                judged = vault.recall(situation, model=_PicksNothing()) if sample.is_traffic else recall
                injected = [labels[hit.entry.id] for hit in recall]
                yield Outcome(query, ranked, injected, ranked if judged.rerank.shown else None)


def traffic_rows(setup: Setup, sets: Sets) -> Iterator[list[str]]:
    """The measures of each set of an agent's traffic, with its cues and without."""
    for name, samples in sets.items():
        alike = comparable(samples)
        yield [f"{name}, with cues", *cells(setup.outcomes(alike))]
        yield [f"{name}, no cues", *cells(setup.outcomes(list(map(without_cues, alike))))]


def found_rate(outcomes: Sequence[Outcome], count: int) -> float:
    """The mean share of a query's gold entries that are among the first `count`."""
    return fmean(
        len(set(o.ranked[:count]).intersection(o.query.gold)) / len(set(o.query.gold)) for o in outcomes
    )


def kept_rate(outcomes: Sequence[Outcome]) -> float:
    """Of the gold entries that `search` finds, the share that `recall` injects."""
    return fmean(
        [name in o.injected for o in outcomes for name in o.ranked[:6] if name in o.query.gold] or [0]
    )


def bm25_outcomes(samples: Sequence[Sample]) -> Iterator[Outcome]:
    """BM25 alone, given memvault's terms so that it can read Chinese and identifiers."""
    for sample in samples:
        index = Fts5([" ".join(terms(note.written)) for note in sample.entries])
        for query in sample.queries:
            places = index.search(list(dict.fromkeys(terms(query.q))), 6)
            yield Outcome(query, [sample.entries[place].id for place in places], [])


def print_questions(setups: dict[str, Setup], sets: Sets, off_topic: list[str], chart: Path | None) -> None:
    """The tables of the question sets."""
    runs = {name: [setup.outcomes(samples) for samples in sets.values()] for name, setup in setups.items()}
    rates = {BM25: [found_rate(list(bm25_outcomes(samples)), 6) for samples in sets.values()]}
    rates |= {name: [found_rate(outcomes, 6) for outcomes in run] for name, run in runs.items()}
    rows = {f"{name}, R@6": values for name, values in rates.items()}
    rows[f"{DEFAULT}, R@15"] = [found_rate(outcomes, 15) for outcomes in runs[DEFAULT]]
    idle = [Query(message, []) for message in off_topic]
    for name, setup in setups.items():
        rows[f"{name}, gold kept"] = list(map(kept_rate, runs[name]))
        if idle:
            asked = (setup.outcomes([replace(s, queries=idle) for s in samples]) for samples in sets.values())
            rows[f"{name}, silent"] = [measures(outcomes)["Silent"] for outcomes in asked]
    print_table(
        ["Questions", *sets], ([name, *(f"{v:.3f}" for v in values)] for name, values in rows.items())
    )
    if chart:
        chart.write_text(
            bar_chart("Share of the right entries in the top 6, with no LLM", list(sets), rates), "utf-8"
        )


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder of sets, or locomo10.json")
    parser.add_argument("--model", default=Settings().embedding_model, help="another embedding model")
    parser.add_argument("--rerank", action="store_true", help="also send every query to the configured LLM")
    parser.add_argument("--chart", type=Path, help="write the R@6 chart to this SVG file")
    options = parser.parse_args()
    sets = load_sets(options.data)
    if options.rerank and not load_settings().llm_url:
        parser.error("--rerank needs MEMVAULT_LLM_URL and MEMVAULT_LLM_MODEL")

    embedder = remembering_embedder(options.model)
    setups = {
        NO_MODEL: Setup(Settings(embeddings=False), None),
        DEFAULT: Setup(Settings(), embedder),
    }
    if traffic := {name: samples for name, samples in sets.items() if samples[0].is_traffic}:
        print_table(["Traffic", *HEADINGS], traffic_rows(setups[DEFAULT], traffic))
    if questions := {name: samples for name, samples in sets.items() if name not in traffic}:
        print_questions(setups, questions, load_off_topic(options.data), options.chart)
    if options.rerank:
        judges = {
            "no LLM": setups[DEFAULT],
            "LLM": Setup(load_settings(rerank=True), embedder),
        }
        rows = (
            [f"{name}, {label}", *cells(s.outcomes(sets[name]))]
            for name in sets
            for label, s in judges.items()
        )
        print_table(["Re-rank", *HEADINGS], rows)


def _fill(vault: Vault, sample: Sample) -> dict[str, str]:
    """Write a sample into an empty vault. Returns the sample's id for each of the vault's."""
    notes: dict[str, Note] = {}
    for file in {note.file for note in sample.entries}:
        own = [note for note in sample.entries if note.file == file]
        write_memory(vault.folder, [note.written for note in own], file)
        notes |= {entry.id: note for entry, note in zip(vault.entries(file=file), own, strict=True)}
    with vault.change() as draft:
        for entry_id, note in notes.items():
            if note.cues:
                draft.update(entry_id, cues=note.cues)
    return {entry_id: note.id for entry_id, note in notes.items()}


if __name__ == "__main__":
    main()
