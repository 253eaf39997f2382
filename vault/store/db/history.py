"""The tables of changes and their edits."""

import sqlite3
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple, TypedDict, Unpack

from msgspec import json
from msgspec.structs import replace

from vault.entries.change import ADOPTION, SYNC, Author, Change, Edit
from vault.entries.entry import Entry
from vault.errors import NotFound
from vault.system.database import IN_LIST, to_json

_COLUMNS = ("id", "time", "source", "by", "session", "note", "undoes", "undone", "upkeep", "accepts", "size")
_LARGEST_ID = 2**63 - 1
# No editor stays open on a file while this many edits go by, and the bound keeps a long history cheap.
_RECENT_EDITS = 50_000
_HOLDS_TEXT = "holds(json_extract(body, '$.before.text', '$.after.text'), :text)"
_decode_edit = json.Decoder(Edit).decode


class LogQuery(TypedDict, total=False):
    """Which changes are wanted; by default all of them, whole. A negative count means all."""

    limit: int
    before: int  # the number of a change
    after: int
    since: float | None
    until: float | None
    entry: str  # only the edits to the entry with this id
    text: str  # only the edits whose texts hold these words
    upkeep: bool
    edits_each: int


class PastEdit(NamedTuple):
    """An edit with what is needed of its change."""

    change: int
    source: str
    note: str
    edit: Edit


