"""Erasing entries from the history and from every copy that we kept aside."""

import json
import re
import sqlite3
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from vault.entries.change import PURGED, Edit, Review
from vault.entries.entry import Entry
from vault.store.db.state import State
from vault.store.disk.folder import Folder
from vault.store.format.blocks import JOINT, label_of
from vault.store.format.sidecar import imemory_key
from vault.store.reconcile.recorder import Recorder
from vault.system.atomic import write_atomically
from vault.system.database import erase_free_space, to_json, transaction
from vault.text.digest import text_digest

# A shorter text, such as "Oslo", is in other entries by chance, and their history must stay whole.
_TELLING_BYTES = 12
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

    def telling(self) -> "Eraser":
        """An eraser of just the texts that are too long to be anywhere by chance."""
        return Eraser(text for text in self.texts if len(text.encode()) >= _TELLING_BYTES)

    def finds(self, text: str) -> bool:
        """Whether `text` holds any of the erased texts."""
        return self._pattern.search(text) is not None

    def scrub(self, text: str) -> str:
        """`text` with the erased texts blanked."""
        return self._pattern.sub(PURGED, text)


def purge(recorder: Recorder, ids: Collection[str]) -> Eraser:
    """Erase entries that are no longer in the Markdown. Gives back their texts, for other stores to erase."""
    database = recorder.state_db.database
    listed = (to_json(list(ids)),)
    rows = database.execute(f"SELECT body FROM edits WHERE entry {_IN_IDS}", listed)
    edits = [msgspec.json.decode(body, type=Edit) for (body,) in rows]
    versions = [entry for edit in edits for entry in (edit.before, edit.after) if entry]
    eraser = Eraser(text for entry in versions for text in (entry.text, entry.quote))
    telling = eraser.telling()
    labels = {label_of(entry.text) for entry in versions}
    _scrub_copies(recorder.folder, eraser, telling, ids)
    with transaction(database, durable=True):
        database.execute(f"DELETE FROM edits WHERE entry {_IN_IDS}", listed)
        database.execute(f"DELETE FROM deleted WHERE id {_IN_IDS}", listed)
        database.execute("UPDATE changes SET size = (SELECT count(*) FROM edits WHERE change = changes.id)")
        database.execute("DELETE FROM changes WHERE size = 0")
        database.execute("DELETE FROM pending")
        _scrub_rows(database, _Scrubber(recorder.state, telling, labels, set(ids)))
        database.execute("UPDATE head SET purges = purges + 1")
    recorder.catch_up()
    recorder.refresh_sidecar()
    erase_free_space(database)
    recorder.folder.sweep()
    return eraser


@dataclass(frozen=True)
class _Scrubber:
    """Takes the purged entries out of what is recorded about the others."""

    state: State
    eraser: Eraser
    labels: set[str]
    ids: set[str]

    def entry(self, entry: Entry) -> Entry:
        # Words that are still in the Markdown, as part of another entry, are that entry's to keep.
        live, eraser = self.state.entries.get(entry.id), self.eraser
        names = ("context", "quote") + (() if live and eraser.finds(live.text) else ("text",))
        fields: dict[str, object] = {name: eraser.scrub(getattr(entry, name)) for name in names}
        fields |= {
            n: tuple(x for x in getattr(entry, n) if not eraser.finds(x)) for n in ("tags", "keywords")
        }
        # A parent bullet lives on in its children's headings, and in their titles if they have moved since.
        gone = (
            self.labels.difference(live.heading.split(JOINT) if live else ())
            if entry.heading or entry.title
            else ()
        )
        heading, title = (
            JOINT.join(p for p in text.split(JOINT) if p not in gone) for text in (entry.heading, entry.title)
        )
        links = tuple(link for link in entry.links if link not in self.ids)
        return replace(entry, links=links, heading=heading, title=eraser.scrub(title), **fields)

    def edit(self, edit: Edit) -> Edit:
        place = edit.place
        if place and place.frame and self.eraser.finds(place.frame[0]):
            place = replace(place, frame=("", *place.frame[1:]))
        return Edit(edit.before and self.entry(edit.before), edit.after and self.entry(edit.after), place)


def _scrub_rows(database: sqlite3.Connection, scrubber: _Scrubber) -> None:
    eraser = scrubber.eraser
    for number, body in database.execute("SELECT id, body FROM edits").fetchall():
        edit = msgspec.json.decode(body, type=Edit)
        if (cleaned := scrubber.edit(edit)) != edit:
            database.execute("UPDATE edits SET body = ? WHERE id = ?", (to_json(cleaned), number))
    for table in ("entries", "deleted"):
        for entry_id, body in database.execute(f"SELECT id, body FROM {table}").fetchall():
            entry = msgspec.json.decode(body, type=Entry)
            if (kept := scrubber.entry(entry)) != entry:
                database.execute(f"UPDATE {table} SET body = ? WHERE id = ?", (to_json(kept), entry_id))
    database.executemany(
        "UPDATE deleted SET digest = '' WHERE digest = ?", zip(map(text_digest, eraser.texts))
    )
    for number, body in database.execute("SELECT id, body FROM reviews").fetchall():
        review = msgspec.json.decode(body, type=Review)
        if eraser.finds(review.reason) or any(
            e.entry.id in scrubber.ids or scrubber.edit(e) != e for e in review.edits
        ):
            database.execute("DELETE FROM reviews WHERE id = ?", (number,))
    for number, note in database.execute("SELECT id, note FROM changes WHERE note != ''").fetchall():
        database.execute("UPDATE changes SET note = ? WHERE id = ?", (eraser.scrub(note), number))


def _scrub_copies(folder: Folder, eraser: Eraser, telling: Eraser, ids: Collection[str]) -> None:
    """Copies kept aside may be broken, so they are searched as plain text, for every spelling of each entry."""
    keys = [imemory_key(text).decode("utf-16-le", "ignore") for text in eraser.texts]
    as_keys = [spelling[:-1] for key in keys for spelling in (json.dumps(key), to_json(key))]
    spellings = Eraser(
        [
            *(spelling[1:] for spelling in as_keys if len(spelling) > _TELLING_BYTES),
            *(
                s
                for text in telling.texts
                for s in (text, text.replace("\n", "\r\n"), json.dumps(text)[1:-1])
            ),
        ]
    )
    marks = Eraser(f'"{entry_id}"' for entry_id in ids)
    for path in folder.aside.glob("*"):
        data = path.read_bytes()
        text = data.decode(errors="surrogateescape")
        # Text can be split across a database's pages, and an old sidecar describes the entry in other words.
        if path.suffix == ".db" or "\0" in text or marks.finds(text):
            path.unlink()
            continue
        for key in as_keys:
            text = text.replace(f'{key}"', f'"{PURGED}"')
        if (cleaned := spellings.scrub(text).encode(errors="surrogateescape")) != data:
            write_atomically(path, cleaned)
