"""What the index reads of an entry: its searchable text, its terms and a row of facts."""

import datetime
import hashlib
import re
from collections import Counter
from operator import attrgetter

import numpy as np

from vault.entries.entry import Entry
from vault.recall.index.dates import written_days
from vault.store.format.labels import own_words
from vault.text.dates import SECONDS_A_DAY, split_date
from vault.text.tokens import Word, analyse, is_unspaced, words

# Marks are kept among an entry's terms with a count of 0, under names that no word can have.
SUBJECT = "^"  # before the term that the entry opens with
SPELLING = "~"  # before a word as it was spelt, for typo matching
FILLER = "-"  # before a word such as "the"
ASKS = "?"
DATE = "@"  # before a date that the text names, as in `written_days`

MOST_CUES = 31  # each takes a bit of a 32-bit number
FACTS = np.dtype(
    [
        ("text_key", "u8"),  # stands for the searchable text in every cache
        ("cues_key", "u8"),  # likewise for the cues; 0 if there are none
        ("episode", "i8"),
        ("day", "i4"),  # the leading date, as an ordinal; 0 if there is none
        ("until", "i4"),  # likewise the end date
        ("created", "f8"),
        ("time", "f8"),  # of the leading date, or else of the last change
        ("importance", "i1"),
        ("in_profile", "?"),
    ]
)
Facts = tuple[int, int, int, int, int, float, float, int, bool]

indexed_fields = attrgetter(
    *("id", "text", "file", "heading", "title", "context", "key", "tags", "keywords"),
    *("importance", "created", "updated", "learned_in", "cues", "until"),
)

_EPOCH = datetime.date(1970, 1, 1).toordinal()
_DATE_DIGITS = re.compile(r"^[(（][\d/.-]+(?:T[\d:.+Z-]+)?|[)）]\s*$")


def searchable_text(entry: Entry) -> str:
    """An entry's words and everything that describes it, without its leading date and its cues."""
    return _read(entry)[1]


def facts(entry: Entry) -> Facts:
    """An entry's row of `FACTS`."""
    date, text = _read(entry)
    day = date.toordinal() if date else 0
    return (
        _key(text, b""),
        _key("\n".join(entry.cues), b"cues") if entry.cues else 0,
        hash((entry.file, entry.heading, entry.learned_in, date)),
        day,
        entry.until.toordinal() if entry.until else 0,
        entry.created,
        (day - _EPOCH) * SECONDS_A_DAY if date else entry.updated or entry.created,
        entry.importance,
        entry.in_profile,
    )


def count_terms(entry: Entry) -> tuple[dict[str, int], dict[str, int]]:
    """How often an entry's text has each of its terms and marks; and for its cues' terms, a bit for each cue.

    A term that only cues have is counted too, as 0.
    """
    text = searchable_text(entry)
    analysed = list(map(analyse, words(text)))
    counts: dict[str, int] = Counter(term for word in analysed for term in word.terms)
    for word in analysed:
        for filler in word.filler:
            counts[FILLER + filler] = 0
        _mark_spellings(word, counts)
    if analysed and len(opening := analysed[0].terms) == 1 and not is_unspaced(opening[0]):
        counts[SUBJECT + opening[0]] = 0
    if "? " in text or "?\n" in text or "？" in text or text.endswith("?"):
        counts[ASKS] = 0
    for date in written_days(text):
        counts[f"{DATE}{date}"] = 0
    cued: dict[str, int] = {}
    for number, cue in enumerate(entry.cues[:MOST_CUES]):
        for word in map(analyse, words(cue)):
            for term in word.terms:
                cued[term] = cued.get(term, 0) | 1 << number
    return dict.fromkeys(cued, 0) | counts if cued else counts, cued


def _mark_spellings(word: Word, counts: dict[str, int]) -> None:
    if word.spellings != word.terms:
        for spelling in word.spellings:
            if spelling not in word.terms and spelling.isalpha():
                counts[SPELLING + spelling] = 0


def _read(entry: Entry) -> tuple[datetime.date | None, str]:
    date, body = split_date(entry.text)
    opening = entry.text[: len(entry.text) - len(body)]
    heading = own_words(entry.heading) if entry.heading else ""  # or every note would match "notes"
    note = _DATE_DIGITS.sub("", opening).strip() if date else ""
    parts = (body, note, heading, entry.title, entry.context, entry.key, *entry.tags, *entry.keywords)
    return date, "\n".join(filter(None, parts))


def _key(text: str, kind: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8, person=kind).digest())
