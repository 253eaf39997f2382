"""Giving a new entry its id."""

from collections.abc import Callable

from vault.text.digest import text_digest

_ID_CHARS = 8


def first_id(text: str) -> str:
    """The id of the first entry to start with this text."""
    return text_digest(text)[:_ID_CHARS]


def new_id(text: str, is_taken: Callable[[str], bool], attempts: dict[str, int]) -> str:
    """An id drawn from the text, so that copies of a file get the same ids.

    `attempts` remembers how far each text has counted, which keeps a file of identical lines linear.
    """
    candidate = base = first_id(text)
    while is_taken(candidate):
        attempts[base] = attempts.get(base, 0) + 1
        candidate = first_id(f"{base}{attempts[base]}")
    return candidate
