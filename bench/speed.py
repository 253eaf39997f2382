"""memvault's speed beside mem0, basic-memory and the floors, in one run. See docs/benchmarks.md.

python -m bench.speed SETS_FOLDER_OR_LOCOMO10_JSON [--no-peers | --peer NAME] [--entries N]
"""

import argparse
import json
import os
import platform
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.furnish import HAND_OFFS, RULES
from bench.peers.install import BASIC_MEMORY, MEM0, QUIET, lend_model
from bench.peers.protocol import JOB_FILE, Figures, Job
from bench.sets import load_sets
from bench.tables import print_table
from vault.recall.cache import CacheFolder
from vault.recall.embed.download import hub_cache
from vault.recall.embed.embedder import Embedder
from vault.recall.search_index import Index
from vault.settings import Settings

_ROOT = Path(__file__).parents[1]
_ALL_LOCOMO_FACTS = 2541
_QUERIES = 400
_STEPS = ("load", "cold", "serve")
_ROWS = {
    "warm": "Warm search, median",
    "cold": "Cold command, median",
    "searchable": "Taking in the entries: first answer",
    "loaded": "Taking in the entries: all embedded",
    "edit": "An editor's save until found",
    "memory": "Resident memory",
}


def make_job(data: Path, size: int) -> Job:
    """LoCoMo's facts, topped up with its turns if they are too few, and the questions about the facts."""
    sets = load_sets(data)
    facts, turns = sets["locomo-facts"], sets["locomo-turns"]
    texts = [note.written for sample in facts + turns for note in sample.entries][:size]
    first, *rest = dict.fromkeys(query.q for sample in facts for query in sample.queries)
    return Job(texts, [first, *random.Random(0).sample(rest, min(len(rest), _QUERIES))])


def run_steps(python: Path, name: str, steps: tuple[str, ...], job: Job, scratch: Path) -> dict[str, Any]:
    """Run a system's steps, each in a new process with a home folder of its own and none of the user's keys."""
    folder = Path(tempfile.mkdtemp(prefix=name, dir=scratch))
    (folder / JOB_FILE).write_text(json.dumps(job._asdict()), "utf-8")
    (folder / "home").mkdir()
    environment = QUIET | {
        "PATH": os.environ["PATH"],
        "HOME": str(folder / "home"),
        "PYTHONPATH": str(_ROOT),
        "HF_HUB_CACHE": str(hub_cache()),
        "FASTEMBED_CACHE_PATH": str(scratch / "models"),
    }
    figures: dict[str, Any] = {}
    for step in steps:
        print(f"{name}: {step}", file=sys.stderr)
        command = [str(python), "-m", f"bench.peers.{name.replace('-', '_')}_run", step]
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise SystemExit(f"{name} failed:\n{done.stdout[-2000:]}{done.stderr[-4000:]}")
        figures |= json.loads((folder / f"{step}.json").read_text("utf-8"))
    return figures


def comparison_rows(own: Figures, peers: list[Figures]) -> Iterator[list[str]]:
    """Each figure for each system, and the best peer's as a multiple of memvault's."""
    for key, label in _ROWS.items():
        theirs = [peer[key] for peer in peers if key in peer]
        ratio = f"{min(theirs) / own[key]:.1f}×" if theirs else ""
        yield [label, *(_shown(key, figures) for figures in (own, *peers)), ratio]


def floor_rows(own: Figures) -> Iterator[list[str]]:
    """memvault's searches as multiples of the work that any such search must do."""
    for label, key, floor, floor_key in (
        ("Warm search", "warm", "Embedding the query", "embed"),
        ("Keyword stage, with typo matching", "stage", "SQLite FTS5", "fts5"),
        ("Whole search in keyword mode", "keyword", "SQLite FTS5", "fts5"),
    ):
        yield [label, _shown(key, own), floor, _shown(floor_key, own), f"{own[key] / own[floor_key]:.2f}×"]


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder with the two LoCoMo sets, or locomo10.json")
    parser.add_argument("--entries", type=int, default=_ALL_LOCOMO_FACTS)
    parser.add_argument("--no-peers", action="store_true", help="time only memvault and the floors")
    parser.add_argument("--peer", choices=(MEM0.name, BASIC_MEMORY.name), help="time only this peer")
    options = parser.parse_args()
    job = make_job(options.data, options.entries)
    peers = [] if options.no_peers else [p for p in (MEM0, BASIC_MEMORY) if options.peer in (None, p.name)]
    for peer in dict.fromkeys([MEM0, *peers] if peers else []):  # mem0's Python helps to lend the model
        peer.install()
    Index(CacheFolder(None), Embedder(Settings().embedding_model)).warm()  # fetches the model if need be

    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        if peers:
            lend_model(scratch / "models")
        own = run_steps(Path(sys.executable), "memvault", (*_STEPS, "floors"), job, scratch)
        theirs = [run_steps(peer.python, peer.name, _STEPS, job, scratch) for peer in peers]

    machine = f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}"
    print(f"{len(job.texts):,} entries, and for memvault {RULES} rules and {HAND_OFFS} hand-offs too.")
    print(f"{machine}, Python {platform.python_version()}.\n")
    names = [f"{peer.name} {peer.version}" for peer in peers]
    print_table(["", "memvault", *names, "Best peer ÷ memvault"], comparison_rows(own, theirs))
    print_table(["Median", "memvault", "Floor", "Its time", "memvault ÷ floor"], floor_rows(own))


def _shown(key: str, figures: Figures) -> str:
    if key not in figures:
        return "n/a"
    value = figures[key]
    if key == "memory":
        return f"{value:.0f} MiB"
    return f"{value:.3g} s" if value >= 0.9995 else f"{value * 1000:.3g} ms"


if __name__ == "__main__":
    main()
