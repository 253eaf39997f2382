"""How long a sync with a local remote takes, beside plain git carrying the same files.

python -m bench.sync [ENTRIES ...]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

from bench.tables import print_table
from vault import Vault
from vault.system.processes import module_command

_ROUNDS = 5
_IDENTITY = ("-c", "user.name=bench", "-c", "user.email=bench@example.com")
_NUMBERS = count()


def _git(folder: Path, *arguments: str) -> None:
    subprocess.run(["git", *_IDENTITY, "-C", str(folder), *arguments], check=True, capture_output=True)


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _change(vault: Vault) -> None:
    """Add an entry, reword one and delete one."""
    entries, number = vault.entries(), next(_NUMBERS)
    vault.add(f"A new note, number {number}")
    vault.update(entries[number].id, f"{entries[number].text}, and more")
    vault.forget(entries[len(entries) // 2 + number].id)
    vault.store.flush()


def _plain_git(ours: Path, theirs: Path) -> float:
    """The floor: commit, pull and push, with changes that git can merge by line."""
    for folder, line in ((theirs, 0), (ours, -1)):
        for path in (folder / "MEMORY.md", folder / "memories.index.json"):
            lines = path.read_bytes().split(b"\n")
            lines[line] += b" "
            path.write_bytes(b"\n".join(lines))

    def exchange(folder: Path) -> None:
        for command in (["commit", "-am", "sync"], ["pull", "--no-rebase"], ["push"]):
            _git(folder, *command)

    exchange(theirs)
    return _seconds(lambda: exchange(ours))


def _row(top: Path, size: int, *, bullets: bool) -> list[str]:
    _git(top, "init", "--bare", "remote.git")
    notes = [f"Crate {number} in the east store holds spare part {number * 7919}" for number in range(size)]
    (top / "laptop").mkdir()
    text = "# Notes\n\n- " + "\n- ".join(notes) if bullets else "\n§\n".join(notes)
    (top / "laptop" / "MEMORY.md").write_text(text + "\n", "utf-8")
    with Vault(top / "laptop") as laptop, Vault(top / "desktop") as desktop:
        laptop.sync.start(str(top / "remote.git"))
        joining = _seconds(lambda: desktop.sync.start(str(top / "remote.git")))

        def after_changes(sync: Callable[[], object]) -> float:
            laptop.sync.run()
            _change(laptop)
            laptop.sync.run()
            _change(desktop)
            return _seconds(sync)

        def command() -> None:
            subprocess.run(
                module_command("vault", "sync", "--dir", str(desktop.folder)), check=True, capture_output=True
            )

        library = statistics.median(after_changes(desktop.sync.run) for _ in range(_ROUNDS))
        whole = statistics.median(after_changes(command) for _ in range(_ROUNDS))
        idle = statistics.median(_seconds(desktop.sync.run) for _ in range(_ROUNDS))
        laptop.sync.run()
        assert laptop.entries() == desktop.entries()
    _git(top, "clone", "--bare", "remote.git", "plain.git")
    for name in ("one", "two"):
        _git(top, "clone", "plain.git", name)
    floor = statistics.median(_plain_git(top / "one", top / "two") for _ in range(_ROUNDS))
    times = (f"{seconds * 1000:,.0f} ms" for seconds in (whole, library, idle, joining, floor))
    return [f"{size:,}{' bullets' * bullets}", *times, f"{library / floor:.1f}"]


def main() -> None:
    """Print the table."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"MEMVAULT_CONFIG": f"{scratch}/settings.toml", "GIT_CONFIG_GLOBAL": os.devnull}
        sizes = [int(word) for word in sys.argv[1:]] or [100, 10_000]
        cases = [*((size, False) for size in sizes), (sizes[-1], True)]
        print_table(
            [
                "Entries",
                "`memvault sync`",
                "In a running host",
                "Nothing new",
                "Joining",
                "Plain git",
                "Host ÷ git",
            ],
            (_row(Path(tempfile.mkdtemp(dir=scratch)), size, bullets=bullets) for size, bullets in cases),
        )


if __name__ == "__main__":
    main()
