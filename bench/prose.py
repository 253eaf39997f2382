"""Any amount of real English that no ranking here was tuned on: the docstrings of Python's own library."""

import random
import re
import sysconfig
from functools import cache
from pathlib import Path

_DOCSTRING = re.compile(r'"""(.+?)"""', re.S)
_SENTENCE = re.compile(r"[A-Z][A-Za-z0-9 ,'()_-]{30,160}\.")


@cache
def _sentences() -> list[str]:
    root = Path(sysconfig.get_path("stdlib"))
    files = sorted(
        path for path in (*root.glob("*.py"), *root.glob("*/*.py")) if "site-packages" not in path.parts
    )
    docstrings = (found for path in files for found in _DOCSTRING.findall(path.read_text("utf-8", "ignore")))
    return list(
        dict.fromkeys(found for text in docstrings for found in _SENTENCE.findall(" ".join(text.split())))
    )


def notes(count: int, seed: int) -> list[str]:
    """Distinct entries of about 120 characters, each with an identifier of its own, so the vocabulary grows too."""
    chance, sentences = random.Random(seed), _sentences()
    return [
        f"{chance.choice(sentences)} {' '.join(chance.choice(sentences).split()[:5])} (ticket T{seed}x{number})"
        for number in range(count)
    ]


def questions(texts: list[str], count: int) -> list[str]:
    """Messages that take some words from an entry, one of them misspelt."""
    chance = random.Random(0)
    asked = []
    for text in chance.choices(texts, k=count):
        words = text.split()[:7]
        longest = max(words, key=len)
        asked.append(f"what about {' '.join(words).replace(longest, longest[:2] + longest[3:])}?")
    return asked
