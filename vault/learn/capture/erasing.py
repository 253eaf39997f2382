"""Erasing turns from past sessions and the queue, and with them whatever else holds their words."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from vault.entries.change import Review
from vault.learn.capture.turns import KEPT, Turn, opening_of
from vault.learn.hand_offs import erase_hand_offs
from vault.learn.services import Services
from vault.store.write.eraser import Eraser
from vault.store.write.purge import Purged
from vault.system.database import IN_LIST, to_json
from vault.text.digest import digest_of

ERASURES = "erasures"  # the mark that counts them, by which other processes notice one
_TABLES = ("turns", "queue")


class Erased(NamedTuple):
    """What one erasure took."""

    turns: Sequence[Turn] = ()
    digests: frozenset[str] = frozenset()  # those of its turns that no twin of theirs still has
    sessions: frozenset[str] = frozenset()  # those that have no turn left
    purged: Purged | None = None  # the entries and texts, if a purge was the cause
    is_everything: bool = False


def follow_in_database(database: sqlite3.Connection, erased: Erased) -> None:
    """Erase what the other tables of `learning.db` hold of the turns, in the same transaction."""
    drop_leftovers(database)
    if purged := erased.purged:
        wishes = database.execute("SELECT id, habit FROM wishes").fetchall()
        holding = [name for name, habit in wishes if purged.finds(habit)]
        database.execute(f"DELETE FROM wishes WHERE id {IN_LIST}", (to_json(holding),))


def follow_in_vault(services: Services, erased: Erased) -> None:
    """Erase what the rest of the vault holds of the turns. Entries that were learned from them stay."""
    if erased.digests and services.store.is_writable:
        services.store.withdraw(lambda review: _quotes(review, erased))
    gone = erased.purged.ids if erased.purged else frozenset()
    if (erased.turns or gone) and services.store.is_writable:
        gone |= erase_hand_offs(services.store, erased.turns, erased.purged)
    if gone:
        services.retriever.index().erase()
        services.receipts.erase(gone)
    if erased.is_everything:
        services.receipts.forget_all()
    for session in erased.sessions:
        services.receipts.forget(session)
    for turn in (turn for turn in erased.turns if turn.session not in erased.sessions):
        # A turn's receipts are those since the turn before it.
        times = [other.time for other in services.sessions.turns(turn.session)]
        since = max((time for time in times if time < turn.time), default=0)
        services.receipts.forget(turn.session, since, turn.time, turn=turn.key)


def erase_everything(database: sqlite3.Connection) -> Erased:
    """Erase every past and queued turn."""
    return erase_where(database, "true")._replace(is_everything=True)


def erase_where(database: sqlite3.Connection, condition: str, *values: str) -> Erased:
    """Erase the past and queued turns that meet a condition, and note them against an import."""
    erased = _delete(database, condition, *values)
    names = ((name,) for turn in erased.turns for name in (*names_of(turn), session_name(turn.session)))
    database.executemany("INSERT OR IGNORE INTO erased VALUES (?)", names)
    return erased


def erase_purged(database: sqlite3.Connection, purged: Purged) -> Erased:
    """Erase the turns that purged entries came from, and those that hold their texts."""
    # A turn that holds a telling text goes whole, since the answer is likely to repeat it in other words.
    telling = Eraser(text.casefold() for text in purged.telling().texts)
    database.create_function("tells", 1, lambda text: telling.finds(text.casefold()))
    database.create_function("holds", 1, purged.finds)
    database.create_function("scrub", 1, purged.scrub)
    said = "user || char(10) || assistant || char(10) || files"
    queued = f"{said} || char(10) || orders || char(10) || context || char(10) || work"
    database.execute(f"DELETE FROM queue WHERE tells({queued}) OR holds({queued})")
    came_from = f"digest {IN_LIST} OR digest IN (SELECT turn FROM origins WHERE entry {IN_LIST})"
    erased = erase_where(
        database, f"{came_from} OR tells({said})", to_json(purged.turns), to_json(purged.ids)
    )
    scrubbed = "user = scrub(user), assistant = scrub(assistant), files = scrub(files)"
    database.execute(f"UPDATE turns SET {scrubbed} WHERE holds({said})")
    return erased._replace(purged=purged)


def names_of(turn: Turn) -> tuple[str, ...]:
    """Each name by which an erased turn is known when it comes again. Its words may be read differently then."""
    # Another reader of an agent's transcript finds the same opening, and a fork of it has the same time.
    others = [[turn.session, opening_of(turn.user)], [float(turn.time), turn.user]] if turn.agent else []
    unique = [turn.key] if turn.has_unique_key else []
    return turn.id, turn.digest(), *unique, *(digest_of(to_json(name).encode()) for name in others)


def session_name(session: str) -> str:
    """How a session that has had a turn erased is noted."""
    return f"session {session}"


def drop_leftovers(database: sqlite3.Connection) -> None:
    """Forget the wishes of turns that are gone, and which entries came from them."""
    database.execute("DELETE FROM wishes WHERE turn NOT IN (SELECT digest FROM turns)")
    database.execute(
        "DELETE FROM origins WHERE turn NOT IN (SELECT digest FROM turns) "
        "AND turn NOT IN (SELECT digest FROM queue)"
    )


def _quotes(review: Review, erased: Erased) -> bool:
    """Whether a suggestion rests on an erased turn. One to forget an entry has the quote only in its reason."""
    if review.kind == "restore":
        return False
    proposed = (
        e.after.turn for e in review.edits if e.after and not (e.before and e.before.turn == e.after.turn)
    )
    quote = review.reason.partition("“")[2].rpartition("”")[0]
    return not erased.digests.isdisjoint(proposed) or any(
        quote and (quote in turn.user or quote in turn.assistant) and turn.digest() in erased.digests
        for turn in erased.turns
    )


def _delete(database: sqlite3.Connection, condition: str, *values: str) -> Erased:
    turns: dict[str, Turn] = {}
    digests = set()
    for table in _TABLES:
        query = f"SELECT digest, {', '.join(KEPT)} FROM {table} WHERE {condition}"
        for digest, *row in database.execute(query, values):
            turn = Turn.from_row(row)
            turns[turn.id] = turn
            digests.add(digest)  # a purge may have blanked a word since this was taken
        database.execute(f"DELETE FROM {table} WHERE {condition}", values)
    database.execute(
        "INSERT INTO marks VALUES (?, 1) ON CONFLICT DO UPDATE SET value = value + 1", (ERASURES,)
    )

    def gone(column: str, names: set[str]) -> frozenset[str]:
        query = " UNION ".join(f"SELECT {column} FROM {table} WHERE {column} {IN_LIST}" for table in _TABLES)
        return frozenset(names - {row[0] for row in database.execute(query, [to_json(names)] * len(_TABLES))})

    sessions = {turn.session for turn in turns.values()}
    return Erased(list(turns.values()), gone("digest", digests), gone("session", sessions))
