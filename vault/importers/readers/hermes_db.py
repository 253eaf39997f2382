"""Hermes's `state.db`, as turns of what a person and the agent said."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any

from vault.importers.batch import Batch
from vault.importers.files import unreadable
from vault.importers.readers.messages import Message, turns_of, words_of
from vault.importers.values import as_number
from vault.learn.capture.turns import Turn

_JSON = "\0json:"
_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")
_MERGED = ("[PRIOR CONTEXT — for reference only; not a new message]", "[END OF PRIOR CONTEXT")
_SKILL = "[IMPORTANT: The user has invoked the "
_QUERY = """
    SELECT sessions.id, role, content, timestamp, {cwd}, {compacted} FROM messages
    JOIN sessions ON sessions.id = session_id
    WHERE role IN ('user', 'assistant') AND source NOT IN ('subagent', 'tool') AND ({active} OR {compacted})
    ORDER BY started_at, sessions.id, messages.id
"""


def read_hermes(path: Path) -> Batch:
    """The turns in Hermes's database, which is opened read-only, so Hermes may be running."""
    batch = Batch("Hermes sessions", path)
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            rows = database.execute(_query(database))
            for (session, workspace), group in groupby(rows, key=lambda row: (row[0], row[4])):
                batch.turns += _turns(str(session), str(workspace or ""), list(group))
    except sqlite3.Error as error:
        raise unreadable(path, f"it is not Hermes's session database, or is damaged ({error})") from None
    return batch


def _query(database: sqlite3.Connection) -> str:
    """The query for this database, which lacks the newer columns until a newer Hermes opens it."""
    query = (
        "SELECT name FROM pragma_table_info('messages') UNION SELECT name FROM pragma_table_info('sessions')"
    )
    present = {name for (name,) in database.execute(query)}
    defaults = {"cwd": "''", "active": "1", "compacted": "0"}
    return _QUERY.format_map({name: name if name in present else value for name, value in defaults.items()})


def _turns(session: str, workspace: str, rows: list[Any]) -> Iterator[Turn]:
    messages = [
        Message(role, _really_said(content), as_number(time) or 0) for _, role, content, time, *_ in rows
    ]
    was_compacted = any(row[5] for row in rows)
    seen = set()
    for turn in turns_of(session, workspace, messages):
        # Compaction writes the turns that it keeps a second time.
        if not was_compacted or (turn.user, turn.assistant) not in seen:
            yield turn
        seen.add((turn.user, turn.assistant))


def _really_said(content: object) -> str:
    """What was really said: not a summary, and of an expanded skill only the request that came with it."""
    if isinstance(content, str) and content.startswith(_JSON):
        try:
            content = json.loads(content.removeprefix(_JSON))
        except (ValueError, RecursionError):
            return ""
    text = words_of(content)
    if text.startswith(_MERGED[0]):
        return text.removeprefix(_MERGED[0]).partition(_MERGED[1])[0].strip()
    if text.startswith(_SKILL):
        skill = text.removeprefix(_SKILL).split(maxsplit=1)[0].strip('"')
        _, is_alone, request = text.rpartition("alongside the skill invocation: ")
        request = request if is_alone else text.partition("\nUser instruction: ")[2]
        request = request.partition("\n\n[Runtime note:")[0].partition("\n\n[Loaded as part of")[0]
        return f"/{skill} {request}".strip()
    return "" if text.startswith(_SUMMARIES) else text
