"""File names and arguments under an ASCII locale, where Python hands over UTF-8 as escaped bytes."""

import sys


def from_os(name: str) -> str:
    """A name from the system as real text."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def to_os(text: str) -> str:
    """Text as a name that the system takes."""
    if sys.getfilesystemencoding() != "ascii":
        return text
    return text.encode("utf-8", "surrogateescape").decode("ascii", "surrogateescape")
