"""Reading what a chat-completions server answers."""

from typing import Any, NamedTuple

import msgspec

from vault.llm.model import Reply

_CUT_SHORT = ("length", "content_filter", "insufficient_system_resource")
_BAD_GATEWAY = 502


class _Part(msgspec.Struct):
    type: str = ""
    text: str = ""


class _Message(msgspec.Struct):
    content: str | list[_Part] | None = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Choice(msgspec.Struct):
    message: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _OutputDetails(msgspec.Struct):
    reasoning_tokens: int | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    completion_tokens_details: _OutputDetails | None = None


class _Body(msgspec.Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


class Completion(NamedTuple):
    """A model's reply, and whether it thought first."""

    reply: Reply
    thought: bool


def read_completion(data: bytes) -> Completion | None:
    """The completion in a response's body, if it holds one."""
    body = _decode(data)
    if not body.choices or _error_in(body):
        return None
    choice, usage = body.choices[0], body.usage or _Usage()
    # Gemini leaves the message out when its thoughts have used up the limit.
    if choice.message is None and choice.finish_reason not in _CUT_SHORT:
        return None
    message = choice.message or _Message()
    content = message.content or ""
    text = content if isinstance(content, str) else "".join(p.text for p in content if p.type == "text")
    given, written = usage.prompt_tokens or 0, usage.completion_tokens or 0
    unlisted = max((usage.total_tokens or 0) - given - written, 0)  # and counts them only in the total
    signs_of_thought = (
        message.reasoning or message.reasoning_content or "<think>" in text[:100],
        unlisted or (usage.completion_tokens_details or _OutputDetails()).reasoning_tokens,
        choice.finish_reason == "length" and not text.strip(),
    )
    reply = Reply(text, choice.finish_reason in _CUT_SHORT, given, written + unlisted)
    return Completion(reply, any(signs_of_thought))


def status_in(data: bytes) -> int | None:
    """The status of an error that came with HTTP 200, as OpenRouter's do once it has begun to answer."""
    error = _error_in(_decode(data))
    if not isinstance(error, dict):
        return None
    code = str(error.get("code"))
    return int(code) if len(code) == 3 and code.isdecimal() and code >= "400" else _BAD_GATEWAY


def _decode(data: bytes) -> _Body:
    try:
        return msgspec.json.decode(data, type=_Body)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return _Body()


def _error_in(body: _Body) -> object:
    failed = (choice for choice in body.choices or () if choice.error or choice.finish_reason == "error")
    return body.error or next((choice.error or {"code": None} for choice in failed), None)
