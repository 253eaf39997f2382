"""Runs mem0: hybrid search on a local Qdrant store, with no LLM in the loop."""

import sys
from pathlib import Path
from typing import Any

from mem0 import Memory  # type: ignore[import-not-found]

from bench.peers.protocol import (
    LIMIT,
    Figures,
    Job,
    median_command,
    median_search,
    resident_mib,
    run_step,
    seconds,
)

_USER = "user"
_QUERIES = 60
_RANKED = 15


def load(job: Job) -> Figures:
    """Its own `add`, with extraction switched off."""
    memory = _open()
    _check_is_hybrid(memory)
    loaded = seconds(lambda: [memory.add(text, user_id=_USER, infer=False) for text in job.texts])
    return {"searchable": loaded, "loaded": loaded}


def serve(job: Job) -> Figures:
    """In a process that stays open."""
    memory = _open()
    warm = median_search(lambda query: _search(memory, query), job.queries[:_QUERIES])
    return {"warm": warm, "memory": resident_mib()}


def cold(job: Job) -> Figures:
    """A script that opens the store and searches once, since the library has no local command."""
    return {"cold": median_command([sys.executable, "-m", __spec__.name, "once"], job.queries[:4])}


def rank(job: Job) -> dict[str, list[list[tuple[int, float, float]]]]:
    """For each query, each text that it finds with no threshold: its place, whole score and score by meaning."""
    memory = _open()
    _check_is_hybrid(memory)
    added = (memory.add(text, user_id=_USER, infer=False)["results"][0]["id"] for text in job.texts)
    places = {name: place for place, name in enumerate(added)}
    found = (_search(memory, query, top_k=_RANKED, threshold=0, explain=True) for query in job.queries)
    return {
        "found": [
            [(places[hit["id"]], hit["score"], hit["score_details"]["semantic_score"]) for hit in hits]
            for hits in found
        ]
    }


def _check_is_hybrid(memory: Any) -> None:
    if memory.vector_store._get_bm25_encoder() is None:
        raise SystemExit("mem0 could not load its keyword encoder, so its search would not be hybrid.")


def _open() -> Any:
    here = Path.cwd()
    store = {"path": str(here / "qdrant"), "on_disk": True, "embedding_model_dims": 384}
    return Memory.from_config(
        {
            "embedder": {
                "provider": "fastembed",
                "config": {"model": "sentence-transformers/all-MiniLM-L6-v2"},
            },
            "vector_store": {"provider": "qdrant", "config": store},
            # It insists on an LLM client, which `infer=False` never calls.
            "llm": {
                "provider": "openai",
                "config": {"api_key": "unused", "openai_base_url": "http://127.0.0.1:9"},
            },
            "history_db_path": str(here / "history.db"),
        }
    )


def _search(memory: Any, query: str, top_k: int = LIMIT, **options: float) -> list[Any]:
    return list(memory.search(query, top_k=top_k, filters={"user_id": _USER}, **options)["results"])


if __name__ == "__main__":
    if sys.argv[1] == "once":
        print(_search(_open(), sys.argv[2]))
    else:
        run_step({"load": load, "serve": serve, "cold": cold, "rank": rank})
