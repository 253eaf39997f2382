"""Reading a Codex transcript, which Codex calls a rollout."""

import glob
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field, json

from vault.hosts.codex.files import codex_home
from vault.hosts.hooks.rows import (
    Answer,
    CallMade,
    CallResult,
    Compaction,
    Interruption,
    Memory,
    Prompt,
    RowItem,
    RowReader,
    Setting,
    TurnStart,
    answered,
    lines_backwards,
)
from vault.hosts.runtime.loose_json import NO_DATA, data_of, decoded, items_at, parsed, text_of, value_at
from vault.text.message import is_notice

_HEAD_BYTES = 120  # a row's type stands within these
_KNOWN = ("event_msg", "response_item", "retained_context", "world_state", "token_usage_record")


class _Completed(Struct, gc=False):
    """A step of the agent's, of which those that ran a tool are read."""

    type: Any = None
    id: Any = ""
    status: Any = None
    command: Any = None
    aggregated_output: Raw = NO_DATA
    changes: dict[str, Raw] | None = None
    server: Any = None
    tool: Any = None
    arguments: Raw = NO_DATA
    result: Raw = NO_DATA
    error: Any = None


class _Payload(Struct, gc=False):
    type: Any = None
    turn_id: Any = ""
    role: Any = None
    content: Raw = NO_DATA
    metadata: Raw = field(default=NO_DATA, name="internal_chat_message_metadata_passthrough")
    item: _Completed | None = None
    questions: Any = None
    message: Raw = NO_DATA
    cwd: Any = None
    model: Any = None
    thread_settings: Raw = NO_DATA
    # Those of a tool's call, which may be stopped before it becomes an `item`.
    name: Any = None
    call_id: Any = ""


class _RolloutRow(Struct, gc=False):
    type: str = ""
    timestamp: Any = ""
    payload: _Payload = field(default_factory=_Payload)


_ROW = json.Decoder(_RolloutRow)


def _items(line: bytes) -> list[RowItem] | None:
    if not (row := decoded(_ROW, line)):
        return None
    payload = row.payload
    match row.type, payload.type:
        case "event_msg", "item_completed":
            return _tool_items(payload.item or _Completed())
        case "response_item", "message":
            return _message_items(payload, str(row.timestamp))
        case "response_item", "function_call" | "custom_tool_call":
            return [CallMade(str(payload.call_id), str(payload.name), None)]
        case "event_msg", "task_started":
            return [TurnStart(str(payload.turn_id), str(row.timestamp))]
        case "event_msg", "turn_aborted":
            return [Interruption()]
        case "event_msg", "thread_settings_applied":
            provider = value_at(data_of(payload.thread_settings), "model_provider_id")
            return [Setting(provider=str(provider or ""))]
        case "retained_context", "verified_answer":
            return [Prompt(_reply(question), is_typed=True) for question in items_at(payload.questions)]
        case "turn_context", _:
            return [Setting(workspace=str(payload.cwd or ""), model=str(payload.model or ""))]
        case "session_meta", _:
            return [_session(value_at(parsed(line), "payload"))]
        case "compacted", _:
            return [Compaction(text_of(data_of(payload.message)))]
    return [] if row.type in _KNOWN else None


def _session(header: Any) -> Setting:
    source = value_at(header, "source")
    is_a_subagents = isinstance(source, dict) or value_at(header, "thread_source") not in (None, "user")
    is_a_scripts = source in ("exec", "mcp") or value_at(header, "originator") == "codex_exec"
    return Setting(
        session=str(value_at(header, "id") or ""),
        workspace=str(value_at(header, "cwd") or ""),
        branch=str(value_at(header, "git", "branch") or ""),
        provider=str(value_at(header, "model_provider") or ""),
        # The header of the session that it was forked from may follow, and must not overrule this.
        is_scripted=is_a_subagents or is_a_scripts or bool(value_at(header, "parent_thread_id")) or None,
    )


def _reply(question: Any) -> str:
    answer = re.sub(r"(?m)^user_note: ", "", text_of(value_at(question, "answer")))
    return answered(text_of(value_at(question, "question")), answer)


def _message_items(message: _Payload, time: str) -> list[RowItem]:
    blocks = items_at(data_of(message.content))
    text = text_of(blocks)
    if message.role == "developer":
        return [Memory(text)]
    if message.role != "user":
        return [Answer(text, time)] if text and message.role == "assistant" else []
    if kinds := items_at(data_of(message.metadata), "content_item_kinds"):
        # AGENTS.md, the environment and other agents' messages are filed as the user's too.
        typed = text_of([block for block, kind in zip(blocks, kinds, strict=False) if kind == "user.text"])
        return [Prompt(typed, is_typed=True)]
    # This version doesn't say whose a message is.
    return [] if is_notice(text) else [TurnStart("", time), Prompt(text, is_typed=True)]


def _tool_items(item: _Completed) -> list[RowItem]:
    name, failed = str(item.id), item.status in ("failed", "declined")
    if item.type == "CommandExecution":
        words = list(map(str, items_at(item.command)))
        is_through_shell = words[-2:-1] in (["-c"], ["-lc"], ["-Command"])
        call = CallMade(name, "Bash", {"command": words[-1] if is_through_shell else shlex.join(words)})
        output = "The user did not let this run." if item.status == "declined" else item.aggregated_output
        return [call, CallResult(name, output, failed)]
    if item.type == "FileChange":
        calls = (CallMade(name, "apply_patch", {"path": path}) for path in item.changes or ())
        return [part for call in calls for part in (call, CallResult(name, "", failed))]
    if item.type == "McpToolCall":
        call = CallMade(name, f"mcp__{item.server}__{item.tool}", item.arguments)
        return [call, CallResult(name, value_at(item.error, "message") or item.result, failed)]
    return []


def _in_view(path: Path, wanted: bytes) -> Iterator[bytes]:
    """The lines from the last. A fork's first one says how much of which session came before it."""
    ends = {path: sys.maxsize}
    while True:
        line = b""
        for line in lines_backwards(path, ends[path]):
            if wanted in line or b'"compacted"' in line[:_HEAD_BYTES]:
                yield line
        base = value_at(parsed(line), "payload", "history_base")
        if not isinstance(end := value_at(base, "end_byte_offset"), int):
            return
        name = glob.escape(Path(str(value_at(base, "thread_id"))).name)
        path = next(codex_home().glob(f"*sessions/**/rollout-*{name}.jsonl"), path)
        if path in ends:
            return
        ends[path] = end


READER = RowReader(_items, _in_view)
