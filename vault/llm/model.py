"""What an LLM is to memvault: something that answers a request."""

from typing import Protocol

import msgspec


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
