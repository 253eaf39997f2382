"""DSH's session logs, as turns of what a person and the agent said."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from vault.importers.batch import ImportBatch
from vault.importers.files import is_message, json_object, not_a_store, unreadable
from vault.importers.readers.messages import LoggedText, turns_of, words_of
from vault.importers.values import as_number, as_text
from vault.learn.capture.turns import Turn
from vault.system.compressed import ZstdError, open_maybe_compressed

LOG_GLOB = "session*.jsonl*"
_MAX_LINE_CHARS = 64_000_000


def logs_in(folder: Path) -> list[Path]:
    """The logs in a session's folder, a project's, or the one that holds them all."""
    return [log for above in ("", "*/", "*/*/") for log in sorted(folder.glob(above + LOG_GLOB))]


def read_dsh(place: Path, logs: Iterable[Path]) -> ImportBatch:
    """The turns in DSH's logs, less those of subagents. A fork's copy of its parent's turns counts once."""
    batch = ImportBatch("DSH sessions", place)
    sessions = []
    for log in logs:
        with batch.attempt():
            sessions.append(_read_log(log, batch))
    seen: set[str] = set()
    for header, messages in sorted(sessions, key=lambda session: as_number(session[0].get("createdAt")) or 0):
        own = [message for name, message in messages if name not in seen]
        seen.update(name for name, _ in messages if name)
        session = Turn(agent="dsh", session=as_text(header.get("id")), workspace=as_text(header.get("cwd")))
        batch.turns += turns_of(session, own)
    return batch


def _read_log(path: Path, batch: ImportBatch) -> tuple[dict[str, Any], list[tuple[str, LoggedText]]]:
    """A log's header, and its messages with their ids."""
    lines = _lines(path, batch)
    header = json_object(next(lines, ""))
    if is_message(header):
        raise not_a_store(path)
    if header.get("type") != "session":
        raise unreadable(
            path, "it is no session of DSH, Claude Code or Codex, nor the MCP memory server's graph"
        )
    messages = []
    for line in () if header.get("origin") == "subagent" else lines:
        if '"user/message"' not in line and '"assistant/message"' not in line:
            continue
        if not (event := json_object(line)):
            batch.remarks.add("Log lines that are cut short or damaged were left out", path.parent.name)
        data = _part(event, "data")
        time = (as_number(event.get("time")) or 0) / 1000
        if event.get("type") == "assistant/message":
            role, data = "assistant", _part(data, "message")
        elif event.get("type") == "user/message" and _part(data, "source").get("kind") == "user":
            role = "user"
        else:
            continue
        messages.append((as_text(data.get("id")), LoggedText(role, words_of(data.get("content")), time)))
    if messages and not any(message.role == "user" and message.text for _, message in messages):
        batch.remarks.add("Sessions in which no person's words were found", path.parent.name)
    return header, messages


def _lines(path: Path, batch: ImportBatch) -> Iterator[str]:
    try:
        with open_maybe_compressed(path) as lines:
            while line := lines.readline(_MAX_LINE_CHARS):
                if len(line) == _MAX_LINE_CHARS:
                    raise OSError(f"a line is longer than the limit of {_MAX_LINE_CHARS:,} characters")
                if line.strip():
                    yield line
    except EOFError:
        return  # The last frame is still being written.
    except OSError as error:
        raise unreadable(path, error) from None
    except (ZstdError, UnicodeError) as error:
        batch.failures.append(str(unreadable(path, f"part of it is damaged or not UTF-8 ({error})")))


def _part(whole: dict[str, Any], name: str) -> dict[str, Any]:
    part = whole.get(name)
    return part if isinstance(part, dict) else {}
