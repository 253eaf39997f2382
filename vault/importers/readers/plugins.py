"""The JSON stores of four DSH memory plugins, which are all lists of records with much the same fields."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from vault.errors import UnreadableFile
from vault.hosts.dsh import dsh_home
from vault.importers.batch import ImportBatch, Item
from vault.importers.files import is_message, not_a_store, read_json, unreadable
from vault.importers.readers.dsh_logs import logs_in, read_dsh
from vault.importers.values import ImportanceScale, as_number, as_text, as_time, as_words, with_subject
from vault.learn.capture.turns import Turn

Record = dict[str, Any]

AMEM = "dsh-memory-amem"
_TEXT = ("content", "text", "value")
_CREATED = ("createdAt", "created_at", "created", "timestampMs", "timestamp")
_UPDATED = ("updatedAt", "updated_at", "updated")
_KNOWN = {
    *_TEXT,
    *_CREATED,
    *_UPDATED,
    *("id", "key", "title", "context", "tags", "category", "keywords", "links", "importance"),
    *("workspace", "seq", "sessionId", "conversationId", "pinned"),
}


def read_store(path: Path, content: Any) -> ImportBatch:
    """A plugin's one JSON file, recognised by its shape."""
    if isinstance(content, dict) and isinstance(content.get("facts"), list):
        return with_records(ImportBatch("dsh-tool-memory", path), content["facts"])
    if isinstance(content, dict) and isinstance(content.get("tables"), dict):
        return _read_tables(ImportBatch("dsh-memory", path), content["tables"])
    if is_message(content):
        raise not_a_store(path)
    if _is_record(content):
        return _with_notes(ImportBatch(AMEM, path), [content])
    # dsh-memory-panel's envelope is not documented, so its records are taken from wherever they are.
    found = list(_groups(content))
    groups = [group for group in found if not _is_chat(group)]
    if found and not groups:
        raise not_a_store(path)
    lists = (
        [content.get(name) for name in ("memories", "entries", "items")] if isinstance(content, dict) else []
    )
    if groups or any(value in ([], {}) for value in (content, *lists)):
        batch = ImportBatch("dsh-memory-panel", path)
        if len(groups) < len(found):
            batch.remarks.add("Chat messages, which `memvault learn` reads, were left out", path.name)
        return with_records(batch, [record for group in groups for record in group])
    raise unreadable(path, "it is neither a memvault export nor a list of records with `content` or `text`")


def read_notes(folder: Path) -> ImportBatch:
    """dsh-memory-amem's `notes` folder. Its index is not needed, as it only lists the notes."""
    batch = ImportBatch(AMEM, folder)
    notes = []
    for path in sorted(folder.glob("[!.]*.json")):
        with batch.attempt():
            if _is_record(note := read_json(path)):
                notes.append({"id": path.stem} | note)
            elif path.name != "index.json":
                raise unreadable(path, "it is not a note with `content`")
    return _with_notes(batch, notes)


def _with_notes(batch: ImportBatch, notes: Sequence[Record]) -> ImportBatch:
    """amem keeps every message of a session as a note, and such a prompt is a past turn, not a memory.

    What its `memory_add` tool stored looks just the same, so only DSH's log of that session tells them apart.
    """
    with_records(batch, notes).items.sort(key=lambda item: item.fields.get("created", 0))
    logged: defaultdict[str, list[Turn]] = defaultdict(list)
    if any("learned_in" in item.fields for item in batch.items):
        for turn in read_dsh(dsh_home(), logs_in(dsh_home() / "sessions")).turns:
            logged[turn.session].append(turn)
    memories, prompts = [], set()
    turns: dict[Turn, None] = {}
    for item in batch.items:
        session = item.fields.get("learned_in", "")
        said = next((turn for turn in logged[session] if item.text in turn.user), None)
        if not session or (logged[session] and not said):
            memories.append(item)
            continue
        turns[said or Turn(session=session, time=item.fields.get("created", 0), user=item.text)] = None
        prompts.add(item.origin)
        batch.remarks.quote(
            "Captured prompts became past turns, which `memvault sessions` searches", item.text
        )
    for item in memories:
        item.links = tuple(link for link in item.links if link not in prompts)
    batch.items, batch.turns = memories, list(turns)
    return batch


def with_records(batch: ImportBatch, records: Sequence[object]) -> ImportBatch:
    """`batch` with an item for each record."""
    scale = ImportanceScale((r.get("importance") for r in records if isinstance(r, dict)), batch.remarks)
    for number, record in enumerate(records, 1):
        record = {"text": record} if isinstance(record, str) else record
        if isinstance(record, dict) and (item := _item(record, scale, batch)).text.strip():
            batch.items.append(item)
        else:
            batch.remarks.add("Records with no text were left out", f"number {number}")
    if records and not batch.items:
        raise UnreadableFile(f"No record in {batch.path} has `content`, `text` or `value`.")
    return batch


def _read_tables(batch: ImportBatch, tables: Record) -> ImportBatch:
    records = []
    for name, table in tables.items():
        rows = table.values() if isinstance(table, dict) else ()
        if any(map(_is_record, rows)):
            records += [{"id": key} | row if isinstance(row, dict) else row for key, row in table.items()]
        elif table:
            batch.remarks.add("Tables that hold no memories were left out", name)
    records.sort(key=lambda row: (as_number(row.get("seq")) or 0) if isinstance(row, dict) else 0)
    return with_records(batch, records)


def _is_record(value: object) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(name), str) for name in _TEXT)


def _is_chat(group: list[object]) -> bool:
    return sum(map(is_message, group)) > len(group) / 2


def _groups(content: object, depth: int = 3) -> Iterator[list[object]]:
    """The lists of records in an envelope, and the maps from id to record."""
    if isinstance(content, list) and (any(map(_is_record, content)) or _is_chat(content)):
        yield content
    elif isinstance(content, dict) and depth:
        yield from ([{"id": key} | value] for key, value in content.items() if _is_record(value))
        for value in content.values():
            if not _is_record(value):
                yield from _groups(value, depth - 1)


def _first(record: Record, names: Sequence[str]) -> object:
    return next((record[name] for name in names if record.get(name) not in (None, "")), None)


def _item(record: Record, scale: ImportanceScale, batch: ImportBatch) -> Item:
    text, key, title = (
        as_text(value).strip() for value in (_first(record, _TEXT), *map(record.get, ("key", "title")))
    )
    title = title or (key if text else "")
    tags = (*as_words(record.get("tags")), *as_words(record.get("category")))
    importance = scale.level(given := record.get("importance"))
    if importance is None and given not in (None, ""):
        batch.remarks.add("Importance that is not a known word became the default, and a tag", given)
        tags += as_words(f"importance:{as_text(given)}")
    for name in record:
        if name not in _KNOWN:
            batch.remarks.add("Fields that an entry has no place for were left out", name)
    created = as_time(_first(record, _CREATED), batch.remarks)
    updated = as_time(_first(record, _UPDATED), batch.remarks)
    fields = {
        "key": key,
        "title": title,
        "context": as_text(record.get("context")).strip(),
        "tags": tuple(dict.fromkeys(tags)),
        "keywords": as_words(record.get("keywords")),
        "importance": importance,
        "pinned": record.get("pinned") is True,
        "created": created or updated,
        "updated": updated or created,
        "learned_in": as_text(record.get("sessionId")),
    }
    return Item(
        with_subject(key, text) if text else title,
        own_words=text if key else "",
        workspace=as_text(record.get("workspace")).strip(),
        origin=as_text(record.get("id")),
        links=as_words(record.get("links")),
        fields={name: value for name, value in fields.items() if value},
    )
