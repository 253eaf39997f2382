"""Dates in texts and in stored times."""

import datetime
import re

SECONDS_A_DAY = 86_400


_LEADING_DATE = re.compile(r"[(（](\d{4})[-/.](\d{1,2})[-/.](\d{1,2})(?:[\s,，:T][^)）\n]*)?[)）]\s*")


def split_date(text: str) -> tuple[datetime.date | None, str]:
    """A text's leading date, if it has a real one, and the words after it."""
    if found := _LEADING_DATE.match(text):
        try:
            return datetime.date(*map(int, found.groups())), text[found.end() :]
        except ValueError:
            pass
    return None, text


def day_of(seconds: float) -> datetime.date:
    """The local date of a stored time, for any clock."""
    return datetime.date.fromtimestamp(min(max(seconds, 86_400), 2**34))
