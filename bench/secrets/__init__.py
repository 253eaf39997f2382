"""Hard examples for finding secrets, and their score.

Each pair of files has one example a line, all invented and model-written. `⏎` is a line end, `⟦…⟧` marks
what must be hidden, and `‹hex 32›` stands for random characters, so that no file here holds a token.
"""

import random
import re
import string
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from vault.text.secrets import MASK

_FOLDER = Path(__file__).parent
_ALNUM = string.ascii_letters + string.digits
_ALPHABETS = {
    "alnum": _ALNUM,
    "base32": string.ascii_uppercase + "234567",
    "base64": _ALNUM + "+/",
    "digits": string.digits,
    "hex": "0123456789abcdef",
    "HEX": "0123456789ABCDEF",
    "letters": string.ascii_letters,
    "lower": string.ascii_lowercase + string.digits,
    "upper": string.ascii_uppercase + string.digits,
    "url64": _ALNUM + "-_",
}
_TELLING_CHARS = 5

PAIRS = sorted(int(path.name.partition("-")[0]) for path in _FOLDER.glob("*-secrets.txt"))


class Score(NamedTuple):
    """How many examples there are of each kind, and what became of those that went wrong."""

    secrets: int
    missed: list[str]
    harmless: int
    wrongly_masked: list[str]


def examples(pair: int, kind: str, seed: int = 0) -> list[str]:
    """The "secrets" or the "harmless" notes of one pair, with their random parts filled in."""
    chance = random.Random(seed)

    def fill(slot: re.Match[str]) -> str:
        name, _, length = slot[1].partition(" ")
        if name == "uuid":
            return str(uuid.UUID(int=chance.getrandbits(128), version=4))
        return "".join(chance.choices(_ALPHABETS[name], k=int(length))) if name else ""

    lines = (_FOLDER / f"{pair}-{kind}.txt").read_text("utf-8").splitlines()
    return [re.sub("‹(.*?)›", fill, line).replace("⏎", "\n") for line in lines]


def score(pair: int, mask: Callable[[str], str], seed: int = 0) -> Score:
    """A secret is missed if five of its characters in a row, or all of a shorter one, are left."""
    secrets, harmless = examples(pair, "secrets", seed), examples(pair, "harmless", seed)
    shown = {example: mask(re.sub("[⟦⟧]", "", example)) for example in secrets}
    missed = [left for example, left in shown.items() if _gives_away(example, left)]
    wrongly_masked = [f"{note}  →  {mask(note)}" for note in harmless if mask(note) != note]
    return Score(len(secrets), missed, len(harmless), wrongly_masked)


def _gives_away(example: str, shown: str) -> bool:
    parts = re.split("[⟦⟧]", example)
    around = " ".join(parts[::2]) + MASK
    runs = (
        secret[start : start + _TELLING_CHARS]
        for secret in parts[1::2]
        for start in range(max(len(secret) - _TELLING_CHARS, 0) + 1)
    )
    return any(run in shown and run not in around for run in runs)
