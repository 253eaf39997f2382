"""Time the opener against a search, at 10,000 entries of which 500 are hand-offs.

python -m bench.opener.speed
"""

import statistics
import subprocess
import tempfile
from pathlib import Path

from bench.peers.protocol import seconds
from bench.prose import notes, questions
from bench.tables import print_table
from vault import Settings, Vault
from vault.entries.change import Author

_ENTRIES, _HAND_OFFS, _ROUNDS = 10_000, 500, 40
_RULE_EVERY, _WRITE_EVERY = 50, 4


def fill(vault: Vault, texts: list[str]) -> None:
    """Give a vault notes and rules, for all and for its workspace, hand-offs, and sessions that lack one."""
    with vault.change(Author("learn", "auto")) as draft:
        files, work = ("MEMORY", draft.project(vault.workspace)), draft.work_file(vault.workspace)
        for number, text in enumerate(texts[_HAND_OFFS:]):
            draft.add(text, files[number % 2], rule=number % _RULE_EVERY == 0, said_by="user")
        for number in range(_HAND_OFFS):
            draft.add(
                f"(2026-05-11) {' '.join(texts[number : number + 5])}", work, learned_in=f"old {number}"
            )
    for number, text in enumerate(texts[:5]):
        vault.session(f"new {number}", learn=lambda: None).capture(text, " ".join(texts[:20]))


def main() -> None:
    """Print the medians and their ratio."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "init", "-q", shop := Path(folder, "shop")], check=True)
        with Vault(Path(folder, "vault"), settings=Settings(), workspace=shop) as vault:
            fill(vault, texts := notes(_ENTRIES, seed=1))
            vault.warm()
            asked, rows = questions(texts, _ROUNDS), []
            for name, queries in (("Unchanged", asked), ("After a write", asked[::_WRITE_EVERY])):
                times = []
                for query in queries:
                    if name != "Unchanged":
                        vault.add(query)
                    times.append((seconds(vault.opener), seconds(lambda: vault.search(query))))  # noqa: B023
                opener, search = (statistics.median(column) * 1_000 for column in zip(*times, strict=True))
                rows.append([name, f"{opener:.1f}", f"{search:.1f}", f"{opener / search:.2f}"])
    print_table(["Vault", "Opener, ms", "Search, ms", "Ratio"], rows)


if __name__ == "__main__":
    main()
