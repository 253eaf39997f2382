"""The dates of a fact: the day from which its "tomorrow" counts, and the day on which it ends."""

import datetime
import re

from vault.text.dates import coming_day, counts_from_today, split_date

_UNTIL = re.compile(
    r"(?<!day )(?<!not )\b(?:until|till|through|bis(?: zum)?)\b|直到|截至|截止到|到(?=[^，。]{1,12}为止)",
    re.I,
)
_RECURS = re.compile(r"\b(?:every|each|always|usually|\w+days)\b|每", re.I)
_WRITTEN_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def dated(text: str, day: datetime.date) -> str:
    """A text that opens with the day it was said, if it counts from that day. Its own words are not touched."""
    return f"({day}) {text}" if counts_from_today(text) and not _WRITTEN_DAY.search(text) else text


def stated_end(text: str, day: datetime.date) -> datetime.date | None:
    """The day that follows "until" in a single statement made on `day`, unless the thing recurs."""
    words = split_date(text)[1]
    ends = [end for found in _UNTIL.finditer(words) if (end := coming_day(words[found.end() :], day))]
    # Of several statements in one entry, the others would go on holding.
    is_single = not re.search(r"[.!?;]\s+\S|[。；\n]\S", words)
    return ends[0] if len(ends) == 1 and is_single and not _RECURS.search(words) else None
