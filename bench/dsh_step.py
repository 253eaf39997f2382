"""The time that the DSH plugin adds to a step, through the real plugin files and the real engine.

    python -m bench.dsh_step FOLDER "a message" "another message"

Node stands in for DSH, and there is no model, so that only memvault's share is timed.
"""

import json
import statistics
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from vault import Vault
from vault.hosts.dsh import PLUGIN


def step_seconds(folder: Path, messages: Sequence[str]) -> list[float]:
    """The time of each message's step, all in one session, once the engine is warm. Needs `node`."""
    with Vault(folder) as vault:
        vault.warm()
    job = {
        "plugin": (PLUGIN / "index.mjs").as_uri(),
        "config": {"python": sys.executable, "memDir": str(folder.absolute()), "coldStartTimeout": 600},
        "messages": list(messages),
    }
    script = Path(__file__).with_suffix(".mjs")
    done = subprocess.run(
        ["node", script], input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True
    )
    return [float(seconds) for seconds in json.loads(done.stdout)]


if __name__ == "__main__":
    times = step_seconds(Path(sys.argv[1]), sys.argv[2:])
    print(f"median {statistics.median(times) * 1000:.1f} ms, slowest {max(times) * 1000:.1f} ms")
