"""Reading other programs' files, which are never written. Every failure names the file and the cause."""

import json
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from vault.errors import InvalidInput, UnreadableFile
from vault.links.listing import is_note, is_searched, resolve
from vault.text.saved import text_in

MAX_SOURCE_BYTES = 2**30
_CHAT_ROLES = ("user", "assistant", "system", "developer", "tool", "function", "human", "ai", "model")


def unreadable(path: Path, cause: object) -> UnreadableFile:
    """The error for a file that can't be imported."""
    return UnreadableFile(f"Can't read {path}: {getattr(cause, 'strerror', None) or cause}.")


def is_message(value: object) -> bool:
    """Whether a JSON value is a chat message, rather than a memory that notes who said it."""
    return (
        isinstance(value, dict)
        and str(value.get("role")).strip().lower() in _CHAT_ROLES
        and value.keys().isdisjoint(("key", "title", "tags", "keywords", "category", "importance"))
    )


def not_a_store(transcript: Path) -> UnreadableFile:
    """The error for a chat transcript, whose messages would make poor memories."""
    return UnreadableFile(
        f"{transcript} is a chat transcript, not a memory store: give it to `memvault learn` instead."
    )


def read_text(path: Path, limit: int = MAX_SOURCE_BYTES) -> str:
    """A file's text, by the rules for the vault's own files."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise ValueError("it is not a regular file")
        if status.st_size > limit:
            raise ValueError(f"it is larger than the limit of {limit // 2**20:,} MiB")
        return text_in(path.read_bytes())
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from None


def read_json(path: Path) -> Any:
    """A JSON file's content. JavaScript can save half an emoji, which only `json` of our parsers takes."""
    text = read_text(path)
    if not text or text.isspace():
        raise unreadable(path, "it is empty")
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise unreadable(path, f"it is not valid JSON ({error.msg} at {where})") from None
    except (ValueError, RecursionError):
        raise unreadable(path, "its JSON is nested too deeply, or holds a number that is too long") from None


def json_object(line: str) -> dict[str, Any]:
    """The JSON object on a line; empty if the line holds anything else."""
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(line), dict):
            return value
    return {}


def markdown_files(folder: Path, failures: list[str]) -> Iterator[Path]:
    """The Markdown files in and below a folder, in order, less hidden ones and editors' leftovers."""
    top = folder.resolve()
    for parent, folders, names in os.walk(
        folder, onerror=lambda error: failures.append(str(unreadable(Path(error.filename), error)))
    ):
        folders[:] = sorted(filter(is_searched, folders))
        for path in (Path(parent, name) for name in sorted(filter(is_note, names))):
            try:
                # A symlink to a note in the same folder, as `CLAUDE.md` often is to `AGENTS.md`, adds nothing.
                target = Path(resolve(str(path))) if path.is_symlink() else None
                if not (target and is_note(target.name) and target.parent == top):
                    yield path
            except InvalidInput as error:
                failures.append(str(error))
