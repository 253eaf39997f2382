"""What a tool answers. Stored words go inside the fence, masked, and the whole is bounded."""

from collections.abc import Iterable, Mapping, Sequence

import msgspec

from vault.entries.entry import Entry
from vault.recall.inject.entry_text import dispute_note, with_id
from vault.recall.inject.selection import excerpt
from vault.text.fence import SEPARATOR, as_data, fenced

KIND = "tool"
MAX_CHARS = 16_000
DETAILS = "\n(In "
FORGOTTEN = "(Forgotten; do not rely on it.)"
PREVIEW_CHARS = 1_200
_DETAILS_CHARS = 1_000
_ROOM = MAX_CHARS - 1_000  # the rest is for the fence and our own words


class Result(msgspec.Struct, frozen=True):
    """The text for the model, and for a program the entries that it is about."""

    text: str
    entries: Sequence[Entry] = ()
    failed: bool = False


def answer(message: str, parts: Sequence[str] = (), entries: Sequence[Entry] = ()) -> Result:
    """Our own words, then parts that have been through `as_data`."""
    return Result(f"{message}\n{fenced(KIND, parts)}" if parts else message, entries)


def fitting(parts: Iterable[str], room: int = _ROOM) -> list[str]:
    """The leading parts that there is room for."""
    taken = []
    for part in parts:
        room -= len(part) + len(SEPARATOR)
        if room < 0:
            break
        taken.append(part)
    return taken


def preview(entry: Entry, query: str = "", disputes: Mapping[str, str] | None = None) -> str:
    """An entry, or the part of a long one that is nearest to the query."""
    return described(entry, excerpt(as_data(entry.text), query, PREVIEW_CHARS), disputes)


def described(entry: Entry, text: str, disputes: Mapping[str, str] | None = None, more: str = "") -> str:
    """Text of an entry, after its id and before its details."""
    details = [entry.file, "written by a person" if entry.owner == "human" else "automatic"]
    details += [f"importance {entry.importance}", "pinned" * entry.pinned, entry.key and f"key {entry.key}"]
    details += [f"tags {', '.join(entry.tags)}" if entry.tags else "", more]
    line = " ".join(as_data("; ".join(filter(None, details))).split())[:_DETAILS_CHARS]
    body = as_data(with_id(entry, text) + dispute_note((disputes or {}).get(entry.id)))
    return f"{body[: _ROOM - 2 * _DETAILS_CHARS]}{DETAILS}{line}.)"


def forgotten(entry_id: str, opening_words: str = "") -> str:
    """Tells a model that an entry which it has seen is gone."""
    return as_data(f"[{entry_id}] {FORGOTTEN} {opening_words}").rstrip()
