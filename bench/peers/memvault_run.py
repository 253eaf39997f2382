"""Times memvault, and beside it the two floors: embedding a query, and SQLite FTS5."""

import sys
from functools import partial
from pathlib import Path
from statistics import median

from bench.baselines import Fts5, telling_words
from bench.furnish import furnish
from bench.peers.protocol import (
    LIMIT,
    Figures,
    Job,
    median_command,
    median_search,
    new_fact,
    resident_mib,
    run_step,
    seconds,
)
from bench.sets import write_memory
from vault import Vault

_FOLDER = Path("memory")
_EDITS = 9


def load(job: Job) -> Figures:
    """From a folder that memvault has never seen."""
    write_memory(_FOLDER, job.texts)
    opened: list[Vault] = []
    searchable = seconds(lambda: opened.append(Vault(_FOLDER)))
    with opened[0] as vault:
        searchable += seconds(partial(vault.search, job.queries[0]))
        embedded = searchable + seconds(vault.warm)
        if limitation := vault.retriever.limitation():
            raise SystemExit(limitation)
        # The later steps are timed with these too, though no peer is given them.
        furnish(vault, Path.cwd())
        vault.warm()
    return {"searchable": searchable, "loaded": embedded}


def serve(job: Job) -> Figures:
    """In a process that stays open."""
    with Vault(_FOLDER) as vault:
        vault.warm()
        warm = median_search(vault.search, job.queries)
        edit = median(_search_after_save(vault, job, number) for number in range(_EDITS))
        return {"warm": warm, "edit": edit, "memory": resident_mib()}


def floors(job: Job) -> Figures:
    """The keyword stage and a keyword search, each in a vault that has not met the queries, and the floors."""
    from vault.recall.arrays import highest
    from vault.recall.cache import CacheFolder
    from vault.recall.index.corpus import Corpus
    from vault.recall.index.keywords import Keywords
    from vault.recall.index.term_table import TermTable

    with Vault(_FOLDER) as vault:
        corpus, _ = Corpus.empty(TermTable.load(CacheFolder(None))).followed_by(vault.entries())
        figures = {
            "stage": median_search(lambda query: highest(Keywords(corpus, query).scores, LIMIT), job.queries),
            "keyword": median_search(partial(vault.search, mode="keyword"), job.queries),
        }
        model = vault.retriever.embedder and vault.retriever.embedder.load()
    if not model:
        raise SystemExit("The embedding model is missing.")
    fts5, words = Fts5(job.texts), {query: telling_words(query) for query in job.queries}
    figures["fts5"] = median_search(lambda query: fts5.search(words[query], LIMIT), job.queries)
    figures["embed"] = median_search(lambda query: model.embed_tokens(model.tokens(query)), job.queries)
    return figures


def cold(job: Job) -> Figures:
    """A whole `memvault search`."""
    command = [str(Path(sys.executable).with_name("memvault")), "--dir", str(_FOLDER), "search"]
    return {"cold": median_command(command, job.queries[:10])}


def _search_after_save(vault: Vault, job: Job, number: int) -> float:
    text, word = new_fact(number)
    middle = len(job.texts) // 2
    write_memory(_FOLDER, [*job.texts[:middle], text, *job.texts[middle:]])
    found: list[str] = []
    taken = seconds(lambda: found.extend(hit.entry.text for hit in vault.search(word)))
    if text not in found or vault.retriever.limitation():
        raise SystemExit("The search after a save missed the new entry.")
    return taken


if __name__ == "__main__":
    run_step({"load": load, "serve": serve, "floors": floors, "cold": cold})
