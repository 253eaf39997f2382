"""Finding the JSON in a model's reply, whether it is fenced, chatty, thought aloud or cut short."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from vault.errors import ModelError
from vault.llm.model import Reply

_STARTS_TRIED = 50
_BETWEEN_ITEMS = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder(strict=False)


def first_json_object(text: str) -> dict[str, Any] | None:
    """The first whole JSON object in a reply."""
    text = _without_thinking(text)
    starts = islice(re.finditer(r"\{", text), _STARTS_TRIED)
    return next((found for start in starts for found in _objects_from(text, start.start())), None)


def listed_under(key: str, text: str) -> list[dict[str, Any]] | None:
    """The whole objects in the array under `key`, up to where it breaks off; `None` if there is no such array."""
    text = _without_thinking(text)
    found: list[dict[str, Any]] | None = None
    # A chatty reply may show the empty form before it gives its answer.
    for opening in islice(re.finditer(rf'(?<!\\)"{key}"\s*:\s*\[\s*(\]?)', text), _STARTS_TRIED):
        if not opening[1] and (items := list(_objects_from(text, opening.end()))):
            return items
        found = [] if opening[1] else None
    return found


def object_under(key: str, text: str) -> dict[str, Any] | None:
    """The last whole object under `key`, since a chatty reply may show the form before its answer."""
    text = _without_thinking(text)
    openings = list(islice(re.finditer(rf'(?<!\\)"{key}"\s*:\s*(?=\{{)', text), _STARTS_TRIED))
    return next((found for start in openings[::-1] for found in _objects_from(text, start.end())), None)


def unusable(reply: Reply) -> ModelError:
    """The error for a reply from which nothing can be taken."""
    return ModelError(f"the model's reply was {'cut short' if reply.truncated else 'not the JSON asked for'}")


def _without_thinking(text: str) -> str:
    answer = text.rpartition("</think>")[2]
    return "" if "<think>" in answer[:100] else answer


def _objects_from(text: str, position: int) -> Iterator[dict[str, Any]]:
    while True:
        try:
            item, position = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError):
            return
        if isinstance(item, dict):
            yield item
        gap = _BETWEEN_ITEMS.match(text, position)
        position = gap.end() if gap else position
