"""The time that the DSH plugin adds to a step on a vault of yours, through the real plugin and engine.

python -m bench.dsh_step FOLDER "a message" "another message"
"""

import statistics
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from bench.scale.interfaces import dsh
from vault import Vault


def step_seconds(folder: Path, messages: Sequence[str]) -> list[float]:
    """The time of each message's step, all in one session, once the engine is warm. It counts hits."""
    with Vault(folder) as vault:
        vault.warm()
    with dsh(folder.absolute()) as operations:
        operations["recall"]("Good morning")
        time.sleep(2)  # the engine loads the embedding model in the background
        seconds = []
        for message in messages:
            began = time.perf_counter()
            operations["recall"](message)
            seconds.append(time.perf_counter() - began)
    return seconds


if __name__ == "__main__":
    times = step_seconds(Path(sys.argv[1]), sys.argv[2:])
    print(f"median {statistics.median(times) * 1000:.1f} ms, slowest {max(times) * 1000:.1f} ms")