class HistoryTables:
    """Appends changes and finds them again. Callers wrap writes in a transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._run = database.execute
        database.create_function("holds", 2, _holds, deterministic=True)

    def record(self, change: Change) -> Change:
        """Append a change, and give it back with its id."""
        change = replace(change, size=len(change.edits))
        number = self._insert(change)
        self._database.executemany(
            "INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?, 0)",
            (
                (number, e.entry.id, e.before and e.before.file, e.after and e.after.file, to_json(e))
                for e in change.edits
            ),
        )
        return replace(change, id=number)

    def mark_undone(self, number: int, entries: Collection[str]) -> Change:
        """Note that a change's edits to these entries are undone. Gives the first change of its chain of undos."""
        # Undoing an undo brings its change back into force, and so on down the chain.
        undone, listed = True, to_json(list(entries))
        while True:
            self._run(
                f"UPDATE edits SET undone = ? WHERE change = ? AND +entry {IN_LIST}",
                (undone, number, listed),
            )
            self._run(
                "UPDATE changes SET passed = 0, undone = "
                "NOT EXISTS (SELECT 1 FROM edits WHERE change = ?1 AND NOT undone) WHERE id = ?1",
                (number,),
            )
            change = self.change(number, edits_each=0)
            if not (change.undoes and self._first("id = ?", change.undoes)):
                return change
            number, undone = change.undoes, not undone

    def pass_over(self, number: int) -> None:
        """Have a bare undo skip a change from now on."""
        self._run("UPDATE changes SET passed = 1 WHERE id = ?", (number,))

    def credit(self, change: Change, edit: Edit, author: Author) -> None:
        """Make one edit of a change a change of its own, by another author."""
        own = replace(change, source=author.source, by=author.by, session=author.session, note="", size=1)
        if self.change(change.id, edits_each=0).size == 1:
            number = change.id
            query = "UPDATE changes SET source = ?, by = ?, session = ?, note = '' WHERE id = ?"
            self._run(query, (own.source, own.by, own.session, number))
        else:
            number = self._insert(own)
            self._run("UPDATE changes SET size = size - 1 WHERE id = ?", (change.id,))
        query = "UPDATE edits SET change = ?, body = ? WHERE change = ? AND entry = ?"
        self._run(query, (number, to_json(edit), change.id, edit.entry.id))

    def erase(
        self, ids: Collection[str], scrub: Callable[[Edit], Edit], scrub_note: Callable[[str], str]
    ) -> None:
        """Delete the edits to these entries, with the changes that had no others, and scrub the rest."""
        self._run(f"DELETE FROM edits WHERE entry {IN_LIST}", (to_json(list(ids)),))
        self.drop_empty_changes()
        for number, body in self._run("SELECT id, body FROM edits").fetchall():
            if (scrubbed := scrub(edit := _decode_edit(body))) != edit:
                self._run("UPDATE edits SET body = ? WHERE id = ?", (to_json(scrubbed), number))
        for number, note in self._run("SELECT id, note FROM changes WHERE note != ''").fetchall():
            self._run("UPDATE changes SET note = ? WHERE id = ?", (scrub_note(note), number))

    def rename_file(self, old: str, new: str) -> None:
        """Have every edit name a file by its new name, as if it had always had it."""
        # The move that renamed it, whose undo would now lead into another project's file.
        query = "DELETE FROM edits WHERE change = ? AND old_file = ? AND new_file = ?"
        self._run(query, (self.last_id(), old, new))
        for column, path in (("old_file", "$.before.file"), ("new_file", "$.after.file")):
            query = f"UPDATE edits SET {column} = ?1, body = json_set(body, ?2, ?1) WHERE {column} = ?3"
            self._run(query, (new, path, old))

    def rename_entry(self, old: str, new: str) -> None:
        """Have every edit name an entry by its new id."""
        body = "json_replace(body, '$.before.id', ?1, '$.after.id', ?1)"
        self._run(f"UPDATE edits SET entry = ?1, body = {body} WHERE entry = ?2", (new, old))

    def drop_empty_changes(self) -> None:
        """Count each change's edits again, and delete those that have none left."""
        self._run("UPDATE changes SET size = (SELECT count(*) FROM edits WHERE change = changes.id)")
        self._run("DELETE FROM changes WHERE size = 0")

    def edits_to(self, ids: Collection[str]) -> list[tuple[int, Edit]]:
        """Every edit to these entries, after the number of its change."""
        rows = self._run(f"SELECT change, body FROM edits WHERE entry {IN_LIST}", (to_json(list(ids)),))
        return [(change, _decode_edit(body)) for change, body in rows]

    def removed_by(self, change: int, limit: int) -> list[Entry]:
        """The first entries that a change removed."""
        rows = self._run(
            "SELECT body FROM edits WHERE change = ? AND new_file IS NULL LIMIT ?", (change, limit)
        )
        return [_decode_edit(body).entry for (body,) in rows]

    def changes(self, **asked: Unpack[LogQuery]) -> list[Change]:
        """The changes that are asked for, newest first."""
        entry, text = asked.get("entry", ""), asked.get("text", "")
        applies = {
            "id < :before AND id > :after": True,
            "time >= :since": asked.get("since") is not None,
            "time <= :until": asked.get("until") is not None,
            "NOT upkeep": not asked.get("upkeep", True),
            "id IN (SELECT change FROM edits WHERE entry = :entry)": entry,
            f"EXISTS (SELECT 1 FROM edits WHERE change = changes.id AND {_HOLDS_TEXT})": text,
        }
        conditions = filter(applies.get, applies)
        bounds = {
            "before": asked.get("before") or _LARGEST_ID,
            "after": asked.get("after", 0),
            "limit": asked.get("limit", -1),
        }
        rows = self._run(
            f"SELECT {', '.join(_COLUMNS)} FROM changes WHERE {' AND '.join(conditions)} "
            "ORDER BY id DESC LIMIT :limit",
            {**asked, **_within_range(bounds), "text": _folded(text)},
        )
        changes = []
        for row in rows.fetchall():
            fields = dict(zip(_COLUMNS, row, strict=True))
            fields |= {flag: bool(fields[flag]) for flag in ("undone", "upkeep")}
            edits = self.edits(fields["id"], limit=asked.get("edits_each", -1), entry=entry, text=text)
            changes.append(Change(**fields, edits=tuple(edits)))
        return changes

    def came_by_sync(self, entry_id: str) -> bool:
        """Whether an entry's present words came from another machine."""
        for change in self.changes(entry=entry_id):
            if any(not edit.before or edit.before.text != edit.entry.text for edit in change.edits):
                return change.source == SYNC
        return False

    def change(self, number: int, *, entry: str = "", edits_each: int = -1) -> Change:
        """One change, with all its edits or those to one entry."""
        if number > 0 and (found := self.changes(before=number + 1, after=number - 1, edits_each=0)):
            return replace(found[0], edits=tuple(self.edits(number, limit=edits_each, entry=entry)))
        raise NotFound(f"There is no change {number}: `memvault log` lists them.")

    def edits(
        self, change: int, *, start: int = 0, limit: int = -1, entry: str = "", text: str = ""
    ) -> list[Edit]:
        """A stretch of one change's edits."""
        which = "entry = :entry AND +change = :change" if entry else "change = :change"
        rows = self._run(
            f"SELECT body, undone FROM edits WHERE {which} AND {_HOLDS_TEXT if text else 1} "
            "ORDER BY id LIMIT :limit OFFSET :start",
            _within_range({"change": change, "limit": limit, "start": start})
            | {"entry": entry, "text": _folded(text)},
        )
        return [
            replace(_decode_edit(body), undone=True) if undone else _decode_edit(body)
            for body, undone in rows
        ]

    def last_id(self) -> int:
        """The newest change's id, or 0."""
        return self._first("1")

    def last_undoable(self, entry: str = "") -> int:
        """The newest change still in force, or for one entry, so that repeated undos walk back in time; or 0."""
        return self._last_in_force("NOT (undoes OR upkeep OR passed) AND source != ?", ADOPTION, entry)

    def last_undo(self, number: int = 0, entry: str = "") -> int:
        """The newest undo still in force of one change, or of any that is no undo itself; or 0."""
        first_hand = "(SELECT undoes FROM changes AS target WHERE target.id = changes.undoes) = ?"
        return self._last_in_force(
            "undoes > 0 AND " + ("undoes = ?" if number else first_hand), number, entry
        )

    def acceptance_of(self, review: int) -> int:
        """The change in force that carried out a review, or 0."""
        return self._first("accepts = ? AND NOT undone", review)

    def edits_since(self, time: float) -> Iterator[tuple[str, Edit]]:
        """The source and edit of each edit made after a time, newest first."""
        query = "SELECT source, body FROM changes c JOIN edits e ON change = c.id WHERE time > ? ORDER BY e.id DESC"
        return ((source, _decode_edit(body)) for source, body in self._run(query, (time,)))

    def recent_edits(self, file: str) -> Iterator[PastEdit]:
        """Each recent edit that put a text into a file or took one out, newest first."""
        rows = self._run(
            "SELECT change, source, note, body FROM edits CROSS JOIN changes ON changes.id = change "
            "WHERE edits.id > (SELECT max(id) FROM edits) - ?2 AND ?1 IN (old_file, new_file) "
            "AND (old_file IS NOT new_file "
            "OR json_extract(body, '$.before.text') != json_extract(body, '$.after.text')) "
            "ORDER BY edits.id DESC",
            (file, _RECENT_EDITS),
        )
        try:
            for number, source, note, body in rows:
                yield PastEdit(number, source, note, _decode_edit(body))
        finally:
            rows.close()

    def _insert(self, change: Change) -> int:
        columns = _COLUMNS[1:]
        query = f"INSERT INTO changes ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        return self._run(query, [getattr(change, name) for name in columns]).lastrowid or 0

    def _last_in_force(self, condition: str, value: object, entry: str) -> int:
        if not entry:
            return self._first(f"{condition} AND NOT undone", value)
        return self._first(
            f"{condition} AND id IN (SELECT change FROM edits WHERE entry = ? AND NOT undone)", value, entry
        )

    def _first(self, condition: str, *values: object) -> int:
        row = self._run(
            f"SELECT id FROM changes WHERE {condition} ORDER BY id DESC LIMIT 1", values
        ).fetchone()
        return int(row[0]) if row else 0


def _within_range(numbers: dict[str, int]) -> dict[str, Any]:
    return {name: max(min(number, _LARGEST_ID), -1) for name, number in numbers.items()}


def _folded(text: str) -> str:
    return " ".join(text.casefold().split()).encode(errors="replace").decode()


def _holds(texts: str, words: str) -> bool:
    """Whether an edit's texts, given as a JSON list, hold all of the words."""
    whole = " ".join(filter(None, json.decode(texts))).casefold()
    return all(word in whole for word in words.split())
