"""How near each entry is to the dates that a query names."""

import datetime
import re
from typing import NamedTuple

import numpy as np

from vault.recall.arrays import Floats, Ints, Mask
from vault.text.dates import SECONDS_A_DAY, Period, relative_dates, written_dates, zone_named

# Anything longer is likely to hold a log, whose time stamps are not what the person asks about.
_LONGEST_QUERY = 400
# People write things down in the days after they happen.
_DAYS_AFTER, _DAYS_BEFORE = 7, 2
# The day on which an entry was added, perhaps with a whole file, says little of what it is about.
ADDED_THEN = 0.5
_MOST_YEARS = 30
_LONGEST_NAMED = 200  # days
_DIGIT = re.compile(r"\d")
# A date that touches one of these is part of an identifier, such as report-2024-03-09.csv.
_JOINED_BEFORE, _JOINED_AFTER = re.compile(r"[\w./:@-]", re.ASCII), re.compile(r"[./:@-]?\w", re.ASCII)
_YEAR_PLACE = 10_000
_EPOCH = datetime.date(1970, 1, 1).toordinal()


class Nearness(NamedTuple):
    """For each entry, from 0 to 1, how it is tied to the dates of a query."""

    named: Floats  # its text or its leading date names one of those days
    near: Floats  # its leading date, or else the day on which it was added, is in those days or just outside


class Calendar(NamedTuple):
    """What is known of the entries' dates."""

    days: Ints  # for each entry: its leading date as an ordinal, or 0
    created: Floats  # for each entry: when it was added, or 0
    places: Ints  # the entries whose texts name a day, once for each day
    written: Ints  # those days, as `written_days` gives them

    def nearness(self, query: str, today: datetime.date, timezone: str, *, bare: bool) -> Nearness:
        """Each entry's ties to the dates in a query. A `bare` one asks for nothing but the date."""
        named, near = np.zeros((2, len(self.days)))
        offset = (
            datetime.datetime(today.year, today.month, today.day).astimezone(zone_named(timezone)).utcoffset()
        )
        added = (self.created + (offset.total_seconds() if offset else 0)) // SECONDS_A_DAY + _EPOCH
        days = np.where(self.days > 0, self.days, added)
        for period in self._periods(query, today):
            first, last = period.first.toordinal(), period.last.toordinal()
            # A whole year is no more what an entry of that year is about than any other thing that it says.
            if last - first < _LONGEST_NAMED:
                named[self.places[self._written_in(period)]] = 1
            # "A film for tonight" is no reason to bring up all of today's notes.
            if period == (today, today) and not bare:
                continue
            if last - first < 7:
                named[(first <= self.days) & (self.days <= last)] = 1
            distance = np.maximum((first - days) / _DAYS_BEFORE, (days - last) / _DAYS_AFTER)
            np.maximum(
                near, np.where(distance <= 0, 1, 0.7 * (1 - distance) * (period.first < today)), out=near
            )
        return Nearness(named, np.where(self.days > 0, near, ADDED_THEN * near))

    def _periods(self, query: str, today: datetime.date) -> list[Period]:
        years = {today.year, *np.unique(self.written // _YEAR_PLACE).tolist()} - {0}
        if len(days := self.days[self.days > 0]):
            first, last = (datetime.date.fromordinal(int(day)).year for day in (days.min(), days.max()))
            years.update(range(max(first, last - _MOST_YEARS), last + 1))
        # A date with no year is sought in each that the vault knows.
        periods = {date.period(year) for date in written_dates(query) for year in years}
        return list(filter(None, periods)) or [date.period for date in relative_dates(query, today)]

    def _written_in(self, period: Period) -> Mask:
        first, last = (_number(end.year, end.month, end.day) for end in period)
        inside = np.zeros(len(self.written), bool)
        # A date with no year, such as a birthday, comes round every year.
        for year in {0, period.first.year, period.last.year}:
            dates = self.written + year * _YEAR_PLACE
            inside |= (first <= dates) & (dates <= last)
        return inside


def written_days(text: str) -> list[int]:
    """The days that a text names, as numbers: 20260511, or 511 where it gives no year."""
    dates = written_dates(text) if _DIGIT.search(text) else []
    return [_number(date.year, date.month, date.day) for date in dates if date.day]


def split_days(query: str, today: datetime.date) -> tuple[bool, str]:
    """Whether a query names a date; and the query less its days, so that the 5 of "5 May" is not sought."""
    if len(query) > _LONGEST_QUERY:
        return False, query
    written, relative = written_dates(query), relative_dates(query, today)
    rest = query
    for start, end in (*(date[-2:] for date in written if date.day), *(date[-2:] for date in relative)):
        if not (start and _JOINED_BEFORE.match(query, start - 1)) and not _JOINED_AFTER.match(query, end):
            rest = rest[:start] + " " * (end - start) + rest[end:]
    return bool(written or relative), rest


def _number(year: int, month: int, day: int) -> int:
    return year * _YEAR_PLACE + month * 100 + day
