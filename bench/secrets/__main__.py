"""Scores the finding of secrets: `python -m bench.secrets [--show] [PAIR ...]`."""

import argparse

from bench.secrets import PAIRS, score
from bench.tables import print_table
from vault.text.secrets import mask


def main() -> None:
    """Print a row for each pair of lists."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="*", type=int, default=PAIRS)
    parser.add_argument("--show", action="store_true", help="print the examples that go wrong")
    options = parser.parse_args()
    scores = {pair: score(pair, mask) for pair in options.pairs}
    print_table(
        ["Pair", "Secrets caught", "Harmless notes masked"],
        (
            [
                str(pair),
                _share(s.secrets - len(s.missed), s.secrets),
                _share(len(s.wrongly_masked), s.harmless),
            ]
            for pair, s in scores.items()
        ),
    )
    for found in scores.values() if options.show else ():
        print(*(f"missed: {text!r}" for text in found.missed), sep="\n")
        print(*(f"masked: {text!r}" for text in found.wrongly_masked), sep="\n")


def _share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})"


if __name__ == "__main__":
    main()
