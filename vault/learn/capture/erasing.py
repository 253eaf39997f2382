"""Erasing turns from past sessions and the queue."""

import sqlite3

from vault.learn.capture.database import IN_LIST
from vault.store.write.eraser import Eraser
from vault.store.write.purge import Purged
from vault.system.database import to_json

ERASURES = "erasures"  # the mark that counts them, by which other processes notice one
_TABLES = ("turns", "queue")


def erase_everything(database: sqlite3.Connection) -> None:
    """Erase every past and queued turn."""
    _delete(database, "true")


def erase_where(database: sqlite3.Connection, condition: str, *values: str) -> None:
    """Erase the past and queued turns that meet a condition, and note their digests against an import."""
    for table in _TABLES:
        database.execute(f"INSERT OR IGNORE INTO erased SELECT digest FROM {table} WHERE {condition}", values)
    _delete(database, condition, *values)


def erase_purged(database: sqlite3.Connection, purged: Purged) -> None:
    """Erase the turns that purged entries came from, and those that hold their texts."""
    # A turn that holds a telling text goes whole, since the answer is likely to repeat it in other words.
    telling = Eraser(text.casefold() for text in purged.telling().texts)
    database.create_function("tells", 1, lambda text: telling.finds(text.casefold()))
    database.create_function("holds", 1, purged.finds)
    database.create_function("scrub", 1, purged.scrub)
    said = "user || char(10) || assistant"
    queued = f"{said} || char(10) || orders || char(10) || context || char(10) || work"
    database.execute(f"DELETE FROM queue WHERE tells({queued}) OR holds({queued})")
    came_from = f"digest {IN_LIST} OR digest IN (SELECT turn FROM origins WHERE entry {IN_LIST})"
    erase_where(database, f"{came_from} OR tells({said})", to_json(purged.turns), to_json(purged.ids))
    database.execute(f"UPDATE turns SET user = scrub(user), assistant = scrub(assistant) WHERE holds({said})")


def drop_stale_origins(database: sqlite3.Connection) -> None:
    """Forget which entries came from turns that are gone."""
    database.execute(
        "DELETE FROM origins WHERE turn NOT IN (SELECT digest FROM turns) "
        "AND turn NOT IN (SELECT digest FROM queue)"
    )


def _delete(database: sqlite3.Connection, condition: str, *values: str) -> None:
    for table in _TABLES:
        database.execute(f"DELETE FROM {table} WHERE {condition}", values)
    drop_stale_origins(database)
    database.execute(
        "INSERT INTO marks VALUES (?, 1) ON CONFLICT DO UPDATE SET value = value + 1", (ERASURES,)
    )
