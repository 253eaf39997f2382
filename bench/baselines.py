"""Plain keyword search, to measure memvault against."""

import re
import sqlite3

from vault.text.tokens import terms


class Fts5:
    """SQLite's full-text search with its own BM25, in memory."""

    def __init__(self, texts: list[str]) -> None:
        self._database = sqlite3.connect(":memory:")
        self._database.execute("CREATE VIRTUAL TABLE notes USING fts5(text, tokenize='porter unicode61')")
        self._database.executemany("INSERT INTO notes(rowid, text) VALUES (?, ?)", enumerate(texts))

    def search(self, words: list[str], limit: int) -> list[int]:
        """The places of the best texts that hold any of these words."""
        if not words:
            return []
        wanted = " OR ".join(f'"{word}"' for word in words)
        found = self._database.execute(
            "SELECT rowid FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT ?", (wanted, limit)
        )
        return [place for (place,) in found]


def telling_words(text: str) -> list[str]:
    """A text's words without the filler, which would only slow FTS5 down."""
    return [word for word in re.findall(r"\w+", text) if terms(word)]
