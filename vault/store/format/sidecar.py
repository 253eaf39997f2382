"""The sidecars, which hold the metadata that travels with the Markdown. docs/format.md describes them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from vault.entries.change import Mark
from vault.entries.entry import Entry
from vault.entries.file_names import FIXED_FILES, file_order
from vault.entries.location import locate
from vault.store.format.conflicts import has_markers, resolved
from vault.store.format.document import Layout
from vault.text.digest import text_digest

SIDECAR = "memories.index"
SIDECAR_FOR = "sidecar:"  # before the name of a person's file, which their sidecar lies beside

_IMEMORY_KEY_UNITS = 60
_MOST_FAILURES = 200
_FIELDS = {*Entry.__struct_fields__, "digest"} - {"unknown", "text"}
_UNREADABLE = (ValueError, TypeError, OverflowError, RecursionError, msgspec.MsgspecError)


def _to_version_2(content: dict[str, Any]) -> dict[str, Any]:
    """Version 2 adds marks. The use counts in version 1's records are read, but never written again."""
    return content | {"gone": []}


def _to_version_3(content: dict[str, Any]) -> dict[str, Any]:
    """Version 3 only adds fields, but a release that knows no hand-offs would take them for deleted."""
    return content


# Step N makes version N + 1 of version N. They run in memory; the file changes with the next write to it.
_MIGRATIONS: list[Callable[[dict[str, Any]], dict[str, Any]]] = [_to_version_2, _to_version_3]
VERSION = len(_MIGRATIONS) + 1


class Sidecar(msgspec.Struct, dict=True):
    """What a sidecar file holds. A record is an entry whose `text` is only the text's digest."""

    kind: Literal["ours", "missing", "conflicted", "broken", "newer", "imemory"]
    records: list[Entry] = []
    layouts: dict[str, Layout] = {}
    marks: list[Mark] = []
    other_keys: dict[str, Any] = {}  # which this release does not know
    imemory: dict[str, Any] = {}

    @cached_property
    def digests(self) -> set[str]:
        """The digests of the texts that it has records for."""
        return {record.text for record in self.records}

    def include(self, other: "Sidecar") -> None:
        """Add what another sidecar holds."""
        self.records += other.records
        self.marks += other.marks
        self.layouts |= other.layouts
        self.other_keys |= other.other_keys
        self.imemory |= other.imemory


class _Envelope(msgspec.Struct):
    version: int
    layouts: dict[str, Layout] = {}
    entries: list[dict[str, Any]] = []
    gone: list[Mark | None] = []


class _AsWritten(msgspec.Struct):
    version: Literal[3]
    layouts: dict[str, Layout]
    entries: list[Entry]
    gone: list[Mark | None]


class Salvage(msgspec.Struct):
    """A broken or conflicted sidecar's records whose entries were not there, but may yet appear."""

    records: list[Entry]


def sidecar_of(file: str) -> str:
    """The name of the sidecar for a memory file: a gateway user has one of their own."""
    location = locate(file)
    return SIDECAR_FOR + location.home if location.person else SIDECAR


def read_sidecar(data: bytes | None) -> Sidecar:
    """Read a sidecar in any state: both sides of a conflict, and of a broken one the records that are whole."""
    if data is None:
        return Sidecar("missing")
    for read in (_read_as_written, _read):
        with suppress(*_UNREADABLE):
            return read(data)
    text = data.decode(errors="replace")
    if not has_markers(text):
        return _salvage(text)
    conflicted = Sidecar("conflicted")
    for side in resolved(text):
        try:
            found = _read(side.encode())
        except _UNREADABLE:
            found = _salvage(side)
        if found.kind == "newer":
            return found
        conflicted.include(found)
    conflicted.records = list(dict.fromkeys(conflicted.records))
    return conflicted


def record_line(entry: Entry, digest: str = "") -> bytes:
    """An entry's line. It holds no text and no use counts, and is the same on every machine."""
    record = replace(
        entry,
        text=digest or text_digest(entry.text),
        heading="",
        hits=0,
        last_used=0,
        unknown="",
        created=float(entry.created) or 0,
        updated=float(entry.updated) or 0,
        faded=float(entry.faded) or 0,
    )
    line = msgspec.json.encode(record).replace(b',"text":', b',"digest":', 1)
    return line[:-1] + b"," + entry.unknown[1:].encode() if entry.unknown else line


def describes(record: Entry, entry: Entry) -> bool:
    """Whether a record is of this entry, with this text and in this file."""
    return (record.id, record.file, record.text) == (entry.id, entry.file, text_digest(entry.text))


