"""What recall costs with eight cues on every entry and a previous reply. See docs/benchmarks.md.

python -m bench.recall.speed [ENTRIES...]
"""

import multiprocessing
import random
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from bench import prose
from bench.peers.protocol import resident_mib, seconds
from bench.sets import Query, load_invented, write_memory
from bench.tables import print_table
from vault import Vault
from vault.recall.embed.embedder import PASSAGE_TOKENS, EmbeddingModel, split_passages

_CUES = 8
_HEADINGS = ["Entries", "Warm recall", "Embedding both texts", "Ratio", "Resident memory"]
_HEADINGS += ["First answer, cues not yet embedded", "First answer, cues embedded"]


def messages() -> list[Query]:
    """The invented vaults' messages that follow a reply, where the default model can read both."""
    queries = (query for sample in load_invented() for query in sample.queries)
    return [q for q in queries if q.moment == "message" and q.before and (q.q + q.before).isascii()]


def fill(folder: Path, size: int) -> None:
    """A vault whose texts are embedded, and whose cues are not yet."""
    write_memory(folder, prose.notes(size, 0))
    cues = sorted({cue for sample in load_invented() for note in sample.entries for cue in note.cues})
    chance = random.Random(0)
    with Vault(folder) as vault:
        vault.warm()
        with vault.change() as draft:
            for entry in vault.entries():
                draft.update(entry.id, cues=chance.sample(cues, _CUES))
        vault.search("anything", mode="keyword")


def first_answer(folder: Path) -> float:
    """The time from opening a vault to its first recall."""
    asked, opened = messages()[0], []
    taken = seconds(lambda: opened.append(Vault(folder)))
    with opened[0] as vault:
        return taken + seconds(lambda: vault.recall(asked.q, before=asked.before))


def embed_everything(folder: Path) -> None:
    """Finish the backlog."""
    with Vault(folder) as vault:
        vault.warm()


def serve(folder: Path) -> tuple[float, float, float]:
    """The medians of a recall and of its floor, timed by turns, and the memory that the process then holds."""
    with Vault(folder) as vault:
        vault.warm()
        model = vault.retriever.embedder and vault.retriever.embedder.model
        if not model:
            raise SystemExit("The embedding model is missing.")
        times = [
            (seconds(partial(vault.recall, q.q, before=q.before)), seconds(partial(_embed_both, model, q)))
            for q in messages()
        ]
        return median(own for own, _ in times), median(floor for _, floor in times), resident_mib()


def row(size: int) -> list[str]:
    """Every figure for one size, each from a new process."""
    context = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool,
    ):
        folder = Path(scratch)

        def thrice(step: Callable[[Path], float]) -> float:
            return median(pool.map(step, [folder] * 3))

        pool.submit(fill, folder, size).result()
        waiting = thrice(first_answer)
        pool.submit(embed_everything, folder).result()
        ready = thrice(first_answer)
        recall, floor, memory = pool.submit(serve, folder).result()
    figures = (
        f"{recall * 1000:.1f} ms",
        f"{floor * 1000:.1f} ms",
        f"{recall / floor:.2f}×",
        f"{memory:.0f} MiB",
    )
    return [f"{size:,}", *figures, f"{waiting * 1000:.0f} ms", f"{ready * 1000:.0f} ms"]


def _embed_both(model: EmbeddingModel, query: Query) -> None:
    for passage in (*split_passages(model.tokens(query.q)), model.tokens(query.before)[-PASSAGE_TOKENS:]):
        model.embed_tokens(passage)


if __name__ == "__main__":
    print_table(_HEADINGS, (row(int(size)) for size in sys.argv[1:] or ["2500", "10000"]))
