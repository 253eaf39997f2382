"""A model behind any OpenAI-compatible endpoint."""

import json
import re
import threading
from time import monotonic, sleep
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from vault.errors import ModelError, ModelTimeout
from vault.llm.address import completions_url, credentials_in, is_azure, likely_url, shown_url
from vault.llm.completion import Completion, read_completion, status_in
from vault.llm.model import Reply, Request
from vault.llm.options import Options, RememberedOptions
from vault.system.proxies import proxy_for
from vault.text.secrets import mask

if TYPE_CHECKING:
    import httpx

_RETRY_PAUSES = (0.5, 2.0, 6.0)
_MAX_REPLY_BYTES = 2**22


class _Response(NamedTuple):
    status: int
    body: bytes
    retry_after: float


class HttpModel:
    """A chat-completions endpoint."""

    def __init__(self, url: str, name: str, key: str = "") -> None:
        self._url = completions_url(url)
        self._name = name.strip()
        self._key = key.strip()
        self._options = RememberedOptions(self._url, self._name)
        self._client: httpx.Client | None = None
        self._proxy: str | None = None
        self._opening = threading.Lock()

    def complete(self, request: Request) -> Reply:
        """Answer one request. It is tried again, while time remains, if the server is busy or refuses an option."""
        deadline = monotonic() + request.timeout
        (reply, thought), used = self._negotiate(request, deadline)
        better = used.after_answer(thought=thought)
        self._options.set(better)
        if not (reply.truncated and better.thinks_anyway and not used.thinks_anyway):
            return reply
        # Its thoughts used up the limit, which now leaves room for them.
        again = self.complete(replace(request, timeout=max(deadline - monotonic(), 0)))
        return replace(
            again,
            input_tokens=reply.input_tokens + again.input_tokens,
            output_tokens=reply.output_tokens + again.output_tokens,
        )

    def close(self) -> None:
        """Close the connection."""
        if self._client:
            self._client.close()

    def _negotiate(self, request: Request, deadline: float) -> tuple[Completion, Options]:
        """A completion, and the options with which the server gave it."""
        options = first = self._options.get()
        while True:
            response = self._post_patiently(request, options, deadline)
            if response.status == 200 and (completion := read_completion(response.body)):
                return completion, options
            if response.status not in (400, 422):
                raise self._failure(response)
            fitted = options.after_refusal(response.body.decode(errors="replace"))
            if fitted == options:
                self._options.set(first)  # the options were not the cause
                raise self._failure(response)
            # Kept at each step, since a short deadline may end this request before the last.
            self._options.set(options := fitted)

    def _post_patiently(self, request: Request, options: Options, deadline: float) -> _Response:
        for pause in _RETRY_PAUSES:
            response = self._post(request, options, deadline)
            wait = max(pause, response.retry_after)
            if (
                not (response.status in (408, 429) or response.status >= 500)
                or monotonic() + wait >= deadline
            ):
                return response
            sleep(wait)
        return self._post(request, options, deadline)

    def _post(self, request: Request, options: Options, deadline: float) -> _Response:
        import httpx
        from socksio import SOCKSError

        too_slow = ModelTimeout(f"the model took longer than {request.timeout:.3g} s")
        body = bytearray()
        try:
            with self._connection().stream(
                "POST",
                self._url,
                content=json.dumps(options.body(self._name, request)),
                headers=self._headers(),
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
        except (httpx.HTTPError, httpx.InvalidURL, SOCKSError, ValueError) as error:
            way = f" through the proxy {shown_url(self._proxy)}" if self._proxy else ""
            cause = self._gist(str(error))
            raise ModelError(f"can't reach the model at {shown_url(self._url)}{way}: {cause}") from None
        data, wish = bytes(body), response.headers.get("Retry-After", "")
        status = (response.status_code == 200 and status_in(data)) or response.status_code
        return _Response(status, data, float(wish) if re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", wish) else 0)

    def _headers(self) -> dict[str, str]:
        headers = {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
            # Azure reads only an Entra token, which is a JWT, from that header in every version of its API.
            if is_azure(self._url) and not self._key.startswith("eyJ"):
                headers["api-key"] = self._key
        return headers

    def _connection(self) -> "httpx.Client":
        import httpx

        with self._opening:
            if self._client is None:
                self._proxy = proxy_for(self._url)
                self._client = httpx.Client(transport=httpx.HTTPTransport(proxy=self._proxy))
            return self._client

    def _failure(self, response: _Response) -> ModelError:
        status, gist = response.status, self._gist(response.body.decode(errors="replace"))
        what = "'s URL did not answer with a chat completion" if status == 200 else f" answered HTTP {status}"
        advice = ""
        if (status < 400 or status in (404, 405)) and (meant := likely_url(self._url)):
            advice = f". `llm_url` may have to be {meant}"
        elif status in (401, 403):
            advice = f". `llm_key` {'may be wrong' if self._key else 'is not set'}"
        elif status in (400, 404, 422) and not self._name:
            advice = ". `llm_model` is not set"
        return ModelError(f"the model{what}: {gist}{advice}")

    def _gist(self, text: str) -> str:
        """The start of a complaint, without the credentials that it may repeat."""
        for secret in filter(
            None, (self._key, *credentials_in(self._url), *credentials_in(self._proxy or ""))
        ):
            text = text.replace(secret, "…")
        return " ".join(mask(text.lstrip()[:2000]).split())[:200].rstrip(".") or "no details"
