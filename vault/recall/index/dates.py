"""The dates that queries and entries name, and how near each entry is to those of a query."""

import datetime
import re
from calendar import isleap, monthrange
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np

from vault.recall.arrays import Floats, Ints, Mask

# Anything longer is likely to hold a log, whose time stamps are not what the person asks about.
_LONGEST_QUERY = 400
# People write things down in the days after they happen.
_DAYS_AFTER, _DAYS_BEFORE = 7, 2
# The day on which an entry was added, perhaps with a whole file, says little of what it is about.
ADDED_THEN = 0.5
_A_LEAP_YEAR = 2000

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_WHEN = r"\b(?:in|of|on|during|from|last|early|late|mid|around)[ -]"
# Most specific first. Where a query names no single day, the first form that is found decides.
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
_DAY_FORMS = [re.compile(form, re.IGNORECASE) for form in _FORMS if "<day>" in form]
# Each phrase, with the first and last day of its period, counted from today.
_RELATIVE = {
    "yesterday": (-1, -1),
    "昨天": (-1, -1),
    "前天": (-2, -2),
    "last week": (-13, -3),
    "上周": (-13, -3),
    "last month": (-60, -14),
    "上个月": (-60, -14),
    **dict.fromkeys(("today", "tonight", "今天", "今晚"), (0, 0)),
    **dict.fromkeys(("tomorrow", "明天", "明晚"), (1, 1)),
    **dict.fromkeys(("day after tomorrow", "后天"), (2, 2)),
    **dict.fromkeys(("next week", "下周"), (3, 13)),
}
_PHRASE = re.compile("|".join(_RELATIVE))
_DATE_HINT = re.compile("|".join((r"19|20|月", *_MONTHS)))
_DIGIT = re.compile(r"\d")
# A date that touches one of these is part of an identifier, such as report-2024-03-09.csv.
_JOINED_BEFORE, _JOINED_AFTER = re.compile(r"[\w./:@-]", re.ASCII), re.compile(r"[./:@-]?\w", re.ASCII)
_YEAR_PLACE = 10_000


class Period(NamedTuple):
    """From one day to another, as ordinals. An exact one is not as loose as "last week"."""

    first: int
    last: int
    exact: bool
    ahead: bool = False  # named as today or later, so what was noted around it is not about it


class Calendar(NamedTuple):
    """What is known of the entries' dates."""

    days: Ints  # for each entry: its leading date, or else the day it was added, or else 0
    dated: Mask  # for each entry: whether that is a leading date
    places: Ints  # the entries whose texts name a date, once for each date
    written: Ints  # those dates, as `written_dates` gives them

    def nearness(self, periods: list[Period], *, bare: bool) -> Floats:
        """1 for an entry that names a day of the periods or is dated on one, and less for weaker ties.

        A `bare` query asks for nothing but the date.
        """
        near = np.zeros(len(self.days))
        today = datetime.date.today().toordinal()
        for period in periods:
            first, last = period.first, period.last
            if not period.ahead:
                distance = np.maximum((first - self.days) / _DAYS_BEFORE, (self.days - last) / _DAYS_AFTER)
                np.maximum(near, np.where(distance <= 0, 1, 0.7 * (1 - distance)), out=near)
            elif bare or first > today:  # "for tonight" is no reason to bring up all of today's notes
                near[(first <= self.days) & (self.days <= last)] = 1
        near[~self.dated] *= ADDED_THEN
        for period in periods:
            near[self.places[self._written_in(period)]] = 1
        return near

    def years(self) -> list[int]:
        """The years that a date without one may mean."""
        years = {datetime.date.today().year, *np.unique(self.written // _YEAR_PLACE).tolist()} - {0}
        if len(days := self.days[self.days > 0]):
            first, last = (datetime.date.fromordinal(int(day)).year for day in (days.min(), days.max()))
            years.update(range(max(first, last - 30), last + 1))
        return sorted(years)

    def _written_in(self, period: Period) -> Mask:
        ends = [datetime.date.fromordinal(day) for day in (period.first, period.last)]
        first, last = (_number(end.year, end.month, end.day) for end in ends)
        # A date with no year, such as a birthday, comes round every year, so a whole year says nothing of it.
        years = {end.year for end in ends} if period.last - period.first < 365 else set()
        inside = np.zeros(len(self.written), bool)
        for year in (0, *years):
            dates = self.written + year * _YEAR_PLACE
            inside |= (first <= dates) & (dates <= last)
        return inside


def named_periods(query: str, years: Callable[[], list[int]]) -> list[Period]:
    """The periods that a query names. One without a year is sought in each of `years()`."""
    text = query.lower() if len(query) <= _LONGEST_QUERY else ""
    if _DATE_HINT.search(text):
        for matches in chain([(found for _, found in _days(text))], (re.finditer(f, text) for f in _FORMS)):
            if periods := [period for found in matches for period in _periods(found, years)]:
                return periods
    today = datetime.date.today().toordinal()
    spans = [_RELATIVE[phrase] for phrase in _PHRASE.findall(text)]
    return [Period(today + a, today + b, exact=a == b, ahead=a >= 0) for a, b in spans]


def written_dates(text: str) -> list[int]:
    """The days that a text names, as numbers: 20260511, or 511 where it gives no year."""
    return [date for date, _ in _days(text)]


def without_days(query: str) -> str:
    """A query less the days that it names, so that the 5 of "5 February" is not sought as a word."""
    if len(query) > _LONGEST_QUERY:
        return query
    rest = query
    for _, found in _days(query):
        start, end = found.span()
        if not (start and _JOINED_BEFORE.match(query, start - 1)) and not _JOINED_AFTER.match(query, end):
            rest = rest[:start] + " " * (end - start) + rest[end:]
    return rest


def _days(text: str) -> Iterator[tuple[int, re.Match[str]]]:
    if not (_DIGIT.search(text) and _DATE_HINT.search(text.lower())):
        return
    for form in _DAY_FORMS:
        for found in form.finditer(text):
            year, month, day = _parts(found)
            with suppress(ValueError):
                datetime.date(year or _A_LEAP_YEAR, month or 0, day or 0)
                yield _number(year or 0, month or 0, day or 0), found


def _number(year: int, month: int, day: int) -> int:
    return year * _YEAR_PLACE + month * 100 + day


def _parts(found: re.Match[str]) -> list[int | None]:
    """The year, month and day of a match, where it has them."""
    parts = map(found.groupdict().get, ("year", "month", "day"))
    return [
        None if not part else int(part) if part.isdigit() else _MONTHS.index(part[:3].casefold()) + 1
        for part in parts
    ]


def _periods(found: re.Match[str], years: Callable[[], list[int]]) -> Iterator[Period]:
    year, month, day = _parts(found)
    for each in [year] if year else years():
        with suppress(ValueError):
            first = datetime.date(each, 1 if month is None else month, 1 if day is None else day)
            length = 1 if day else monthrange(each, month)[1] if month else 365 + isleap(each)
            yield Period(first.toordinal(), first.toordinal() + length - 1, exact=True)
