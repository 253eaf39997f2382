"""Time every operation through every interface, at several sizes. Needs Linux and `node`.

python -m bench.scale [--sizes N ...] [--interfaces NAME ...] [--keep FOLDER]
"""

import argparse
import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.peers.protocol import Figures
from bench.scale.interfaces import INTERFACES
from bench.scale.measure import MEMORY, OPERATIONS, opening_with_history, prepare
from bench.tables import print_table
from run import ROOT

_LIBRARY_ONLY_ABOVE = 10_000


def figures_for(name: str, prepared: Path, size: int) -> Figures:
    """One interface's figures, from a new process on a copy of the prepared vault."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(prepared, Path(scratch, "vault"))
        os.sync()  # or the first durable write would wait for the whole copy
        command = [sys.executable, "-m", "bench.scale.measure", name, str(folder), str(size)]
        return dict(json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout))


def print_interface(name: str, by_size: dict[int, Figures]) -> None:
    """A table of milliseconds, with what the largest size costs beside a tenth of it."""
    largest = by_size[max(by_size)]
    tenth = by_size.get(max(by_size) // 10)
    rows = []
    for operation in filter(largest.__contains__, OPERATIONS):
        values = [figures[operation] for figures in by_size.values()]
        cells = [f"{v:.0f} MiB" if operation == MEMORY else f"{v * 1000:,.{int(v < 0.02)}f}" for v in values]
        rows.append([operation, *cells, f"{largest[operation] / tenth[operation]:.1f}×" if tenth else ""])
    print_table([f"{name}, ms", *(f"{size:,}" for size in by_size), "Last ÷ a tenth of it"], rows)


def main() -> None:
    """Print one table for each interface."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1_000, 2_500, 10_000, 100_000])
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--history", type=int, default=10_000, help="changes for the long-history figure")
    parser.add_argument("--keep", type=Path, help="keep the embedded vaults here, to use again")
    options = parser.parse_args()
    compileall.compile_dir(ROOT / "vault", quiet=1)  # as an installed copy is
    with tempfile.TemporaryDirectory() as scratch:
        for variable in [variable for variable in os.environ if variable.startswith("MEMVAULT_")]:
            del os.environ[variable]
        os.environ["MEMVAULT_CONFIG"] = str(Path(scratch, "settings.toml"))
        prepared = {size: (options.keep or Path(scratch)) / str(size) for size in options.sizes}
        for size, folder in prepared.items():
            prepare(folder, size)
        for name in options.interfaces:
            sizes = [size for size in options.sizes if name == "Library" or size <= _LIBRARY_ONLY_ABOVE]
            print_interface(name, {size: figures_for(name, prepared[size], size) for size in sizes})
        if options.history:
            opening = opening_with_history(Path(scratch, "history"), options.history)
            cells = [f"{opening[key] * 1000:.2f} ms" for key in ("before", "after")]
            print_table(["100 entries", "New", f"After {options.history:,} changes"], [["open", *cells]])


if __name__ == "__main__":
    main()
