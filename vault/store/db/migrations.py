"""The tables of `history.db`, version by version. docs/format.md describes them as they are now."""

import re
import sqlite3

from msgspec import json
from msgspec.structs import replace

from vault.entries.change import HERMES, Edit, Review
from vault.entries.entry import Entry
from vault.entries.location import ARCHIVE
from vault.store.format.sidecar import SIDECAR
from vault.system.database import Migrations, from_rows, to_json
from vault.text.digest import words_digest

_VERSION_1 = """
CREATE TABLE IF NOT EXISTS head (
    one INTEGER PRIMARY KEY, revision INTEGER, use_revision INTEGER, purges INTEGER,
    sidecar TEXT, sidecar_due INTEGER);
INSERT OR IGNORE INTO head VALUES (1, 0, 0, 0, '', 0);
CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, revision INTEGER, body TEXT);
CREATE TABLE IF NOT EXISTS entries (id TEXT PRIMARY KEY, revision INTEGER, body TEXT);
CREATE INDEX IF NOT EXISTS entries_revision ON entries (revision);
CREATE TABLE IF NOT EXISTS deleted (
    id TEXT PRIMARY KEY, revision INTEGER, digest TEXT, time REAL, by TEXT, body TEXT);
CREATE INDEX IF NOT EXISTS deleted_revision ON deleted (revision);
CREATE INDEX IF NOT EXISTS deleted_digest ON deleted (digest);
CREATE TABLE IF NOT EXISTS uses (id TEXT PRIMARY KEY, revision INTEGER, hits INTEGER, time REAL);
CREATE INDEX IF NOT EXISTS uses_revision ON uses (revision);
CREATE TABLE IF NOT EXISTS days (day INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS pending (id INTEGER PRIMARY KEY, kind TEXT, body TEXT);
CREATE TABLE IF NOT EXISTS changes (id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL, source TEXT, by TEXT,
    session TEXT, note TEXT, undoes INTEGER, undone INTEGER, size INTEGER);
CREATE TABLE IF NOT EXISTS edits (
    id INTEGER PRIMARY KEY, change INTEGER, entry TEXT, old_file TEXT, new_file TEXT, body TEXT);
CREATE INDEX IF NOT EXISTS edits_change ON edits (change);
CREATE INDEX IF NOT EXISTS edits_entry ON edits (entry);
CREATE TABLE IF NOT EXISTS reviews (
    id INTEGER PRIMARY KEY AUTOINCREMENT, fingerprint TEXT, status TEXT, body TEXT);
CREATE INDEX IF NOT EXISTS reviews_status ON reviews (status);
CREATE INDEX IF NOT EXISTS reviews_fingerprint ON reviews (fingerprint)
"""
_TABLES_OF_VERSION_2 = f"""
UPDATE files SET body = json_set(json_remove(body, '$.workspace'), '$.project.workspace',
    json_extract(body, '$.workspace')) WHERE json_extract(body, '$.workspace') IS NOT NULL;
CREATE TABLE sidecars (name TEXT PRIMARY KEY, body TEXT);
INSERT INTO sidecars SELECT '{SIDECAR}', json_object('digest', sidecar) FROM head;
ALTER TABLE head RENAME TO old_head;
CREATE TABLE head (one INTEGER PRIMARY KEY, revision INTEGER, use_revision INTEGER, purges INTEGER,
    sidecar_revision INTEGER, sidecar_due INTEGER);
INSERT INTO head SELECT one, revision, use_revision, purges, 0, sidecar_due FROM old_head;
DROP TABLE old_head;
CREATE TABLE marks (id TEXT PRIMARY KEY, sidecar TEXT, purged INTEGER, time REAL, body TEXT);
CREATE TABLE days_used (project TEXT, day INTEGER, PRIMARY KEY (project, day));
INSERT INTO days_used SELECT '', day FROM days;
DROP TABLE days;
ALTER TABLE changes ADD upkeep INTEGER DEFAULT 0;
ALTER TABLE changes ADD accepts INTEGER DEFAULT 0;
ALTER TABLE changes ADD passed INTEGER DEFAULT 0;
CREATE INDEX changes_undoes ON changes (undoes) WHERE undoes > 0;
UPDATE changes SET upkeep = 1 WHERE source = '{HERMES}';
UPDATE changes SET accepts = CAST(substr(note, 17) AS INTEGER) WHERE note LIKE 'accepted review %';
ALTER TABLE edits ADD undone INTEGER DEFAULT 0;
UPDATE edits SET undone = 1 WHERE change IN (SELECT id FROM changes WHERE undone) OR (change, entry) IN (
    SELECT undoes, entry FROM changes JOIN edits ON change = changes.id WHERE undoes > 0 AND NOT changes.undone)
"""


def _to_version_2(database: sqlite3.Connection) -> None:
    for statement in _TABLES_OF_VERSION_2.split(";"):
        database.execute(statement)
    _note_origins_of_the_archived(database)
    _note_what_reviews_rely_on(database)


def _note_origins_of_the_archived(database: sqlite3.Connection) -> None:
    """Version 1 did not say where an archived entry came from, or whether it faded; its history does."""
    moves = database.execute(
        "SELECT edits.id, body, time, by FROM edits JOIN changes ON changes.id = change "
        "WHERE new_file = ?1 AND old_file != ?1 ORDER BY edits.id",
        (ARCHIVE,),
    )
    for number, body, time, by in moves.fetchall():
        edit = json.decode(body, type=Edit)
        assert edit.before
        origin = (edit.before.location.home, time if by == "auto" else 0)
        after = replace(edit.entry, archived_from=origin[0], faded=origin[1])
        database.execute(
            "UPDATE edits SET body = ? WHERE id = ?", (to_json(replace(edit, after=after)), number)
        )
        for table in ("entries", "deleted"):
            database.execute(
                f"UPDATE {table} SET body = json_set(body, '$.archived_from', ?, '$.faded', ?) "
                "WHERE id = ? AND json_extract(body, '$.file') = ?",
                (*origin, after.id, ARCHIVE),
            )


def _note_what_reviews_rely_on(database: sqlite3.Connection) -> None:
    """Version 1 named the other entry only in a review's reason."""
    query = "SELECT body FROM entries WHERE id = ?1 UNION ALL SELECT body FROM deleted WHERE id = ?1"
    for number, body in database.execute("SELECT id, body FROM reviews WHERE status = 'open'").fetchall():
        review = json.decode(body, type=Review)
        named = set(re.findall(r"\b[0-9a-f]{8}\b", review.reason)) - {edit.entry.id for edit in review.edits}
        others = [entry for name in named for entry in from_rows(database.execute(query, (name,)), Entry)]
        review = replace(review, relies_on={entry.id: words_digest(entry.text) for entry in others})
        database.execute("UPDATE reviews SET body = ? WHERE id = ?", (to_json(review), number))


# Entries gain fields in version 3, which an earlier release would drop from the bodies that it rewrote.
# And an outline's last heading comes to cover the entries below it.
_TO_VERSION_3 = """
CREATE INDEX changes_time ON changes (time);
UPDATE files SET body = json_set(body, '$.digest', 'to be read again')
    WHERE json_extract(body, '$.layout') = 'outline'
    AND json_array_length(body, '$.ids') > ifnull(json_array_length(body, '$.frames'), 0);
CREATE TABLE synced (one INTEGER PRIMARY KEY, body TEXT)
"""

MIGRATIONS: Migrations = [_VERSION_1, _to_version_2, _TO_VERSION_3]
