"""One small interface to an LLM: any OpenAI-compatible endpoint, or the harness's own model."""

import json
import re
import threading
from time import monotonic, sleep
from typing import TYPE_CHECKING

import msgspec

from vault.errors import ModelError, ModelTimeout
from vault.llm.model import Reply, Request
from vault.text.secrets import mask

if TYPE_CHECKING:
    import httpx

_RETRY_PAUSES = (0.5, 2.0, 6.0)
_MAX_REPLY_BYTES = 2**22
_LOOPBACK = re.compile(r"localhost|127(?:\.\d+){3}|0\.0\.0\.0|::1")
_LIMIT = object()  # stands for each request's own `max_tokens`

_Options = dict[str, object]


class _Part(msgspec.Struct):
    type: str = ""
    text: str = ""


class _Message(msgspec.Struct):
    content: str | list[_Part] | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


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
        self._opening = threading.Lock()
        # Servers differ in which of these they know. One that a server refuses by name is not sent again.
        self._options: _Options = {
            "temperature": 0,
            "response_format": {"type": "json_object"},
            "thinking": {"type": "disabled"},
            "max_tokens": _LIMIT,
        }

    def complete(self, request: Request) -> Reply:
        """Answer one request, retrying on 429 and 5xx while time remains."""
        deadline = monotonic() + request.timeout
        pauses = iter(_RETRY_PAUSES)
        options = self._options
        while True:
            status, retry_after, body = self._post(request, options, deadline)
            if status == 200:
                reply = self._read_reply(body)
                self._options = options
                return reply
            if (
                status in (400, 422)
                and (adapted := _adapted(options, body.decode(errors="replace"))) != options
            ):
                options = adapted
                continue
            pause = next(pauses, None) if status in (408, 429) or status >= 500 else None
            if pause is None or monotonic() + max(pause, retry_after) >= deadline:
                raise ModelError(f"the model answered HTTP {status}: {self._gist(body)}")
            sleep(max(pause, retry_after))

    def close(self) -> None:
        """Close the connection."""
        if self._client:
            self._client.close()

    def _post(self, request: Request, options: _Options, deadline: float) -> tuple[int, float, bytes]:
        import httpx

        messages = [
            {"role": "system", "content": request.system},
            {"role": "user", "content": request.prompt},
        ]
        payload: _Options = {"model": self._name, "messages": messages}
        payload |= {name: request.max_tokens if value is _LIMIT else value for name, value in options.items()}
        headers = {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        too_slow = ModelTimeout(f"the model took longer than {request.timeout:g} s")
        body = bytearray()
        try:
            with self._connection().stream(
                "POST",
                self._url,
                content=json.dumps(payload),
                headers=headers,
                timeout=max(deadline - monotonic(), 0.001),
            ) as response:
                # A busy server keeps the connection alive with blank lines, which no read time-out notices.
                for chunk in response.iter_bytes():
                    body += chunk
                    if monotonic() > deadline:
                        raise too_slow
                    if len(body) > _MAX_REPLY_BYTES:
                        raise ModelError("the model's reply is too long")
        except httpx.TimeoutException:
            raise too_slow from None
        except (httpx.LocalProtocolError, UnicodeError):
            raise ModelError("the model's key or URL holds characters that can't be sent") from None
        except httpx.UnsupportedProtocol:
            raise ModelError(
                "can't reach the model at a URL that does not start with http:// or https://"
            ) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ModelError(
                f"can't reach the model at {mask(self._url)}: {str(error).rstrip('.')}"
            ) from None
        retry_after = response.headers.get("Retry-After", "")
        is_seconds = re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", retry_after)
        return response.status_code, float(retry_after) if is_seconds else 0, bytes(body)

    def _connection(self) -> "httpx.Client":
        import httpx

        with self._opening:
            if self._client is None:
                # A proxy from the environment would take memory meant for a local model off the machine.
                is_local = _LOOPBACK.fullmatch(httpx.URL(self._url).host)
                self._client = httpx.Client(transport=httpx.HTTPTransport() if is_local else None)
            return self._client

    def _read_reply(self, body: bytes) -> Reply:
        try:
            completion = msgspec.json.decode(body, type=_Completion)
            choice = completion.choices[0]
        except (msgspec.MsgspecError, IndexError, ValueError, RecursionError):
            raise ModelError(
                f"the model's URL did not answer with a chat completion: {self._gist(body)}"
            ) from None
        content, usage = choice.message.content or "", completion.usage or _Usage()
        text = content if isinstance(content, str) else "".join(p.text for p in content if p.type == "text")
        cut_short = choice.finish_reason in ("length", "content_filter", "insufficient_system_resource")
        return Reply(text, cut_short, usage.prompt_tokens or 0, usage.completion_tokens or 0)

    def _gist(self, body: bytes) -> str:
        """The start of a server's complaint, which may repeat the key."""
        text = body.decode(errors="replace").replace(self._key or "\0", "…")
        return " ".join(mask(text.lstrip()[:2000]).split())[:200].rstrip(".") or "no details"


def _adapted(options: _Options, complaint: str) -> _Options:
    """The options less those that a server complained of, with OpenAI's names for them where it has some."""
    if "max_tokens" in options and "max_completion_tokens" in complaint:
        return {
            "max_completion_tokens" if name == "max_tokens" else name: value
            for name, value in options.items()
        }
    kept = {name: value for name, value in options.items() if value is _LIMIT or name not in complaint}
    return kept | ({"reasoning_effort": "none"} if "thinking" in options.keys() - kept.keys() else {})
