"""Finding the entries that Hermes's threat scan keeps out of its prompt, with Hermes's own scanner."""

import runpy
import shutil
from collections.abc import Iterator
from pathlib import Path

from vault.text.saved import BOM, unix_lines
from vault.text.secrets import mask

_SCANNER = "tools/threat_patterns.py"
_SHOWN_CHARS = 80


def blocked_entries(home: Path, noted: Path) -> Iterator[str]:
    """A line on each entry of Hermes's two files that it blocks. The file `noted` holds the scanner's path."""
    if not (scanner := next(filter(Path.is_file, _places(home, noted)), None)):
        return
    try:
        scan = runpy.run_path(str(scanner))["scan_for_threats"]
    except (ImportError, KeyError, SyntaxError):
        yield f"Hermes's scanner, {scanner}, does not run here, so entries that it blocks can't be named."
        return
    for path in filter(Path.is_file, (home / "memories" / name for name in ("USER.md", "MEMORY.md"))):
        for entry in unix_lines(path.read_text("utf-8", "replace")).split("\n§\n"):
            if rules := scan(entry.strip(), scope="strict"):
                # Hermes takes a file of bullets for one entry, so the line says more than its start.
                line = next((line for line in entry.split("\n") if scan(line, scope="strict")), entry)
                words = " ".join(mask(line.lstrip(BOM)).split())[:_SHOWN_CHARS]
                cure = "Save the file without a byte-order mark" if entry.startswith(BOM) else "Reword it"
                yield (
                    f"Hermes's threat scan ({', '.join(rules)}) blocks the entry with “{words}” in {path.name}, "
                    f"so its model does not see it. {cure}."
                )


def _places(home: Path, noted: Path) -> Iterator[Path]:
    if noted.is_file():
        yield Path(noted.read_text("utf-8", "replace"))
    yield home / "hermes-agent" / _SCANNER  # where Hermes's own installer puts it
    if program := shutil.which("hermes"):
        yield from Path(program).resolve().parents[1].glob(f"lib/python*/site-packages/{_SCANNER}")
