"""One small interface to an LLM: any OpenAI-compatible endpoint, or the harness's own model."""

import json
import re
import time
from typing import TYPE_CHECKING, Any, Protocol

import msgspec

from vault.errors import ModelError, ModelTimeout
from vault.secrets import mask

if TYPE_CHECKING:
    import httpx

_RETRY_PAUSES = (0.5, 2.0, 6.0)
_MAX_REPLY_BYTES = 2**22
_JSON_STARTS_TRIED = 50


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """One question that wants a JSON object for an answer, at temperature 0 and with thinking off."""

    purpose: str  # "rerank", "learn" or "consolidate"
    system: str
    prompt: str
    max_tokens: int
    timeout: float  # seconds in all, retries included


class Reply(msgspec.Struct, frozen=True):
    """A model's answer."""

    text: str
    truncated: bool = False
    input_tokens: int = 0
    output_tokens: int = 0


class Model(Protocol):
    """Anything that can answer a request. It raises `ModelError` when it can't."""

    def complete(self, request: Request) -> Reply:
        """Answer one request."""


def first_json_object(text: str) -> dict[str, Any] | None:
    """The first whole JSON object in a reply, whatever thinking, chat or fences surround it."""
    text = text.rpartition("</think>")[2]
    for _, opening in zip(range(_JSON_STARTS_TRIED), re.finditer(r"\{", text), strict=False):
        try:
            found: dict[str, Any] = json.JSONDecoder().raw_decode(text, opening.start())[0]
        except (ValueError, RecursionError):
            continue
        return found
    return None


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class HttpModel:
    """A chat-completions endpoint."""

    def __init__(self, url: str, name: str, key: str = "") -> None:
        self._url = url.strip().rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._name = name
        self._key = key.strip()
        self._client: httpx.Client | None = None
        # Servers differ in which of these they know. One that a server refuses by name is not sent again.
        self._options: dict[str, object] = {
            "temperature": 0,
            "response_format": {"type": "json_object"},
            "thinking": {"type": "disabled"},
        }
        self._limit_name = "max_tokens"

    def complete(self, request: Request) -> Reply:
        """Answer one request, retrying on 429 and 5xx while time remains."""
        deadline = time.monotonic() + request.timeout
        pauses = iter(_RETRY_PAUSES)
        while True:
            status, retry_after, body = self._post(request, deadline)
            if status == 200:
                return _read_reply(body)
            detail = body.decode(errors="replace")
            if status in (400, 422) and self._adapt(detail):
                continue
            pause = next(pauses, None) if status in (408, 429) or status >= 500 else None
            if pause is None or time.monotonic() + max(pause, retry_after) >= deadline:
                detail = mask(detail[:2000].replace(self._key or "\0", "…"))
                raise ModelError(f"the model answered HTTP {status}: {' '.join(detail.split())[:200]}")
            time.sleep(max(pause, retry_after))

    def close(self) -> None:
        """Close the connection."""
        if self._client:
            self._client.close()

    def _post(self, request: Request, deadline: float) -> tuple[int, float, bytes]:
        import httpx

        self._client = self._client or httpx.Client()
        messages = [
            {"role": "system", "content": request.system},
            {"role": "user", "content": request.prompt},
        ]
        payload = {"model": self._name, "messages": messages, self._limit_name: request.max_tokens}
        headers = {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        too_slow = ModelTimeout(f"the model took longer than {request.timeout:g} s")
        body = bytearray()
        try:
            with self._client.stream(
                "POST",
                self._url,
                content=json.dumps(payload | self._options),
                headers=headers,
                timeout=max(deadline - time.monotonic(), 0.001),
            ) as response:
                # A busy server keeps the connection alive with blank lines, which no read time-out notices.
                for chunk in response.iter_bytes():
                    body += chunk
                    if time.monotonic() > deadline:
                        raise too_slow
                    if len(body) > _MAX_REPLY_BYTES:
                        raise ModelError("the model's reply is too long")
        except httpx.TimeoutException:
            raise too_slow from None
        except (httpx.LocalProtocolError, UnicodeError):
            raise ModelError("the model's key or URL holds characters that can't be sent") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ModelError(f"can't reach the model at {mask(self._url)}: {error}") from None
        retry_after = response.headers.get("Retry-After", "")
        return response.status_code, float(retry_after) if retry_after.isdecimal() else 0, bytes(body)

    def _adapt(self, complaint: str) -> bool:
        """Stop sending what the server complained of; whether there was any such thing."""
        if self._limit_name == "max_tokens" and "max_completion_tokens" in complaint:
            self._limit_name = "max_completion_tokens"
            return True
        known = self._options
        self._options = {name: value for name, value in known.items() if name not in complaint}
        return self._options != known


def _read_reply(body: bytes) -> Reply:
    try:
        completion = msgspec.json.decode(body, type=_Completion)
        choice = completion.choices[0]
    except (msgspec.MsgspecError, IndexError, ValueError, RecursionError):
        raise ModelError("the model's URL did not answer with a chat completion") from None
    usage = completion.usage or _Usage()
    cut_short = choice.finish_reason in ("length", "content_filter", "insufficient_system_resource")
    return Reply(choice.message.content or "", cut_short, usage.prompt_tokens, usage.completion_tokens)
