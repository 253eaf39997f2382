"""The library's values as JSON-ready data, the same for the command line and the panel."""

import datetime
from pathlib import PurePath
from typing import Any

import msgspec

from vault.entries.change import Edit
from vault.entries.entry import Entry
from vault.recall.inject.selection import Hit


def to_data(value: object) -> Any:
    """`value` as dicts, lists and scalars, with every field present, and a hit flattened into its entry."""
    if isinstance(value, Entry):
        return value.as_dict() | {
            "until": to_data(value.until),
            "occasions": to_data(value.occasions),
            "kind": value.kind,
        }
    if isinstance(value, Hit):
        return to_data(value.entry) | to_data(value.match)
    if isinstance(value, Edit):
        return {
            "action": value.action,
            "before": to_data(value.before),
            "after": to_data(value.after),
            "undone": value.undone,
        }
    if isinstance(value, msgspec.Struct):
        return to_data(msgspec.structs.asdict(value))
    if isinstance(value, dict):
        return {key: to_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_data(item) for item in value]
    return str(value) if isinstance(value, PurePath | datetime.date) else value
