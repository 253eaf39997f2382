"""Checks on what a caller or a model asks us to store. Hand edits and imports are taken as they are."""

import datetime
import re
from collections.abc import Iterable
from typing import Any

from vault.entries.entry import Entry
from vault.errors import InvalidInput
from vault.settings import Settings
from vault.text.secrets import refuse_secrets

MAX_CUES = 24
MAX_CUE_CHARS = 300
_BETWEEN_TAGS = re.compile(r"[,，、;；]|\s#(?=\D)")


def validated(settings: Settings, existing: Entry | None = None, **given: Any) -> dict[str, Any]:
    """The entry fields that were given, tidied. Refuses a new secret and a text that is too long."""
    fields = {name: value for name, value in given.items() if value is not None}
    if "tags" in fields:
        fields["tags"] = tidy_tags(fields["tags"])
    if "cues" in fields:
        fields["cues"] = tidy_cues(fields["cues"])
    if "until" in fields:
        fields["until"] = end_date(fields["until"])
    old = existing.text if existing else ""
    text = fields.get("text", "")
    if not isinstance(text, str):
        raise InvalidInput("A memory's text must be a string.")
    if len(text) > max(settings.max_entry_chars, len(old)):
        limit = settings.max_entry_chars
        raise InvalidInput(
            f"The memory has {len(text):,} characters and the limit is {limit:,}: split it up."
        )
    importance = fields.get("importance", 1)
    if not (type(importance) is int and 1 <= importance <= 10):
        raise InvalidInput(f"Importance is a whole number from 1 to 10, not {importance!r}.")
    details = (
        fields.get("title", ""),
        fields.get("key", ""),
        fields.get("subject", ""),
        *fields.get("tags", ()),
        *fields.get("cues", ()),
    )
    for words in () if fields.get("not_secret") else (text, *details):
        refuse_secrets(str(words), already_in=old)
    return fields


def tidy_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """Tags as people type them, `#ops` or `ops, deploy`, one by one and each once."""
    listed = [tags] if isinstance(tags, str) else tags
    parts = (part for tag in listed for part in _BETWEEN_TAGS.split(str(tag)))
    return tuple(dict.fromkeys(filter(None, (part.strip().lstrip("#") for part in parts))))


def tidy_cues(cues: Iterable[str]) -> tuple[str, ...]:
    """Cues on one line each, and each once."""
    listed = [cues] if isinstance(cues, str) else cues
    tidy = tuple(dict.fromkeys(filter(None, (" ".join(str(cue).split()) for cue in listed))))
    if len(tidy) > MAX_CUES or any(len(cue) > MAX_CUE_CHARS for cue in tidy):
        raise InvalidInput(f"An entry takes up to {MAX_CUES} cues of up to {MAX_CUE_CHARS} characters each.")
    return tidy


def end_date(given: object) -> datetime.date | None:
    """A date, also one written as YYYY-MM-DD; an empty text stands for none."""
    if isinstance(given, datetime.date):
        return datetime.date(given.year, given.month, given.day)
    try:
        return datetime.date.fromisoformat(str(given).strip().replace("/", "-")) if given != "" else None
    except ValueError:
        raise InvalidInput(
            f"A date is written YYYY-MM-DD, such as 2027-03-12, not {str(given)[:40]!r}."
        ) from None


def require_writable(entry: Entry) -> None:
    """Refuse to change an entry of a linked file."""
    if not entry.location.is_writable:
        raise InvalidInput(
            f"That is in {entry.location.name}, which is linked and never written: edit it there."
        )
