"""The optional parts of a request, fitted to what each server takes and remembered between processes."""

import re
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from vault.llm.model import Request
from vault.system.atomic import write_atomically
from vault.text.digest import digest_of

# The ways to ask for as little thinking as a model allows, in the order in which they are tried. Ollama
# heeds only `reasoning_effort`, and DeepSeek only its switch, `thinking`; neither says so, hence "both".
_Thinking = Literal["both", "switch", "none", "minimal", "low", "unsaid"]
_NEXT: dict[_Thinking, _Thinking] = {"switch": "none", "none": "minimal", "minimal": "low"}
_ROOM_TO_THINK = 2048  # tokens
_KEPT_SECONDS = 7 * 86_400  # servers learn new options
_UNKNOWN = r"unknown (?:param|name|field|arg)|unrecogni[sz]ed|unsupported param|not permitted|unexpected"


class Options(msgspec.Struct, frozen=True):
    """What one server is sent besides the prompt."""

    temperature: bool = True
    json_mode: bool = True
    system_role: bool = True
    thinking: _Thinking = "both"
    limit_name: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    thinks_anyway: bool = False  # thoughts count against the limit, which must then leave room for them
    has_answered: bool = False

    def body(self, model: str, request: Request) -> dict[str, object]:
        """The body of a chat-completions request."""
        said = [("system", request.system), ("user", request.prompt)]
        if not self.system_role:
            said = [("user", f"{request.system}\n\n{request.prompt}")]
        body: dict[str, object] = {
            "model": model,
            "messages": [{"role": role, "content": content} for role, content in said],
            self.limit_name: request.max_tokens + _ROOM_TO_THINK * self.thinks_anyway,
        }
        if self.temperature:
            body["temperature"] = 0
        if self.json_mode:
            body["response_format"] = {"type": "json_object"}
        if self.thinking in ("both", "switch"):
            body["thinking"] = {"type": "disabled"}
        if self.thinking not in ("switch", "unsaid"):
            body["reasoning_effort"] = "none" if self.thinking == "both" else self.thinking
        return body

    def after_refusal(self, complaint: str) -> "Options":
        """The options to try next, less what a server complained of; the same ones if none is left to try."""
        complaint = complaint.lower()
        fitted = replace(
            self,
            temperature=self.temperature and "temperature" not in complaint,
            json_mode=self.json_mode and not re.search(r"response.format|json.(?:object|mode)", complaint),
            system_role=self.system_role
            and not re.search(r"(?:system|developer) (?:role|instruction)|support 'system'", complaint),
            thinking=self._thinking_after(complaint),
            limit_name="max_completion_tokens" if "max_completion_tokens" in complaint else self.limit_name,
        )
        if fitted != self or self.has_answered or '"message"' not in complaint:
            return fitted
        # An API that has never answered may be refusing an option without naming it.
        if self.thinking in ("both", "none"):
            return replace(self, thinking="switch" if self.thinking == "both" else "minimal")
        return replace(self, temperature=False, json_mode=False, thinking="unsaid")

    def after_answer(self, *, thought: bool) -> "Options":
        """The options to use from now on, given whether the model thought before it answered."""
        return replace(
            self,
            has_answered=True,
            thinks_anyway=self.thinks_anyway or thought,
            thinking="minimal" if thought and self.thinking == "switch" else self.thinking,
        )

    def _thinking_after(self, complaint: str) -> _Thinking:
        if not re.search(r"think|reasoning|effort|budget", complaint):
            return self.thinking
        names_effort = "effort" in complaint
        if self.thinking == "both":
            return "switch" if names_effort else "none" if "thinking" in complaint else "minimal"
        if names_effort and re.search(_UNKNOWN, complaint):
            return "unsaid"
        return _NEXT.get(self.thinking, "unsaid")


class RememberedOptions:
    """The options for one model at one URL, kept in the user's state folder under a digest of the two."""

    def __init__(self, url: str, model: str) -> None:
        self._endpoint = f"{url} {model}"
        self._options: Options | None = None

    def get(self) -> Options:
        """The options to begin a request with."""
        if self._options is None:
            with suppress(OSError, ValueError, msgspec.MsgspecError):
                if abs(time.time() - self._path.stat().st_mtime) < _KEPT_SECONDS:
                    self._options = msgspec.json.decode(self._path.read_bytes(), type=Options)
        return self._options or Options()

    def set(self, options: Options) -> None:
        """Begin with these from now on."""
        if options != self.get():
            self._options = options
            with suppress(OSError):  # then each process finds them out for itself
                write_atomically(self._path, msgspec.json.encode(options), durable=False)

    @cached_property
    def _path(self) -> Path:
        from platformdirs import user_state_path

        name = digest_of(self._endpoint.encode(errors="replace"))
        return user_state_path("memvault", appauthor=False) / "endpoints" / f"{name}.json"
