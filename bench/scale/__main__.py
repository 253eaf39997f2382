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
from bench.scale.measure import MEMORY, OPERATIONS, prepare, workspace_of
from bench.tables import print_table
from run import ROOT


def figures_for(name: str, prepared: Path, size: int) -> Figures:
    """One interface's figures, from a new process on a copy of the prepared vault."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(prepared, Path(scratch, "vault"))
        os.sync()  # or the first durable write would wait for the whole copy
        command = [
            sys.executable,
            "-m",
            "bench.scale.measure",
            name,
            str(folder),
            str(size),
            str(workspace_of(prepared)),
        ]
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
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 10_000, 100_000])
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--keep", type=Path, help="keep the embedded vaults here, to use again")
    options = parser.parse_args()
    compileall.compile_dir(ROOT / "vault", quiet=1)  # as an installed copy is
    with tempfile.TemporaryDirectory() as scratch:
        for variable in [variable for variable in os.environ if variable.startswith("MEMVAULT_")]:
            del os.environ[variable]
        os.environ["MEMVAULT_CONFIG"] = str(Path(scratch, "settings.toml"))
        for size in options.sizes:
            if not (folder := (options.keep or Path(scratch)).absolute() / str(size)).exists():
                prepare(folder, size)
            print_figures(
                f"{size:,} entries, ms",
                {name: figures_for(name, folder, size) for name in options.interfaces},
            )


if __name__ == "__main__":
    main()
