"""The dates that a query names, and how near each entry is to them."""

import calendar
import datetime
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from vault.recall.arrays import Floats, Ints

# Anything longer is likely to hold a log, whose time stamps are not what the person asks about.
_LONGEST_QUERY = 400
# People write things down in the days after they happen.
_DAYS_AFTER, _DAYS_BEFORE = 7, 2

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_WHEN = r"\b(?:in|of|on|during|from|last|early|late|mid|around)[ -]"
# Most specific first: the first form that is found decides.
_FORMS = (
    rf"(?<!\d){_YEAR}[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?(?!\d)",
    rf"(?:{_YEAR}年)?(?P<month>\d\d?)月(?:(?P<day>\d\d?)[日号])?",
    rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
    rf"\b{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
    rf"\b{_MONTH},? (?:of )?{_YEAR}",
    rf"{_WHEN}{_MONTH}",
    rf"(?:{_WHEN}|^){_YEAR}\b",
    rf"{_YEAR}年",
)
# Each phrase, with how many days ago its period starts and ends.
_RECENT = {
    "yesterday": (1, 1),
    "昨天": (1, 1),
    "前天": (2, 2),
    "last week": (13, 3),
    "上周": (13, 3),
    "last month": (60, 14),
    "上个月": (60, 14),
}
_HINT = re.compile("|".join((r"19|20|月", *_MONTHS, *_RECENT)))


class Period(NamedTuple):
    """From one day to another, as ordinals. An exact one was named by its date, unlike "last week"."""

    first: int
    last: int
    exact: bool


def named_periods(query: str, days: Ints) -> list[Period]:
    """The periods that a query names. One without a year is sought in every year among `days`."""
    text = query.lower() if len(query) <= _LONGEST_QUERY else ""
    if not _HINT.search(text) or not days.any():
        return []
    for form in _FORMS:
        if periods := [p for found in re.finditer(form, text) for p in _periods(found.groupdict(), days)]:
            return periods
    today = datetime.date.today().toordinal()
    return [Period(today - a, today - b, False) for phrase, (a, b) in _RECENT.items() if phrase in text]


def nearness(periods: list[Period], days: Ints) -> Floats:
    """1 for a day inside one of the periods, fading to 0 in the days around it."""
    near = np.zeros(len(days))
    for first, last, _ in periods:
        distance = np.maximum((first - days) / _DAYS_BEFORE, (days - last) / _DAYS_AFTER)
        np.maximum(near, np.where(distance <= 0, 1, 0.7 * (1 - distance)), out=near)
    return near


def _periods(parts: dict[str, str | None], days: Ints) -> Iterator[Period]:
    year, month, day = parts.get("year"), parts.get("month"), parts.get("day")
    number = 0 if not month else int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
    for each in [int(year)] if year else _years(days):
        with suppress(ValueError):
            first = datetime.date(each, number if month else 1, int(day or 1))
            length = (
                1 if day else calendar.monthrange(each, number)[1] if month else 365 + calendar.isleap(each)
            )
            yield Period(first.toordinal(), first.toordinal() + length - 1, True)


def _years(days: Ints) -> range:
    first, last = (datetime.date.fromordinal(int(day)).year for day in (days[days > 0].min(), days.max()))
    return range(max(first, last - 30), last + 1)
