"""What mem0 finds in an agent's traffic, by the measures of `bench.quality`. See docs/benchmarks.md.

python -m bench.peers.traffic SETS_FOLDER
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.peers.install import MEM0, lend_model
from bench.peers.protocol import LIMIT, Job
from bench.recall.measures import HEADINGS, Outcome, cells
from bench.sets import Sample, comparable, load_sets
from bench.speed import run_steps
from bench.tables import print_table


def outcomes(sample: Sample, scratch: Path, *, with_cues: bool) -> Iterator[Outcome]:
    """mem0 has no cues, so it can be given them only as more of the text. It injects all that it finds."""
    texts = ["\n".join((note.written, *(note.cues if with_cues else ()))) for note in sample.entries]
    job = Job(texts, [query.q for query in sample.queries])
    found = run_steps(MEM0.python, MEM0.name, ("rank",), job, scratch)["places"]
    for query, places in zip(sample.queries, found, strict=True):
        ranked = [sample.entries[place].id for place in places]
        yield Outcome(query, ranked, ranked[:LIMIT])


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
                *cells([o for sample in samples for o in outcomes(sample, scratch, with_cues=with_cues)], 5),
            ]
            for name, samples in sets.items()
            for label, with_cues in (("cues in the text", True), ("no cues", False))
            if samples
        ]
    print_table([f"{MEM0.name} {MEM0.version}", *HEADINGS[:5]], rows)


if __name__ == "__main__":
    main()
