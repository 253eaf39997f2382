"""Kill writers while Hermes, an editor and a formatter use the same folder, then audit it. Linux and macOS.

python -m bench.soak [--kills N] [--seed N]
"""

import argparse
import multiprocessing
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from importlib import import_module
from pathlib import Path

from bench.soak import actors
from bench.soak.audit import faults, restore_everything
from bench.soak.ledger import Ledger
from bench.tables import print_table
from run import ROOT, environment

_WRITERS = ("w0", "w1", "w2")
_HERMES_LIMIT = 3_500  # about what the actors keep in MEMORY.md, so that entries overflow some of the time
_KINDS = ("writes lost", "hand edits lost", "duplicated", "disagreements", "crashes")


def soak(
    scratch: Path, hermes_python: Path, kills: int, seed: int
) -> tuple[dict[str, int], list[tuple[str, str]]]:
    """Counts of what was done, and the faults found. The seed fixes the choices, though not the timing."""
    folder = scratch / "hermes" / "memories"
    folder.mkdir(parents=True)
    (folder.parent / "config.yaml").write_text(f"memory:\n  memory_char_limit: {_HERMES_LIMIT}\n")
    (folder / "MEMORY.md").write_text("The first note\n")
    actors.open_quietly(folder).close()
    # Forked with everything imported, a writer is at work within milliseconds, so kills land in writes.
    for module in (
        "filelock",
        "frontmatter",
        "rapidfuzz.process",
        "vault.recall.search_index",
        "vault.learn.learning",
    ):
        import_module(module)
    fork, chance = multiprocessing.get_context("fork"), random.Random(seed)

    def start_writer(name: str) -> multiprocessing.process.BaseProcess:
        writer = fork.Process(target=actors.write, args=(folder, scratch, name, chance.random()), daemon=True)
        writer.start()
        return writer

    hermes = subprocess.Popen(
        [hermes_python, "-m", "bench.soak.hermes_actor", scratch, str(seed), str(_HERMES_LIMIT)],
        env=os.environ | {"HERMES_HOME": str(folder.parent), "PYTHONPATH": str(ROOT)},
        cwd=scratch,
    )
    editors = [
        fork.Process(target=act, args=(folder, scratch, seed), daemon=True)
        for act in (actors.edit, actors.format_on_save)
    ]
    for editor in editors:
        editor.start()
    writers = {name: start_writer(name) for name in _WRITERS}
    found = []
    try:
        for kills_left in reversed(range(kills)):
            time.sleep(chance.uniform(0, 0.2))
            name = chance.choice(list(writers))
            writer = writers.pop(name)
            writer.kill()
            writer.join()
            if writer.exitcode != -signal.SIGKILL:
                found.append(("crashes", f"{name} ended by itself with {writer.exitcode}"))
            if kills_left >= len(_WRITERS):
                writers[name] = start_writer(name)
    finally:
        (scratch / "stop").touch()
        for editor in editors:
            editor.join()
    if hermes.wait() or any(editor.exitcode for editor in editors):
        found.append(("crashes", "Hermes or an editor failed"))

    ledgers = {path.stem: Ledger(path) for path in scratch.glob("*.ledger")}
    with actors.open_quietly(folder) as vault:
        vault.repair()  # any write finishes what the last killed writer left half done
        counts = {
            "Kills": kills,
            "Acknowledged writes": sum(ledgers[name].acknowledged for name in _WRITERS),
            "Hermes's writes": ledgers["hermes"].acknowledged,
            "Editor saves": ledgers["editor"].acknowledged,
            "Formatter saves": ledgers["formatter"].acknowledged,
            "Stale saves restored from review": restore_everything(vault, ledgers),
        }
        return counts, [*found, *faults(vault, ledgers)]


def main() -> None:
    """Print the table, and fail if anything was lost."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it to be looked at")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        counts, found = soak(
            options.keep or Path(scratch), environment("hermes"), max(options.kills, 10), options.seed
        )
    by_kind = Counter(kind for kind, _ in found)
    rows = counts | {kind.capitalize(): by_kind[kind] for kind in _KINDS}
    print_table(["", "Count"], ([label, f"{count:,}"] for label, count in rows.items()))
    if found:
        sys.exit("\n".join(f"{kind}: {detail}" for kind, detail in found))


if __name__ == "__main__":
    main()
