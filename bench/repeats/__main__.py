"""Replay real histories with a model, and have another judge what each session was given.

python -m bench.repeats replay DATA OUT [--relay FOLDER] [--only NAME ...] [--crowd FOLDER]
python -m bench.repeats judge DATA OUT [--relay FOLDER] [--only NAME ...] [--needs-only]
"""

import argparse
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from bench.models import model_for, running
from bench.repeats.histories import Outcome, Past, load_histories
from bench.repeats.judging import coverage, quality
from bench.repeats.replay import Filler, replay
from bench.tables import print_table
from vault.text.digest import digest_of

_LABELS = ("junk", "overreach", "wrong")


def _replay(history: Past, options: argparse.Namespace) -> Counter[str]:
    crowd = (options.crowd / f"{history.name}.json").read_bytes() if options.crowd else b"[]"
    model, folder = model_for(options.relay, history.name), options.out / history.name
    outcome = replay(history, model, folder, msgspec.json.decode(crowd, type=list[Filler]))
    (folder / "outcome.json").write_bytes(msgspec.json.encode(outcome))
    return _costs(outcome)


def _judge(history: Past, options: argparse.Namespace) -> Counter[str]:
    folder = options.out / history.name
    outcome = msgspec.json.decode((folder / "outcome.json").read_bytes(), type=Outcome)
    sessions = dict.fromkeys(need.at[0] for need in history.needs)

    def ask(session: str) -> Counter[str]:
        # The name must not tell the judge which system gave the text.
        model = model_for(options.relay, digest_of(f"{folder} {session}".encode())[:8])
        return coverage(history, outcome, session, model) if session else quality(history, outcome, model)

    with ThreadPoolExecutor(len(sessions) + 1 if options.relay else 2) as pool:
        return sum(pool.map(ask, [*sessions, *[""] * (not options.needs_only)]), _costs(outcome))


def _costs(outcome: Outcome) -> Counter[str]:
    chars = sum(len(text) for texts in outcome.given.values() for text in texts)
    return Counter(
        sessions=len(outcome.given), chars=chars, entries=len(outcome.stored), tokens=outcome.tokens
    )


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.2f})" if whole else "-"


def _print(totals: dict[str, Counter[str]], kinds: list[str]) -> None:
    def column(counts: Counter[str]) -> dict[str, str]:
        labelled = counts["keep"] + sum(counts[label] for label in _LABELS)
        return {
            **{f"Covered: {kind}": _share(counts[f"{kind} covered"], counts[kind]) for kind in kinds},
            **{label.capitalize(): _share(counts[label], labelled) for label in _LABELS},
            "Entries": str(counts["entries"]),
            "Characters a session": f"{counts['chars'] // counts['sessions']:,}",
            "Tokens": f"{counts['tokens']:,}",
        }

    columns = [column(counts) for counts in (*totals.values(), sum(totals.values(), Counter()))]
    print_table(["", *totals, "All"], ([row, *(cells[row] for cells in columns)] for row in columns[0]))


def main() -> None:
    """Run one step for each history, side by side."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=("replay", "judge"))
    parser.add_argument("data", type=Path, help="the folder that holds repeats.json")
    parser.add_argument("out", type=Path, help="where a replay leaves each history's vault")
    parser.add_argument("--relay", type=Path, help="ask through files in this folder, not your endpoint")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="only these histories")
    parser.add_argument("--crowd", type=Path, help="start with the entries in this folder's NAME.json")
    parser.add_argument("--needs-only", action="store_true", help="do not label the stored entries")
    options = parser.parse_args()
    options.out = options.out.absolute()
    histories = [one for one in load_histories(options.data) if one.name in (options.only or [one.name])]
    step = _replay if options.step == "replay" else _judge
    with running(options.relay), ThreadPoolExecutor(len(histories)) as pool:
        totals = {
            h.name: counts
            for h, counts in zip(
                histories, pool.map(step, histories, [options] * len(histories)), strict=True
            )
        }
    _print(totals, ["needs", *sorted({need.kind for history in histories for need in history.needs})])


if __name__ == "__main__":
    main()
