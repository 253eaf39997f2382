"""Past sessions: DSH's session logs and Hermes's `state.db`, as turns of what a person and the agent said."""

import io
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import IO, Any, NamedTuple

import zstandard

from vault.importers.batch import Batch
from vault.importers.files import is_message, not_a_store, unreadable
from vault.importers.values import as_number, as_text
from vault.learn.capture.turns import Turn

LOG_GLOB = "session*.jsonl*"
_MAX_LINE_CHARS = 64_000_000
_HERMES_JSON = "\0json:"
_HERMES_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")
_HERMES_MERGED = ("[PRIOR CONTEXT — for reference only; not a new message]", "[END OF PRIOR CONTEXT")
_HERMES_SKILL = "[IMPORTANT: The user has invoked the "
_HERMES_QUERY = """
    SELECT sessions.id, role, content, timestamp, {cwd}, {compacted} FROM messages
    JOIN sessions ON sessions.id = session_id
    WHERE role IN ('user', 'assistant') AND source NOT IN ('subagent', 'tool') AND ({active} OR {compacted})
    ORDER BY started_at, sessions.id, messages.id
"""


class _Message(NamedTuple):
    role: str
    text: str
    time: float


def read_dsh(place: Path, logs: Iterable[Path]) -> Batch:
    """The turns in DSH's logs, less those of subagents. A fork's copy of its parent's turns counts once."""
    batch = Batch("DSH sessions", place)
    sessions = []
    for log in logs:
        with batch.attempt():
            sessions.append(_read_log(log, batch))
    seen: set[str] = set()
    for header, messages in sorted(sessions, key=lambda session: as_number(session[0].get("createdAt")) or 0):
        own = [message for name, message in messages if name not in seen]
        seen.update(name for name, _ in messages if name)
        batch.turns += _turns(as_text(header.get("id")), as_text(header.get("cwd")), own)
    return batch


def read_hermes(path: Path) -> Batch:
    """The turns in Hermes's database, which is opened read-only, so Hermes may be running."""
    batch = Batch("Hermes sessions", path)
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            rows = database.execute(_hermes_query(database))
            for (session, workspace), group in groupby(rows, key=lambda row: (row[0], row[4])):
                batch.turns += _hermes_turns(str(session), str(workspace or ""), list(group))
    except sqlite3.Error as error:
        raise unreadable(path, f"it is not Hermes's session database, or is damaged ({error})") from None
    return batch


def _turns(session: str, workspace: str, messages: Iterable[_Message]) -> Iterator[Turn]:
    """What the person said with what the agent answered, grouped as live capture does, so that the two match."""
    asked: list[_Message] = []
    for role, group in groupby((message for message in messages if message.text), key=attrgetter("role")):
        if role == "user":
            asked = list(group)
        elif asked:
            yield _turn(session, workspace, asked, group)
            asked = []
    if asked:
        yield _turn(session, workspace, asked, ())


def _turn(session: str, workspace: str, asked: list[_Message], answers: Iterable[_Message]) -> Turn:
    user, assistant = ("\n\n".join(message.text for message in side) for side in (asked, answers))
    return Turn(session=session, time=asked[0].time, workspace=workspace, user=user, assistant=assistant)


def _words(content: object) -> str:
    """The text of a message, without its tool calls, thinking and images."""
    if not isinstance(content, list):
        return content.strip() if isinstance(content, str) else ""
    blocks = (block for block in content if isinstance(block, dict) and block.get("type") == "text")
    return "\n".join(as_text(block.get("text")) for block in blocks).strip()


