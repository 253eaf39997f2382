"""Times basic-memory: one note for each entry, and hybrid search through its MCP server, in process."""

import asyncio
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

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

_COMMAND = str(Path(sys.executable).with_name("basic-memory"))
_NOTES = Path("notes").resolve()
_QUERIES, _EDITS = 60, 3
_PATIENCE = 60
_SETTINGS = {
    "BASIC_MEMORY_HOME": str(_NOTES),
    "BASIC_MEMORY_FORCE_LOCAL": "true",
    "BASIC_MEMORY_SEMANTIC_SEARCH_ENABLED": "true",
    "BASIC_MEMORY_SEMANTIC_EMBEDDING_MODEL": "sentence-transformers/all-MiniLM-L6-v2",
    "BASIC_MEMORY_SEMANTIC_EMBEDDING_CACHE_DIR": os.environ.get("FASTEMBED_CACHE_PATH", ""),
}


def load(job: Job) -> Figures:
    """Its own `reindex`, which takes in the files and embeds them."""
    _NOTES.mkdir()
    for number, text in enumerate(job.texts):
        (_NOTES / f"note-{number}.md").write_text(text, "utf-8")
    return {"loaded": seconds(lambda: subprocess.run([_COMMAND, "reindex"], check=True))}


def serve(job: Job) -> Figures:
    """In its server, with its file watcher running."""
    import basic_memory.mcp.tools  # type: ignore[import-not-found]  # noqa: F401 - registers the tools
    from basic_memory.mcp.server import mcp  # type: ignore[import-not-found]
    from fastmcp import Client  # type: ignore[import-not-found]

    async def session() -> Figures:
        loop = asyncio.get_running_loop()
        async with Client(mcp) as client:

            def search(query: str, kind: str = "hybrid") -> list[Any]:
                arguments = {"query": query, "page_size": LIMIT, "search_type": kind, "output_format": "json"}
                reply = asyncio.run_coroutine_threadsafe(client.call_tool("search_notes", arguments), loop)
                content = reply.result().structured_content
                return list(content.get("result", content)["results"])

            return await asyncio.to_thread(_measure, search, job)

    return asyncio.run(session())


def cold(job: Job) -> Figures:
    """A whole `basic-memory tool search-notes`."""
    return {"cold": median_command([_COMMAND, "tool", "search-notes", "--hybrid"], job.queries[:4])}


def _measure(search: Callable[..., list[Any]], job: Job) -> Figures:
    # The server checks every file when it starts, which must not count against its searches.
    _until_idle()
    if not search(job.texts[0], "vector"):
        raise SystemExit("basic-memory has no vectors, so its search would not be hybrid.")
    warm = median_search(search, job.queries[:_QUERIES])
    edit = median(_until_searchable(search, number) for number in range(_EDITS))
    return {"warm": warm, "edit": edit, "memory": resident_mib()}


def _until_idle() -> None:
    for _ in range(_PATIENCE):
        used = time.process_time()
        time.sleep(1)
        if time.process_time() - used < 0.1:
            return


def _until_searchable(search: Callable[..., list[Any]], number: int) -> float:
    text, word = new_fact(number)
    _until_idle()
    (_NOTES / f"note-{number}.md").write_text(text, "utf-8")
    start = time.perf_counter()
    while not search(word, "text"):
        if time.perf_counter() - start > _PATIENCE:
            raise SystemExit("basic-memory never found the saved note.")
        time.sleep(0.05)
    return time.perf_counter() - start


if __name__ == "__main__":
    os.environ.update(_SETTINGS)
    run_step({"load": load, "serve": serve, "cold": cold})
