"""What Hermes itself puts before its model: its two files, a project's instructions and a session's history."""

# mypy: disable-error-code="import-not-found"

import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from tools import threat_patterns
from tools.memory_tool import MemoryStore

_INSTRUCTIONS_HERE = ("AGENTS.md", "agents.md", "CLAUDE.md", "claude.md")


def own_entries(notes: object = True, profile: object = True) -> list[str]:
    """The entries of `MEMORY.md` and `USER.md`, as Hermes reads them."""
    store = MemoryStore()
    with suppress(ValueError):  # a file that Hermes can't decode is not in its prompt
        store.load_from_disk()
    return [*(store.memory_entries if notes else []), *(store.user_entries if profile else [])]


def blocked(entries: list[str]) -> list[str]:
    """Those that Hermes's threat scan keeps from its model."""
    return [entry for entry in entries if threat_patterns.scan_for_threats(entry, scope="strict")]


def note_scanner(note: Path) -> None:
    """Write down where that scanner is, for `memvault doctor`, which runs in another interpreter."""
    with suppress(OSError):
        if not note.exists() or note.read_text("utf-8") != threat_patterns.__file__:
            note.write_text(threat_patterns.__file__, "utf-8")


def instruction_files(home: Path, folder: Path) -> list[str]:
    """`SOUL.md`, and the first kind of a project's instructions that Hermes finds."""
    above = [folder, *folder.parents]
    root = next((number for number, one in enumerate(above) if (one / ".git").exists()), 0)
    candidates = [one / name for one in above[: root + 1] for name in (".hermes.md", "HERMES.md")]
    first = next(filter(Path.is_file, candidates + [folder / name for name in _INSTRUCTIONS_HERE]), None)
    return [str(path) for path in (home / "SOUL.md", first) if path]


def history(home: Path, session: str, our_tools: set[str]) -> tuple[list[str], str]:
    """What Hermes will send again of our earlier answers when it resumes a session, and its last reply."""
    address = f"{(home / 'state.db').absolute().as_uri()}?mode=ro"
    query = "SELECT role, content, api_content, tool_name FROM messages WHERE session_id = ? AND active ORDER BY id"
    ours, reply = [], ""
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
        for role, content, as_sent, tool in database.execute(query, [session]):
            if tool in our_tools:
                ours.append(_tool_text(content))
            elif as_sent:
                ours.append(as_sent)
            if role == "assistant" and content:
                reply = content
    return ours, reply


def _tool_text(content: str) -> str:
    with suppress(ValueError, KeyError, TypeError):
        return str(json.loads(content)["result"])
    return ""
