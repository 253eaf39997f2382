"""What an LLM is to memvault: something that answers a request."""

import json
from typing import Protocol

import msgspec


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """One question that wants a JSON object for an answer, at temperature 0 and with thinking off."""

    purpose: str  # such as "rerank", "learn", "cues", "consolidate" or "consent"
    system: str
    prompt: str
    max_tokens: int
    timeout: float  # seconds in all, retries included
    on_request: bool = False  # the user has just asked for this work, so the daily budget does not stop it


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


def is_slow(model: Model) -> bool:
    """Whether a model says, with `is_slow`, that each answer takes seconds, so that no prompt may wait for it."""
    return bool(getattr(model, "is_slow", False))


def model_for(model: Model | None, route: str, *, on_request: bool = False) -> Model | None:
    """The model that may read words said on a route. One that the user has set reads all, but not a borrowed one.

    Words that no account is known for are read by a borrowed model only if the user asks, `on_request`.
    """
    for_route = getattr(model, "for_route", None)
    return for_route(route, on_request=on_request) if for_route else model


def as_prompt(data: object) -> str:
    """The data of a request, in as few tokens as JSON allows."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))
