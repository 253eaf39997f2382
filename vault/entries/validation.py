"""Checks on what a caller or a model asks us to store. Hand edits and imports are never validated."""

from collections.abc import Iterable
from typing import Any

from vault.entries.entry import Entry
from vault.errors import InvalidInput
from vault.settings import Settings
from vault.text.secrets import refuse_secrets


def validated(settings: Settings, existing: Entry | None = None, **given: Any) -> dict[str, Any]:
    """The entry fields that were given, tidied. Refuses a new secret and a text that is too long."""
    fields = {name: value for name, value in given.items() if value is not None}
    if "tags" in fields:
        fields["tags"] = tidy_tags(fields["tags"])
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
    for words in (text, fields.get("title", ""), fields.get("key", ""), *fields.get("tags", ())):
        refuse_secrets(str(words), already_in=old)
    return fields


def tidy_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """Tags as people type them, `#ops` or `ops, deploy`, one by one and each once."""
    listed = [tags] if isinstance(tags, str) else tags
    parts = (part for tag in listed for part in str(tag).replace("，", ",").split(","))
    return tuple(dict.fromkeys(filter(None, (part.strip().lstrip("#") for part in parts))))
