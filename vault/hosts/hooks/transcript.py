"""An agent's transcript as items that are the same for every agent. It is read from its end, as far as needed."""

import json
import mmap
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from vault.hosts.install.config_file import value_at
from vault.hosts.runtime.channel import well_formed
from vault.situation import ToolRun

OUR_TOOLS = "mcp__memvault__"
SHELL_TOOLS = ("Bash", "PowerShell")
_RUN_CHARS = 20_000
# In the fence and in our tools' names, so a row without it shows no memory.
_OUR_NAME = b"memvault"


@dataclass
class TurnStart:
    """Where a turn begins. `turn` is its id, if the agent gives one."""

    turn: str


@dataclass
class Prompt:
    """A message filed as the user's. `is_typed` is false if the agent knows that no person sent it."""

    text: str
    is_typed: bool


@dataclass
class Answer:
    """What the assistant said."""

    text: str


@dataclass
class Memory:
    """What a hook or one of our tools has shown to the model."""

    text: str


@dataclass
class Compaction:
    """The model no longer sees what came before."""


Item = TurnStart | Prompt | Answer | ToolRun | Memory | Compaction
# Gives the items newest first. To save time, it may pass over rows that lack the bytes, but never a compaction.
Reader = Callable[[Path, bytes], Iterator[Item]]


class Transcript:
    """One session's transcript, which need not exist."""

    def __init__(self, read: Reader, path: Path | None) -> None:
        self._reader = read
        self._path = path

    def visible(self) -> list[str] | None:
        """The memory shown since the last compaction; `None` if nothing is written yet."""
        if next(self._read(), None) is None:
            return None
        items = takewhile(lambda item: not isinstance(item, Compaction), self._read(_OUR_NAME))
        return [item.text for item in items if isinstance(item, Memory)][::-1]

    def last_answer(self) -> str:
        """What the assistant said last."""
        return next((item.text for item in self._read() if isinstance(item, Answer)), "")

    def has_failed(self, call_id: str) -> bool:
        """Whether the tool call with this id is written down as failed."""
        runs = (item for item in self._read(call_id.encode()) if isinstance(item, ToolRun))
        return next(runs, ToolRun()).failed

    def turn(self, turn_id: str) -> list[Item]:
        """The latest turn, in order; empty if that is not the turn with this id."""
        items: list[Item] = []
        for item in self._read():
            if isinstance(item, TurnStart):
                return items[::-1] if not (turn_id and item.turn) or item.turn == turn_id else []
            items.append(item)
        return []

    def _read(self, wanted: bytes = b"") -> Iterator[Item]:
        return self._reader(self._path, wanted) if self._path else iter(())


def tool_run(tool: str, arguments: Any, output: Any, *, failed: bool) -> ToolRun:
    """A tool's call and result. Of a long output, the start and the end are kept, where errors stand."""
    command = value_at(arguments, "command") if tool in SHELL_TOOLS else None
    command = command if isinstance(command, str) else json.dumps(arguments, ensure_ascii=False)
    text, half = text_of(output), _RUN_CHARS // 2
    text = text if len(text) <= _RUN_CHARS else f"{text[:half]}\n[…]\n{text[-half:]}"
    return ToolRun(tool, command[:_RUN_CHARS], text, failed)


def text_of(content: Any) -> str:
    """The text of a message or a result: a string, a list of blocks, or an object that holds either."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return text_of([content.get(key) for key in ("text", "content", "stdout", "stderr")])
    return content if isinstance(content, str) else ""


def lines_backwards(path: Path, end: int = sys.maxsize) -> Iterator[bytes]:
    """A file's lines before byte `end`, from the last. There are none if it is missing or empty."""
    with (
        suppress(OSError, ValueError),
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        end = min(end, len(data))
        while end > 0:
            start = data.rfind(b"\n", 0, end) + 1
            yield data[start:end]
            end = start - 1


def parsed(line: bytes) -> Any:
    """A row's data; `None` for one that is half written."""
    try:
        return well_formed(json.loads(line.decode(errors="replace")))
    except (ValueError, RecursionError):
        return None
