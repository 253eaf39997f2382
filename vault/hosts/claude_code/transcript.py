"""Reading a Claude Code transcript. Its rows form a tree, as a rewound turn stays in the file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field, json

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
from vault.hosts.runtime.loose_json import NO_DATA, data_of, decoded, text_of, value_at
from vault.text.message import is_notice

_QUESTIONS = "AskUserQuestion"
_ASKED = re.compile(rb'\{\s*"(?:questions|answers)"')  # how the result of such a call opens
_COMMAND = re.compile(r"<command-(name|args)>(.*?)</command-\1>", re.S)
# The rows that Claude Code 2.1 keeps for itself, by the first word of their type.
_BOOKKEEPING = re.compile(
    r"(?:system|summary|progress|mode|permission|atis|api|call|declined|file|tools|last|queue|cost|custom|ai"
    r"|agent|tag|pr|worktree|attribution|content|saved)\b"
)


class _TreePlace(Struct, rename="camel", gc=False):
    """A row's place in the tree, which is all that most rows are read for."""

    uuid: str = ""
    parent_uuid: str | None = None
    logical_parent_uuid: str | None = None
    is_sidechain: bool = False
    subtype: str | None = None
    call: str | None = field(default=None, name="sourceToolAssistantUUID")  # of a tool's result


class _Attachment(Struct, rename="camel", gc=False):
    type: Any = None
    content: Raw = NO_DATA
    prompt: Raw = NO_DATA
    command_mode: Any = None
    is_meta: Any = None
    origin: Any = None


class _Row(Struct, rename="camel", gc=False):
    type: str = ""
    subtype: str | None = None
    is_sidechain: bool = False
    message: Raw = NO_DATA
    attachment: _Attachment | None = None
    timestamp: Any = ""
    requested_model: Any = None
    provider: Any = None
    account_uuid: Any = None
    # Those of a row that is filed as the user's.
    session_id: Any = None
    cwd: Any = None
    git_branch: Any = None
    entrypoint: Any = None
    prompt_id: Any = None
    prompt_source: Any = None
    origin: Any = None
    turn_position: Any = None
    is_meta: Any = None
    is_compact_summary: Any = None
    tool_use_result: Raw = NO_DATA
    tool_denial_kind: Any = None
    user_feedback: Any = None
    feedback_typed: Any = None


class _Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Raw = NO_DATA
    tool_use_id: str = ""
    content: Raw = NO_DATA
    is_error: Any = None


class _RowMessage(Struct, gc=False):
    content: str | list[_Block] = ""
    model: Any = None

    @property
    def blocks(self) -> list[_Block]:
        return [_Block(text=self.content)] if isinstance(self.content, str) else self.content


_PLACE, _ROW, _MESSAGE = json.Decoder(_TreePlace), json.Decoder(_Row), json.Decoder(_RowMessage)


def _items(line: bytes) -> list[RowItem] | None:
    if not (row := decoded(_ROW, line)):
        return None
    if row.is_sidechain:
        return []
    if row.type == "api-request-route":
        return [Setting(provider=str(row.provider or ""))]
    if row.type == "session-owner":
        return [Setting(login=str(row.account_uuid or ""))]
    if row.type == "attachment":
        return _attached_items(row.attachment or _Attachment())
    if row.type not in ("user", "assistant"):
        if row.subtype == "compact_boundary":
            return [Compaction()]
        return [] if _BOOKKEEPING.match(row.type) else None
    if not (message := decoded(_MESSAGE, row.message)):
        return None
    if row.type == "assistant":
        return _assistant_items(row, message)
    if results := [block for block in message.blocks if block.type == "tool_result"]:
        return _result_items(row, results)
    return _user_items(row, "\n".join(block.text for block in message.blocks if block.text))


def _assistant_items(row: _Row, message: _RowMessage) -> list[RowItem]:
    if message.model == "<synthetic>":  # an error of the API, or "No response requested."
        return []
    items: list[RowItem] = []
    for block in message.blocks:
        if block.type == "tool_use":
            items.append(CallMade(block.id, block.name, block.input))
        elif block.text:
            model = Setting(model=str(message.model or row.requested_model or ""))
            items += [model, Answer(block.text, str(row.timestamp))]
    return items


def _result_items(row: _Row, results: list[_Block]) -> list[RowItem]:
    """The user's words come only from the row's own fields, since a tool could print anything."""
    answers = ""
    if _ASKED.match(memoryview(row.tool_use_result)):
        asked = data_of(row.tool_use_result)
        picked = given if isinstance(given := value_at(asked, "answers"), dict) else {}
        replies = (
            answered(q, answer, value_at(asked, "annotations", q, "notes")) for q, answer in picked.items()
        )
        answers = "\n\n".join(filter(None, replies))
    refusal = "The user did not let this run." if row.tool_denial_kind == "user-rejected" else ""
    items: list[RowItem] = [
        CallResult(block.tool_use_id, refusal or block.content, block.is_error is True, answers, _QUESTIONS)
        for block in results
    ]
    if row.feedback_typed and isinstance(row.user_feedback, str):
        items.append(Prompt(row.user_feedback, is_typed=True))
    return items


def _user_items(row: _Row, text: str) -> list[RowItem]:
    """A skill's text, a compaction's summary and a command's output are filed as the user's too, within a turn."""
    is_meta = row.is_meta or row.is_compact_summary
    if text.startswith("[Request interrupted"):
        return [Interruption()]
    if text.startswith("<local-command-") or (is_meta and not row.turn_position):
        return []
    is_typed = not is_meta and row.prompt_source != "system" and _is_from_a_person(row.origin)
    if text.startswith("<command-"):
        parts = dict(_COMMAND.findall(text))
        typed = f"{parts.get('name', '')} {parts.get('args', '')}".strip()
        prompt = Prompt(typed, is_typed, may_be_local=not row.origin)
    else:
        prompt = Prompt(text, is_typed and not is_notice(text))
    setting = Setting(
        session=str(row.session_id or ""),
        workspace=str(row.cwd or ""),
        branch=str(row.git_branch or "").removeprefix("HEAD"),
        is_scripted=str(row.entrypoint).startswith("sdk-") or "github-action" in str(row.entrypoint),
    )
    return [TurnStart(str(row.prompt_id or ""), str(row.timestamp)), setting, prompt]


def _attached_items(attachment: _Attachment) -> list[RowItem]:
    if attachment.type == "hook_additional_context":
        return [Memory(text_of(data_of(attachment.content)))]
    # A message that was sent while the agent worked.
    if attachment.type == "queued_command" and attachment.command_mode == "prompt":
        is_typed = not attachment.is_meta and _is_from_a_person(attachment.origin)
        return [Prompt(text_of(data_of(attachment.prompt)), is_typed)]
    return []


def _is_from_a_person(origin: Any) -> bool:
    return value_at(origin, "kind") in (None, "human")


def _in_view(path: Path, wanted: bytes) -> Iterator[bytes]:
    """The main conversation's rows, each followed by the one that it answers."""
    parent, is_among_tools = None, False
    for line in lines_backwards(path):
        if not (place := decoded(_PLACE, line)) or not place.uuid or place.is_sidechain:
            continue
        is_next = parent in (None, place.uuid)
        # Tools that ran side by side are branches too, between a result and its call.
        if (is_next or is_among_tools) and (wanted in line or place.subtype == "compact_boundary"):
            yield line
        if is_next:
            parent, is_among_tools = place.parent_uuid or place.logical_parent_uuid, bool(place.call)
            if not parent:
                return


READER = RowReader(_items, _in_view, folder_drifts=True)
