"""The library's values as JSON-ready data, the same for the command line and the panel."""

from pathlib import PurePath
from typing import Any

import msgspec

from vault.recall.selection import Hit
from vault.store.change import Edit
from vault.store.entry import Entry


def plain(value: object) -> Any:
    """`value` as dicts, lists and scalars, with every field present, and a hit flattened into its entry."""
    if isinstance(value, Entry):
        return value.as_dict()
    if isinstance(value, Hit):
        return value.entry.as_dict() | plain(value.match)
    if isinstance(value, Edit):
        return {"action": value.action, "before": plain(value.before), "after": plain(value.after)}
    if isinstance(value, msgspec.Struct):
        return plain(msgspec.structs.asdict(value))
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return str(value) if isinstance(value, PurePath) else value
