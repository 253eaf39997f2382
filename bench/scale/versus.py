"""The store's operations beside those of another checkout, such as the last release's. See docs/scale.md.

python -m bench.scale.versus CHECKOUT [--sizes N ...]
"""

import argparse
import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.peers.protocol import seconds
from bench.prose import notes
from bench.tables import print_table
from run import ROOT

# It runs on either checkout, so it uses only what the first release had.
_LIBRARY = """
import json, sys, time
from vault import Vault
times = []
def timed(name, work):
    start = time.perf_counter()
    result = work()
    times.append((name, time.perf_counter() - start))
    return result
with Vault(sys.argv[1]) as vault:
    for text in sys.argv[2:]:
        timed("open", lambda: Vault(sys.argv[1]).close())
    for text in sys.argv[2:]:
        entry = timed("add", lambda: vault.add(text))
        timed("update", lambda: vault.update(entry.id, text + " Revised."))
        timed("undo", vault.undo)
        timed("forget", lambda: vault.forget(entry.id))
        timed("log", vault.log)
        with open(sys.argv[1] + "/MEMORY.md", "a") as file:
            file.write(f"- {entry.id}\\n" if "bullets" in sys.argv[1] else f"§\\n{entry.id}\\n")
        timed("hand edit, then list", vault.entries)
    timed("purge", lambda: vault.forget(entry.id, purge=True))
print(json.dumps(times))
"""
_ROUNDS, _CALLS_A_ROUND = 5, 3


def _round(checkout: Path, folder: Path, size: int, number: int) -> Iterator[tuple[str, float]]:
    """Each operation's name and seconds."""
    variables = {"PYTHONPATH": str(checkout), "MEMVAULT_DIR": str(folder), "MEMVAULT_EMBEDDINGS": "off"}
    variables |= {"MEMVAULT_CONFIG": str(folder.with_name("settings.toml"))}
    run = partial(subprocess.run, env=os.environ | variables, cwd=folder, check=True, capture_output=True)
    added, *texts = (f"Crate {number}-{call} is in the east store" for call in range(_CALLS_A_ROUND + 1))
    yield from json.loads(run([sys.executable, "-c", _LIBRARY, folder, *texts]).stdout)
    incoming = folder.with_name(f"incoming-{number}.md")
    incoming.write_text("\n§\n".join(notes(size // 10, 200 + number)), "utf-8")
    for command in (["add", added], ["list"], ["log"], ["undo"], ["import", str(incoming)]):
        yield f"`memvault {command[0]}`", seconds(partial(run, [sys.executable, "-m", "vault", *command]))
    run([sys.executable, "-m", "vault", "undo"])


def _column(other: Path, size: int, *, bullets: bool) -> dict[str, str]:
    """For each operation, our median and its ratio to the other's. The two take turns."""
    texts = notes(size, 1)
    source = "# Notes\n\n- " + "\n- ".join(texts) if bullets else "\n§\n".join(texts)
    times: defaultdict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, f"{'bullets' if bullets else 'sections'}-{side}") for side in (0, 1)]
        for folder in folders:
            folder.mkdir()
            (folder / "MEMORY.md").write_text(source + "\n", "utf-8")
        for number in range(_ROUNDS):
            for side, checkout in enumerate((ROOT, other)):
                for name, taken in _round(checkout, folders[side], size, number):
                    times[name][side].append(taken)
    medians = {name: tuple(map(statistics.median, sides)) for name, sides in times.items()}
    return {
        name: f"{ours * 1000:,.{int(ours < 0.02)}f} ({ours / theirs:.2f}×)"
        for name, (ours, theirs) in medians.items()
    }


def main() -> None:
    """Print the table: milliseconds, and in brackets the share of the other checkout's time."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 10_000])
    options = parser.parse_args()
    for checkout in (ROOT, options.checkout):
        compileall.compile_dir(checkout / "vault", quiet=1)  # as an installed copy is
    cases = [*((size, False) for size in options.sizes), (options.sizes[-1], True)]
    columns = [_column(options.checkout.resolve(), size, bullets=bullets) for size, bullets in cases]
    print_table(
        ["ms", *(f"{size:,}{' bullets' * bullets}" for size, bullets in cases)],
        ([name, *(column[name] for column in columns)] for name in columns[0]),
    )


if __name__ == "__main__":
    main()
