"""CPU seconds for imports and the export: `python -m bench.moving [SIZE...]`."""

import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.prose import notes
from bench.tables import print_table
from vault import Vault
from vault.importers import backup
from vault.importers.merge import merge
from vault.importers.sources import read_sources
from vault.settings import Settings

_NOTES_A_FILE = 50


def write_stores(root: Path, size: int) -> None:
    """The same notes as a plugin's JSON, each with a tag and a link, and as a folder of Markdown."""
    texts = notes(size, seed=1)
    records = [{"id": n, "content": text, "tags": ["a"], "links": [n // 2]} for n, text in enumerate(texts)]
    (root / "store.json").write_text(json.dumps(records))
    (root / "markdown").mkdir()
    for first in range(0, size, _NOTES_A_FILE):
        bullets = "".join(f"- {text}\n" for text in texts[first : first + _NOTES_A_FILE])
        (root / "markdown" / f"{first}.md").write_text(f"# Notes\n{bullets}", "utf-8")


def seconds(folder: Path, file: Path, *, exporting: bool = False) -> str:
    """Open a vault, and import a store or export to a file."""
    started = time.process_time()
    with Vault(folder, settings=Settings()) as vault:
        if exporting:
            backup.save(vault, file, backup.export(vault).as_json())
        else:
            merge(vault, read_sources(vault, [file]))
    return f"{time.process_time() - started:.1f}"


def row(size: int) -> list[str]:
    """Every figure for one size."""
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        write_stores(root, size)
        return [
            f"{size:,}",
            seconds(root / "a", root / "store.json"),
            seconds(root / "a", root / "store.json"),
            seconds(root / "b", root / "markdown"),
            seconds(root / "a", root / "export.json", exporting=True),
            seconds(root / "c", root / "export.json"),
        ]


if __name__ == "__main__":
    header = ["Entries", "A plugin's JSON", "The same again", "Markdown", "Export", "Import of the export"]
    print_table(header, map(row, map(int, sys.argv[1:] or ["10000", "100000"])))
