"""Reading a Codex transcript, which Codex calls a rollout."""

import glob
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vault.hosts.codex.files import codex_home
from vault.hosts.hooks.transcript import (
    Answer,
    Compaction,
    Item,
    Memory,
    Prompt,
    TurnStart,
    lines_backwards,
    parsed,
    text_of,
    tool_run,
)
from vault.hosts.install.config_file import items_at, value_at

_METADATA = "internal_chat_message_metadata_passthrough"
_HEAD_BYTES = 120  # a row's type stands within these


def read(path: Path, wanted: bytes) -> Iterator[Item]:
    """The items, newest first."""
    summary = ""
    for line in _lines_with_forks(path):
        if wanted not in line and b'"compacted"' not in line[:_HEAD_BYTES]:
            continue
        row = parsed(line)
        payload = value_at(row, "payload")
        match value_at(row, "type"), value_at(payload, "type"):
            case "compacted", _:
                summary = str(value_at(payload, "message"))
                yield Compaction()
            case "event_msg", "task_started":
                yield TurnStart(str(payload.get("turn_id", "")))
            case "event_msg", "item_completed":
                yield from _tool_items(payload.get("item"))
            case "response_item", "message":
                yield from _message_items(payload, summary)
                summary = ""


def _lines_with_forks(path: Path) -> Iterator[bytes]:
    """The lines from the last. A fork's first one says how much of which session came before it."""
    ends = {path: sys.maxsize}
    while True:
        line = b""
        for line in lines_backwards(path, ends[path]):
            yield line
        base = value_at(parsed(line), "payload", "history_base")
        if not isinstance(end := value_at(base, "end_byte_offset"), int):
            return
        name = glob.escape(Path(str(value_at(base, "thread_id"))).name)
        path = next(codex_home().glob(f"*sessions/**/rollout-*{name}.jsonl"), path)
        if path in ends:
            return
        ends[path] = end


def _message_items(message: dict[str, Any], summary: str) -> Iterator[Item]:
    """The answer just before a compaction may be its `summary`, which was not said to the user."""
    role, blocks = message.get("role"), items_at(message, "content")
    text = text_of(blocks)
    if role == "developer":
        yield Memory(text)
    elif role == "assistant" and not summary.endswith(text):
        yield Answer(text)
    elif role == "user" and (kinds := items_at(message, _METADATA, "content_item_kinds")):
        # AGENTS.md, the environment and other agents' messages are filed as the user's too.
        if typed := text_of(
            [block for block, kind in zip(blocks, kinds, strict=False) if kind == "user.text"]
        ):
            yield Prompt(typed, is_typed=True)
    elif role == "user":  # from a version that doesn't say whose a message is
        yield Prompt(text, is_typed=True)
        yield TurnStart("")


def _tool_items(item: Any) -> Iterator[Item]:
    kind, failed = value_at(item, "type"), value_at(item, "status") == "failed"
    if kind == "CommandExecution":
        words = list(map(str, items_at(item, "command")))
        is_through_shell = words[-2:-1] in (["-c"], ["-lc"], ["-Command"])
        command = words[-1] if is_through_shell else shlex.join(words)
        yield tool_run("Bash", {"command": command}, item.get("aggregated_output"), failed=failed)
    elif kind == "McpToolCall" and item.get("server") == "memvault":
        yield Memory(text_of(item.get("result")))
    elif kind == "McpToolCall":
        output = item.get("result") or value_at(item, "error", "message")
        yield tool_run(
            f"mcp__{item.get('server')}__{item.get('tool')}", item.get("arguments"), output, failed=failed
        )
