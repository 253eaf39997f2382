"""Giving a new entry its id."""

from collections.abc import Callable

from vault.text.digest import text_digest

_ID_CHARS = 8


def new_id(text: str, is_taken: Callable[[str], bool], attempts: dict[str, int]) -> str:
    """An id drawn from the text, so that copies of a file get the same ids.

    `attempts` remembers how far each text has counted, which keeps a file of identical lines linear.
    """
    candidate = base = text_digest(text)[:_ID_CHARS]
    while is_taken(candidate):
        attempts[base] = attempts.get(base, 0) + 1
        candidate = text_digest(f"{base}{attempts[base]}")[:_ID_CHARS]
    return candidate
