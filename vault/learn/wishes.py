"""Wishes about how to work that were made only once. They stay on this machine, and go with their turn."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from vault.entries.entry import Entry
from vault.learn.capture.database import LearningDatabase
from vault.situation import Situation
from vault.system.database import IN_LIST, to_json

_MOST_READ = 1_000


class Wish(NamedTuple):
    """The habit that a wish would become, and the folder in which it was made."""

    habit: Entry
    workspace: str


def wishes_of(database: LearningDatabase, situation: Situation) -> list[Wish]:
    """The wishes of one person in one chat, the latest first."""
    query = (
        "SELECT habit, workspace FROM wishes JOIN turns ON digest = turn WHERE person = ? AND chat = ? "
        "GROUP BY wishes.id ORDER BY time DESC LIMIT ?"
    )
    rows = database.rows(query, situation.person, situation.chat, _MOST_READ)
    return [Wish(msgspec.json.decode(habit, type=Entry), workspace) for habit, workspace in rows]


def save_wishes(database: LearningDatabase, made: Iterable[Entry], spent: Iterable[str]) -> None:
    """Keep new wishes, unless their turn is not kept, and drop those with the ids in `spent`."""

    def save(connection: sqlite3.Connection) -> None:
        connection.execute(f"DELETE FROM wishes WHERE id {IN_LIST}", (to_json(list(spent)),))
        connection.executemany(
            "REPLACE INTO wishes SELECT ?, digest, ? FROM turns WHERE digest = ?",
            ((habit.id, to_json(habit), habit.turn) for habit in made),
        )

    database.write(save)
