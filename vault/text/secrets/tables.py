"""Secrets in tables: under a column's heading, or beside a row's."""

from collections.abc import Iterator

from vault.text.secrets import words
from vault.text.secrets.shapes import Found
from vault.text.secrets.values import Look, Value, compiled, is_state, value_at

_HEADING = r"[\W_]*(?:[\w-]{{1,20}}[ _]){{0,2}}(?:{})s?[\W_]*"
_PASSWORD = _HEADING.format(rf"{words.PASSWORD}|pwd?|senha|pin")
_PASS = _HEADING.format(words.SHORT_PASSWORD)
_TOKEN = _HEADING.format(rf"{words.TOKEN}|credential")
_KEY = _HEADING.format("key")
_HEADING_CHARS = 50


def in_tables(text: str, lowered: str) -> Found:
    """The secrets in tables whose cells are parted by bars, tabs, commas or semicolons."""
    for separator in "|\t,;":
        if separator in text and (separator == "|" or "\n" in text):
            yield from _in_rows(text, lowered, separator)


def _in_rows(text: str, lowered: str, separator: str) -> Found:
    columns: dict[int, Look] = {}
    width = start = 0
    for line in lowered.split("\n"):
        cells = line.split(separator)
        # Prose has commas too, so such a table must be compact and even.
        if len(cells) < 2 or (separator in ",;" and f"{separator} " in line):
            width = 0
        elif len(cells) != width:
            width = len(cells)
            # "Pass" heads passwords beside "Login", and counts beside "Fail".
            has_users = bool(compiled(words.LOGIN).search(line))
            looks = (_least_under(cell, has_users=has_users) for cell in cells)
            columns = {number: look for number, look in enumerate(looks) if look}
            yield from _in_row(text, start, cells, {}, separator)
        else:
            yield from _in_row(text, start, cells, columns, separator)
        start += len(line) + 1


def _in_row(text: str, start: int, cells: list[str], columns: dict[int, Look], separator: str) -> Found:
    beside = None
    for number, value in enumerate(_values(text, start, cells)):
        least = columns.get(number) or beside
        if value and least and value.look() >= least and not (value.look() <= Look.NAME and _tells(value)):
            yield value.start, value.end, "a password" if least < Look.STRONG else "a token"
        # The next cell may as well be another heading, a type or a description.
        heading = _least_under(cells[number]) if separator in "|\t" else None
        beside = heading and max(heading, Look.MIXED)


def _values(text: str, start: int, cells: list[str]) -> Iterator[Value | None]:
    """For each cell, the value that is all of it, but for a remark in brackets."""
    for cell in cells:
        own = text[start : start + len(cell)]
        value = value_at(own, len(own) - len(own.lstrip()))
        is_whole = value and own[value.end :].strip()[:1] in ("", "(", "（")
        yield value._replace(start=start + value.start, end=start + value.end) if value and is_whole else None
        start += len(cell) + 1


def _tells(value: Value) -> bool:
    return is_state(value.text) or not value.text.isascii()


def _least_under(heading: str, *, has_users: bool = False) -> Look | None:
    """The least that a value under this heading must look like, to be taken for a secret."""
    if len(heading := heading.strip()) > _HEADING_CHARS:
        return None
    short = Look.WORD if has_users else Look.MIXED
    by_heading = (
        (_PASSWORD, Look.WORD),
        (_PASS, short),
        (_TOKEN, Look.MIXED if has_users else Look.STRONG),
        (_KEY, Look.RANDOM),
    )
    return next((look for pattern, look in by_heading if compiled(pattern).fullmatch(heading)), None)
