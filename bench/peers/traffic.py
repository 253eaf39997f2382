"""What mem0 finds in an agent's traffic, by the measures of `bench.quality`. See docs/benchmarks.md.

python -m bench.peers.traffic SETS_FOLDER
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import harmonic_mean

from bench.peers.install import MEM0, lend_model
from bench.peers.protocol import LIMIT, Job
from bench.recall.measures import HEADINGS, Outcome, cells, measures
from bench.sets import Query, Sample, comparable, load_sets
from bench.speed import run_steps
from bench.tables import print_table

# A query, and each entry that mem0 finds for it: its id, its whole score, and its score by meaning.
Found = tuple[Query, list[tuple[str, float, float]]]


def found_by_mem0(sample: Sample, scratch: Path, *, with_cues: bool) -> Iterator[Found]:
    """mem0 has no cues, so it can be given them only as more of the text."""
    texts = ["\n".join((note.written, *(note.cues if with_cues else ()))) for note in sample.entries]
    job = Job(texts, [query.q for query in sample.queries])
    found = run_steps(MEM0.python, MEM0.name, ("rank",), job, scratch)["found"]
    for query, hits in zip(sample.queries, found, strict=True):
        yield query, [(sample.entries[place].id, score, by_meaning) for place, score, by_meaning in hits]


def best_row(found: list[Found]) -> list[str]:
    """The measures at the cut-off that gives the best F1 on these very queries, and that cut-off.

    mem0's own `threshold` is on the score by meaning. A caller can also cut by the whole score, and take fewer.
    """

    def outcomes(least_score: float, threshold: float, count: int) -> list[Outcome]:
        return [
            Outcome(
                query,
                [name for name, _, _ in hits],
                [name for name, score, meaning in hits if score >= least_score and meaning >= threshold][
                    :count
                ],
            )
            for query, hits in found
        ]

    def f1(cut: tuple[float, float, int]) -> float:
        measured = measures(outcomes(*cut))
        return harmonic_mean([measured["Precision"], measured["Recall"]])

    bars = [hundredths / 100 for hundredths in range(0, 80, 2)]
    cuts = [cut for bar in bars for n in range(1, LIMIT + 1) for cut in ((bar, 0.0, n), (0.0, bar, n))]
    least_score, threshold, count = best = max(cuts, key=f1)
    shown = f"score {least_score:.2f}" if least_score else f"threshold {threshold:.2f}"
    return [*cells(outcomes(*best), 5), f"{shown}, top {count}"]


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder of sets")
    sets = {name: comparable(samples) for name, samples in load_sets(parser.parse_args().data).items()}
    MEM0.install()
    with tempfile.TemporaryDirectory() as temporary:
        lend_model((scratch := Path(temporary)) / "models")
        rows = [
            [
                f"{name}, {label}",
                *best_row(
                    [f for sample in samples for f in found_by_mem0(sample, scratch, with_cues=with_cues)]
                ),
            ]
            for name, samples in sets.items()
            for label, with_cues in (("cues in the text", True), ("no cues", False))
            if samples
        ]
    print_table([f"{MEM0.name} {MEM0.version}", *HEADINGS[:5], "Best cut-off"], rows)


if __name__ == "__main__":
    main()
