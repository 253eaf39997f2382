"""Starting memvault's own processes, and making them start quickly."""

import atexit
import gc
import os
import sys
import threading
from collections.abc import Mapping

_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def module_command(module: str, *arguments: str) -> list[str]:
    """The command that runs a module in this interpreter."""
    # -P keeps the working directory, which may be anybody's repository, off the import path.
    return [sys.executable, "-P", "-m", module, *arguments]


def start_detached(module: str, *arguments: str, variables: Mapping[str, str] | None = None) -> None:
    """Start a module that goes on after this process has ended, and holds none of its pipes."""
    import subprocess

    process = subprocess.Popen(
        module_command(module, *arguments),
        env={**os.environ, **(variables or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    threading.Thread(target=process.wait, daemon=True).start()  # or it would linger as a zombie


def start_quickly() -> None:
    """Do without numpy's thread pool, and without collections during imports and at exit.

    It is for our own processes, whose time is mostly start-up. The library never applies it to a caller's.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
