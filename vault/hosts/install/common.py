"""What every installer needs: finding its agent, and saying what will be spent."""

import os
import shutil
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from vault.settings import inspect_settings
from vault.system.database import open_to_read


class Pin(NamedTuple):
    """The vault and interpreter that a host's settings name, with whatever is missing or out of date there."""

    folder: Path
    python: str
    file: Path  # the one that names them
    faults: tuple[str, ...] = ()


class LastSession(NamedTuple):
    """A host's latest session, by its own records, and when it was last written to."""

    time: float
    id: str


def folder_from(variable: str, default: Path) -> Path:
    """The folder that an environment variable names, else `default`."""
    return Path(os.environ.get(variable, "").strip() or default).expanduser().absolute()


def is_on_machine(program: str, home: Path) -> bool:
    """Whether an agent's program is on the PATH, or it has a home folder. Nothing is run."""
    return home.is_dir() or shutil.which(program) is not None


def newest(paths: Iterable[Path]) -> tuple[float, Path] | None:
    """The file that was changed last, with the time of that."""
    found = []
    for path in paths:
        with suppress(OSError):
            found.append((path.stat().st_mtime, path))
    return max(found, default=None)


def last_session_in(database: Path, *queries: str) -> LastSession | None:
    """The latest of the rows that these queries select. One for another version's tables is passed over."""
    rows = []
    for query in queries:
        with suppress(sqlite3.Error), closing(open_to_read(database)) as host:
            rows += host.execute(f"{query} ORDER BY 1 DESC LIMIT 1").fetchall()
    return max((LastSession(float(time or 0), str(name)) for time, name in rows), default=None)


def spending_line(model: str) -> str:
    """What borrowing a host's model will cost, and how to stop it. `model` is such as "Codex's model"."""
    settings = inspect_settings()
    when = "Unless llm_url is set, learning" if settings.borrow_model else "Once borrow_model is on, learning"
    return (
        f"{when} runs in the background on {model}, on your account, up to {settings.daily_tokens:,} tokens "
        "a day. To stop that: memvault config borrow_model false"
    )