def _read_log(path: Path, batch: Batch) -> tuple[dict[str, Any], list[tuple[str, _Message]]]:
    """A log's header, and its messages with their ids."""
    lines = _lines(path, batch)
    header = _object(next(lines, ""))
    if is_message(header):
        raise not_a_store(path)
    if header.get("type") != "session":
        raise unreadable(path, "it does not start as a DSH session log does")
    messages = []
    for line in () if header.get("origin") == "subagent" else lines:
        if '"user/message"' not in line and '"assistant/message"' not in line:
            continue
        if not (event := _object(line)):
            batch.remarks.add("Log lines that are cut short or damaged were left out", path.parent.name)
        data = _part(event, "data")
        time = (as_number(event.get("time")) or 0) / 1000
        if event.get("type") == "assistant/message":
            role, data = "assistant", _part(data, "message")
        elif event.get("type") == "user/message" and _part(data, "source").get("kind") == "user":
            role = "user"
        else:
            continue
        messages.append((as_text(data.get("id")), _Message(role, _words(data.get("content")), time)))
    if messages and not any(message.role == "user" and message.text for _, message in messages):
        batch.remarks.add("Sessions in which no person's words were found", path.parent.name)
    return header, messages


def _lines(path: Path, batch: Batch) -> Iterator[str]:
    try:
        with path.open("rb") as file:
            stream: IO[bytes] = file
            if file.peek(4).startswith(zstandard.FRAME_HEADER):
                stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            with io.TextIOWrapper(stream, "utf-8-sig") as lines:
                while line := lines.readline(_MAX_LINE_CHARS):
                    if len(line) == _MAX_LINE_CHARS:
                        raise OSError(f"a line is longer than the limit of {_MAX_LINE_CHARS:,} characters")
                    if line.strip():
                        yield line
    except OSError as error:
        raise unreadable(path, error) from None
    except (zstandard.ZstdError, UnicodeError) as error:
        batch.failures.append(str(unreadable(path, f"part of it is damaged or not UTF-8 ({error})")))


def _object(line: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(line), dict):
            return value
    return {}


def _part(whole: dict[str, Any], name: str) -> dict[str, Any]:
    part = whole.get(name)
    return part if isinstance(part, dict) else {}


def _hermes_query(database: sqlite3.Connection) -> str:
    """Hermes adds columns as it goes, and a database gets them only when a newer Hermes opens it."""
    query = (
        "SELECT name FROM pragma_table_info('messages') UNION SELECT name FROM pragma_table_info('sessions')"
    )
    present = {name for (name,) in database.execute(query)}
    defaults = {"cwd": "''", "active": "1", "compacted": "0"}
    return _HERMES_QUERY.format_map(
        {name: name if name in present else value for name, value in defaults.items()}
    )


def _hermes_turns(session: str, workspace: str, rows: list[Any]) -> Iterator[Turn]:
    messages = [
        _Message(role, _hermes_words(content), as_number(time) or 0) for _, role, content, time, *_ in rows
    ]
    was_compacted = any(row[5] for row in rows)
    seen = set()
    for turn in _turns(session, workspace, messages):
        # Compaction writes the turns that it keeps a second time.
        if not was_compacted or (turn.user, turn.assistant) not in seen:
            yield turn
        seen.add((turn.user, turn.assistant))


def _hermes_words(content: object) -> str:
    """What was really said: not a summary, and of an expanded skill only the request that came with it."""
    if isinstance(content, str) and content.startswith(_HERMES_JSON):
        try:
            content = json.loads(content.removeprefix(_HERMES_JSON))
        except (ValueError, RecursionError):
            return ""
    text = _words(content)
    if text.startswith(_HERMES_MERGED[0]):
        return text.removeprefix(_HERMES_MERGED[0]).partition(_HERMES_MERGED[1])[0].strip()
    if text.startswith(_HERMES_SKILL):
        skill = text.removeprefix(_HERMES_SKILL).split(maxsplit=1)[0].strip('"')
        _, is_alone, request = text.rpartition("alongside the skill invocation: ")
        request = request if is_alone else text.partition("\nUser instruction: ")[2]
        request = request.partition("\n\n[Runtime note:")[0].partition("\n\n[Loaded as part of")[0]
        return f"/{skill} {request}".strip()
    return "" if text.startswith(_HERMES_SUMMARIES) else text
