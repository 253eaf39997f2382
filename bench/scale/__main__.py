"""Time each operation at several sizes, and through each interface. Needs Linux and `node`.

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

_INTERFACES_AT = 10_000


def figures_for(name: str, prepared: Path, size: int) -> Figures:
    """One interface's figures, from a new process on a copy of the prepared vault."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(prepared, Path(scratch, "vault"))
        os.sync()  # or the first durable write would wait for the whole copy
        command = [sys.executable, "-m", "bench.scale.measure", name, str(folder), str(size)]
        return dict(json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout))


def print_figures(corner: str, columns: dict[str, Figures]) -> None:
    """A table of milliseconds, with a row for each operation."""

    def cell(operation: str, value: float | None) -> str:
        if value is None:
            return ""
        return f"{value:.0f} MiB" if operation == MEMORY else f"{value * 1000:,.{int(value < 0.02)}f}"

    rows = ([name, *(cell(name, figures.get(name)) for figures in columns.values())] for name in OPERATIONS)
    print_table([corner, *columns], (row for row in rows if any(row[1:])))


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1_000, 10_000, 100_000])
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
        if "Library" in options.interfaces:
            by_size = {f"{size:,}": figures_for("Library", folder, size) for size, folder in prepared.items()}
            print_figures("Library, ms", by_size)
        size = min(options.sizes, key=lambda size: abs(size - _INTERFACES_AT))
        if others := [name for name in options.interfaces if name != "Library"]:
            by_name = {name: figures_for(name, prepared[size], size) for name in others}
            print_figures(f"{size:,} entries, ms", by_name)
        if options.history:
            opening = opening_with_history(Path(scratch, "history"), options.history)
            cells = [f"{opening[key] * 1000:.2f} ms" for key in ("before", "after")]
            print_table(["100 entries", "New", f"After {options.history:,} changes"], [["open", *cells]])


if __name__ == "__main__":
    main()
