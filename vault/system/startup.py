"""Tuning for our own processes, whose time is mostly start-up. The library never applies it to a caller's."""

import atexit
import gc
import os

_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def start_quickly() -> None:
    """Do without numpy's thread pool, and without collections during imports and at exit."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
