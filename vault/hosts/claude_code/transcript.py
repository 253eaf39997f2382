"""Reading a Claude Code transcript from its end. Rows form a tree, as a rewound turn stays in the file."""

import json
import mmap
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from vault.hosts.install.config_file import items_at, value_at

_OUR_TOOLS = "mcp__memvault__"
_TOOL_OUTPUT_CHARS = 20_000
# Claude Code files these as the user's, though nobody said them.
_NOT_SAID = re.compile(r"\s*(<(command-|local-command-|bash-|task-notification)|\[Request interrupted)")


def visible(path: Path) -> list[str] | None:
    """What hooks and our tools have shown since the last compaction; `None` if nothing is written yet."""
    rows = list(takewhile(lambda row: row.get("subtype") != "compact_boundary", _newest_first(path)))
    texts: list[str] = []
    our_calls = set()
    for row in reversed(rows):
        if value_at(row, "attachment", "type") == "hook_additional_context":
            texts += map(str, items_at(row, "attachment", "content"))
        for block in items_at(row, "message", "content"):
            if str(value_at(block, "name")).startswith(_OUR_TOOLS):
                our_calls.add(str(block.get("id")))
            elif str(value_at(block, "tool_use_id")) in our_calls:
                texts.append(_text(value_at(block, "content")))
    return texts if rows else None


def last_turn(path: Path, prompt_id: str, answer: str) -> list[dict[str, str]]:
    """The turn that has just ended, if a person began it. Its `answer` may not be in the file yet."""
    turn = [{"role": "assistant", "content": answer}] if answer else []
    for row in _newest_first(path):
        blocks = items_at(row, "message", "content")
        results = [block for block in blocks if value_at(block, "type") == "tool_result"]
        text = _text(value_at(row, "message", "content"))
        if row.get("type") == "assistant" and text and text != answer:
            turn.append({"role": "assistant", "content": text})
        elif results:
            turn += [
                {"role": "tool", "content": _text(r.get("content"))[:_TOOL_OUTPUT_CHARS]} for r in results
            ]
        elif row.get("type") == "user" and not (row.get("isMeta") or row.get("isCompactSummary")):
            is_this_turn = not prompt_id or row.get("promptId", prompt_id) == prompt_id
            return [{"role": "user", "content": text}, *turn[::-1]] if is_this_turn and is_said(text) else []
    return []


def is_said(text: str) -> bool:
    """Whether a prompt is a person's words."""
    return bool(text) and not _NOT_SAID.match(text)


def _newest_first(path: Path) -> Iterator[dict[str, Any]]:
    """The main conversation's rows, each followed by the one that it answers."""
    wanted = None
    for line in _lines_backwards(path):
        try:
            row = json.loads(line.decode(errors="replace"))
        except (ValueError, RecursionError):
            continue  # the last line may be half written
        if not value_at(row, "uuid") or row.get("isSidechain") or wanted not in (None, row["uuid"]):
            continue
        yield row
        if not (wanted := row.get("parentUuid") or row.get("logicalParentUuid")):
            return


def _lines_backwards(path: Path) -> Iterator[bytes]:
    with (
        suppress(
            OSError, ValueError
        ),  # there is no file until the first answer, and an empty one can't be mapped
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        end = len(data)
        while end > 0:
            start = data.rfind(b"\n", 0, end) + 1
            yield data[start:end]
            end = start - 1


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(str(block.get("text")) for block in content if value_at(block, "type") == "text")
    return content if isinstance(content, str) else ""
