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
