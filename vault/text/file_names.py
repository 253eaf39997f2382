"""Finding the names of files in prose."""

import re

# Names are in ASCII unless quoted, since Chinese puts no space around them.
_PATH = re.compile(r"[\w.~@+\[\]/\\-]+", re.A)
_QUOTED = re.compile(r"[`\"“「]([^`\"“”「」\n]{1,200})[`\"”」]")
_WORD = re.compile(r"[\w.~@+/\\-]+")
_HINT = re.compile(r"\.[A-Za-z]|\w[/\\]\w|file\b")
_HAS_A_FILES_FORM = re.compile(r"\.[A-Za-z]\w{0,11}$|\w/\w|^[A-Z]\w{0,11}file$")


def file_names_in(text: str) -> list[str]:
    """The words that could be a file's name or path, such as `tax.py`, `bin/deploy` or `Makefile`."""
    if not _HINT.search(text):
        return []
    words = [*_PATH.findall(text), *_WORD.findall(text), *_QUOTED.findall(text)]
    names = (word.replace("\\", "/").rstrip(".").removeprefix("./") for word in words)
    return [name for name in dict.fromkeys(names) if _HAS_A_FILES_FORM.search(name)]
