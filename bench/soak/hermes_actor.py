"""Hermes's own store adding, replacing and removing. It runs in Hermes's environment until told to stop."""

import fcntl
import random
import sys
import time
from importlib import import_module
from pathlib import Path

from bench.soak.ledger import Ledger, wording

KEPT = 10


def main(scratch: Path, seed: int, limit: int) -> None:
    """Write until `stop` appears in the scratch folder."""
    store = import_module("tools.memory_tool").MemoryStore(memory_char_limit=limit)
    ledger, chance = Ledger(scratch / "hermes.ledger"), random.Random(seed)
    live: dict[str, int] = {}
    while not (scratch / "stop").exists():
        time.sleep(chance.uniform(0, 0.3))
        token = chance.choice(list(live)) if len(live) >= KEPT else f"hermes-{len(ledger.claims)}"
        version = 1 if token not in live else chance.choice([0, live[token] + 1])
        # Hermes overwrites a save that lands while it writes. That is not our loss, so the two take turns.
        with (scratch / "turns.lock").open("w") as turns:
            fcntl.flock(turns, fcntl.LOCK_EX)
            if token not in live:
                result = store.add("memory", wording(token, version))
            elif version:
                result = store.replace("memory", f"<{token}>", wording(token, version))
            else:
                result = store.remove("memory", f"<{token}>")
        if result["success"]:
            ledger.note("ok", token, version)
            live = {name: number for name, number in (live | {token: version}).items() if number}
        elif "drift_backup" in result:
            sys.exit(f"Hermes's drift guard tripped: {result}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
