"""Erasing entries from the history and from every copy that we kept aside."""

import json
import re
import sqlite3
from collections.abc import Collection, Iterable

import msgspec
from msgspec.structs import replace

from vault.atomic import write_atomically
from vault.store.change import Edit, Review
from vault.store.database import erase_free_space, transaction
from vault.store.entry import Entry
from vault.store.folder import Folder
from vault.store.identity import text_digest
from vault.store.journal import to_json
from vault.store.mirror import Mirror
from vault.store.sidecar import imemory_key

PURGED = "[purged]"
_IN_IDS = "IN (SELECT value FROM json_each(?))"


class Eraser:
    """Finds and blanks the texts of purged entries wherever they are quoted."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = sorted(set(filter(None, texts)), key=len, reverse=True)
        # A short text such as "tea" must not take a bite out of "team".
        alternatives = (
            rf"\b{re.escape(t)}\b" if re.fullmatch(r"\w+", t, re.A) else re.escape(t) for t in self.texts
        )
        self._pattern = re.compile("|".join(alternatives) or "(?!)", re.A)

    def finds(self, text: str) -> bool:
        """Whether `text` holds any of the erased texts."""
        return self._pattern.search(text) is not None

    def scrub(self, text: str) -> str:
        """`text` with the erased texts blanked."""
        return self._pattern.sub(PURGED, text)


def purge(mirror: Mirror, ids: Collection[str]) -> Eraser:
    """Erase entries that are no longer in the Markdown. Gives back their texts, for other stores to erase."""
    database = mirror.journal.database
    listed = (to_json(list(ids)),)
    rows = database.execute(f"SELECT body FROM edits WHERE entry {_IN_IDS}", listed)
    edits = [msgspec.json.decode(body, type=Edit) for (body,) in rows]
    versions = [entry for edit in edits for entry in (edit.before, edit.after) if entry]
    eraser = Eraser(text for entry in versions for text in (entry.text, entry.quote))
    _scrub_copies(mirror.folder, eraser, ids)
    with transaction(database, durable=True):
        database.execute(f"DELETE FROM edits WHERE entry {_IN_IDS}", listed)
        database.execute(f"DELETE FROM deleted WHERE id {_IN_IDS}", listed)
        database.execute("UPDATE changes SET size = (SELECT count(*) FROM edits WHERE change = changes.id)")
        database.execute("DELETE FROM changes WHERE size = 0")
        database.execute("DELETE FROM pending")
        _scrub_rows(database, mirror, eraser, set(ids))
        database.execute("UPDATE head SET purges = purges + 1")
    mirror.catch_up()
    mirror.refresh_sidecar()
    erase_free_space(database)
    mirror.folder.sweep()
    return eraser


def _scrub_rows(database: sqlite3.Connection, mirror: Mirror, eraser: Eraser, ids: set[str]) -> None:
    def clean(entry: Entry) -> Entry:
        # Words that are still in the Markdown, as part of another entry, are that entry's to keep.
        live = mirror.state.entries.get(entry.id)
        names = ("title", "context", "quote") + (() if live and eraser.finds(live.text) else ("text",))
        names += () if live and eraser.finds(live.heading) else ("heading",)
        lists = {n: tuple(x for x in getattr(entry, n) if not eraser.finds(x)) for n in ("tags", "keywords")}
        links = tuple(link for link in entry.links if link not in ids)
        return replace(entry, links=links, **lists, **{n: eraser.scrub(getattr(entry, n)) for n in names})

    def clean_edit(edit: Edit) -> Edit:
        return Edit(edit.before and clean(edit.before), edit.after and clean(edit.after), edit.place)

    for number, body in database.execute("SELECT id, body FROM edits").fetchall():
        edit = msgspec.json.decode(body, type=Edit)
        if (cleaned := clean_edit(edit)) != edit:
            database.execute("UPDATE edits SET body = ? WHERE id = ?", (to_json(cleaned), number))
    for table in ("entries", "deleted"):
        for entry_id, body in database.execute(f"SELECT id, body FROM {table}").fetchall():
            entry = msgspec.json.decode(body, type=Entry)
            if (kept := clean(entry)) != entry:
                database.execute(f"UPDATE {table} SET body = ? WHERE id = ?", (to_json(kept), entry_id))
    database.executemany(
        "UPDATE deleted SET digest = '' WHERE digest = ?", zip(map(text_digest, eraser.texts))
    )
    for number, body in database.execute("SELECT id, body FROM reviews").fetchall():
        review = msgspec.json.decode(body, type=Review)
        if eraser.finds(review.reason) or any(e.entry.id in ids or clean_edit(e) != e for e in review.edits):
            database.execute("DELETE FROM reviews WHERE id = ?", (number,))
    for number, note in database.execute("SELECT id, note FROM changes WHERE note != ''").fetchall():
        database.execute("UPDATE changes SET note = ? WHERE id = ?", (eraser.scrub(note), number))


def _scrub_copies(folder: Folder, eraser: Eraser, ids: Collection[str]) -> None:
    """Copies kept aside may be broken, so they are searched as plain text, for every spelling of each entry."""
    texts = [*eraser.texts, *(imemory_key(text).decode("utf-16-le", "ignore") for text in eraser.texts)]
    spellings = Eraser(
        spelling
        for text in texts
        for spelling in (text, text.replace("\n", "\r\n"), json.dumps(text)[1:-1], to_json(text)[1:-1])
    )
    marks = Eraser(f'"id":"{entry_id}"' for entry_id in ids)
    for path in folder.aside.glob("*"):
        data = path.read_bytes()
        if path.suffix == ".db" or b"\0" in data:
            path.unlink()  # text can be split across a database's pages, so it can't be searched
            continue
        lines = data.decode(errors="surrogateescape").splitlines(keepends=True)
        kept = spellings.scrub("".join(line for line in lines if not marks.finds(line)))
        if (cleaned := kept.encode(errors="surrogateescape")) != data:
            write_atomically(path, cleaned)
