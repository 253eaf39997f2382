"""OpenCode's database, of version 1 or 2. It also holds accounts, so only the tables of sessions are read."""

import datetime
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import groupby
from pathlib import Path
from typing import Any

from vault.hosts.hooks.rows import (
    Answer,
    CallMade,
    CallResult,
    Interruption,
    Prompt,
    RowItem,
    Setting,
    TurnStart,
    answered,
)
from vault.hosts.runtime.loose_json import items_at, parsed, text_of, value_at
from vault.importers.batch import ImportBatch
from vault.importers.files import unreadable
from vault.importers.readers.transcripts import SCRIPTED, Gathering
from vault.system.database import open_to_read

_SESSIONS = "SELECT id, directory, parent_id, permission FROM {} ORDER BY time_created, id"
_MESSAGES_1 = """
    SELECT message.id, message.data, part.data FROM message LEFT JOIN part ON message_id = message.id
    WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id
"""
_MESSAGES_2 = "SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY seq"
_PARTS_2 = "SELECT data FROM session_part WHERE message_id = ? ORDER BY ordinal"
_FEEDBACK = re.compile(
    r"The user rejected permission to use this specific tool call with the following feedback: "
)
_ABORTED = ("MessageAbortedError", "aborted")

# A message's id, its role, its data and its parts.
_Message = tuple[str, str, Any, list[Any]]


def is_opencode(path: Path) -> bool:
    """Whether a file is OpenCode's database."""
    with suppress(sqlite3.Error), closing(open_to_read(path)) as database:
        return "session_v2" in (tables := _tables(database)) or {"session", "part"} <= tables
    return False


def read_opencode(path: Path, *, with_scripted: bool = False) -> ImportBatch:
    """The turns that a person began. The file is opened read-only, so OpenCode may be running."""
    gathering = Gathering(ImportBatch("OpenCode sessions", path), "opencode", with_scripted=with_scripted)
    try:
        with closing(open_to_read(path)) as database:
            tables = _tables(database)
            for session, (table, folder, parent, permissions) in _sessions(database, tables).items():
                if parent:
                    gathering.left_out[SCRIPTED] += 1
                    continue
                read = _messages_1 if table == "session" else _messages_2
                messages = list(read(database, session, tables))
                setting = Setting(str(session), str(folder), is_scripted=_was_run(messages, permissions))
                gathering.add([setting, *(item for message in messages for item in _items(*message))])
    except sqlite3.Error as error:
        raise unreadable(path, f"OpenCode's database is damaged, or of another version ({error})") from None
    return gathering.finish()


def _tables(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def _sessions(database: sqlite3.Connection, tables: set[str]) -> dict[str, tuple[Any, ...]]:
    """Each session's table and columns. Version 2 takes over those of version 1, and may have gone on with them."""
    found: dict[str, tuple[Any, ...]] = {}
    for table in filter(tables.__contains__, ("session_v2", "session")):
        for session, *columns in database.execute(_query(database, table)):
            found.setdefault(session, (table, *columns))
    return found


def _query(database: sqlite3.Connection, table: str) -> str:
    columns = {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", (table,))}
    query = _SESSIONS.format(table)
    return query if "permission" in columns else query.replace("permission", "NULL")


def _data(text: object) -> Any:
    return parsed(text.encode()) if isinstance(text, str) else None


def _messages_1(database: sqlite3.Connection, session: str, _tables: set[str]) -> Iterator[_Message]:
    for (name, text), rows in groupby(database.execute(_MESSAGES_1, (session,)), key=lambda row: row[:2]):
        data = _data(text)
        yield name, str(value_at(data, "role")), data, [_data(row[2]) for row in rows]


def _messages_2(database: sqlite3.Connection, session: str, tables: set[str]) -> Iterator[_Message]:
    for name, role, text in database.execute(_MESSAGES_2, (session,)).fetchall():
        data = _data(text)
        parts = (
            [{"type": "text", "text": value_at(data, "text")}]
            if role == "user"
            else items_at(data, "content")
        )
        if role == "assistant" and not parts and "session_part" in tables:
            parts = [_data(part) for (part,) in database.execute(_PARTS_2, (name,))]
        yield name, role, data, parts


def _was_run(messages: list[_Message], permissions: object) -> bool:
    """Whether `opencode run` began a session. Version 1 forbids it questions, and both quote its prompt."""
    rules = items_at(_data(permissions))
    if any((value_at(r, "permission"), value_at(r, "action")) == ("question", "deny") for r in rules):
        return True
    prompts = [text_of(parts) for _, role, _, parts in messages if role == "user"]
    return bool(prompts) and all(len(text) > 2 and text[0] == text[-1] == '"' for text in prompts)


def _items(name: str, role: str, data: Any, parts: list[Any]) -> Iterator[RowItem]:
    texts = [part for part in parts if value_at(part, "type") == "text"]
    text = text_of([part for part in texts if not (part.get("synthetic") or part.get("ignored"))])
    time = _iso(value_at(data, "time", "completed") or value_at(data, "time", "created"))
    model = value_at(data, "model") or data
    provider, model_name = value_at(model, "providerID"), value_at(model, "modelID") or value_at(model, "id")
    if role == "user" and text:
        yield TurnStart(name, time)
        yield Setting(provider=str(provider or ""), model=str(model_name or ""))
        yield Prompt(text, is_typed=True)
    elif role == "assistant" and value_at(data, "summary") is not True:
        yield Setting(provider=str(provider or ""), model=str(model_name or ""))
        yield from [Answer(text, time)] if text else []
        yield from (item for part in parts if value_at(part, "type") == "tool" for item in _tool_items(part))
        if value_at(data, "error", "name") in _ABORTED or value_at(data, "error", "type") in _ABORTED:
            yield Interruption()


def _tool_items(part: dict[str, Any]) -> Iterator[RowItem]:
    state, name = part.get("state"), str(part.get("callID") or part.get("id"))
    questions = (value_at(question, "question") for question in items_at(state, "input", "questions"))
    picked = zip(questions, items_at(state, "metadata", "answers"), strict=False)
    answers = "\n\n".join(
        filter(None, (answered(question, *items_at(labels)) for question, labels in picked))
    )
    yield CallMade(name, str(part.get("tool") or part.get("name")), value_at(state, "input"))
    yield CallResult(name, "", value_at(state, "status") != "completed", answers, "question")
    error = text_of(value_at(state, "error", "message") or value_at(state, "error"))
    if found := _FEEDBACK.match(error):
        yield Prompt(error[found.end() :], is_typed=True)


def _iso(milliseconds: object) -> str:
    if isinstance(milliseconds, int | float) and 0 < milliseconds < 2**44:
        return datetime.datetime.fromtimestamp(milliseconds / 1000, datetime.UTC).isoformat()
    return ""
