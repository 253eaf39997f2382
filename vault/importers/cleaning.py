"""Making an item fit the rules for entries, without refusing it or dropping its words."""

import re

import msgspec

from vault.entries.fields import FIELDS, PRIVATE
from vault.entries.location import SKILLS
from vault.errors import InvalidInput
from vault.importers.batch import ImportBatch, Item, Remarks
from vault.store.format.markdown import clean_text
from vault.store.write.draft import MAX_METADATA_BYTES
from vault.text.saved import BOM, storable, unix_lines

MAX_LINKS = 100
# The details that tell two records with one text apart, and that an import adds to an entry which lacks them.
LABELS = tuple(name for name in PRIVATE if FIELDS[name].merge in ("value", "set"))
_LONE_MARK = re.compile(rf"^((?:[^\S\n]|[{BOM}\u200b])*+)§(?=(?:[^\S\n]|[{BOM}\u200b])*+$)", re.M)
# The rest is for links, the id and the fields that an item leaves at their defaults.
_ROOM_FOR_DETAILS = MAX_METADATA_BYTES - 1_500
_WORDY = (*(name for name in PRIVATE if name not in ("text", "occasions")), "learned_in", "source")
_MOST_HITS = 2**53


def storable_items(batch: ImportBatch) -> list[Item]:
    """A batch's items, each made fit to be an entry. Another program's exact repeats become one item."""
    kept: dict[object, Item] = {}
    for item in batch.items:
        if not _fit(item, batch):
            batch.remarks.add("Records with no text were left out", item.origin or "no id")
            continue
        details = (item.fields.get(name) for name in LABELS)
        first = kept.setdefault(
            item if batch.is_ours else (item.text, item.file, item.workspace, *details), item
        )
        if first is not item:
            first.links += item.links
            first.aliases += [item.origin, *item.aliases]
            if importance := max(first.fields.get("importance", 0), item.fields.get("importance", 0)):
                first.fields["importance"] = importance
            batch.remarks.quote("Exact repeats became one entry", item.text)
    return list(kept.values())


def _fit(item: Item, batch: ImportBatch) -> bool:
    remarks = batch.remarks
    for name, value in item.fields.items():
        # Only our own exports have occasions.
        if value and isinstance(value, str | tuple) and name != "occasions":
            item.fields[name] = storable(value) if isinstance(value, str) else tuple(map(storable, value))
    if "hits" in item.fields:
        item.fields["hits"] = min(item.fields["hits"], _MOST_HITS)
    item.workspace, item.own_words = storable(item.workspace), storable(item.own_words).strip()
    text = storable(item.text)
    if text != item.text:
        remarks.quote("NULs and halves of emoji became \ufffd in", text)
    item.text = text
    room = MAX_METADATA_BYTES - 100 if batch.is_ours else _ROOM_FOR_DETAILS
    if item.file != SKILLS and len(msgspec.json.encode(item.fields)) > room:
        _move_details_into_text(item, remarks)
    if "§" in item.text:
        item.text, marks = _LONE_MARK.subn(r"\1\\§", unix_lines(item.text))
        if marks:
            remarks.quote("A line with only § would split an entry, so it became \\§ in", item.text)
    try:
        item.text = clean_text(item.text)
    except InvalidInput:
        return False
    return True


def _move_details_into_text(item: Item, remarks: Remarks) -> None:
    remarks.quote("Titles, tags or context too long for the sidecar went into the text of", item.text)
    for name in _WORDY:
        if len(msgspec.json.encode(value := item.fields.get(name))) > _ROOM_FOR_DETAILS // (len(_WORDY) + 1):
            del item.fields[name]
            item.text += f"\n{name}: {value if isinstance(value, str) else ', '.join(value or ())}"
