"""Dates in texts, written out or counted from today, and the day of a stored time.

The patterns are strings that `re` compiles on first use, since every command imports this module.
"""

import datetime
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

SECONDS_A_DAY = 86_400

_LEADING_DATE = re.compile(r"[(（](\d{4})[-/.](\d{1,2})[-/.](\d{1,2})(?:[\s,，:T][^)）\n]*)?[)）]\s*")
_A_LEAP_YEAR = 2000

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_WHEN = r"\b(?:in|of|on|during|from|last|early|late|mid|around)[ -]"
# Most specific first.
_WRITTEN = (
    rf"(?<!\d){_YEAR}[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?(?!\d)",
    rf"(?:{_YEAR}年)?(?P<month>\d\d?)月(?:(?P<day>\d\d?)[日号])?",
    rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
    rf"\b{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
    rf"\b{_MONTH},? (?:of )?{_YEAR}",
    rf"{_WHEN}{_MONTH}",
    rf"(?:{_WHEN}|^){_YEAR}\b",
    rf"{_YEAR}年",
)
_WRITTEN_HINT = "|".join((r"19|20|月", *_MONTHS))

# The one table of relative dates: each phrase with its unit, and how many of those it is from today.
_STEPS = {"last ": -1, "this ": 0, "next ": 1, "coming ": 1}
_CHINESE_STEPS = {"上": -1, "本": 0, "这": 0, "下": 1}
_RELATIVE: dict[str, tuple[str, int]] = {
    phrase: (unit, steps)
    for unit, steps, phrases in (
        ("day", -3, "大前天"),
        ("day", -2, "day before yesterday|前天"),
        ("day", -1, "yesterday|last night|昨天|昨晚"),
        ("day", 0, "today|tonight|今天|今晚"),
        ("day", 1, "tomorrow|明天|明晚"),
        ("day", 2, "day after tomorrow|后天"),
        ("day", 3, "大后天"),
        ("month", 0, "end of the month|月底"),
        ("year", -1, "去年"),
        ("year", 0, "end of the year|今年|年底"),
        ("year", 1, "明年"),
        ("week", 0, "end of the week"),
        *(("week", n, f"{word}week|{word}weekend") for word, n in _STEPS.items()),
        *((unit, n, word + unit) for word, n in _STEPS.items() for unit in ("month", "quarter", "year")),
        *(("week", n, f"{word}周|{word}星期|{word}个星期") for word, n in _CHINESE_STEPS.items()),
        *(("month", n, f"{word}月|{word}个月") for word, n in _CHINESE_STEPS.items()),
    )
    for phrase in phrases.split("|")
}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_CHINESE_WEEKDAYS = "一二三四五六日"
_COUNTS = {"a": 1, "an": 1, "两": 2} | {
    word: number
    for row in ("one two three four five six seven eight nine ten", "一 二 三 四 五 六 七 八 九 十")
    for number, word in enumerate(row.split(), 1)
}
_UNITS = {"天": "day", "周": "week", "个月": "month", "年": "year"}
_COUNT = rf"\d{{1,3}}|{'|'.join(_COUNTS)}"
_WEEKDAY = (
    rf"(?P<step>{'|'.join(_STEPS)}|[{''.join(_CHINESE_STEPS)}]个?)?"
    rf"(?P<weekday>{'|'.join(_WEEKDAYS)}|(?:周|星期)[{_CHINESE_WEEKDAYS}天])"
)
_PHRASE = (
    # Not as part of a name, such as today.md, `today()` or notes/yesterday.
    r"(?<![a-z0-9_./'\"`-])(?:"
    rf"{_WEEKDAY}"
    rf"|(?P<phrase>{'|'.join(sorted(_RELATIVE, key=len, reverse=True))})"
    rf"|(?P<ahead>in )?(?P<count>{_COUNT}) ?(?P<unit>day|week|month|year|{'|'.join(_UNITS)})s?"
    r"(?P<side> ago|[以之]?[前后])?"
    r")(?![a-z0-9_/(-]|\.[a-z])"
)
# Chinese has no spaces, so the characters of a phrase also meet across two words, as in 说明|天气.
_ACROSS_WORDS = r"[以之然最目提][前后]天|天[气然性赋线]|一下[周月]|马上[周月]|周[报期边围]"
# A title, such as "Edge of tomorrow" or "USA Today".
_TITLE = r"(?:[A-Z]\w* of (?:the )?\w|\w[ ,]+[A-Z])$"


class Period(NamedTuple):
    """From one day to another, both included."""

    first: datetime.date
    last: datetime.date


class WrittenDate(NamedTuple):
    """A day, month or year that a text spells out, with 0 for a part that it leaves open, and where it stands."""

    year: int
    month: int
    day: int
    start: int
    end: int

    def period(self, year: int) -> Period | None:
        """Its days, in `year` unless it has one of its own. None for 29 February of another year."""
        try:
            first = datetime.date(self.year or year, self.month or 1, self.day or 1)
        except ValueError:
            return None
        return _period(first, "day" if self.day else "month" if self.month else "year", 0)


