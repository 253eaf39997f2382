"""`memories.index.json`: the metadata that travels with the Markdown. docs/format.md describes it."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import msgspec

from vault.entries.entry import Entry
from vault.store.format.document import Layout
from vault.text.digest import text_digest

VERSION = 1
_IMEMORY_KEY_UNITS = 60
_MOST_FAILURES = 200


@dataclass
class Sidecar:
    """What a sidecar file holds. A record is an entry whose `text` is only the text's digest."""

    kind: Literal["ours", "missing", "broken", "newer", "imemory"]
    records: list[Entry] = field(default_factory=list)
    layouts: dict[str, Layout] = field(default_factory=dict)
    imemory: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def digests(self) -> set[str]:
        """Of the texts that it has records for."""
        return {record.text for record in self.records}


class _Envelope(msgspec.Struct):
    version: int
    layouts: dict[str, Layout] = {}
    entries: list[dict[str, Any]] = []


class Salvage(msgspec.Struct):
    """A broken sidecar's records whose entries were not there, as in a git conflict not yet resolved."""

    records: list[Entry]


def read_sidecar(data: bytes | None) -> Sidecar:
    """Read a sidecar in any state; from a broken one, the records that are whole."""
    if data is None:
        return Sidecar("missing")
    try:
        # Unlike msgspec, this takes a BOM, and the half emoji that can end one of imemory's keys.
        content = json.loads(data)
        if isinstance(content, dict) and "version" not in content and {"MEMORY", "USER"} & content.keys():
            return Sidecar("imemory", imemory=content)
        if isinstance(content, dict) and float(content.get("version", 0)) > VERSION:
            return Sidecar("newer")
        envelope = msgspec.convert(content, _Envelope, strict=False)
        return Sidecar("ours", [_record(fields) for fields in envelope.entries], envelope.layouts)
    except (ValueError, TypeError, OverflowError, RecursionError, msgspec.MsgspecError):
        return Sidecar("broken", list(_salvage(data)))


def record_line(entry: Entry) -> bytes:
    """An entry's line. It holds no text, so what a person deletes from the Markdown isn't left here."""
    fields = msgspec.to_builtins(entry)
    fields.pop("heading", None)
    del fields["text"]
    fields["digest"] = text_digest(entry.text)
    return msgspec.json.encode(fields)


def describes(record: Entry, entry: Entry) -> bool:
    """Whether a record is of this entry, with this text and in this file."""
    return (record.id, record.file, record.text) == (entry.id, entry.file, text_digest(entry.text))


def render_sidecar(lines: Iterable[bytes], layouts: Mapping[str, Layout]) -> bytes:
    """The file, one entry a line, so that it diffs and merges well."""
    head = b'{"version": %d,\n"layouts": %s,\n"entries": [\n' % (VERSION, msgspec.json.encode(layouts))
    return b"".join([head, b",\n".join(lines), b"\n]}\n"])


def imemory_records(sidecar: Sidecar, name: str, texts: Sequence[str]) -> dict[int, dict[str, Any]]:
    """The fields that imemory holds for the texts of one file, by position."""
    listed = sidecar.imemory.get(name)
    records = [r for r in listed if isinstance(r, dict)] if isinstance(listed, list) else []
    by_key = {imemory_key(str(record.get("key"))): record for record in records}
    keys = [imemory_key(text) for text in texts] if by_key else []
    sharing = Counter(keys)
    found = {}
    for position, key in enumerate(keys):
        if record := by_key.get(key):
            found[position] = {
                # Of two entries that open alike, either may be the hand-written one.
                "owner": "auto" if sharing[key] == 1 else "human",
                "importance": min(max(round(_amount(record, "importance") or 5), 1), 10),
                "hits": int(_amount(record, "hits")),
                "created": _amount(record, "created") / 1000,
                "last_used": _amount(record, "lastHit") / 1000,
                "source": "imemory",
            }
    return found


def imemory_key(text: str) -> bytes:
    """The opening by which imemory knows an entry, as UTF-16."""
    return text.encode("utf-16-le", "surrogatepass")[: 2 * _IMEMORY_KEY_UNITS]


def _amount(record: dict[str, Any], key: str) -> float:
    value = record.get(key)
    return value if isinstance(value, int | float) and 0 < value < 2**53 else 0


def _record(fields: dict[str, Any]) -> Entry:
    given = {name: value for name, value in fields.items() if value is not None}
    # The round trip refuses what could not be written back, such as half an emoji or an infinite time.
    encoded = msgspec.json.encode(given | {"text": fields.get("digest")})
    return msgspec.json.decode(encoded, type=Entry, strict=False)


def _salvage(data: bytes) -> Iterable[Entry]:
    text, decoder, failures = data.decode(errors="replace"), json.JSONDecoder(), 0
    for opening in re.finditer(r'\{\s*"', text):
        try:
            yield _record(decoder.raw_decode(text, opening.start())[0])
        except (ValueError, RecursionError, msgspec.MsgspecError):
            failures += 1
            if failures > _MOST_FAILURES:  # each may cost a pass over the file
                return
