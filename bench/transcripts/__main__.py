"""Importing old transcripts, beside only parsing their JSON: `python -m bench.transcripts [MEGABYTES]`."""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.tables import print_table
from bench.transcripts import write_home
from vault import Vault
from vault.settings import Settings

_QUERY = "staging server port"


def parse_all(home: Path) -> float:
    """CPU seconds for `json.loads` on every line."""
    started = time.process_time()
    for path in home.glob(".*/**/*.jsonl"):
        with path.open("rb") as lines:
            for line in lines:
                json.loads(line)
    return time.process_time() - started


def run_import(home: Path, vault: Vault) -> tuple[float, float, float, float]:
    """The command's seconds, CPU seconds and MiB, and the slowest of the searches that were made meanwhile."""
    variables = {"HOME": str(home), "USERPROFILE": str(home), "MEMVAULT_DIR": str(vault.folder)}
    command = [sys.executable, "-m", "vault", "import", "--yes"]
    before, started, slowest = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter(), 0.0
    with subprocess.Popen(
        command, env=variables | {"PATH": os.environ["PATH"]}, stdout=subprocess.DEVNULL
    ) as run:
        while run.poll() is None:
            asked = time.perf_counter()
            assert vault.search(_QUERY)
            slowest = max(slowest, time.perf_counter() - asked)
            time.sleep(0.05)
    assert run.returncode == 0
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    memory = after.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - started, seconds, memory, slowest


def main() -> None:
    """Print the table."""
    megabytes = int(sys.argv[1]) if sys.argv[1:] else 1_000
    with (
        TemporaryDirectory() as scratch,
        Vault(Path(scratch, "vault"), settings=Settings(embeddings=False)) as vault,
    ):
        home = Path(scratch)
        write_home(home, megabytes * 10**6, time.time())
        vault.add("The staging server is on port 8443")
        vault.search(_QUERY)
        floor, rows = parse_all(home), []
        for name in ("First import", "The same again"):
            wall, cpu, memory, slowest = run_import(home, vault)
            figures = (
                f"{wall:.1f}",
                f"{cpu:.1f}",
                f"{cpu / floor:.1f}",
                f"{memory:.0f}",
                f"{slowest * 1000:.0f}",
            )
            rows.append([name, f"{vault.sessions.count():,}", *figures])
        started = time.perf_counter()
        assert vault.sessions.search(_QUERY)
        first_search = time.perf_counter() - started
    print(f"{megabytes:,} MB, for which json.loads alone takes {floor:.1f} CPU s.")
    print(f"The first search of the turns took {first_search:.1f} s.\n")
    print_table(["", "Turns", "Seconds", "CPU s", "Times the floor", "MiB", "Slowest search, ms"], rows)


if __name__ == "__main__":
    main()
