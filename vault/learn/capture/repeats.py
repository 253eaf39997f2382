"""Telling which of the turns that an import or a transcript brings are here already, or were erased."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from vault.learn.capture.erasing import names_of, session_name
from vault.learn.capture.turns import Turn, opening_of
from vault.system.database import IN_LIST, to_json

_SAME_END_SECONDS = 3_600


class _KeptTurn(NamedTuple):
    """What is compared of a turn that is here."""

    session: str
    key: str
    digest: str
    time: float
    live_start: str  # the start of its message, unless it was imported


def new_among(database: sqlite3.Connection, turns: Sequence[Turn], cutoff: float) -> list[Turn]:
    """The turns that are neither here nor erased: by their keys, then by their words, then by how they open."""
    query = (
        "SELECT session, key, digest, time, iif(unlearned, '', substr(user, 1, 200)) FROM turns "
        f"WHERE session {IN_LIST} AND +kept > ?"
    )
    here = [
        *map(_KeptTurn._make, database.execute(query, (to_json({turn.session for turn in turns}), cutoff)))
    ]
    turns, here = _unmatched_by_key(database, _with_twins_apart(turns), here)
    turns, here = _unmatched_by_words(turns, here)
    # A turn that was captured live may have been read a little differently.
    ends = {(one.session, opening_of(one.live_start)): one.time for one in here if one.live_start}

    def was_captured(turn: Turn) -> bool:
        end = ends.get((turn.session, opening_of(turn.user)))
        return bool(turn.agent and end and abs(end - turn.time) < _SAME_END_SECONDS)

    return not_erased(database, [turn for turn in turns if not was_captured(turn)])


def not_erased(database: sqlite3.Connection, turns: Sequence[Turn]) -> list[Turn]:
    """The turns that no purge and no `forget` has erased before."""
    erased = {name for (name,) in database.execute("SELECT turn FROM erased")}
    return [turn for turn in turns if not erased or erased.isdisjoint(names_of(turn))]


def is_stored(database: sqlite3.Connection, turn: Turn, cutoff: float) -> bool:
    """Whether this very turn is here."""
    query = "SELECT 1 FROM turns WHERE session = ? AND time = ? AND +key = ? AND digest = ? AND +kept > ?"
    return bool(
        database.execute(query, (turn.session, turn.time, turn.key, turn.digest(), cutoff)).fetchone()
    )


def known_sessions(database: sqlite3.Connection, sessions: Collection[str]) -> set[str]:
    """The sessions that have a turn here, or had one erased."""
    names = {session_name(session): session for session in sessions}
    kept = database.execute(
        f"SELECT DISTINCT session FROM turns WHERE session {IN_LIST}", (to_json(sessions),)
    )
    erased = database.execute(f"SELECT turn FROM erased WHERE turn {IN_LIST}", (to_json(list(names)),))
    return {session for (session,) in kept} | {names[name] for (name,) in erased}


def _with_twins_apart(turns: Sequence[Turn]) -> list[Turn]:
    """Turns with the same id get keys of their own, so that each can be erased alone."""
    seen: Counter[str] = Counter()
    apart = []
    for turn in turns:
        seen[name := turn.id] += 1
        apart.append(replace(turn, key=f"{name}-{seen[name]}") if seen[name] > 1 else turn)
    return apart


def _unmatched_by_key(
    database: sqlite3.Connection, turns: list[Turn], here: list[_KeptTurn]
) -> tuple[list[Turn], list[_KeptTurn]]:
    matched = {(turn.session, turn.key) for turn in turns if turn.key} & {one[:2] for one in here}
    unique = to_json([turn.key for turn in turns if turn.has_unique_key])
    in_any_session = {
        key for (key,) in database.execute(f"SELECT key FROM turns WHERE key {IN_LIST}", (unique,))
    }
    unmatched = [
        turn for turn in turns if (turn.session, turn.key) not in matched and turn.key not in in_any_session
    ]
    return unmatched, [one for one in here if one[:2] not in matched]


def _unmatched_by_words(turns: list[Turn], here: list[_KeptTurn]) -> tuple[list[Turn], list[_KeptTurn]]:
    """Each turn that is here stands for one that is given, so what was said twice can come twice."""
    unclaimed: defaultdict[str, list[_KeptTurn]] = defaultdict(list)
    for one in here:
        unclaimed[one.digest].append(one)
    unmatched = []
    for turn in turns:
        if same := unclaimed.get(turn.digest()):
            same.pop()
        else:
            unmatched.append(turn)
    return unmatched, [one for same in unclaimed.values() for one in same]
