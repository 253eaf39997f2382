"""Reading a Claude Code transcript. Its rows form a tree, as a rewound turn stays in the file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from vault.hosts.hooks.transcript import (
    OUR_TOOLS,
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


class _Links(msgspec.Struct, rename="camel"):
    """A row's place in the tree, which is all that most rows are read for."""

    uuid: str = ""
    parent_uuid: str | None = None
    logical_parent_uuid: str | None = None
    is_sidechain: bool = False
    subtype: str | None = None
    call: str | None = msgspec.field(default=None, name="sourceToolAssistantUUID")  # of a tool's result


_LINKS = msgspec.json.Decoder(_Links)
# Claude Code files these as the user's, though it wrote them itself.
_ITS_OWN = re.compile(r"\s*(<(command-|local-command-|bash-|task-notification)|\[Request interrupted)")


def read(path: Path, wanted: bytes) -> Iterator[Item]:
    """The main conversation's items, newest first."""
    results: dict[str, Any] = {}  # read before their calls
    for links, line in _newest_first(path):
        if links.subtype == "compact_boundary":
            yield Compaction()
        elif wanted in line:
            row = parsed(line)
            blocks = items_at(row, "message", "content")
            answered = {str(b.get("tool_use_id")): b for b in blocks if value_at(b, "type") == "tool_result"}
            results |= answered
            if value_at(row, "type") == "assistant":
                yield from _assistant_items(row, results)
            elif value_at(row, "type") == "user" and not answered:
                yield from _user_items(row)
            else:
                yield from _attached_items(value_at(row, "attachment"))


def _assistant_items(row: Any, results: dict[str, Any]) -> Iterator[Item]:
    for block in reversed(items_at(row, "message", "content")):
        name, result = str(value_at(block, "name")), results.pop(str(value_at(block, "id")), None)
        if result and name.startswith(OUR_TOOLS):
            yield Memory(text_of(result))
        elif result:
            yield tool_run(name, value_at(block, "input"), result, failed=result.get("is_error") is True)
    if text := text_of(value_at(row, "message", "content")):
        yield Answer(text)


def _user_items(row: dict[str, Any]) -> Iterator[Item]:
    """A skill's text and a compaction's summary are filed as the user's too, in the middle of a turn."""
    is_meta = row.get("isMeta") or row.get("isCompactSummary")
    if not is_meta or "turnPosition" in row:
        text = text_of(value_at(row, "message", "content"))
        is_its_own = is_meta or row.get("promptSource") == "system" or _ITS_OWN.match(text)
        yield Prompt(text, not is_its_own and _is_from_a_person(row))
        yield TurnStart(str(row.get("promptId", "")))


def _attached_items(attachment: Any) -> Iterator[Item]:
    kind = value_at(attachment, "type")
    if kind == "hook_additional_context":
        yield Memory(text_of(attachment.get("content")))
    elif (
        kind == "queued_command" and attachment.get("commandMode") == "prompt"
    ):  # sent while the agent worked
        is_typed = not attachment.get("isMeta") and _is_from_a_person(attachment)
        yield Prompt(text_of(attachment.get("prompt")), is_typed)


def _is_from_a_person(message: Any) -> bool:
    return value_at(message, "origin", "kind") in (None, "human")


def _newest_first(path: Path) -> Iterator[tuple[_Links, bytes]]:
    """The main conversation's rows, each followed by the one that it answers."""
    parent, is_among_tools = None, False
    for line in lines_backwards(path):
        if not (links := _links(line)) or not links.uuid or links.is_sidechain:
            continue
        if parent in (None, links.uuid):
            yield links, line
            parent, is_among_tools = links.parent_uuid or links.logical_parent_uuid, bool(links.call)
            if not parent:
                return
        elif is_among_tools:  # tools that ran side by side are branches too, between a result and its call
            yield links, line


def _links(line: bytes) -> _Links | None:
    try:
        return _LINKS.decode(line)
    except (ValueError, RecursionError):
        try:  # the quick decoder refuses half an emoji, and a lost row would cut off all before it
            return msgspec.convert(parsed(line), _Links)
        except msgspec.ValidationError:
            return None
