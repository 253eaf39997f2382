"""How the speed benchmark talks to a system's process. It needs nothing beyond the standard library.

A system's module is run as `python -m MODULE STEP` in a folder that holds `job.json`, and leaves
what it measured in `STEP.json`.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sized
from pathlib import Path
from statistics import median
from typing import NamedTuple

JOB_FILE = "job.json"
LIMIT = 6
Figures = dict[str, float]


class Job(NamedTuple):
    """The same entries and queries for every system."""

    texts: list[str]
    queries: list[str]


def run_step(steps: Mapping[str, Callable[[Job], Mapping[str, object]]]) -> None:
    """Carry out the step named on the command line."""
    job = Job(**json.loads(Path(JOB_FILE).read_text("utf-8")))
    Path(f"{sys.argv[1]}.json").write_text(json.dumps(steps[sys.argv[1]](job)), "utf-8")


def seconds(action: Callable[[], object]) -> float:
    """How long something takes."""
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def median_search(search: Callable[[str], Sized], queries: list[str]) -> float:
    """The median time of a search, each query asked once, after the first has warmed the system."""
    if len(search(queries[0])) == 0:
        raise SystemExit("The first search found nothing, so the system is not working.")
    return median(seconds(lambda: search(query)) for query in queries[1:])  # noqa: B023 - called at once


def median_command(command: list[str], queries: list[str]) -> float:
    """The median time of a new process that searches once."""
    return median_search(
        lambda q: subprocess.run([*command, q], check=True, capture_output=True).stdout, queries
    )


def new_fact(number: int) -> tuple[str, str]:
    """A text that no set holds, and the word that finds it."""
    word = f"quillon{number}x"
    return f"The spare key for the {word} shed hangs behind the boiler.", word


def resident_mib() -> float:
    """This process's resident memory."""
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(os.getpid())])) / 1024
