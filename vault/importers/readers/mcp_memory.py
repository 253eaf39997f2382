"""The knowledge graph of the MCP memory server: one entity or relation a line."""

from pathlib import Path
from typing import Any

from vault.importers.batch import ImportBatch, Item
from vault.importers.files import json_object, read_text
from vault.importers.values import as_text, as_words, with_subject
from vault.text.saved import unix_lines

_OPENING_LINES = 5


def is_graph(opening: bytes) -> bool:
    """Whether a file opens as the server's does. Its older versions call it `memory.json`."""
    text = opening.decode("utf-16" if opening[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    return any(_kind(json_object(line)) for line in unix_lines(text.lstrip()).split("\n")[:_OPENING_LINES])


def read_graph(path: Path) -> ImportBatch:
    """An entry for each observation and each relation, with the names in its text."""
    batch = ImportBatch("MCP memory server", path)
    # Not `splitlines`, as JSON leaves U+2028 as it is.
    for number, line in enumerate(unix_lines(read_text(path)).split("\n"), 1):
        if (kind := _kind(record := json_object(line))) == "entity":
            batch.items += _observations(record)
        elif kind == "relation":
            batch.items.append(_relation(record))
        elif line.strip():
            batch.remarks.add(
                "Lines that are damaged, or neither an entity nor a relation, were left out", number
            )
    for item in batch.items:
        item.found_in = path.parent
    return batch


def _kind(record: dict[str, Any]) -> str:
    needed = {"entity": {"name"}, "relation": {"from", "to"}}.get(kind := as_text(record.get("type")))
    return kind if needed and needed <= record.keys() else ""


def _observations(entity: dict[str, Any]) -> list[Item]:
    name, kind, listed = (
        as_text(entity["name"]),
        as_text(entity.get("entityType")),
        entity.get("observations"),
    )
    texts = [
        text
        for value in (listed if isinstance(listed, list) else [listed])
        if (text := as_text(value).strip())
    ]
    return [
        Item(
            with_subject(name, text),
            own_words=text,
            origin=name,
            fields={"title": name, "tags": as_words(kind)},
        )
        for text in texts or [kind or name]
    ]


def _relation(relation: dict[str, Any]) -> Item:
    source, verb, target = (as_text(relation.get(name)) for name in ("from", "relationType", "to"))
    return Item(f"{source} {verb.replace('_', ' ') or 'relates to'} {target}", links=(source, target))
