"""The time of one durable write to a large file, and of changes to many entries. See docs/benchmarks.md.

python -m bench.scale.writes [--entries N]
"""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.tables import print_table
from vault import Settings, Vault
from vault.system.atomic import write_atomically

_CHANCE = random.Random(1)
_WORDS = ["".join(_CHANCE.choices("abcdefghijklmnop", k=6)) for _ in range(3_000)]
_CUES = 8


def _phrase(words: int) -> str:
    return " ".join(_CHANCE.sample(_WORDS, words))


def _milliseconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def _figures(folder: Path, source: str) -> Iterator[float]:
    (folder / "MEMORY.md").write_text(source, "utf-8")
    with Vault(folder, settings=Settings(embeddings=False)) as vault:

        def add_and_flush() -> None:
            vault.add(_phrase(9))
            vault.store.flush()

        ids = [entry.id for entry in vault.entries()]
        with vault.change() as draft:
            for entry_id in ids:
                draft.update(entry_id, cues=tuple(_phrase(3) for _ in range(_CUES)))
        yield _milliseconds(lambda: write_atomically(folder / "floor", source.encode()), 15)
        yield _milliseconds(lambda: vault.add(_phrase(9)), 15)
        yield _milliseconds(add_and_flush, 15)
        yield _milliseconds(lambda: vault.forget_many(ids[::2]))
        yield _milliseconds(vault.undo)
        yield _milliseconds(lambda: vault.forget_many(ids[::2], purge=True))


def main() -> None:
    """Print the table, in milliseconds, for a file of each layout and for one of half the size."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--entries", type=int, default=10_000)
    entries, rows = parser.parse_args().entries, []
    for count in (entries // 2, entries):
        texts = [_phrase(12) for _ in range(count)]
        bullets = (f"\n## Topic {n}\n\n" * (n % 25 == 0) + f"- {text}\n" for n, text in enumerate(texts))
        for layout, source in (("§", "\n§\n".join(texts) + "\n"), ("bullets", "".join(bullets))):
            with tempfile.TemporaryDirectory() as folder:
                rows.append(
                    [f"{count:,}, {layout}", *(f"{ms:,.1f}" for ms in _figures(Path(folder), source))]
                )
    print_table(["File", "Floor", "Add", "Add and sidecar", "Forget half", "Undo that", "Purge half"], rows)


if __name__ == "__main__":
    main()
