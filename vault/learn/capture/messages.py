"""Reading a host's or a transcript's messages into turns."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from vault.errors import InvalidInput
from vault.learn.capture.tool_work import files_written, looks_failed
from vault.learn.capture.turns import Turn
from vault.situation import Situation, ToolRun
from vault.text.message import split_message, without_injections

Message = Mapping[str, Any]

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "bot", "agent"), "assistant"),
    **dict.fromkeys(("tool", "function", "toolresult", "tool_result"), "tool"),
    **dict.fromkeys(("system", "developer", "session_meta", "reasoning", "thinking"), ""),
    "context": "context",
}
_OWN_TOOL = re.compile(r"(?:^|[_.:])memory(?:_[a-z]+)?$")


@dataclass
class _Group:
    """The messages of one turn, by role."""

    user: list[str] = field(default_factory=list)
    context: list[str] = field(default_factory=list)
    assistant: list[str] = field(default_factory=list)
    runs: list[ToolRun] = field(default_factory=list)

    def is_over_at(self, role: str, text: str) -> bool:
        """A turn ends where the user speaks after an answer, or where somebody else does in a shared chat."""
        if role != "user":
            return role == "context" and bool(self.assistant) and not self.user
        is_other = self.user and split_message(self.user[-1]).speaker != split_message(text).speaker
        return bool(self.assistant or self.runs or is_other)


def turns_in(messages: Iterable[Message], situation: Situation) -> list[Turn]:
    """The turns in some messages, of which the last is the situation's own."""
    groups = [_Group()]
    for role, part in _parts(messages):
        if isinstance(part, ToolRun):
            groups[-1].runs.append(part)
        elif text := without_injections(part):
            if groups[-1].is_over_at(role, text):
                groups.append(_Group())
            getattr(groups[-1], role).append(text)
    return [
        Turn.of(
            situation,
            key=situation.turn if group is groups[-1] else "",
            user="\n\n".join(group.user),
            context="\n\n".join(group.context),
            assistant="\n\n".join(group.assistant),
            runs=tuple(group.runs),
        )
        for group in groups
        if group.user or group.assistant
    ]


def messages_in(transcript: str) -> list[Message]:
    """The messages of a transcript: a JSON array, an object with `messages`, or one message a line."""
    try:
        try:
            data = json.loads(transcript, strict=False)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            data = json.loads("[" + ",\n".join(filter(str.strip, transcript.split("\n"))) + "]")
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"The transcript is not valid JSON: {error}.") from None
    messages = data.get("messages", [data]) if isinstance(data, dict) else data
    if not isinstance(messages, list):
        raise InvalidInput('A transcript is a JSON array of messages like {"role": "user", "content": "…"}.')
    return messages


def _parts(messages: Iterable[Message]) -> Iterator[tuple[str, str | ToolRun]]:
    """Each text and each tool run, with its role. Most formats give a call and its result apart."""
    calls: dict[str, ToolRun] = {}
    for number, message in enumerate(messages, 1):
        role = _role(message, number)
        blocks = _blocks(message.get("content"), number) if role else []
        listed = message.get("tool_calls")
        for call in (*(listed if isinstance(listed, list) else ()), *blocks):
            if isinstance(call, Mapping) and ("function" in call or call.get("type") == "tool_use"):
                calls[str(call.get("id"))] = _call(call)
        results = [block for block in blocks if block.get("type") in ("tool_result", "tool-result")]
        for result in results or ([message] if role == "tool" else []):
            run = _run(result, calls, number)
            if not _OWN_TOOL.search(run.tool):
                yield "tool", run
        if role != "tool":
            yield from ((role, text) for text in _texts(blocks))


def _role(message: object, number: int) -> str:
    if not isinstance(message, Mapping) or not isinstance(message.get("role"), str):
        raise InvalidInput(f'Message {number} has no role: each is like {{"role": "user", "content": "…"}}.')
    if (role := _ROLES.get(message["role"].strip().lower())) is None:
        raise InvalidInput(
            f"Message {number} has the role {message['role'][:40]!r}: use user, assistant, tool or system."
        )
    return role


def _blocks(content: object, number: int) -> list[Message]:
    """Content is text or a list of blocks."""
    given: list[Any] = content if isinstance(content, list) else [content]
    listed = [block for block in given if block is not None]
    if not all(isinstance(block, str | Mapping) for block in listed):
        raise InvalidInput(f"The content of message {number} is neither text nor a list of blocks.")
    return [{"text": block} if isinstance(block, str) else block for block in listed]


def _texts(blocks: Iterable[Message]) -> Iterator[str]:
    for block in blocks:
        is_spoken = block.get("type") not in ("reasoning", "thinking", "tool_result", "tool-result")
        if is_spoken and isinstance(block.get("text"), str):
            yield block["text"]


def _call(call: Message) -> ToolRun:
    called = call["function"] if isinstance(call.get("function"), Mapping) else call
    arguments = called.get("arguments") or called.get("input") or ""
    with suppress(TypeError, ValueError, RecursionError):
        arguments = json.loads(arguments)
    command = arguments.get("command") or arguments if isinstance(arguments, Mapping) else arguments
    tool = str(called.get("name") or "")
    return ToolRun(tool, str(command), files=files_written(tool, arguments))


def _run(result: Message, calls: Mapping[str, ToolRun], number: int) -> ToolRun:
    call = calls.get(str(result.get("tool_call_id") or result.get("tool_use_id") or ""), ToolRun())
    content = result.get("content")
    # A page could hide its orders from the checks inside a fence, so tool output is taken as it is.
    output = "\n".join(_texts(_blocks(content, number))) if isinstance(content, list) else str(content or "")
    failed = result.get("failed", result.get("is_error"))
    return ToolRun(
        tool=str(result.get("name") or result.get("tool_name") or call.tool),
        command=str(result.get("command") or call.command),
        output=output,
        failed=looks_failed(output) if failed is None else bool(failed),
        files=call.files,
    )
