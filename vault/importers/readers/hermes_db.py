"""Hermes's `state.db`, as turns of what a person and the agent said."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from vault.hosts.hermes.gateway import Account, Origin, group_chat, is_local
from vault.importers.batch import ImportBatch
from vault.importers.files import unreadable
from vault.importers.readers.messages import LoggedText, turns_of, words_of
from vault.importers.values import as_number
from vault.learn.capture.turns import Turn
from vault.people import person_id
from vault.system.database import open_to_read

_JSON = "\0json:"
_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")
_MERGED = ("[PRIOR CONTEXT — for reference only; not a new message]", "[END OF PRIOR CONTEXT")
_SKILL = "[IMPORTANT: The user has invoked the "
_NEWER_COLUMNS = {
    "cwd": "''",
    "user_id": "''",
    "chat_id": "''",
    "chat_type": "''",
    "active": "1",
    "compacted": "0",
}
_QUERY = """
    SELECT sessions.id, {cwd}, source, {user_id}, {chat_id}, {chat_type},
        lower(trim(role)) AS speaker, content, timestamp, {compacted}
    FROM messages JOIN sessions ON sessions.id = session_id
    WHERE speaker IN ('user', 'assistant') AND source NOT IN ('subagent', 'tool') AND ({active} OR {compacted})
    ORDER BY started_at, sessions.id, messages.id
"""


class _SessionRow(NamedTuple):
    """The first columns of the query."""

    id: str
    workspace: str
    platform: str
    user: str
    chat_id: str
    chat_type: str

    def speaker(self) -> dict[str, Any]:
        """The `person` and `chat` of its turns, as a running Hermes would give them."""
        origin = Origin(
            platform=self.platform,
            opener=Account(self.user),
            chat_id=self.chat_id,
            chat_type=self.chat_type,
            home="",
        )
        if is_local(origin):
            return {}
        person = person_id(self.platform, self.user or f"unknown in {self.chat_id or self.id}")
        return {"person": person, "chat": group_chat(origin, self.id)}


def read_hermes(path: Path) -> ImportBatch:
    """The turns in Hermes's database, which is opened read-only, so Hermes may be running."""
    batch = ImportBatch("Hermes sessions", path)
    try:
        with closing(open_to_read(path)) as database:
            rows = database.execute(_query(database))
            for columns, group in groupby(rows, key=lambda row: row[: len(_SessionRow._fields)]):
                session = _SessionRow(*(str(value or "") for value in columns))
                batch.turns += _turns(session, [row[len(columns) :] for row in group])
    except sqlite3.Error as error:
        raise unreadable(path, f"it is not Hermes's session database, or is damaged ({error})") from None
    return batch


def _query(database: sqlite3.Connection) -> str:
    """The query for this database, which lacks the newer columns until a newer Hermes opens it."""
    query = (
        "SELECT name FROM pragma_table_info('messages') UNION SELECT name FROM pragma_table_info('sessions')"
    )
    present = {name for (name,) in database.execute(query)}
    return _QUERY.format_map(
        {name: name if name in present else value for name, value in _NEWER_COLUMNS.items()}
    )


def _turns(session: _SessionRow, rows: list[Any]) -> Iterator[Turn]:
    messages = [
        LoggedText(role, _really_said(content), as_number(time) or 0) for role, content, time, _ in rows
    ]
    was_compacted = any(row[-1] for row in rows)
    seen = set()
    is_scheduled = session.platform == "cron"
    shared = Turn(agent="hermes", session=session.id, workspace=session.workspace, scheduled=is_scheduled)
    for turn in turns_of(replace(shared, **session.speaker()), messages):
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