def merge_marks(marks: Iterable[Mark], live_ids: Container[str] = ()) -> list[Mark]:
    """One mark for each id, whatever their order, and none of a deletion that was taken back."""
    merged: dict[str, Mark] = {}
    for mark in marks:
        if mark.purged or mark.id not in live_ids:
            merged[mark.id] = mark.joined(merged.get(mark.id, mark))
    return list(merged.values())


def render_sidecar(sidecar: Sidecar, lines: Mapping[str, Sequence[bytes]] | None = None) -> bytes:
    """The file's bytes. `lines` are each memory file's records, if they are encoded already."""
    if lines is None:
        lines = _by_file((record.file, record_line(record, record.text)) for record in sidecar.records)
    marks = sorted(sidecar.marks, key=lambda mark: mark.id)
    gone = _by_file((mark.file, msgspec.json.encode(replace(mark, time=float(mark.time)))) for mark in marks)
    keys = {"version": VERSION, "layouts": sidecar.layouts} | dict(sorted(sidecar.other_keys.items()))
    head = "".join(
        f"{json.dumps(key)}: {json.dumps(value, sort_keys=True)},\n" for key, value in keys.items()
    )
    pieces = [b"{", head.encode(), b'"entries": [\n', *_listed(lines, follows=False)]
    return b"".join([*pieces, b'],\n"gone": [null\n', *_listed(gone, follows=True), b"]}\n"])


def _by_file(lines: Iterable[tuple[str, bytes]]) -> dict[str, list[bytes]]:
    grouped = defaultdict(list)
    for file, line in lines:
        grouped[file].append(line)
    return grouped


def _listed(lines: Mapping[str, Sequence[bytes]], *, follows: bool) -> Iterator[bytes]:
    """A list's items, laid out so that git merges changes to different memory files.

    Commas lead, so a new item changes no other line, and a blank line keeps each file's items from the next.
    """
    for file in sorted({*FIXED_FILES, *(file for file in lines if lines[file])}, key=file_order):
        if lines.get(file):
            yield from (b",\n" * follows, b"\n,".join(lines[file]), b"\n")
            follows = True
        yield b"\n"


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


def _read_as_written(data: bytes) -> Sidecar:
    """A faster `_read` for a file of this version with no key or field that we don't know."""
    found = msgspec.json.decode(data.replace(b',"digest":', b',"text":'), type=_AsWritten)
    # An entry drops unknown fields in silence, so they show only as keys that are not written back.
    if msgspec.json.encode(found).count(b'":') != data.count(b'":'):
        raise ValueError
    return Sidecar("ours", found.entries, found.layouts, list(filter(None, found.gone)))


def _read(data: bytes) -> Sidecar:
    # Unlike msgspec, this takes a BOM, and the half emoji that can end one of imemory's keys.
    content = json.loads(data)
    if not isinstance(content, dict):
        raise TypeError
    if "version" not in content and {"MEMORY", "USER"} & content.keys():
        return Sidecar("imemory", imemory=content)
    if (version := float(content.get("version", 0))) > VERSION:
        return Sidecar("newer")
    for step in _MIGRATIONS[max(int(version) - 1, 0) :]:
        content = step(content)
    envelope = msgspec.convert(content, _Envelope, strict=False)
    other_keys = {key: value for key, value in content.items() if key not in _Envelope.__struct_fields__}
    msgspec.json.encode([envelope.gone, envelope.layouts, other_keys])  # refuses what could not be stored
    records = list(map(_record, envelope.entries))
    return Sidecar("ours", records, envelope.layouts, list(filter(None, envelope.gone)), other_keys)


def _record(fields: dict[str, Any]) -> Entry:
    given = {name: value for name, value in fields.items() if value is not None and name in _FIELDS}
    if unknown := {name: fields[name] for name in fields.keys() - _FIELDS - {"text"}}:
        given["unknown"] = msgspec.json.encode(unknown, order="sorted").decode()
    # The round trip refuses what could not be written back, such as half an emoji or an infinite time.
    encoded = msgspec.json.encode(given | {"text": fields.get("digest")})
    return msgspec.json.decode(encoded, type=Entry, strict=False)


def _salvage(text: str) -> Sidecar:
    found, decoder, failures, done = Sidecar("broken"), json.JSONDecoder(), 0, 0
    for opening in re.finditer(r'\{\s*"', text):
        if opening.start() < done:
            continue
        try:
            fields, end = decoder.raw_decode(text, opening.start())
            if "digest" in fields:
                found.records.append(_record(fields))
            else:
                found.marks.append(msgspec.json.decode(msgspec.json.encode(fields), type=Mark))
            done = end
        except _UNREADABLE:
            failures += 1
            if failures > _MOST_FAILURES:  # each may cost a pass over the file
                break
    return found
