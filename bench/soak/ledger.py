"""What each actor tried and was told had succeeded, kept outside the vault so that it can be held to it.

Every entry's text ends in its token and a version, as in `... <w0-12> v3`. Version 0 means forgotten.
"""

import random
import re
import string
from dataclasses import dataclass, field
from pathlib import Path

_MARK = re.compile(r"<(\S+)> v(\d+)$")


def wording(token: str, version: int) -> str:
    """A token's text: versions of one token are alike, and different tokens are not."""
    chance = random.Random(token)
    words = ("".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 8))) for _ in range(7))
    return f"{' '.join(words)} <{token}> v{version}"


def mark_of(text: str) -> tuple[str, int] | None:
    """The token and version that a text carries."""
    found = _MARK.search(text)
    return (found[1], int(found[2])) if found else None


@dataclass
class Claim:
    """The versions that a token may rightly have at the end."""

    allowed: set[int] = field(default_factory=lambda: {0})
    highest: int = 0
    entry_id: str = ""


class Ledger:
    """One actor's record. Each line is one unbuffered write, so it outlives a kill."""

    def __init__(self, path: Path) -> None:
        self.claims: dict[str, Claim] = {}
        self.acknowledged = 0
        for line in path.read_text().splitlines() if path.exists() else ():
            self._take(*line.split())
        self._path = path

    def note(self, event: str, token: str, version: int, entry_id: str = "") -> None:
        """Record a `try` before a write, and an `ok` once it is acknowledged."""
        with self._path.open("ab", buffering=0) as file:
            file.write(f"{event} {token} {version} {entry_id}\n".encode())
        self._take(event, token, str(version), entry_id)

    def _take(self, event: str, token: str, version: str, entry_id: str = "") -> None:
        claim = self.claims.setdefault(token, Claim())
        claim.allowed = {int(version), *(claim.allowed if event == "try" else ())}
        claim.highest = max(claim.highest, int(version))
        claim.entry_id = entry_id or claim.entry_id
        self.acknowledged += event == "ok"
