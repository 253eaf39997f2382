"""What a search is asked: the part of a situation that bears on which entries match."""

import datetime
import time

import msgspec

from vault.errors import InvalidInput
from vault.situation import Moment, Situation
from vault.text.dates import day_of

MAX_QUERY_CHARS = 200_000


class Query(msgspec.Struct, frozen=True):
    """A text to match, with the reply before it and the day from which its dates count."""

    text: str
    before: str = ""
    moment: Moment = "message"
    today: datetime.date = msgspec.field(default_factory=lambda: day_of(time.time()))
    timezone: str = ""

    @classmethod
    def of(cls, situation: Situation) -> "Query":
        """What a situation asks. A turn must not fail for a long paste, whose ends hold the question."""
        text, before = ends(situation.text, MAX_QUERY_CHARS), situation.before[-MAX_QUERY_CHARS:].rstrip()
        return cls(text, before, situation.moment, situation.today, situation.timezone)


def ends(text: str, length: int) -> str:
    """The text, or as much of its two ends as fits in `length` characters."""
    return text if len(text) <= length else f"{text[: length // 2 - 2]}\n…\n{text[2 - length // 2 :]}"


def check_query(query: str, limit: int, mode: str = "hybrid") -> None:
    """Refuse a search that is out of bounds."""
    if len(query) > MAX_QUERY_CHARS:
        raise InvalidInput(f"The query has {len(query):,} characters and the limit is {MAX_QUERY_CHARS:,}.")
    if limit < 0:
        raise InvalidInput("The limit must not be negative.")
    if mode not in ("hybrid", "keyword", "semantic"):
        raise InvalidInput(f"There is no search mode {mode!r}: use hybrid, keyword or semantic.")
