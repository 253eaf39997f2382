"""What the index reads of an entry."""

import datetime
import hashlib
import re
from collections import Counter
from operator import attrgetter

import numpy as np

from vault.entries.entry import Entry
from vault.recall.index.dates import written_dates
from vault.recall.index.traits import is_terse_and_personal
from vault.text.dates import split_date
from vault.text.tokens import analyse, is_unspaced, words

# Marks are kept among an entry's terms with a count of 0, under names that no word can have.
SUBJECT = "^"  # before the term that the entry opens with
SPELLING = "~"  # before a word as it was spelt, for typo matching
FILLER = "-"  # before a word such as "the"
ASKS = "?"
DATE = "@"  # before a date that the text names, as in `written_dates`

FACTS = np.dtype(
    [
        ("key", "u8"),
        ("episode", "i8"),
        ("day", "i4"),
        ("time", "f8"),
        ("dated", "?"),  # the day is its leading date, and not merely when it was added
        ("importance", "i1"),
        ("personal", "?"),
    ]
)
Facts = tuple[int, int, int, float, bool, int, bool]

indexed_fields = attrgetter(
    *("id", "text", "file", "heading", "title", "context", "key", "tags", "keywords"),
    *("importance", "created", "updated", "learned_in"),
)

_EPOCH = datetime.date(1970, 1, 1).toordinal()
_DAY_SECONDS = 86_400
_DATE_DIGITS = re.compile(r"^[(（][\d/.-]+(?:T[\d:.+Z-]+)?|[)）]\s*$")


def searchable_text(entry: Entry) -> str:
    """An entry's words and everything that describes it, without its leading date."""
    return _read(entry)[2]


def facts(entry: Entry) -> Facts:
    """An entry's row of `FACTS`. Its key stands for its searchable text in every cache."""
    date, body, text = _read(entry)
    personal = is_terse_and_personal(entry, body)
    # The same text has more vectors when it is about the user.
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=8, person=b"user" * personal)
    episode = hash((entry.file, entry.heading, entry.learned_in, date))
    if date:
        day, time = date.toordinal(), float((date.toordinal() - _EPOCH) * _DAY_SECONDS)
    else:
        day, time = _local_day(entry.created), entry.updated or entry.created
    return int.from_bytes(digest.digest()), episode, day, time, date is not None, entry.importance, personal


def count_terms(text: str) -> dict[str, int]:
    """How often each term occurs in a searchable text, followed by its marks."""
    analysed = [analyse(word) for word in words(text)]
    counts: dict[str, int] = Counter(term for word in analysed for term in word.terms)
    for word in analysed:
        for filler in word.filler:
            counts[FILLER + filler] = 0
        if word.spellings != word.terms:
            for spelling in word.spellings:
                if spelling not in word.terms and spelling.isalpha():
                    counts[SPELLING + spelling] = 0
    if analysed and len(opening := analysed[0].terms) == 1 and not is_unspaced(opening[0]):
        counts[SUBJECT + opening[0]] = 0
    if "? " in text or "?\n" in text or "？" in text or text.endswith("?"):
        counts[ASKS] = 0
    for date in written_dates(text):
        counts[f"{DATE}{date}"] = 0
    return counts


def _read(entry: Entry) -> tuple[datetime.date | None, str, str]:
    date, body = split_date(entry.text)
    note = _DATE_DIGITS.sub("", entry.text[: len(entry.text) - len(body)]).strip() if date else ""
    parts = (body, note, entry.heading, entry.title, entry.context, entry.key, *entry.tags, *entry.keywords)
    return date, body, "\n".join(filter(None, parts))


def _local_day(seconds: float) -> int:
    try:
        return datetime.date.fromtimestamp(seconds).toordinal() if seconds else 0
    except (OverflowError, OSError, ValueError):
        return 0