class RelativeDate(NamedTuple):
    """A phrase that counts from today, such as "last week": the days that it means, and where it stands."""

    period: Period
    start: int
    end: int


def split_date(text: str) -> tuple[datetime.date | None, str]:
    """A text's leading date, if it has a real one, and the words after it."""
    if found := _LEADING_DATE.match(text):
        try:
            return datetime.date(*map(int, found.groups())), text[found.end() :]
        except ValueError:
            pass
    return None, text


def written_dates(text: str) -> list[WrittenDate]:
    """The days that a text spells out. If there are none, its months, or else its years."""
    if not re.search(_WRITTEN_HINT, text.lower()):
        return []
    dates = [date for form in _WRITTEN for date in _written(re.finditer(form, text, re.IGNORECASE))]
    return [date for date in dates if date.day] or [date for date in dates if date.month] or dates


def relative_dates(text: str, today: datetime.date) -> list[RelativeDate]:
    """The phrases that count from today. A bare "Friday" is none, as it may mean every Friday."""
    dates = []
    for found in re.finditer(_PHRASE, text, re.IGNORECASE):
        start, end = found.span()
        is_title = re.search(_TITLE, text[max(start - 40, 0) : start + 1])
        if is_title or re.search(_ACROSS_WORDS, text[max(start - 1, 0) : end + 1]):
            continue
        if (found["step"] or not found["weekday"]) and (period := _relative(found, today)):
            dates.append(RelativeDate(period, start, end))
    return dates


def dated(text: str, day: datetime.date) -> str:
    """A text that opens with the day it was said, if it counts from that day. Its own words are not touched."""
    return (
        f"({day}) {text}" if relative_dates(text, day) and not re.search(r"\d{4}-\d\d-\d\d", text) else text
    )


def day_of(seconds: float, timezone: str = "") -> datetime.date:
    """The date of a stored time in a zone such as `Asia/Tokyo`, or else on this machine."""
    return datetime.datetime.fromtimestamp(min(max(seconds, 86_400), 2**34), zone_named(timezone)).date()


def zone_named(name: str) -> datetime.tzinfo | None:
    """The time zone with this name, if there is one."""
    if not name:
        return None
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None


def _written(matches: Iterator[re.Match[str]]) -> Iterator[WrittenDate]:
    for found in matches:
        year, month, day = parts = list(map(found.groupdict().get, ("year", "month", "day")))
        with suppress(ValueError):
            numbers = [
                0 if not part else int(part) if part.isdigit() else _MONTHS.index(part[:3].casefold()) + 1
                for part in parts
            ]
            datetime.date(int(year or _A_LEAP_YEAR), numbers[1] if month else 1, int(day or 1))
            yield WrittenDate(numbers[0], numbers[1], numbers[2], *found.span())


def _relative(found: re.Match[str], today: datetime.date) -> Period | None:
    """The days that a match of `_PHRASE` means; None for a mere length of time, such as "3 days"."""
    part = {name: (text or "").casefold() for name, text in found.groupdict().items()}
    try:
        if part["weekday"]:
            return _period(today, "day", _days_to_weekday(part["step"], part["weekday"], today))
        if part["phrase"]:
            return _period(today, *_RELATIVE[part["phrase"]])
        if not (part["ahead"] or part["side"]):
            return None
        count = _COUNTS.get(part["count"]) or int(part["count"])
        steps = -count if part["side"].endswith(("ago", "前")) else count
        return _period(today, _UNITS.get(part["unit"], part["unit"]), steps)
    except (KeyError, ValueError, OverflowError):  # "thıs week" matches, but does not fold to "this week"
        return None


def _days_to_weekday(step: str, name: str, today: datetime.date) -> int:
    if name.isascii():
        ahead = (_WEEKDAYS.index(name) - today.weekday()) % 7
        return {-1: ahead - 7, 0: ahead, 1: ahead or 7}[_STEPS.get(step, 0)]
    apart = _CHINESE_WEEKDAYS.index(name[-1].replace("天", "日")) - today.weekday()
    return apart + 7 * _CHINESE_STEPS[step[0]] if step else apart % 7


def _period(day: datetime.date, unit: str, steps: int) -> Period:
    """The calendar day, week, month, quarter or year that is so many of them from the one that holds `day`."""
    if unit in ("day", "week"):
        length, into = (1, 0) if unit == "day" else (7, day.weekday())
        first = day + datetime.timedelta(length * steps - into)
        return Period(first, first + datetime.timedelta(length - 1))
    length = {"month": 1, "quarter": 3, "year": 12}[unit]
    start = ((day.year * 12 + day.month - 1) // length + steps) * length
    first, after = (datetime.date(month // 12, month % 12 + 1, 1) for month in (start, start + length))
    return Period(first, after - datetime.timedelta(1))
