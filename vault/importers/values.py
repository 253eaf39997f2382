"""Other programs' ways of writing importance, times and lists, as an entry holds them."""

import datetime
import json
import math
import re
from collections.abc import Iterable
from contextlib import suppress

from vault.entries.validation import tidy_tags
from vault.importers.batch import Remarks

_IMPORTANCE = {
    word: level
    for level, words in {
        10: "critical highest essential urgent 最高 紧急",
        8: "high important major 高 重要",
        5: "medium normal default moderate mid 中 一般 普通",
        3: "low minor 低",
        1: "lowest trivial 最低",
    }.items()
    for word in words.split()
}
# As seconds this would be the year 5138, and as milliseconds it is 1973.
_FIRST_IN_MILLISECONDS = 1e11
_WORD = re.compile(r"[^\W_]+")


def as_text(value: object) -> str:
    """A string as it is, nothing for null, and any other value as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def with_subject(subject: str, text: str) -> str:
    """A text with its key or its entity's name in front, unless it has those words already."""
    return (
        text
        if set(_WORD.findall(subject.casefold())) <= set(_WORD.findall(text.casefold()))
        else f"{subject}: {text}"
    )


def as_words(value: object) -> tuple[str, ...]:
    """Tags, keywords or ids, from a list or from one string with commas."""
    return tidy_tags(map(as_text, value if isinstance(value, list) else [value])) if value else ()


def as_number(value: object) -> float | None:
    """A finite number, even if it was saved as a string."""
    if isinstance(value, int | float | str) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            if math.isfinite(number := float(value)):
                return number
    return None


def as_time(value: object, remarks: Remarks) -> float:
    """Seconds since the epoch, from those, milliseconds or ISO 8601; 0 if there is no time."""
    if not value:
        return 0
    if (number := as_number(value)) is None:
        with suppress(ValueError, OverflowError, OSError):
            number = datetime.datetime.fromisoformat(as_text(value).strip()).timestamp()
    if number is None or not 0 <= number < _FIRST_IN_MILLISECONDS * 1000:
        remarks.add("Times that are neither ISO 8601 nor epoch times became the time of the import", value)
        return 0
    return number / 1000 if number >= _FIRST_IN_MILLISECONDS else number


class ImportanceScale:
    """One store's importance on our scale of 1 to 10. Which scale it uses is judged from all its values."""

    def __init__(self, values: Iterable[object], remarks: Remarks) -> None:
        numbers = [number for value in values if (number := as_number(value)) is not None]
        self._remarks = remarks
        self._top = 10
        if any(0 < number < 1 for number in numbers) and max(numbers) <= 1:
            self._top = 1
        elif 2 * sum(10 < number <= 100 for number in numbers) > len(numbers):
            self._top = 100
        if self._top != 10:
            remarks.add("Importance was converted to 1 to 10 from the scale", f"0 to {self._top}")

    def level(self, value: object) -> int | None:
        """The importance that a value stands for, if it is known."""
        if (number := as_number(value)) is None:
            return _IMPORTANCE.get(as_text(value).strip().casefold())
        if not 0 <= number <= self._top:
            self._remarks.add("Importance off the scale became the nearest of 1 and 10", value)
        return max(round(min(max(number, 0), self._top) * 10 / self._top), 1)
