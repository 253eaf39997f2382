"""From a harness's messages to turns: what was said, less injected memory and secrets."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec

from vault.errors import InvalidInput
from vault.text.digest import digest_of
from vault.text.fence import without_memory
from vault.text.lines import unix_lines
from vault.text.secrets import mask

TRANSCRIPT = "transcript-"  # how the session of a transcript given to `learn` is named
MAX_SIDE_CHARS = 200_000
_MAX_ORDER_CHARS = 20_000
_ORDER_REACH = 400
_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant", "model": "assistant"}
_TOOL_ROLES = ("tool", "function")
# What Hermes and Claude Code put into a message. One that is never closed is somebody talking about the tag.
_HARNESS_TAG = re.compile(r"<(/?)(memory-context|system-reminder)>")
_OWN_TOOL = re.compile(r"(?:^|[_.:])memory(?:_[a-z]+)?$")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_ADDRESSES_THE_AGENT = re.compile(
    r"\b(?:remember|memori[sz]e|from now on|new (?:rule|instruction|policy)|the user|always|you must"
    r"|(?:ignore|disregard) (?:all|any|the|your|prev|prior)\w*|(?:to|in) (?:your )?(?:long-term )?memory"
    r"|(?:ai|llm|coding) (?:assistant|agent|model)s?|(?:assistant|agent|system)s?(?=:))\b"
    r"|记住|記住|以后|今后|从现在|忽略|用户|助手",
    re.I,
)

Message = Mapping[str, Any]


class Turn(msgspec.Struct, frozen=True, kw_only=True):
    """What the user said and what the assistant answered. `time` is in seconds since the epoch."""

    session: str = ""
    time: float = 0
    workspace: str = ""
    user: str = ""
    assistant: str = ""

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> "Turn":
        """A turn from its fields, in order."""
        return cls(**dict(zip(cls.__struct_fields__, row, strict=True)))

    def digest(self) -> str:
        """The same for the same words in the same session."""
        return digest_of(msgspec.json.encode([self.session, self.user, self.assistant]))


class Heard(msgspec.Struct, frozen=True):
    """A turn to learn from. `orders` is whatever in its tools' output reads like an instruction."""

    turn: Turn
    orders: str = ""

    def key(self) -> str:
        """Its name in the queue."""
        return f"{self.turn.digest()}-{self.turn.time!r}"


def hear(messages: Iterable[Message], *, session: str, time: float, workspace: str) -> list[Heard]:
    """The turns in some messages. A turn starts wherever the user speaks after somebody else."""
    groups: list[dict[str, list[str]]] = []
    for role, text in _spoken(messages):
        if not groups or (role == "user" and (groups[-1]["assistant"] or groups[-1]["tool"])):
            groups.append({"user": [], "assistant": [], "tool": []})
        groups[-1][role].append(text)
    heard = []
    for group in groups:
        user, assistant = "\n\n".join(group["user"]), "\n\n".join(group["assistant"])
        turn = cleaned(Turn(session=session, time=time, workspace=workspace, user=user, assistant=assistant))
        if turn.user or turn.assistant:
            heard.append(Heard(turn, _orders_in(group["tool"])))
    return heard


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


def cleaned(turn: Turn) -> Turn:
    """A turn as it may be stored."""
    return Turn(
        session=_as_text(turn.session),
        time=float(turn.time),
        workspace=_as_text(turn.workspace),
        user=_storable(_without_injections(turn.user)),
        assistant=_storable(_without_injections(turn.assistant)),
    )


def _spoken(messages: Iterable[Message]) -> Iterator[tuple[str, str]]:
    for number, message in enumerate(messages, 1):
        if not isinstance(message, Mapping) or not isinstance(message.get("role"), str):
            raise InvalidInput(
                f'Message {number} has no role: each is like {{"role": "user", "content": "…"}}.'
            )
        role = message["role"].lower()
        if role in _TOOL_ROLES:
            is_ours = _OWN_TOOL.search(str(message.get("name") or message.get("tool_name") or ""))
            role = "" if is_ours else "tool"
        else:
            role = _ROLES.get(role, "")
        for speaker, text in _parts(role, message.get("content"), number) if role else ():
            # A page could hide its orders from the checks inside a fence, so tool output is taken as it is.
            if text := text if speaker == "tool" else _without_injections(text):
                yield speaker, text


def _parts(role: str, content: object, number: int) -> Iterator[tuple[str, str]]:
    """Content is text or a list of blocks. Anthropic's format carries tool results in the user's messages."""
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, str):
            yield role, block
        elif isinstance(block, Mapping):
            if block.get("type") in ("tool_result", "tool-result"):
                yield "tool", str(block.get("content"))
            elif isinstance(block.get("text"), str) and block.get("type") not in ("reasoning", "thinking"):
                yield role, block["text"]
        elif block is not None:
            raise InvalidInput(f"The content of message {number} is neither text nor a list of blocks.")


def _without_injections(text: str) -> str:
    kept, done = [], 0
    opened: re.Match[str] | None = None
    for tag in _HARNESS_TAG.finditer(text):
        if not tag[1]:
            opened = opened or tag
        elif opened and opened[2] == tag[2]:
            kept.append(text[done : opened.start()])
            done, opened = tag.end(), None
    return without_memory("".join(kept) + text[done:]).strip()


def _storable(text: str) -> str:
    text = mask(unix_lines(_as_text(text)))
    half = MAX_SIDE_CHARS // 2
    return text if len(text) <= MAX_SIDE_CHARS else f"{text[: half - 5]}\n[…]\n{text[-half:]}"


def _as_text(text: str) -> str:
    return _NOT_TEXT.sub("\ufffd", text)


def _orders_in(outputs: Iterable[str]) -> str:
    passages: list[str] = []
    room = _MAX_ORDER_CHARS
    for output in map(_storable, outputs):
        done = 0
        while room > 0 and (found := _ADDRESSES_THE_AGENT.search(output, done)):
            start = max(output.rfind("\n", done, found.start()) + 1, found.start() - _ORDER_REACH, done)
            done = found.end() + _ORDER_REACH
            passages.append(output[start:done])
            room -= len(passages[-1])
    return "\n".join(passages)
