"""Preparing a vault of some size, and timing the operations of one interface on it."""

import json
import os
import statistics
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from bench.furnish import furnish
from bench.peers.protocol import Figures, new_fact, seconds
from bench.prose import notes, questions
from bench.scale.interfaces import INTERFACES
from vault import Vault
from vault.learn.capture.turns import Turn
from vault.system.atomic import write_atomically
from vault.text.digest import text_digest

FLOOR = "floor: replace MEMORY.md durably"
MEMORY = "peak memory"
OPERATIONS = (
    *("open", "add", "update", "undo", "hand edit, then search", "search", "recall", "opener", "log"),
    *("a session's start", "a session's step", "before a command", "before a file", "capture"),
    *("status", "list hand-offs", "session search", "consolidate", "import", FLOOR, MEMORY),
)
_ROUNDS = {"CLI": 3}
_WARM_ROUNDS = 11
_SHARE = 10  # past turns, and the entries of an import, are each a tenth of the vault's size


def prepare(folder: Path, size: int) -> None:
    """Adopt and embed `size` entries, with past turns to search, and hand-offs of the project in `workspace_of`."""
    folder.mkdir(parents=True, exist_ok=True)
    workspace_of(folder).mkdir(exist_ok=True)
    (folder / "MEMORY.md").write_text("\n§\n".join(notes(size, 1)) + "\n", "utf-8")
    with Vault(folder) as vault:
        furnish(vault, workspace_of(folder))
        said = notes(2 * size // _SHARE, 2)
        vault.sessions.add(
            Turn(session=f"s{n // 20}", time=vault.store.now(), user=said[n], assistant=said[n + 1])
            for n in range(0, len(said), 2)
        )
        vault.warm()
        vault.sessions.warm()


def workspace_of(prepared: Path) -> Path:
    """The folder in which a prepared vault's sessions work."""
    return prepared.with_name("project")


def measure(name: str, folder: Path, size: int) -> Figures:
    """Median seconds for each operation. Run it in a process of its own, so that peak memory is its own."""
    rounds = _ROUNDS.get(name, _WARM_ROUNDS)
    asked = questions(notes(min(size, 1000), 1), 4 * rounds)
    added = notes(rounds, 3)
    notes_file, incoming = folder / "MEMORY.md", folder.with_name("incoming.md")
    incoming.write_text("\n§\n".join(notes(size // _SHARE, 4)), "utf-8")
    figures: Figures = {}
    with INTERFACES[name](folder) as operations:

        def time(operation: str, calls: Iterable[tuple[str, ...]]) -> None:
            if operation in operations:
                figures[operation] = _median(partial(operations[operation], *call) for call in calls)

        def after_a_hand_edit(number: int) -> float:
            fact, word = new_fact(number)
            with notes_file.open("a", encoding="utf-8") as file:
                file.write(f"§\n{fact}\n")
            found: list[object] = []
            taken = seconds(lambda: found.append(operations["search"](word)))
            assert fact in str(found), "the search missed the hand edit"
            return taken

        for text in asked[:rounds]:  # lets a server finish loading
            operations["search"](text)
        time("opener", [("",)] * rounds)
        time("search", zip(asked[rounds : 2 * rounds]))
        time("recall", zip(asked[2 * rounds : 3 * rounds]))
        time("a session's start", [(f"session-{number}",) for number in range(rounds)])
        time("a session's step", zip(asked[3 * rounds :]))
        time("before a command", [("npm test && tool7 --dry-run",)] * rounds)
        time("before a file", [(f"src/part{number}/app.py",) for number in range(rounds)])
        time("status", [("",)] * rounds)
        time("list hand-offs", [("",)] * rounds)
        time("add", zip(added))
        # An id is drawn from the text that its entry started with.
        time("update", [(text_digest(text)[:8], f"{text} Revised.") for text in added])
        time("undo", [("",)] * rounds)
        time("log", [("",)] * rounds)
        figures["hand edit, then search"] = statistics.median(map(after_a_hand_edit, range(rounds)))
        if name == "Library":
            # getrusage would report the parent's peak, which a child inherits.
            figures[MEMORY] = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
            figures[FLOOR] = _median(
                [partial(write_atomically, notes_file, notes_file.read_bytes())] * rounds
            )
        time("open", [("",)] * 3)
        time("session search", zip(asked[:rounds]))
        time("capture", zip(asked[:rounds]))
        time("consolidate", [("",)])
        time("import", [(str(incoming),)])
    return figures


def _median(actions: Iterable[Callable[[], object]]) -> float:
    return statistics.median(map(seconds, actions))


if __name__ == "__main__":
    os.chdir(sys.argv[4])
    print(json.dumps(measure(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))))
